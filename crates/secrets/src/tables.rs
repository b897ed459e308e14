//! Credentials in a table, under a column's heading or beside a row's label.

use crate::{
    Match,
    name::{self, Meaning},
    shape::{self, Shape},
    value,
    vocabulary::{ACCOUNT_STEMS, ACCOUNTS},
    words::Word,
};

/// Markdown, drawn boxes, TSV, CSV, and columns that are lined up with spaces.
const SEPARATORS: &[&str] = &["|", "│", "\t", ";", ",", "  "];

/// The headings of the table that is being read.
#[derive(Default)]
pub struct Table {
    separator: &'static str,
    columns: Vec<Option<Meaning>>,
    /// Beside a column of users, even a plain word is a password.
    has_users: bool,
}

impl Table {
    /// Takes the next line of the text.
    pub fn read(&mut self, line: Word) -> Vec<Match> {
        let is_rule = !line.text.is_empty() && !line.text.contains(char::is_alphanumeric);
        if is_rule {
            return Vec::new();
        }
        let separator = SEPARATORS.iter().find(|it| line.text.trim().contains(**it));
        let Some(&separator) = separator else {
            *self = Table::default();
            return Vec::new();
        };
        let cells = cells(line, separator);
        let labels: Vec<Option<Meaning>> = cells.iter().map(label).collect();
        let mut found = Vec::new();

        let is_row = separator == self.separator && cells.len() == self.columns.len();
        if is_row {
            let headed = self.columns.iter().zip(&cells);
            found.extend(headed.filter_map(|(it, cell)| credential((*it)?, cell, self.has_users)));
        }
        // In prose and in code, commas part much else than a label and its value.
        if separator != "," || cells.len() == 2 {
            let labelled = labels.iter().zip(&cells[1..]);
            found.extend(labelled.filter_map(|(it, cell)| credential((*it)?, cell, false)));
        }
        if !is_row {
            *self = Table::headed(separator, &cells, labels);
        }
        found
    }

    fn headed(separator: &'static str, cells: &[Word], columns: Vec<Option<Meaning>>) -> Table {
        let is_code = |cell: &Word| cell.text.contains(['=', ':', '{', '.', '"', '\'']);
        let is_list = separator == ","
            && cells.iter().any(|cell| cell.text.is_empty() || cell.text.contains(['(', ')']));
        if columns.iter().all(Option::is_none) || is_list || cells.iter().any(is_code) {
            return Table::default();
        }
        let has_users = cells.iter().any(|cell| {
            ACCOUNTS.has(&cell.text.to_lowercase()) || ACCOUNT_STEMS.occurs_in(cell.text)
        });
        Table { separator, columns, has_users }
    }
}

fn cells<'a>(line: Word<'a>, separator: &str) -> Vec<Word<'a>> {
    let cells = line.text.trim().split(separator).filter(|it| separator != "  " || !it.is_empty());
    let unmarked = |cell: &'a str| cell.trim().trim_matches(['`', '"', '\'']);
    cells.map(|cell| line.part(unmarked(cell))).collect()
}

fn label(cell: &Word) -> Option<Meaning> {
    if cell.text.len() > 48 || cell.is_mask() || name::words(cell.text).len() > 4 {
        return None;
    }
    let without_remark = cell.text.split(" (").next()?;
    let is_code = without_remark.contains(['(', '=', '<', '[']);
    Meaning::of(without_remark).filter(|_| !is_code && Shape::of(cell.text) < Shape::Likely)
}

fn credential(meaning: Meaning, cell: &Word, is_beside_a_user: bool) -> Option<Match> {
    let shape = Shape::of(cell.text);
    let is_token = value::is_token(cell.text) && !value::is_code(cell.text);
    let is_credential = match meaning {
        Meaning::Password => {
            let is_plain = cell.text.chars().all(|c| c.is_ascii_alphanumeric() || c == '-');
            let is_chosen = is_beside_a_user && is_plain && value::is_literal_secret(cell.text);
            shape > Shape::Ordinary || is_chosen || value::is_passphrase(cell.text)
        }
        Meaning::Secret => shape > Shape::Possible,
        Meaning::Token => shape >= Shape::Strong && shape::has_number(cell.text),
    };
    (is_token || is_credential).then(|| cell.found(meaning.kind()))
}
