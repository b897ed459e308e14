//! `report --html`: one file with no script and no network use.

use std::collections::HashMap;

use anyhow::{Result, ensure};
use octet_common::{Dollars, Tokens, files, text::printable};
use octet_transcript::cache::{Cause, Miss};
use serde_json::json;

use super::{minute, report};
use crate::{
    calls::Call,
    history::History,
    options::Options,
    replay,
    sum::Sum,
    table::{Cell, Page, Table},
};

const LARGE: u64 = 100_000;
const MAX_CURVES: usize = 200;

fn escape(text: &str) -> String {
    printable(text)
        .replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;")
        .replace('"', "&quot;")
}

pub fn write(history: &History, options: &Options) -> Result<Page> {
    let days = report::sums(history, options.by).into_iter();
    let days = Table::new(
        &["", "calls", "usd"],
        days.map(|(key, sum)| vec![Cell::text(key), Cell::Count(sum.calls), Cell::Usd(sum.cost())]),
    );
    let (causes, replay, total) =
        (super::causes::run(history), replay::advice::run(history), Sum::of(history.calls()));
    let mut large = Vec::from_iter(
        history.threads().filter(|thread| thread.iter().any(|call| call.usage.total() >= LARGE)),
    );
    let mut sessions: HashMap<&str, Sum> = HashMap::new();
    for call in history.calls() {
        sessions.entry(&history.log(call).session).or_default().add(call);
    }
    let session_of = |thread: &[&Call]| sessions[history.log(thread[0]).session.as_str()];
    large.sort_by(|a, b| session_of(b).usd.total_cmp(&session_of(a).usd));
    let paragraphs = |notes: &[String]| {
        String::from_iter(notes.iter().map(|note| format!("<p>{}</p>\n", escape(note))))
    };
    let html = format!(
        "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n<meta name=\"viewport\" content=\"width=device-width\">\n\
         <meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src 'unsafe-inline'\">\n\
         <title>Usage checkup</title>\n<style>\n{}</style>\n<h1>{} in {} calls</h1>\n{}<h2>Spend</h2>\n{}<h2>Causes</h2>\n{}{}\
         <h2>Large sessions</h2>\n<p>The context at each call, for the most expensive {} of {} sessions over 100k tokens. A dashed line is a compaction, and a dot a cold resume.</p>\n\
         <div class=\"curves\">\n{}</div>\n<h2>What would have been cheaper</h2>\n{}{}</html>\n",
        include_str!("page.css"),
        Cell::Usd(total.cost()).shown(),
        total.calls,
        paragraphs(&history.footnotes()),
        table(&days, Some(2)),
        String::from_iter(
            causes
                .tables
                .iter()
                .zip([Some(1), Some(1), Some(1), None])
                .map(|(it, bar)| table(it, bar))
        ),
        paragraphs(&causes.notes[1..]),
        large.len().min(MAX_CURVES),
        large.len(),
        String::from_iter(large.iter().take(MAX_CURVES).map(|thread| curve(
            history,
            thread,
            session_of(thread)
        ))),
        paragraphs(&replay.notes[1..]),
        String::from_iter(replay.tables.iter().map(|it| table(it, None))),
    );
    let path = options.html.clone().unwrap_or_default();
    // A cloned project may have a link of this name, to any of the user's files.
    ensure!(!path.is_symlink(), "{} is a link; give --html another name", path.display());
    files::replace(&path, html.as_bytes())?;
    Ok(Page {
        notes: vec![format!("Wrote {}", path.display())],
        json: json!({"path": path.to_string_lossy()}),
        ..Page::default()
    })
}

/// With a bar for the dollars in one column.
fn table(table: &Table, bar: Option<usize>) -> String {
    let Some(first) = table.rows.first() else { return String::new() };
    let class =
        |column: usize| if matches!(first[column], Cell::Text(_)) { " class=\"text\"" } else { "" };
    let usd = |row: &[Cell]| {
        bar.map(|column| if let Cell::Usd(Some(usd)) = row[column] { usd } else { 0.0 })
    };
    let most = table.rows.iter().filter_map(|row| usd(row)).fold(f64::MIN_POSITIVE, f64::max);
    let head = table.columns.iter().enumerate().map(|(column, name)| {
        format!("<th{}>{}</th>", class(column), name.replace("usd", "cost").replace('_', " "))
    });
    let rows = table.rows.iter().map(|row| {
        let cells = row
            .iter()
            .enumerate()
            .map(|(column, cell)| format!("<td{}>{}</td>", class(column), escape(&cell.shown())));
        let bar = usd(row).map(|usd| {
            format!("<td class=\"bar\"><div style=\"width:{:.1}%\"></div></td>", usd / most * 100.0)
        });
        format!("<tr>{}</tr>\n", String::from_iter(cells.chain(bar)))
    });
    format!("<table>\n<tr>{}</tr>\n{}</table>\n", String::from_iter(head), String::from_iter(rows))
}

/// `sum` is the whole session's, with its subagents and compactions, as the table of sessions has it.
fn curve(history: &History, thread: &[&Call], sum: Sum) -> String {
    let peak = thread.iter().map(|call| call.usage.total()).max().unwrap_or(1);
    let (mut points, mut marks) = (String::new(), String::new());
    for ((index, call), miss) in thread.iter().enumerate().zip(history.misses(thread)) {
        let x = 40.0 + 354.0 * index as f64 / (thread.len() - 1).max(1) as f64;
        let y = 110.0 - 100.0 * call.usage.total() as f64 / peak as f64;
        points += &format!("{x:.1},{y:.1} ");
        if call.compacted {
            marks += &format!(
                "<line class=\"compaction\" x1=\"{x:.1}\" x2=\"{x:.1}\" y1=\"10\" y2=\"110\"/>"
            );
        }
        if let Some(Miss { cause: Cause::Expired(pause), .. }) = miss {
            marks += &format!(
                "<circle cx=\"{x:.1}\" cy=\"{y:.1}\" r=\"3.5\"><title>After {pause}: {}</title></circle>",
                Dollars(call.usd.unwrap_or(0.0))
            );
        }
    }
    let log = history.log(thread[0]);
    let project = log.project.rsplit(['/', '\\']).next().unwrap_or_default();
    let caption = escape(&format!(
        "{} · {project} · {} · {} calls, {}",
        log.short(),
        minute(thread[0].at),
        sum.calls,
        Dollars(sum.usd)
    ));
    format!(
        "<figure><svg viewBox=\"0 0 400 116\" role=\"img\" aria-label=\"{caption}\"><text y=\"14\">{}</text><text y=\"113\">0</text><line x1=\"40\" x2=\"394\" y1=\"110\" y2=\"110\"/><polyline points=\"{points}\"/>{marks}</svg><figcaption>{caption}</figcaption></figure>\n",
        Tokens(peak)
    )
}
