//! `causes`.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::minute;
use crate::{
    causes::{self, Carried, Cause, Changed},
    history::History,
    remedies,
    sum::Sum,
    table::{Cell, Page, Table},
};

const TOOLS_SHOWN: usize = 6;

pub fn run(history: &History) -> Page {
    let causes = causes::split(history);
    let total = Sum::of(history.calls()).usd;
    let mut parts = Vec::from_iter(Cause::ALL.into_iter().zip(causes.usd).filter(|_| total > 0.0));
    // Most users never keep a cache warm.
    parts.retain(|(cause, usd)| *usd > 0.0 || *cause != Cause::KeepWarm);
    let mut tools =
        Vec::from_iter(causes.tools.iter().map(|(tool, usd)| (history.name(*tool), *usd)));
    tools.sort_by(|a, b| b.1.total_cmp(&a.1));
    let mut misses = Vec::from_iter(causes.misses);
    misses.sort_by(|a, b| b.1.total_cmp(&a.1));

    let row = |name: &str, usd: f64, more: &[&str]| {
        let figures = [Cell::text(name), Cell::Usd(Some(usd)), Cell::Share(usd / total)];
        Vec::from_iter(figures.into_iter().chain(more.iter().map(Cell::text)))
    };
    let cause_row =
        |(cause, usd): &(Cause, f64)| row(cause.name(), *usd, &[remedies::of_cause(*cause)]);
    let miss_row = |((changed, is_reported), usd): &((Changed, bool), f64)| {
        let name = format!("{}{}", changed.name(), if *is_reported { "" } else { " (inferred)" });
        row(&name, *usd, &[remedies::of_miss(*changed)])
    };
    let tables = vec![
        Table {
            total: Some(row("total", total, &[""])),
            ..Table::new(&["cause", "usd", "share", "remedy"], parts.iter().map(cause_row))
        },
        Table::new(
            &["tool_output_sent_again", "usd", "share"],
            tools.iter().take(TOOLS_SHOWN).map(|(name, usd)| row(name, *usd, &[])),
        ),
        Table::new(
            &["missed_after_a_change_of", "usd", "share", "remedy"],
            misses.iter().map(miss_row),
        ),
        Table {
            spare: &["when", "tokens"],
            ..Table::new(
                &["most_expensive_result", "session", "when", "tokens", "usd"],
                causes.worst.iter().map(|result| result_row(history, result)),
            )
        },
    ];

    let mut notes = history.footnotes();
    if total > 0.0 {
        notes.push("The total is measured. How a context divides into overhead, conversation and tool output is an estimate.".into());
    }
    let reported = misses.iter().filter(|((_, is_reported), _)| *is_reported);
    let reported = BTreeMap::from_iter(reported.map(|((changed, _), usd)| (changed.name(), *usd)));
    let entry = |(key, usd): (&str, f64)| json!({"key": key, "usd": usd});
    let json = json!({
        "causes": Value::from_iter(parts.iter().map(cause_json)),
        "tools": Value::from_iter(tools.into_iter().map(entry)),
        "reported_misses": Value::from_iter(reported.into_iter().map(entry)),
        "misses": Value::from_iter(misses.iter().map(miss_json)),
        "worst": Value::from_iter(causes.worst.iter().map(|result| result_json(history, result))),
        "total_usd": total,
        "unpriced": history.unpriced(),
    });
    Page { tables, notes, json }
}

fn cause_json((cause, usd): &(Cause, f64)) -> Value {
    json!({"key": cause.name(), "usd": usd, "remedy": remedies::of_cause(*cause)})
}

fn miss_json(((changed, is_reported), usd): &((Changed, bool), f64)) -> Value {
    json!({"key": changed.name(), "usd": usd, "inferred": !is_reported, "remedy": remedies::of_miss(*changed)})
}

/// Its file or command.
fn subject<'a>(history: &'a History, result: &Carried) -> Option<&'a str> {
    let mut subjects = history.log(result.call).facts.labels.subjects.iter();
    let found =
        subjects.find(|it| (it.response, it.position) == (result.call.key, result.position));
    found.map(|it| it.text.as_str())
}

fn result_row(history: &History, result: &Carried) -> Vec<Cell> {
    let (log, tool) = (history.log(result.call), history.name(result.tool));
    let named = subject(history, result).map(|text| {
        let inside =
            text.strip_prefix(&log.project).and_then(|rest| rest.strip_prefix(['/', '\\']));
        format!("{tool}: {}", inside.unwrap_or(text))
    });
    vec![
        Cell::text(named.as_deref().unwrap_or(tool)),
        Cell::text(history.title_and_project(log, 24)),
        Cell::text(minute(result.call.at)),
        Cell::Tokens(result.tokens as u64),
        Cell::Usd(Some(result.usd)),
    ]
}

fn result_json(history: &History, result: &Carried) -> Value {
    let log = history.log(result.call);
    json!({
        "tool": history.name(result.tool),
        "subject": subject(history, result),
        "session": log.session,
        "title": history.session_of(log).facts.labels.title,
        "at": result.call.at,
        "tokens": result.tokens as u64,
        "usd": result.usd,
    })
}
