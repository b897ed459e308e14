//! `report --html`: one file with no script and no network use.

mod curves;
mod markup;
mod spend;
mod windows;

use anyhow::{Result, ensure};
use octet_common::{files, text::count};
use serde_json::json;
use time::Date;

use self::markup::{escape, paragraphs, table};
use super::{limits::Shown, report};
use crate::{
    history::History,
    limits,
    options::{By, Options},
    replay,
    sum::Sum,
    table::{Cell, Page, Table},
    tune::{self, Advice},
};

const SESSIONS_SHOWN: usize = 15;

const HEAD: &str = r#"<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>Usage checkup</title>"#;

pub fn write(history: &History, own: tune::Own, options: &Options) -> Result<Page> {
    let days = || history.calls().map(|call| call.day);
    let body = match days().min().zip(days().max()) {
        Some(days) => body(history, &tune::advise(history, own, None)?, options, days),
        None => "<h1>No calls were found</h1>\n<p>This page fills once you have used Claude Code or Codex. If you gave a period or a filter, try without it.</p>\n".to_owned(),
    };
    let html = format!("{HEAD}\n<style>\n{}</style>\n{body}</html>\n", include_str!("page.css"));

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

fn body(history: &History, tunes: &[Advice], options: &Options, days: (Date, Date)) -> String {
    let usages = if history.has_all_sessions { limits::of(history) } else { Vec::new() };
    let shown = Vec::from_iter(
        usages.iter().flat_map(|it| super::limits::select(history, it, options, None)),
    );
    [
        opening(history, tunes, days, &shown),
        windows::section(history, &shown),
        spend::section(history, days),
        asked_for(history, options.by),
        causes(history),
        format!("<h2>Largest sessions</h2>\n{}", sums(history, By::Session, SESSIONS_SHOWN)),
        curves::section(history),
        what_if(history),
    ]
    .concat()
}

/// The period, the total and the advice.
fn opening(
    history: &History,
    tunes: &[Advice],
    (first, last): (Date, Date),
    shown: &[Shown],
) -> String {
    let total = Sum::of(history.calls());
    let period = if first == last { first.to_string() } else { format!("{first} to {last}") };
    let tunes = tunes.iter().filter(|advice| advice.reason.is_none());
    let tunes = tunes.map(|advice| {
        let percent = advice.shares[0] * 100.0;
        format!("Other settings would have saved about {percent:.0}% on {}. To see and apply them: octet tune", advice.host)
    });
    let advice = super::limits::advice(shown).into_iter().chain(tunes);
    format!(
        "<p class=\"period\">{period}</p>\n<h1>{} in {}</h1>\n<ul class=\"advice\">{}</ul>\n{}",
        Cell::Usd(total.cost()).shown(),
        count(total.calls, "call"),
        String::from_iter(advice.map(|line| format!("<li>{}</li>\n", escape(&line)))),
        paragraphs(&history.footnotes()),
    )
}

/// The table that `--by` names.
fn asked_for(history: &History, by: By) -> String {
    let table = sums(history, by, usize::MAX);
    match by {
        By::Day => format!("<details><summary>Each day in figures</summary>\n{table}</details>\n"),
        _ => table,
    }
}

fn sums(history: &History, by: By, most: usize) -> String {
    let rows = report::rows(history, by, None).into_iter().take(most).map(|row| {
        vec![
            Cell::text(row.label(history, by)),
            Cell::Count(row.sum.calls),
            Cell::Usd(row.sum.cost()),
        ]
    });
    table(&Table::new(&["", "calls", "usd"], rows), Some(2))
}

fn causes(history: &History) -> String {
    let mut page = super::causes::run(history);
    let usd = |row: &Vec<Cell>| if let Cell::Usd(Some(usd)) = row[1] { usd } else { 0.0 };
    page.tables[0].rows.retain(|row| usd(row) > 0.0);
    page.tables[0].rows.sort_by(|a, b| usd(b).total_cmp(&usd(a)));
    let tables = page.tables.iter().zip([1, 1, 1, 4]).map(|(it, bar)| table(it, Some(bar)));
    format!("<h2>Causes</h2>\n{}{}", String::from_iter(tables), paragraphs(&page.notes[1..]))
}

fn what_if(history: &History) -> String {
    let replay = replay::advice::run(history);
    format!(
        "<h2>What would have been cheaper</h2>\n{}<details><summary>Each policy by itself</summary>\n{}</details>\n",
        paragraphs(&replay.notes[1..]),
        String::from_iter(replay.tables.iter().map(|it| table(it, None))),
    )
}
