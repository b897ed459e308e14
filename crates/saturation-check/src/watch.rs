//! `watch`: a line for each response.

use std::{collections::HashSet, path::PathBuf, thread::sleep, time::Duration};

use anyhow::Result;
use octet_cli::{self as cli, Output};
use octet_common::{Home, Tokens, settings::Settings, text::printable};
use octet_session::{LogFile, Selector, Session, find};
use octet_transcript::{Meter, Reading};
use serde::Serialize;

use crate::report::{OneSession, Report, limit_name};

const PAUSE: Duration = Duration::from_millis(200);
/// Looking for another log means listing them all, so it is done at every tenth poll.
const POLLS_PER_SEARCH: u32 = 10;

pub fn run(home: &Home, settings: &Settings, flags: &OneSession) -> Result<()> {
    let mut file = flags.selector.resolve()?;
    let logs = find::all(flags.selector.host)?;
    let mut known: HashSet<_> = logs.into_iter().map(|log| log.path).collect();
    loop {
        file = follow(home, settings, flags, &file, &mut known)?;
        let name = file.path.file_name().unwrap_or_default().to_string_lossy();
        cli::note(&format!("Now following {}", printable(&name)));
    }
}

/// Prints the session's responses, until there is another log to follow.
fn follow(
    home: &Home,
    settings: &Settings,
    flags: &OneSession,
    file: &LogFile,
    known: &mut HashSet<PathBuf>,
) -> Result<LogFile> {
    let print = |reading| {
        let session = Session::of_log(home, settings, file.clone());
        let gauge = session.gauge_of(reading, flags.window);
        cli::show(&Line(Report::new(&session, gauge)), flags.format)
    };
    let mut meter = Meter::new(file.host);
    let log = file.open()?;
    let mut cursor = log.cursor(0);
    log.follow(&mut cursor, Meter::KINDS, |record| meter.take(record))?;
    print(meter.reading().clone())?;
    cli::note(&settings.problems().join("\n"));
    loop {
        for _ in 0..POLLS_PER_SEARCH {
            sleep(PAUSE);
            let log = file.open()?;
            if log.length() < cursor.offset() {
                return Ok(file.clone());
            }
            let mut readings: Vec<Reading> = Vec::new();
            log.follow(&mut cursor, Meter::KINDS, |record| {
                let stage = |reading: &Reading| (reading.turns, reading.compacted);
                let before = stage(meter.reading());
                meter.take(record);
                // A response takes several rows, and the last has the final figures.
                if stage(meter.reading()) != before || readings.pop().is_some() {
                    readings.push(meter.reading().clone());
                }
            })?;
            readings.into_iter().try_for_each(print)?;
        }
        let next = newest(&flags.selector);
        if let Some(next) = next.filter(|next| known.insert(next.path.clone())) {
            return Ok(next);
        }
    }
}

/// The project's newest log, or the named session's. Only one that was started since we began is
/// worth moving to, as after `/clear`: the others belong to other windows.
fn newest(selector: &Selector) -> Option<LogFile> {
    match selector.transcript {
        Some(_) => None,
        None if selector.is_definite() => selector.resolve().ok(),
        None => find::newest_in(&std::env::current_dir().ok()?, selector.host).ok()?,
    }
}

#[derive(Serialize)]
struct Line(Report);

impl Output for Line {
    fn text(&self) -> String {
        let Line(report) = self;
        let (gauge, (hour, minute, second)) = (&report.gauge, report.ts.local().to_hms());
        let left =
            gauge.tokens_left().map(|left| format!("  {} to {}", Tokens(left), limit_name(gauge)));
        format!("{hour:02}:{minute:02}:{second:02}  {}{}", report.bar(), left.unwrap_or_default())
    }

    fn is_painted(&self) -> bool {
        true
    }
}
