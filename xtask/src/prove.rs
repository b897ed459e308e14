//! `cargo xtask prove`: plays a recorded session through both real hosts, untuned and tuned.

use std::{env, path::Path, process::Command, time::Duration};

use anyhow::{Context, Result, ensure};
use octet_cli::Arguments;
use octet_common::Tokens;
use octet_tests::{
    Claude, Codex,
    proof::{self, Billed, RecordedCall, RecordedResult, RecordedTurn, Recording},
};
use octet_transcript::{
    Payer, Transcript,
    bill::{Bill, Charge},
};

use crate::{build, test};

pub const ABOUT: &str = "Play a session's sizes through both real hosts, untuned and tuned, and compare the bill with what tune predicted";

const TARGET_POINTS: f64 = 5.0;
/// A larger step is an image or a paste that no scripted text should stand for.
const LARGEST_STEP: u64 = 30_000;

pub fn run(arguments: &Arguments) -> Result<()> {
    if env::var_os("OCTET_TEST_RELEASE").is_none() {
        return run_isolated();
    }
    let recording = match arguments.operand() {
        Some(log) => record(Path::new(log))?,
        None => Recording::made_up(1),
    };
    let gaps = [report::<Claude>(&recording), report::<Codex>(&recording)];
    ensure!(
        gaps.iter().all(|gap| *gap <= TARGET_POINTS),
        "a prediction is off by more than {TARGET_POINTS} points"
    );
    Ok(())
}

/// Starts this command again, with the hosts and without a network.
fn run_isolated() -> Result<()> {
    let hosts = test::hosts::fetch()?.context("npm is needed to fetch the hosts")?;
    let program = env::current_exe()?;
    let mut again = test::in_namespaces(&program).unwrap_or(Command::new(program));
    again.args(env::args_os().skip(1)).env("OCTET_TEST_RELEASE", build::release()?);
    again.env("OCTET_TEST_CLAUDE", hosts.claude).env("OCTET_TEST_CODEX", hosts.codex);
    ensure!(again.status()?.success(), "the proof failed");
    Ok(())
}

/// Returns how many points the prediction was off.
fn report<H: Billed>(recording: &Recording) -> f64 {
    let proof = proof::run::<H>(recording);
    println!("{}", proof.advice["text"].as_str().unwrap_or_default());
    for (name, bill) in [("untuned", &proof.untuned), ("tuned", &proof.tuned)] {
        let (requests, compactions, largest) =
            (bill.requests, bill.compactions, Tokens(bill.largest_request));
        println!(
            "  {name:>7}: ${:.2} for {requests} requests, {compactions} of them compactions; the largest had {largest} tokens",
            bill.usd
        );
    }
    let old = proof.review["old_settings_usd"].as_f64().unwrap_or_default();
    println!(
        "  Predicted {:.1}%, billed {:.1}%. Afterwards, savings put the untuned bill at ${old:.2}.\n",
        proof.predicted_percent,
        proof.billed_percent()
    );
    (proof.predicted_percent - proof.billed_percent()).abs()
}

/// The main conversation of either host's log. Its own compactions are left to the host that plays it.
fn record(log: &Path) -> Result<Recording> {
    let host = Transcript::open(log, None)?.host();
    let mut charges = Bill::read(host, "recorded", fs_err::File::open(log)?)?.charges;
    charges.retain(|charge| charge.response.payer == Payer::Main);
    ensure!(!charges.is_empty(), "{} has no calls", log.display());

    let mut turns: Vec<RecordedTurn> = Vec::new();
    for (index, charge) in charges.iter().enumerate() {
        let before = index.checked_sub(1).map(|before| &charges[before]);
        let growth = before.map_or(0, |before| growth(before, charge));
        match turns.last_mut().and_then(|turn| turn.calls.last_mut()) {
            Some(call) if !charge.lead.prompted && !charge.lead.outputs.is_empty() => {
                call.results = results(charge, growth)
            }
            _ => {
                let pause =
                    before.and_then(|before| Some(charge.response.at? - before.response.at?));
                let pause_before =
                    Duration::from_secs(pause.map_or(0, |pause| pause.whole_seconds()));
                turns.push(RecordedTurn { pause_before, prompt: growth, calls: Vec::new() });
            }
        }
        let call = RecordedCall {
            output: charge.response.usage.output.min(LARGEST_STEP),
            results: Vec::new(),
        };
        turns.last_mut().expect("one was just added").calls.push(call);
    }
    Ok(Recording { turns })
}

fn growth(before: &Charge, charge: &Charge) -> u64 {
    charge.response.usage.prompt().saturating_sub(before.response.usage.total()).min(LARGEST_STEP)
}

/// What the context grew by, shared among the results by their bytes.
fn results(charge: &Charge, growth: u64) -> Vec<RecordedResult> {
    let all: u64 = charge.lead.outputs.iter().map(|(_, bytes)| bytes).sum();
    let result = |(tool, bytes): &(String, u64)| RecordedResult {
        tokens: growth * bytes / all.max(1),
        is_read: tool == "Read",
    };
    charge.lead.outputs.iter().map(result).collect()
}
