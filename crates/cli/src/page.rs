//! Tables of typed cells, as text that fits a terminal or as CSV.

use anyhow::Result;
use octet_common::{
    Dollars, Tokens,
    text::{printable, wrap},
};
use unicode_width::UnicodeWidthStr;

use crate::table;

#[derive(Clone)]
pub enum Cell {
    Text(String),
    /// Text that is of no use without its end, and so is wrapped and never cut.
    Prose(String),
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

    pub fn usd(usd: f64) -> Cell {
        Cell::Usd(Some(usd))
    }

    pub fn is_text(&self) -> bool {
        matches!(self, Cell::Text(_) | Cell::Prose(_))
    }

    pub fn shown(&self) -> String {
        match self {
            Cell::Text(text) | Cell::Prose(text) => text.clone(),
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
            Cell::Text(text) | Cell::Prose(text)
                if text.trim_start().starts_with(['=', '+', '-', '@']) =>
            {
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
    /// A last row, which is no part of the total.
    pub on_top: Option<Vec<Cell>>,
}

/// Tables, and the lines below them.
#[derive(Default)]
pub struct Page {
    pub tables: Vec<Table>,
    pub notes: Vec<String>,
}

#[derive(Clone, Copy, Default)]
pub struct Layout {
    pub width: Option<usize>,
    /// After so many rows a table's header is repeated.
    pub page_size: Option<usize>,
}

impl Page {
    pub fn of_notes(notes: Vec<String>) -> Page {
        Page { tables: Vec::new(), notes }
    }

    pub(crate) fn text(&self, layout: Layout) -> String {
        let tables = self.tables.iter().filter(|table| table.first_row().is_some());
        let notes = self.notes.iter().map(|note| printable(note));
        Vec::from_iter(tables.map(|table| table.text(layout)).chain(notes)).join("\n")
    }
}

impl Table {
    pub fn new(columns: &[&'static str], rows: impl IntoIterator<Item = Vec<Cell>>) -> Table {
        Table { columns: columns.into(), rows: rows.into_iter().collect(), ..Table::default() }
    }

    /// It says what kind of cell each column has.
    fn first_row(&self) -> Option<&Vec<Cell>> {
        self.rows.first().or(self.on_top.as_ref())
    }

    pub(crate) fn csv(&self) -> Result<String> {
        let mut writer = csv::Writer::from_writer(Vec::new());
        writer.write_record(&self.columns)?;
        let mut rows = self.rows.iter().chain(&self.on_top);
        rows.try_for_each(|row| writer.write_record(row.iter().map(Cell::exact)))?;
        Ok(String::from_utf8(writer.into_inner()?)?)
    }

    fn text(&self, Layout { width, page_size }: Layout) -> String {
        let title = |name: &&str| name.replace("cache_", "").replace('_', " ").to_uppercase();
        let header: Vec<String> = self.columns.iter().map(title).collect();
        let rows = self.rows.iter().chain(&self.total).chain(&self.on_top);
        let body: Vec<Vec<String>> =
            rows.map(|row| row.iter().map(Cell::shown).collect()).collect();
        let columns = self.columns_within(width.unwrap_or(usize::MAX), &header, &body);

        let pages = body.chunks(page_size.unwrap_or(usize::MAX).max(1));
        let lines = pages.flat_map(|page| [&header].into_iter().chain(page));
        let cells = |line: &Vec<String>| {
            let cell = |it: &Column| match self.first_row().map(|row| &row[it.index]) {
                Some(Cell::Prose(_)) => wrap(&line[it.index], it.width).join("\n"),
                _ => fitted(&line[it.index], it.width),
            };
            columns.iter().map(cell).collect()
        };
        table::render(lines.map(cells), |position| !columns[position].is_text)
    }

    /// The widest text is cut first, then spare columns go, and then that text is cut further.
    fn columns_within(&self, width: usize, header: &[String], body: &[Vec<String>]) -> Vec<Column> {
        let column = |index: usize| Column {
            index,
            width: body
                .iter()
                .map(|row| row[index].width())
                .fold(header[index].width(), usize::max),
            is_text: self.first_row().is_some_and(|row| row[index].is_text()),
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
