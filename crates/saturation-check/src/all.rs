//! `all`: every recent session in one table.

use std::{
    cmp::Reverse,
    io::{IsTerminal, Write, stdout},
    path::Path,
    thread::sleep,
    time::Duration,
};

use anyhow::Result;
use octet_cli::{self as cli, Format, Layout, Output};
use octet_common::{
    Home, Span, Timestamp, Tokens,
    settings::Settings,
    text::{clip, printable},
};
use octet_host::Host;
use octet_session::{LogFile, Session, find, window::Source};
use octet_transcript::Depth;
use serde::Serialize;
use terminal_size::{Height, terminal_size};

use crate::report::{Report, percent};

const PAUSE: Duration = Duration::from_secs(2);

pub struct Flags {
    pub host: Option<Host>,
    pub window: Option<u64>,
    pub since: Span,
    pub watch: bool,
    pub format: Format,
}

/// The sessions with a response within `since`, the latest first.
#[derive(Serialize)]
#[serde(transparent)]
struct Recent {
    reports: Vec<Report>,
    #[serde(skip)]
    since: Span,
}

pub fn run(home: &Home, settings: &Settings, flags: &Flags) -> Result<()> {
    let is_live = flags.watch && flags.format == Format::Text && stdout().is_terminal();
    let mut shown = None;
    loop {
        let recent = recent(home, settings, flags)?;
        let text = cli::render(&recent, flags.format, Layout::default())?;
        if is_live {
            draw(&text)?;
        } else if shown.as_ref() != Some(&text) {
            cli::show(&recent, flags.format)?;
        }
        if !flags.watch {
            return Ok(());
        }
        if shown.replace(text).is_none() {
            cli::note(&settings.problems().join("\n"));
        }
        sleep(PAUSE);
    }
}

fn recent(home: &Home, settings: &Settings, flags: &Flags) -> Result<Recent> {
    let (now, since) = (Timestamp::now(), flags.since);
    let report = |log: LogFile| {
        let mut session = Session::of_log(home, settings, log);
        session.now = now;
        // A log may be deleted or archived while we look.
        session.header().ok().filter(|header| !header.origin.is_subagent)?;
        let reading = session.read(Depth::Recent).ok()?;
        reading.at.filter(|at| now - *at <= since)?;
        let gauge = session.gauge_of(reading, flags.window);
        Some(Report::new(&session, gauge).without_turns())
    };
    let logs = find::all(flags.host)?.into_iter().take_while(|log| now - log.modified <= since);
    let mut reports: Vec<_> = logs.filter_map(report).collect();
    reports.sort_by_key(|report| Reverse(report.gauge.reading.at));
    Ok(Recent { reports, since })
}

impl Output for Recent {
    fn text(&self) -> String {
        let Recent { reports, since } = self;
        if reports.is_empty() {
            return format!(
                "No session has had a response in the last {since}. --since looks further back."
            );
        }
        let header = "PROJECT\tHOST\tSESSION\tMODEL\tTOKENS\tFILL\tLEFT\tCACHE\tIDLE\tSTATUS";
        let mut text = octet_cli::table::from_tabbed(
            [header.to_owned()].into_iter().chain(reports.iter().map(row)),
        );
        text += "FILL: how full the context is, as the host shows it. LEFT: tokens until auto-compaction.\n";
        if reports.iter().any(|report| report.gauge.window.source == Source::Assumed) {
            text += "* of a window that is assumed to be 200k\n";
        }
        text
    }

    fn is_painted(&self) -> bool {
        true
    }
}

fn row(report: &Report) -> String {
    let (gauge, reading, now) = (&report.gauge, &report.gauge.reading, report.ts);
    let name = |text: Option<&str>| clip(&printable(text.unwrap_or("?")), 24);
    let size = |tokens: Option<u64>| tokens.map_or("?".into(), |tokens| Tokens(tokens).to_string());
    let folder =
        report.project.as_ref().map(|path| Path::new(path).file_name().unwrap_or(path.as_ref()));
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
