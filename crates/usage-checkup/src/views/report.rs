//! `report`.

use std::collections::BTreeMap;

use serde_json::{Value, json};
use time::Duration;

use crate::{
    calls::{Call, Log},
    history::History,
    options::{By, Options},
    sum::Sum,
    table::{Cell, Page, Table},
};

const TITLE_WIDTH: usize = 50;
const SPARE: &[&str] = &["input", "cache_write_1h", "cache_write_5m", "output", "cache_read"];

/// The calls that have one key.
pub struct Row<'a> {
    pub key: String,
    pub sum: Sum,
    /// The log of its first call.
    pub log: &'a Log,
    /// By the second key, if there is one.
    pub parts: Vec<Row<'a>>,
}

fn key(history: &History, call: &Call, by: By) -> String {
    let (log, day) = (history.log(call), call.day);
    let text = match by {
        By::Hour => return format!("{day} {:02}:00", call.at.local().hour()),
        By::Day => return day.to_string(),
        By::Week => {
            return (day - Duration::days(day.weekday().number_days_from_monday().into()))
                .to_string();
        }
        By::Month => return format!("{}-{:02}", day.year(), day.month() as u8),
        By::Model => history.name(call.model),
        By::Project => log.project_folder(),
        By::Branch => history.name(call.branch),
        By::Session => &log.session,
        By::Host => log.host.id(),
    };
    if text.is_empty() { "unknown" } else { text }.to_owned()
}

/// Times in their order, and all else the most expensive first.
pub fn rows(history: &History, by: By, then_by: Option<By>) -> Vec<Row<'_>> {
    // No zone changes its hour within a quarter of an hour.
    let is_hourly = by == By::Hour || then_by == Some(By::Hour);
    let mark = |call: &Call| {
        (call.log, call.day, call.model, call.branch, is_hourly.then(|| call.at.unix() / 900))
    };
    let calls = Vec::from_iter(history.calls());
    let runs =
        calls.chunk_by(|a, b| mark(a) == mark(b)).map(|run| (run[0], Sum::of(run.iter().copied())));
    group(history, runs.collect(), by, then_by)
}

/// Each of `runs` is the sum of calls that are alike, with the first of them.
fn group<'a>(
    history: &'a History,
    runs: Vec<(&'a Call, Sum)>,
    by: By,
    then_by: Option<By>,
) -> Vec<Row<'a>> {
    let mut by_key = BTreeMap::<_, Vec<_>>::new();
    for run in runs {
        by_key.entry(key(history, run.0, by)).or_default().push(run);
    }
    let row = |(key, runs): (String, Vec<(&'a Call, Sum)>)| Row {
        key,
        sum: runs.iter().fold(Sum::default(), |all, (_, sum)| all.plus(sum)),
        log: history.log(runs[0].0),
        parts: then_by.map_or(Vec::new(), |by| group(history, runs, by, None)),
    };
    let mut rows = Vec::from_iter(by_key.into_iter().map(row));
    if by > By::Month {
        rows.sort_by(|a, b| b.sum.usd.total_cmp(&a.sum.usd));
    }
    rows
}

impl Row<'_> {
    /// For a person, a session is its title and not its id.
    pub fn label(&self, history: &History, by: By) -> String {
        match by {
            By::Session => {
                let (id, title) =
                    (self.log.short(), history.title_and_project(self.log, TITLE_WIDTH));
                if title.starts_with(&id) { title } else { format!("{id}  {title}") }
            }
            _ => self.key.clone(),
        }
    }

    fn json(&self, history: &History, by: By, then_by: Option<By>) -> Value {
        let mut json = self.sum.json(&self.key);
        if by == By::Session {
            let session = history.session_of(self.log);
            json["title"] = json!(session.facts.labels.title);
            json["project"] = json!(session.project);
        }
        if let Some(by) = then_by {
            json["rows"] = self.parts.iter().map(|part| part.json(history, by, None)).collect();
        }
        json
    }
}

pub fn run(history: &History, options: &Options) -> Page {
    by(history, options, options.by)
}

pub fn by(history: &History, options: &Options, by: By) -> Page {
    let (mut rows, total) = (rows(history, by, options.then_by), Sum::of(history.calls()));
    super::order(&mut rows, options, |row| row.sum.usd);

    let table = match options.csv {
        true => for_a_sheet(&rows, options.then_by.is_some()),
        false => for_a_reader(history, &rows, by, options.then_by),
    };
    let json = json!({
        "rows": Value::from_iter(rows.iter().map(|row| row.json(history, by, options.then_by))),
        "total": total.json("total"),
        "unpriced": history.unpriced(),
    });
    Page {
        tables: vec![Table { spare: SPARE, total: Some(total.cells("total")), ..table }],
        notes: history.footnotes(),
        json,
    }
}

fn for_a_reader(history: &History, rows: &[Row], by: By, then_by: Option<By>) -> Table {
    let mut lines = Vec::new();
    for row in rows {
        lines.push(row.sum.cells(&row.label(history, by)));
        let part = |part: &Row| {
            part.sum.cells(&format!("  {}", part.label(history, then_by.unwrap_or(by))))
        };
        lines.extend(row.parts.iter().map(part));
    }
    Table::new(&[&["key"][..], &Sum::COLUMNS].concat(), lines)
}

/// Each call is in one line, so that a sheet can add the lines up.
fn for_a_sheet(rows: &[Row], has_parts: bool) -> Table {
    if !has_parts {
        let lines = rows.iter().map(|row| row.sum.cells(&row.key));
        return Table::new(&[&["key"][..], &Sum::COLUMNS].concat(), lines);
    }
    let lines = rows.iter().flat_map(|row| {
        row.parts
            .iter()
            .map(|part| [vec![Cell::text(&row.key)], part.sum.cells(&part.key)].concat())
    });
    Table::new(&[&["key", "second_key"][..], &Sum::COLUMNS].concat(), lines)
}
