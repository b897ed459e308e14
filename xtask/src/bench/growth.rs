//! Commands that read all of a history or all notes, at a usual size and at ten times that.

use std::time::Instant;

use anyhow::{Result, ensure};
use octet_tests::{
    Sandbox, Usage,
    fixture::{ClaudeLog, Log, filler},
};
use serde_json::json;

use super::installation::{Installation, Timed, median};

const SESSIONS: u32 = 100;
const CALLS_IN_EACH: u64 = 50;
const NOTES: u32 = 500;
const FACTOR: u32 = 10;
/// A tenth of the input fits the processor's caches, which is worth up to so much.
const ALLOWANCE: f64 = 1.25;
const RUNS: usize = 7;

const COMMANDS: [(&str, &str); 7] = [
    ("usage-checkup savings", "read-dedup"),
    ("usage-checkup causes", "fixed overhead"),
    ("usage-checkup replay", "automatic rule"),
    ("nap-note list --json", "Step 1"),
    ("nap-note dream", "Long-term memory"),
    ("nap-note wake --list", "latest notes"),
    ("nap-note wake parse result", "Best matches"),
];

pub fn all(octet: &mut Installation) -> Result<()> {
    if !octet.wants("growth") {
        return Ok(());
    }
    let (usual, large) = (Sandbox::new(), Sandbox::new());
    fill(&usual, 1);
    fill(&large, FACTOR);
    for (line, says) in COMMANDS {
        let (binary, args) = line.split_once(' ').expect("it has arguments");
        let time = |sandbox: &Sandbox| -> Result<f64> {
            let started = Instant::now();
            let output =
                sandbox.command(octet.sandbox.bin(binary)).args(args.split(' ')).output()?;
            let elapsed = started.elapsed().as_secs_f64() * 1000.0;
            ensure!(
                String::from_utf8_lossy(&output.stdout).contains(says),
                "{line} was to say {says:?}"
            );
            Ok(elapsed)
        };
        // The first run fills the ledger, and the median leaves it out.
        let median_in =
            |sandbox| (0..RUNS).map(|_| time(sandbox)).collect::<Result<_>>().map(median);
        let (small, ms) = (median_in(&usual)?, median_in(&large)?);
        let name = format!("growth: {line}, on ten times what took {small:.1} ms");
        octet.commands.push(Timed {
            name,
            ms,
            target_ms: Some(small * f64::from(FACTOR) * ALLOWANCE),
        });
    }
    Ok(())
}

fn fill(sandbox: &Sandbox, factor: u32) {
    let mut journal = String::new();
    for _ in 0..SESSIONS * factor {
        let mut log = ClaudeLog::new(sandbox);
        let action = json!({"withheld": {"bytes": 8000, "notice_bytes": 160}});
        let entry = json!({"version": 1, "at": "2026-01-01T00:00:00Z", "host": "claude", "session": log.id(), "action": action});
        for call in 0..CALLS_IN_EACH {
            log.shell("make", "ok", 0, Usage::warm(20_000 + call * 5000));
            journal.extend((call % 5 == 0).then(|| format!("{entry}\n")));
        }
    }
    sandbox.write(".octet/journal/2026-01.jsonl", journal);

    let project = sandbox.project();
    for number in 1..=NOTES * factor {
        let head = format!("project: {}\nfollows: {:08x}", project.display(), number - 1);
        let text =
            format!("---\n{head}\n---\n\n## Task\nStep {number}\n{}", filler(number.into(), 2000));
        sandbox.write(format!(".octet/notes/{number:08x}.md"), text);
    }
}
