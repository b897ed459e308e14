//! `causes`.

use serde_json::json;

use super::minute;
use crate::{
    causes::{self, NAMES},
    history::{History, Sum},
    table::{Cell, Page, Table},
};

pub fn run(history: &History) -> Page {
    let (causes, total) = (causes::split(history), Sum::of(&history.calls).usd);
    let parts = Vec::from_iter(NAMES.into_iter().zip(causes.usd).filter(|_| total > 0.0));
    let mut tools =
        Vec::from_iter(causes.tools.iter().map(|(tool, usd)| (history.name(*tool), *usd)));
    tools.sort_by(|a, b| b.1.total_cmp(&a.1));
    let row = |(name, usd): &(&str, f64)| {
        vec![Cell::text(name), Cell::Usd(Some(*usd)), Cell::Share(usd / total)]
    };
    let listed = |parts: &[(&str, f64)]| {
        Vec::from_iter(parts.iter().map(|(key, usd)| json!({"key": key, "usd": usd})))
    };
    let (worst, worst_json): (Vec<_>, Vec<_>) = causes.worst.iter().map(|it| {
        let (tool, log, tokens) = (history.name(it.tool), history.log(it.call), it.tokens as u64);
        let cells = [tool, &log.short(), &minute(it.call.at)].map(Cell::text).into_iter().chain([Cell::Tokens(tokens), Cell::Usd(Some(it.usd))]);
        (cells.collect(), json!({"tool": tool, "session": log.session, "at": it.call.at, "tokens": tokens, "usd": it.usd}))
    }).unzip();
    let mut notes = history.footnotes();
    notes.extend((total > 0.0).then(|| "The total is measured. How a context divides into overhead, conversation and tool output is an estimate.".into()));
    Page {
        tables: vec![
            Table {
                total: Some(row(&("total", total))),
                ..Table::new(&["cause", "usd", "share"], parts.iter().map(row))
            },
            Table::new(&["carried_output_of", "usd", "share"], tools.iter().take(6).map(row)),
            Table::new(&["dearest_result", "session", "when", "tokens", "usd"], worst),
        ],
        notes,
        json: json!({"causes": listed(&parts), "tools": listed(&tools), "worst": worst_json, "total_usd": total, "unpriced": history.unpriced()}),
    }
}
