//! `report`.

use std::{
    borrow::Cow,
    collections::{BTreeMap, HashMap},
};

use octet_common::Timestamp;
use serde_json::{Value, json};
use time::{Duration, OffsetDateTime};

use crate::{
    calls::{Log, Tally, quarter_hour},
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

/// The hour, day, week or month that a time is in.
fn time_key(time: OffsetDateTime, by: By) -> String {
    let day = time.date();
    match by {
        By::Hour => format!("{day} {:02}:00", time.hour()),
        By::Week => {
            (day - Duration::days(day.weekday().number_days_from_monday().into())).to_string()
        }
        By::Month => format!("{}-{:02}", day.year(), day.month() as u8),
        _ => day.to_string(),
    }
}

/// `times` keeps the key of each quarter of an hour, since asking the time zone is slow.
fn key<'a>(
    history: &'a History,
    tally: &Tally,
    by: By,
    times: &mut HashMap<i64, String>,
) -> Cow<'a, str> {
    let (log, at) = (&history.logs[tally.log], Timestamp::from_millis(tally.first_millis));
    let text = match by {
        By::Hour | By::Day | By::Week | By::Month => {
            let known = times.entry(quarter_hour(at)).or_insert_with(|| time_key(at.local(), by));
            return known.clone().into();
        }
        By::Model => history.name(tally.model),
        By::Project => log.project_folder(),
        By::Branch => history.name(tally.branch),
        By::Session => &log.session,
        By::Host => log.host.id(),
    };
    if text.is_empty() { "unknown" } else { text }.into()
}

/// Times in their order, and all else the most expensive first.
pub fn rows(history: &History, by: By, then_by: Option<By>) -> Vec<Row<'_>> {
    group(history, history.tallies().iter().collect(), by, then_by)
}

fn sum_of<'a>(tallies: impl IntoIterator<Item = &'a Tally>) -> Sum {
    tallies.into_iter().fold(Sum::default(), |all, tally| all.plus(&tally.sum))
}

fn group<'a>(
    history: &'a History,
    tallies: Vec<&Tally>,
    by: By,
    then_by: Option<By>,
) -> Vec<Row<'a>> {
    let (mut by_key, mut times) = (BTreeMap::<_, Vec<_>>::new(), HashMap::new());
    for tally in tallies {
        by_key.entry(key(history, tally, by, &mut times)).or_default().push(tally);
    }
    let row = |(key, tallies): (Cow<str>, Vec<&Tally>)| Row {
        key: key.into_owned(),
        sum: sum_of(tallies.iter().copied()),
        log: &history.logs[tallies[0].log],
        parts: then_by.map_or(Vec::new(), |by| group(history, tallies, by, None)),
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
    let (mut rows, total) = (rows(history, by, options.then_by), sum_of(&*history.tallies()));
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
