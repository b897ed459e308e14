//! A command's result, as a table that fits, as CSV or as JSON.

use anyhow::Result;
use octet_common::{Dollars, Tokens, env, text::printable};
use serde_json::Value;
use unicode_width::UnicodeWidthStr;

use crate::options::Options;

#[derive(Clone)]
pub enum Cell {
    Text(String),
    Count(u64),
    Tokens(u64),
    /// It may be negative.
    TokenChange(i64),
    /// `None` for what has no price.
    Usd(Option<f64>),
    Share(f64),
}

impl Cell {
    pub fn text(text: impl ToString) -> Cell {
        Cell::Text(printable(&text.to_string()))
    }

    pub fn shown(&self) -> String {
        match self {
            Cell::Text(text) => text.clone(),
            Cell::Count(count) => count.to_string(),
            Cell::Tokens(count) => Tokens(*count).to_string(),
            Cell::TokenChange(count @ ..0) => format!("-{}", Tokens(count.unsigned_abs())),
            Cell::TokenChange(count) => Tokens(count.unsigned_abs()).to_string(),
            Cell::Usd(usd) => usd.map_or("unpriced".into(), |usd| Dollars(usd).to_string()),
            Cell::Share(share) => format!("{:.1}%", share * 100.0).replace("-0.0%", "0.0%"),
        }
    }

    fn exact(&self) -> String {
        match self {
            // A spreadsheet would run it as a formula.
            Cell::Text(text) if text.trim_start().starts_with(['=', '+', '-', '@']) => {
                format!("'{text}")
            }
            Cell::Tokens(count) => count.to_string(),
            Cell::TokenChange(count) => count.to_string(),
            Cell::Usd(usd) => usd.map(|usd| format!("{usd:.6}")).unwrap_or_default(),
            Cell::Share(share) => format!("{share:.4}"),
            other => other.shown(),
        }
    }
}

#[derive(Default)]
pub struct Table {
    pub columns: Vec<&'static str>,
    /// The columns that a narrow terminal does without, in that order.
    pub spare: &'static [&'static str],
    pub rows: Vec<Vec<Cell>>,
    pub total: Option<Vec<Cell>>,
}

#[derive(Default)]
pub struct Page {
    /// The first is the one for CSV.
    pub tables: Vec<Table>,
    pub notes: Vec<String>,
    pub json: Value,
}

pub fn width() -> Option<usize> {
    let terminal =
        || terminal_size::terminal_size_of(std::io::stdout()).map(|(width, _)| width.0.into());
    env("COLUMNS").and_then(|text| text.parse().ok()).or_else(terminal).filter(|width| *width > 0)
}

impl Page {
    pub fn render(&self, options: &Options, width: Option<usize>) -> Result<String> {
        match self.tables.first() {
            _ if options.json => Ok(self.json.to_string()),
            Some(table) if options.csv => table.csv(),
            _ => {
                let tables = self.tables.iter().filter(|table| !table.rows.is_empty());
                let tables =
                    tables.map(|table| table.text(width.unwrap_or(usize::MAX), options.page_size));
                Ok(tables
                    .chain(self.notes.iter().map(|note| printable(note)))
                    .collect::<Vec<_>>()
                    .join("\n"))
            }
        }
    }
}

impl Table {
    pub fn new(columns: &[&'static str], rows: impl IntoIterator<Item = Vec<Cell>>) -> Table {
        Table { columns: columns.into(), rows: rows.into_iter().collect(), ..Table::default() }
    }

    fn csv(&self) -> Result<String> {
        let mut writer = csv::Writer::from_writer(Vec::new());
        writer.write_record(&self.columns)?;
        self.rows.iter().try_for_each(|row| writer.write_record(row.iter().map(Cell::exact)))?;
        Ok(String::from_utf8(writer.into_inner()?)?)
    }

    fn text(&self, width: usize, page_size: Option<usize>) -> String {
        let title = |name: &&str| name.replace("cache_", "").replace('_', " ").to_uppercase();
        let header: Vec<String> = self.columns.iter().map(title).collect();
        let rows = self.rows.iter().chain(&self.total);
        let body: Vec<Vec<String>> =
            rows.map(|row| row.iter().map(Cell::shown).collect()).collect();
        let columns = self.columns_within(width, &header, &body);

        let pages = body.chunks(page_size.unwrap_or(usize::MAX).max(1));
        let lines = pages.flat_map(|page| [&header].into_iter().chain(page));
        let cells = |line: &Vec<String>| {
            let cell = |it: &Column| match self.columns[it.index] {
                // Advice is of no use without its end.
                "remedy" => octet_common::text::wrap(&line[it.index], it.width).join("\n"),
                _ => fitted(&line[it.index], it.width),
            };
            columns.iter().map(cell).collect()
        };
        octet_cli::table::render(lines.map(cells), |position| !columns[position].is_text)
    }

    /// The widest text is cut first, then spare columns go, and then that text is cut further.
    fn columns_within(&self, width: usize, header: &[String], body: &[Vec<String>]) -> Vec<Column> {
        let column = |index: usize| Column {
            index,
            width: body
                .iter()
                .map(|row| row[index].width())
                .fold(header[index].width(), usize::max),
            is_text: matches!(self.rows[0][index], Cell::Text(_)),
        };
        let mut columns: Vec<Column> = (0..header.len()).map(column).collect();
        let excess = |columns: &[Column]| {
            (columns.iter().map(|it| it.width + 2).sum::<usize>() - 2).saturating_sub(width)
        };
        let cut_widest_text = |columns: &mut Vec<Column>, least: usize| {
            let excess = excess(columns);
            if let Some(widest) =
                columns.iter_mut().filter(|it| it.is_text).max_by_key(|it| it.width)
            {
                widest.width = widest.width.saturating_sub(excess).max(least.min(widest.width));
            }
        };
        cut_widest_text(&mut columns, 28);
        for name in self.spare {
            if excess(&columns) > 0 {
                columns.retain(|column| self.columns[column.index] != *name);
            }
        }
        cut_widest_text(&mut columns, 8);
        columns
    }
}

struct Column {
    index: usize,
    width: usize,
    is_text: bool,
}

/// A path keeps its end, and other text its start.
fn fitted(text: &str, room: usize) -> String {
    let first_word = text.split_whitespace().next().unwrap_or_default();
    let (mut rest, is_path) = (text.chars(), first_word.contains(['/', '\\']));
    if text.width() <= room {
        return text.to_owned();
    }
    while rest.as_str().width() >= room
        && (if is_path { rest.next() } else { rest.next_back() }).is_some()
    {}
    if is_path { format!("…{}", rest.as_str()) } else { format!("{}…", rest.as_str()) }
}
