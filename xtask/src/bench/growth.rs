//! Commands that read all of a history or all notes, at a usual size and at ten times that.

use anyhow::Result;
use octet_tests::{
    Sandbox, Usage,
    fixture::{ClaudeLog, Log, filler},
};
use serde_json::json;

use super::process::{median_of, time_saying};
use super::table::{Row, Target, against};
use super::{Bench, Installation};

const SESSIONS: u32 = 100;
const CALLS_IN_EACH: u64 = 50;
const NOTES: u32 = 500;
const FACTOR: u32 = 10;

/// Each with a text that it has to say.
const COMMANDS: [(&str, &str); 7] = [
    ("usage-checkup savings", "read-dedup"),
    ("usage-checkup causes", "fixed overhead"),
    ("usage-checkup replay", "automatic rule"),
    ("nap-note list --json", "Step 1"),
    ("nap-note dream", "Long-term memory"),
    ("nap-note wake --list", "latest notes"),
    ("nap-note wake parse result", "Best matches"),
];

pub fn rows(bench: &Bench) -> Result<Vec<Row>> {
    let (usual, large) = (bench.install()?, bench.install()?);
    fill(&usual.sandbox, 1);
    fill(&large.sandbox, FACTOR);
    let mut rows = Vec::new();
    for (line, says) in COMMANDS {
        let time = |octet: &Installation| {
            let run = || time_saying(&mut octet.command(line), "", says);
            // The first run fills the ledger.
            run()?;
            median_of(bench.runs_over(20), run)
        };
        let (usual_ms, ms) = (time(&usual)?, time(&large)?);
        rows.push(Row {
            work: format!("`{line}` on ten times the data"),
            detail: against(ms, "a tenth", usual_ms),
            result: ms / usual_ms,
            target: Target::TimesAsLong(FACTOR.into()),
        });
    }
    Ok(rows)
}

/// Writes so many sessions, and returns their lines of the journal.
fn sessions(sandbox: &Sandbox, count: u32) -> String {
    let mut journal = String::new();
    for _ in 0..count {
        let mut log = ClaudeLog::new(sandbox);
        let action = json!({"withheld": {"bytes": 8000, "notice_bytes": 160}});
        let entry = json!({"version": 1, "at": "2026-01-01T00:00:00Z", "host": "claude", "session": log.id(), "action": action});
        for call in 0..CALLS_IN_EACH {
            log.shell("make", "ok", 0, Usage::warm(20_000 + call * 5000));
            journal.extend((call % 5 == 0).then(|| format!("{entry}\n")));
        }
    }
    journal
}

fn fill(sandbox: &Sandbox, factor: u32) {
    // Making up the sessions takes longer than all that is then measured.
    let half = || sessions(sandbox, SESSIONS * factor / 2);
    let journal = std::thread::scope(|scope| {
        let other = scope.spawn(half);
        half() + &other.join().expect("the sandbox is writable")
    });
    sandbox.write(".octet/journal/2026-01.jsonl", journal);

    let project = sandbox.project();
    for number in 1..=NOTES * factor {
        let head = format!("project: {}\nfollows: {:08x}", project.display(), number - 1);
        let text =
            format!("---\n{head}\n---\n\n## Task\nStep {number}\n{}", filler(number.into(), 2000));
        sandbox.write(format!(".octet/notes/{number:08x}.md"), text);
    }
}
