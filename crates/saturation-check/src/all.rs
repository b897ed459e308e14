//! `all`: every recent session in one table.

use std::{
    cmp::Reverse,
    io::{IsTerminal, Write, stdout},
    thread::sleep,
    time::Duration,
};

use anyhow::Result;
use octet_cli as cli;
use octet_common::{
    Span, Timestamp, Tokens,
    text::{clip, printable},
};
use octet_session::{LogFile, find, window::Source};
use octet_transcript::Depth;
use terminal_size::{Height, terminal_size};

use crate::{
    Context,
    report::{Report, percent},
};

const DEFAULT_SINCE: Span = Span::days(1);
const PAUSE: Duration = Duration::from_secs(2);

pub fn run(context: &Context) -> Result<()> {
    let options = &context.options;
    let since = options.since.unwrap_or(DEFAULT_SINCE);
    let is_live = options.watch && !options.json && stdout().is_terminal();
    let mut shown = None;
    loop {
        let now = Timestamp::now();
        let reports = recent(context, since, now)?;
        let text = if options.json {
            serde_json::to_string(&Vec::from_iter(reports.iter().map(|report| report.fields(now))))?
        } else if reports.is_empty() {
            format!(
                "No session has had a response in the last {since}. --since looks further back."
            )
        } else {
            table(&reports, now)?
        };
        if is_live {
            draw(&text)?;
        } else if shown.as_ref() != Some(&text) {
            cli::print(&text)?;
        }
        if !options.watch {
            return Ok(());
        }
        if shown.replace(text).is_none() {
            context.mention_problems();
        }
        sleep(PAUSE);
    }
}

/// The sessions with a response within `since`, the latest first.
fn recent(context: &Context, since: Span, now: Timestamp) -> Result<Vec<Report>> {
    let report = |session: &LogFile| {
        // A log may be deleted or archived while we look.
        let log = session.open().ok()?;
        let header = log.header().ok().filter(|header| !header.origin.is_subagent)?;
        let reading = log.read(Depth::Recent).ok()?;
        reading.at.filter(|at| now - *at <= since)?;
        Some(Report { turns: None, ..Report::new(context, session, header.project, reading) })
    };
    let sessions = find::all(context.options.selector.host)?;
    let written_lately = sessions.iter().take_while(|session| now - session.modified <= since);
    let mut reports: Vec<_> = written_lately.filter_map(report).collect();
    reports.sort_by_key(|report| Reverse(report.gauge.reading.at));
    Ok(reports)
}

fn table(reports: &[Report], now: Timestamp) -> Result<String> {
    let header = "PROJECT\tHOST\tSESSION\tMODEL\tTOKENS\tFILL\tLEFT\tCACHE\tIDLE\tSTATUS";
    let mut text = octet_cli::table::from_tabbed(
        [header.to_owned()].into_iter().chain(reports.iter().map(|report| row(report, now))),
    );
    text += "FILL: how full the context is, as the host shows it. LEFT: tokens until auto-compaction.\n";
    if reports.iter().any(|report| report.gauge.window.source == Source::Assumed) {
        text += "* of a window that is assumed to be 200k\n";
    }
    Ok(text)
}

fn row(report: &Report, now: Timestamp) -> String {
    let (gauge, reading) = (&report.gauge, &report.gauge.reading);
    let name = |text: Option<&str>| clip(&printable(text.unwrap_or("?")), 24);
    let size = |tokens: Option<u64>| tokens.map_or("?".into(), |tokens| Tokens(tokens).to_string());
    let folder = report.project.as_ref().map(|path| path.file_name().unwrap_or(path.as_os_str()));
    let doubt = if gauge.window.source == Source::Assumed { "*" } else { "" };
    let warm_until = reading.cache_expires_at().filter(|expiry| *expiry > now);
    [
        name(folder.map(|name| name.to_string_lossy()).as_deref()),
        reading.host.id().to_owned(),
        report.session.as_ref().map_or("?", |id| reading.host.short_id(id)).to_owned(),
        name(reading.model.as_deref().map(|model| model.trim_start_matches("claude-"))),
        size(reading.tokens),
        percent(gauge) + doubt,
        size(gauge.tokens_left()),
        warm_until.map_or(
            if octet_transcript::format(reading.host).has_cache_life() { "cold" } else { "cold?" }
                .into(),
            |expiry| (expiry - now).to_string(),
        ),
        reading.at.map_or("?".into(), |at| (now - at).to_string()),
        report.status.label(),
    ]
    .join("\t")
}

/// Writes over the last table without a flicker, and no more rows than the terminal has.
fn draw(text: &str) -> Result<()> {
    let room = terminal_size().map_or(usize::MAX, |(_, Height(rows))| usize::from(rows).max(3) - 1);
    let mut lines: Vec<_> = text.lines().map(str::to_owned).collect();
    if lines.len() > room {
        let hidden = lines.drain(room - 1..).count();
        lines.push(format!("… and {hidden} more"));
    }
    // Wrapping is off meanwhile, so that a narrow terminal cuts rows and does not scroll.
    let body: String = lines.iter().map(|line| format!("\x1b[K{line}\n")).collect();
    write!(stdout(), "\x1b[?7l\x1b[H{body}\x1b[J\x1b[?7h")?;
    Ok(stdout().flush()?)
}
