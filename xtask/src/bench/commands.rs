//! Commands on a large input, each with a target in milliseconds.

use anyhow::Result;
use octet_tests::fixture::{ClaudeLog, CodexLog, Log};
use octet_tests::usual_paths;

use super::process::{median_of, time_saying};
use super::table::{Row, Target};
use super::{Bench, Installation};

pub fn rows(bench: &Bench) -> Result<Vec<Row>> {
    let (octet, runs) = (bench.install()?, bench.runs_over(10));
    let mut rows = vec![
        handoff::<ClaudeLog>(&octet, runs, "Claude Code")?,
        handoff::<CodexLog>(&octet, runs, "Codex")?,
        longest_wait(&octet, bench.runs_over(40))?,
    ];
    rows.extend(large_attic(&octet, runs)?);
    Ok(rows)
}

fn row(work: &str, result: f64, most: f64) -> Row {
    Row { work: work.into(), detail: String::new(), result, target: Target::Milliseconds(most) }
}

fn handoff<L: Log>(octet: &Installation, runs: usize, host: &str) -> Result<Row> {
    let mut save = octet.command("nap-note save --from-transcript");
    save.arg(L::new(&octet.sandbox).grow_to(50_000_000).path());
    let ms = median_of(runs, || time_saying(&mut save, "", "Saved"))?;
    Ok(row(&format!("A handoff from 50 MB on {host}"), ms, 100.0))
}

fn longest_wait(octet: &Installation, runs: usize) -> Result<Row> {
    let mut hook = octet.command("pulse-line on-event");
    hook.env("OCTET_PULSE_LINE_CLAUDE_COST_LINE", "true");
    let event = ClaudeLog::new(&octet.sandbox).prompt("go").event("Stop").to_string();
    let ms = median_of(runs, || time_saying(&mut hook, &event, ""))?;
    Ok(row("A cost line whose last row never comes", ms, 300.0))
}

fn large_attic(octet: &Installation, runs: usize) -> Result<[Row; 2]> {
    usual_paths::attic(&octet.sandbox, 10_000);
    let event = usual_paths::startup(&ClaudeLog::new(&octet.sandbox)).to_string();
    let mut hook = octet.command("attic-store on-event");
    let mut start = || time_saying(&mut hook, &event, "Pinned:");
    // The first start reads every item.
    start()?;
    let start_ms = median_of(runs, start)?;
    let mut recall = octet.command("attic-store recall parsing results topic4321");
    let recall_ms = median_of(runs, || time_saying(&mut recall, "", "attic:finding-4321 "))?;
    Ok([
        row("A start with 10,000 items in the attic", start_ms, 3.0),
        row("A recall by words among 10,000 items", recall_ms, 150.0),
    ])
}
