//! `report --html`: one file with no script and no network use.

mod curves;
mod markup;
mod outlook;
mod spend;
mod windows;

use std::path::Path;

use anyhow::{Result, ensure};
use octet_cli::{Cell, Output, Table, Tabular};
use octet_common::{files, text::count};
use octet_ledger::{
    History, Sum, allowances,
    breakdown::{self, Breakdown},
};
use octet_replay::{Own, Replay, outlook::Outlook, tune::Prospect};
use serde::Serialize;
use time::Date;

use self::markup::{escape, paragraphs, table};
use super::{
    causes::Spend,
    limits,
    remedies::Remedies,
    report::{self, By},
};

const SESSIONS_SHOWN: usize = 15;

const HEAD: &str = r#"<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>Usage checkup</title>"#;

#[derive(Serialize)]
pub struct Written {
    path: String,
}

impl Output for Written {
    fn text(&self) -> String {
        format!("Wrote {}", self.path)
    }
}

pub fn write(history: &History, own: Own, path: &Path, by: By) -> Result<Written> {
    let days = || history.calls().map(|call| call.day);
    let body = match days().min().zip(days().max()) {
        Some((first, last)) => body(history, own, by, first, last)?,
        None => "<h1>No calls were found</h1>\n<p>This page fills once you have used Claude Code or Codex. If you gave a period or a filter, try without it.</p>\n".to_owned(),
    };
    let html = format!("{HEAD}\n<style>\n{}</style>\n{body}</html>\n", include_str!("page.css"));

    // A cloned project may have a link of this name, to any of the user's files.
    ensure!(!path.is_symlink(), "{} is a link; give --html another name", path.display());
    files::replace(path, html.as_bytes())?;
    Ok(Written { path: path.display().to_string() })
}

fn body(history: &History, own: Own, by: By, first: Date, last: Date) -> Result<String> {
    let allowances = if history.has_all_sessions { allowances::of(history) } else { Vec::new() };
    let windows = breakdown::all(history, &allowances, history.period(), None);
    let period = if first == last { first.to_string() } else { format!("{first} to {last}") };
    let remedies = Remedies::new(history, own);
    let outlooks = Outlook::all(history, own, &allowances);
    let sections = [
        opening(history, &remedies, &period, &windows, &outlooks),
        windows::section(&windows),
        outlook::section(&outlooks),
        spend::section(history, first, last),
        asked_for(history, by),
        causes(history, &remedies),
        format!("<h2>Largest sessions</h2>\n{}", sums(history, By::Session, SESSIONS_SHOWN)),
        curves::section(history),
        what_if(&Replay::of(history, own)?),
    ];
    Ok(sections.concat())
}

/// The period, the total and the advice.
fn opening(
    history: &History,
    remedies: &Remedies,
    period: &str,
    windows: &[Breakdown],
    outlooks: &[Outlook],
) -> String {
    let total = Sum::of(history.calls());
    let tune = Prospect::saving(remedies.prospects()).map(|saving| {
        format!("Other settings would have saved about {saving}. To see and apply them: octet tune")
    });
    let off_course = outlooks.iter().filter(|it| it.is_off_course()).map(Outlook::headline);
    let advice = off_course.chain(limits::advice(windows, remedies)).chain(tune);
    format!(
        "<p class=\"period\">{period}</p>\n<h1>{} in {}</h1>\n<ul class=\"advice\">{}</ul>\n{}",
        Cell::Usd(total.cost()).shown(),
        count(total.calls, "call"),
        String::from_iter(advice.map(|line| format!("<li>{}</li>\n", escape(&line)))),
        paragraphs(&[history.unpriced().footnote()]),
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
            Cell::text(row.label),
            Cell::Count(row.total.sum.calls),
            Cell::Usd(row.total.sum.cost()),
        ]
    });
    table(&Table::new(&["", "calls", "usd"], rows))
}

fn causes(history: &History, remedies: &Remedies) -> String {
    let page = Spend::of(history, remedies).ranked().page();
    let tables = page.tables.iter().map(table);
    format!("<h2>Causes</h2>\n{}{}", String::from_iter(tables), paragraphs(&page.notes[1..]))
}

fn what_if(replay: &Replay) -> String {
    let replay = replay.page();
    format!(
        "<h2>What would have been cheaper</h2>\n{}<details><summary>Each policy by itself</summary>\n{}</details>\n",
        paragraphs(&replay.notes[1..]),
        String::from_iter(replay.tables.iter().map(table)),
    )
}
