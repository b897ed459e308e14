//! `causes`.

use serde_json::{Value, json};

use super::minute;
use crate::{
    causes::{self, Carried, Cause, NAMES},
    history::History,
    sum::Sum,
    table::{Cell, Page, Table},
};

const TOOLS_SHOWN: usize = 6;

pub fn run(history: &History) -> Page {
    let causes = causes::split(history);
    let total = Sum::of(history.calls()).usd;
    let mut parts = Vec::from_iter(NAMES.into_iter().zip(causes.usd).filter(|_| total > 0.0));
    // Most users never keep a cache warm.
    parts.retain(|(name, usd)| *usd > 0.0 || *name != NAMES[Cause::KeepWarm as usize]);
    let reported = Vec::from_iter(causes.reported);
    let mut tools =
        Vec::from_iter(causes.tools.iter().map(|(tool, usd)| (history.name(*tool), *usd)));
    tools.sort_by(|a, b| b.1.total_cmp(&a.1));

    let row = |(name, usd): &(&str, f64)| {
        vec![Cell::text(name), Cell::Usd(Some(*usd)), Cell::Share(usd / total)]
    };
    let tables = vec![
        Table {
            total: Some(row(&("total", total))),
            ..Table::new(&["cause", "usd", "share"], parts.iter().map(row))
        },
        Table::new(
            &["tool_output_sent_again", "usd", "share"],
            tools.iter().take(TOOLS_SHOWN).map(row),
        ),
        Table::new(&["missed_after_a_change_of", "usd", "share"], reported.iter().map(row)),
        Table::new(
            &["most_expensive_result", "session", "when", "tokens", "usd"],
            causes.worst.iter().map(|result| result_row(history, result)),
        ),
    ];
    let mut notes = history.footnotes();
    if total > 0.0 {
        notes.push("The total is measured. How a context divides into overhead, conversation and tool output is an estimate.".into());
    }
    let listed = |parts: &[(&str, f64)]| {
        Value::from_iter(parts.iter().map(|(key, usd)| json!({"key": key, "usd": usd})))
    };
    let json = json!({
        "causes": listed(&parts),
        "tools": listed(&tools),
        "reported_misses": listed(&reported),
        "worst": Value::from_iter(causes.worst.iter().map(|result| result_json(history, result))),
        "total_usd": total,
        "unpriced": history.unpriced(),
    });
    Page { tables, notes, json }
}

fn result_row(history: &History, result: &Carried) -> Vec<Cell> {
    vec![
        Cell::text(history.name(result.tool)),
        Cell::text(history.log(result.call).short()),
        Cell::text(minute(result.call.at)),
        Cell::Tokens(result.tokens as u64),
        Cell::Usd(Some(result.usd)),
    ]
}

fn result_json(history: &History, result: &Carried) -> Value {
    json!({
        "tool": history.name(result.tool),
        "session": history.log(result.call).session,
        "at": result.call.at,
        "tokens": result.tokens as u64,
        "usd": result.usd,
    })
}
