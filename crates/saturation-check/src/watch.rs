//! `watch`: a line for each response.

use std::{collections::HashSet, path::PathBuf, thread::sleep, time::Duration};

use anyhow::Result;
use octet_cli as cli;
use octet_common::{Timestamp, Tokens, text::printable};
use octet_session::{LogFile, Selector, find};
use octet_transcript::{Meter, Reading};

use crate::{
    Context,
    report::{Report, limit_name},
};

const PAUSE: Duration = Duration::from_millis(200);
/// Looking for another log means listing them all, so it is done at every tenth poll.
const POLLS_PER_SEARCH: u32 = 10;

pub fn run(context: &Context) -> Result<()> {
    let selector = &context.options.selector;
    let mut session = selector.resolve()?;
    let mut known: HashSet<_> = find::all(selector.host)?.into_iter().map(|log| log.path).collect();
    loop {
        session = follow(context, &session, &mut known)?;
        let name = session.path.file_name().unwrap_or_default().to_string_lossy();
        cli::note(&format!("Now following {}", printable(&name)));
    }
}

/// Prints the session's responses, until there is another log to follow.
fn follow(context: &Context, session: &LogFile, known: &mut HashSet<PathBuf>) -> Result<LogFile> {
    let mut meter = Meter::new(session.host);
    let mut cursor = session.open()?.cursor(0);
    session.open()?.follow(&mut cursor, Meter::KINDS, |record| meter.take(record))?;
    print(context, session, meter.reading().clone())?;
    context.mention_problems();
    loop {
        for _ in 0..POLLS_PER_SEARCH {
            sleep(PAUSE);
            let log = session.open()?;
            if log.length() < cursor.offset() {
                return Ok(session.clone());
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
            readings.into_iter().try_for_each(|reading| print(context, session, reading))?;
        }
        let next = newest(&context.options.selector);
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

fn print(context: &Context, session: &LogFile, reading: Reading) -> Result<()> {
    let (report, now) =
        (Report::new(context, session, session.header()?.project, reading), Timestamp::now());
    if context.options.json {
        return cli::print_json(&report.fields(now));
    }
    let (gauge, (hour, minute, second)) = (&report.gauge, now.local().to_hms());
    let left =
        gauge.tokens_left().map(|left| format!("  {} to {}", Tokens(left), limit_name(gauge)));
    cli::print(&format!(
        "{hour:02}:{minute:02}:{second:02}  {}{}",
        report.bar(),
        left.unwrap_or_default()
    ))
}
