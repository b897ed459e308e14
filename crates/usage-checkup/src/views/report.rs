//! `report`.

use std::collections::BTreeMap;

use serde_json::json;
use time::Duration;

use crate::{
    calls::Call,
    history::History,
    options::{By, Options},
    sum::Sum,
    table::{Page, Table},
};

fn key(history: &History, call: &Call, by: By) -> String {
    let (log, day) = (history.log(call), call.day);
    let text = match by {
        By::Day => return day.to_string(),
        By::Week => {
            return (day - Duration::days(day.weekday().number_days_from_monday().into()))
                .to_string();
        }
        By::Month => return format!("{}-{:02}", day.year(), day.month() as u8),
        By::Model => history.name(call.model),
        By::Project => log.repository.as_ref().unwrap_or(&log.project),
        By::Branch => history.name(call.branch),
        By::Session => &log.session,
        By::Host => log.host.id(),
    };
    if text.is_empty() { "unknown" } else { text }.to_owned()
}

/// Times in their order, and all else the most expensive first.
pub fn sums(history: &History, by: By) -> Vec<(String, Sum)> {
    let mut sums = BTreeMap::<_, Sum>::new();
    let calls: Vec<&Call> = history.calls().collect();
    for run in calls
        .chunk_by(|a, b| (a.log, a.day, a.model, a.branch) == (b.log, b.day, b.model, b.branch))
    {
        let sum = sums.entry(key(history, run[0], by)).or_default();
        run.iter().for_each(|call| sum.add(call));
    }
    let mut rows = Vec::from_iter(sums);
    if by > By::Month {
        rows.sort_by(|a, b| b.1.usd.total_cmp(&a.1.usd));
    }
    rows
}

pub fn run(history: &History, options: &Options) -> Page {
    by(history, options, options.by)
}

pub fn by(history: &History, options: &Options, by: By) -> Page {
    let (mut rows, total) = (sums(history, by), Sum::of(history.calls()));
    super::order(&mut rows, options, |(_, sum)| sum.usd);
    let table = Table::new(
        &[&["key"][..], &Sum::COLUMNS].concat(),
        rows.iter().map(|(key, sum)| sum.cells(key)),
    );
    let spare = &["input", "cache_write_1h", "cache_write_5m", "output", "cache_read"];
    Page {
        tables: vec![Table { spare, total: Some(total.cells("total")), ..table }],
        notes: history.footnotes(),
        json: json!({"rows": Vec::from_iter(rows.iter().map(|(key, sum)| sum.json(key))), "total": total.json("total"), "unpriced": history.unpriced()}),
    }
}
