//! `overhead`.

use octet_transcript::record::PartKind;
use serde_json::{Value, json};

use crate::{
    history::History,
    overhead::{self, Part},
    sum::Sum,
    table::{Cell, Page, Table},
};

pub fn run(history: &History) -> Page {
    let parts = overhead::parts(history);
    let paid = Sum::of(history.calls()).usd;
    let total = parts.iter().fold(0.0, |sum, part| sum + part.usd);
    let unused = parts.iter().filter(|part| part.is_used == Some(false));
    let unused_usd = unused.fold(0.0, |sum, part| sum + part.usd);
    let share = |usd: f64| Cell::Share(if paid > 0.0 { usd / paid } else { 0.0 });

    let row = |part: &Part| {
        let (host, kind, name) = part.key;
        vec![
            Cell::text(host.id()),
            Cell::text(title(kind)),
            Cell::text(name),
            Cell::Tokens(part.tokens),
            Cell::Count(part.sessions),
            Cell::Usd(Some(part.usd)),
            share(part.usd),
            Cell::text(part.is_used.map_or("", |is_used| if is_used { "yes" } else { "never" })),
        ]
    };
    let columns = ["host", "part", "name", "tokens", "sessions", "usd", "share", "used"];
    let table = Table {
        spare: &["sessions", "share", "host"],
        ..Table::new(&columns, parts.iter().map(row))
    };

    let mut notes = history.footnotes();
    if !parts.is_empty() {
        let [all, all_share] = [Cell::Usd(Some(total)), share(total)].map(|cell| cell.shown());
        notes.push(format!("Every request carries these parts. They cost about {all}, or {all_share} of all spend. Their tokens are estimated from their text."));
    }
    if parts.iter().any(|part| part.is_used == Some(false)) {
        let cost = Cell::Usd(Some(unused_usd)).shown();
        notes.push(format!(
            "Those that look unused cost about {cost}. On Claude Code, octet tune offers to list such skills by name alone. It leaves MCP servers to you."
        ));
    }
    let json = json!({
        "parts": Value::from_iter(parts.iter().map(fields)),
        "overhead_usd": total,
        "unused_usd": unused_usd,
        "total_usd": paid,
        "unpriced": history.unpriced(),
    });
    Page { tables: vec![table], notes, json }
}

fn title(kind: Option<PartKind>) -> &'static str {
    match kind {
        Some(PartKind::SystemPrompt) => "system prompt",
        Some(PartKind::Tools) => "tools",
        Some(PartKind::McpServer) => "MCP server",
        Some(PartKind::Skill) => "skill",
        Some(PartKind::Instructions) => "instructions",
        None => "not itemised in the log",
    }
}

fn fields(part: &Part) -> Value {
    let (host, kind, name) = part.key;
    json!({
        "host": host,
        "kind": kind.map_or(json!("other"), |kind| json!(kind)),
        "name": name,
        "tokens": part.tokens,
        "sessions": part.sessions,
        "usd": part.usd,
        "used": part.is_used,
    })
}
