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
                let tables = tables
                    .map(|table| table.text(width.unwrap_or(usize::MAX), options.page_size) + "\n");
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
        let header = Vec::from_iter(
            self.columns
                .iter()
                .map(|name| name.replace("cache_", "").replace('_', " ").to_uppercase()),
        );
        let body = Vec::from_iter(
            self.rows
                .iter()
                .chain(&self.total)
                .map(|row| Vec::from_iter(row.iter().map(Cell::shown))),
        );
        let is_text = |column: usize| matches!(self.rows[0][column], Cell::Text(_));
        let widest = |column: usize| {
            body.iter().chain([&header]).map(|row| row[column].width()).max().unwrap_or(0)
        };
        let mut widths = Vec::from_iter((0..header.len()).map(|column| (column, widest(column))));
        let excess = |widths: &[(usize, usize)]| {
            (widths.iter().map(|(_, it)| it + 2).sum::<usize>() - 2).saturating_sub(width)
        };
        let narrow = |widths: &mut Vec<(usize, usize)>, least: usize| {
            let over = excess(widths);
            if let Some((_, it)) =
                widths.iter_mut().filter(|(column, _)| is_text(*column)).max_by_key(|(_, it)| *it)
            {
                *it = it.saturating_sub(over).max(least.min(*it));
            }
        };
        narrow(&mut widths, 28);
        for name in self.spare {
            let is_over = excess(&widths) > 0;
            widths.retain(|(column, _)| !is_over || self.columns[*column] != *name);
        }
        narrow(&mut widths, 8);
        let line = |row: &Vec<String>| {
            let cells = widths.iter().map(|&(column, room)| {
                let text = fitted(&row[column], room);
                let gap = " ".repeat(room.saturating_sub(text.width()));
                if is_text(column) { text + &gap } else { gap + &text }
            });
            cells.collect::<Vec<_>>().join("  ").trim_end().to_owned()
        };
        let pages = body
            .chunks(page_size.unwrap_or(usize::MAX).max(1))
            .flat_map(|page| [&header].into_iter().chain(page));
        pages.map(line).collect::<Vec<_>>().join("\n")
    }
}

/// A path keeps its end, and other text its start.
fn fitted(text: &str, room: usize) -> String {
    let (mut rest, is_path) = (text.chars(), text.contains(['/', '\\']));
    if text.width() <= room {
        return text.to_owned();
    }
    while rest.as_str().width() >= room
        && (if is_path { rest.next() } else { rest.next_back() }).is_some()
    {}
    if is_path { format!("…{}", rest.as_str()) } else { format!("{}…", rest.as_str()) }
}
