//! What is still at hand after a compaction, and how long the carry-over and a search take.

mod events;
mod made_up;
mod score;

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use octet_tests::Usage;
use octet_tests::fixture::{ClaudeLog, CodexLog, Log};
use serde::Deserialize;

use self::events::Kind;
use self::score::{Count, Score};
use super::history::files_below;
use super::process::{median_of, time, time_saying};
use super::table::{Row, Target};
use super::{Bench, Installation};

const MADE_UP_SESSIONS: u64 = 2;

pub fn rows(bench: &Bench) -> Result<Vec<Row>> {
    let (octet, runs) = (bench.install()?, bench.runs_over(14));
    let mut rows = Vec::new();
    if let Some(folder) = &bench.transcripts {
        let score = score(&octet, &transcripts_below(folder)?)?;
        ensure!(score.compactions > 0, "no transcript below {} is compacted", folder.display());
        rows.extend(at_hand(&score, "real"));
    }
    let sessions = (0..MADE_UP_SESSIONS).flat_map(|seed| {
        let sandbox = &octet.sandbox;
        [made_up::session::<ClaudeLog>(sandbox, seed), made_up::session::<CodexLog>(sandbox, seed)]
    });
    rows.extend(at_hand(&score(&octet, &Vec::from_iter(sessions))?, "made-up"));
    rows.extend(speed::<ClaudeLog>(&octet, runs, "Claude Code")?);
    rows.extend(speed::<CodexLog>(&octet, runs, "Codex")?);
    Ok(rows)
}

/// A subagent gets no carry-over.
fn transcripts_below(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut files = files_below(folder)?;
    files.retain(|file| file.extension().is_some_and(|ending| ending == "jsonl"));
    files.retain(|file| !file.iter().any(|part| part == "subagents"));
    files.sort();
    Ok(files)
}

/// At each compaction once, since a fork repeats those of its parent.
fn score(octet: &Installation, transcripts: &[PathBuf]) -> Result<Score> {
    let (mut score, mut seen) = (Score::default(), HashSet::new());
    for transcript in transcripts {
        let bytes = fs_err::read(transcript)?;
        let events = events::of_a_compacted_session(&bytes);
        for (index, event) in events.iter().enumerate() {
            if let Kind::Compaction { row, end } = event.kind
                && seen.insert(row)
            {
                let carried = carry_over(octet, &bytes[..end])?;
                score.add(&events[..index], &event.text, &carried, &events[index + 1..]);
            }
        }
    }
    Ok(score)
}

fn carry_over(octet: &Installation, transcript: &[u8]) -> Result<String> {
    #[derive(Deserialize)]
    struct Printed {
        text: String,
    }
    let mut carry = octet.command("nap-note carry --json --transcript");
    carry.arg(octet.sandbox.write("cut.jsonl", transcript));
    Ok(serde_json::from_str::<Printed>(&time(&mut carry, "")?.output)?.text)
}

/// A row is left out if there was nothing to count.
fn at_hand(score: &Score, kind: &str) -> impl Iterator<Item = Row> {
    let counts = [("Typed messages", score.messages, 95.0), ("Old names", score.names, 80.0)];
    counts.into_iter().filter(|(_, count, _)| count.all > 0).map(move |(what, count, least)| {
        let Count { all, with_carry_over, without } = count;
        Row {
            work: format!("{what} at hand after {} {kind} compactions", score.compactions),
            detail: format!("{with_carry_over} of {all}; {without} without the carry-over"),
            result: 100.0 * with_carry_over as f64 / all as f64,
            target: Target::PercentOrMore(least),
        }
    })
}

fn speed<L: Log>(octet: &Installation, runs: usize, host: &str) -> Result<[Row; 2]> {
    let mut log = L::new(&octet.sandbox);
    log.prompt("Never rename the ledger").answer("Noted", Usage::NONE).grow_to(50_000_000);
    let row = |work: &str, line: &str, most: f64| -> Result<Row> {
        let mut command = octet.command(line);
        command.arg("--transcript").arg(log.path());
        Ok(Row {
            work: format!("{work} 50 MB on {host}"),
            detail: String::new(),
            result: median_of(runs, || time_saying(&mut command, "", "Never rename the ledger"))?,
            target: Target::Milliseconds(most),
        })
    };
    Ok([
        row("A carry-over from", "nap-note carry", 100.0)?,
        // Nearly every text has the last word.
        row("A search of", "nap-note search rename ledger result", 200.0)?,
    ])
}
