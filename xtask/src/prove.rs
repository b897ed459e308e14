//! `cargo xtask prove`: plays a recorded session through the real hosts, untuned and under each preset.

use std::{env, path::Path, process::Command, time::Duration};

use anyhow::{Context, Result, ensure};
use octet_cli::{Arguments, Flag};
use octet_common::Tokens;
use octet_host::Host;
use octet_tests::{
    Claude, Codex,
    proof::{self, Proof, RecordedCall, RecordedResult, RecordedTurn, Recording},
};
use octet_transcript::{
    Payer, Transcript,
    bill::{Bill, Charge},
};

use crate::{bench, build, test};

pub const ABOUT: &str = "Play a session's sizes through the real hosts, untuned and under each preset, and compare the bills with what tune predicted";
pub const FLAGS: &[Flag] = &[
    Flag::text("host", "NAME", "Play it through this host alone").choices(&Host::IDS),
    Flag::path("programs", "FOLDER", "Install these programs, and build none"),
];

const PRESETS: [&str; 3] = ["light", "balanced", "max"];
const TARGET_POINTS: f64 = 5.0;
/// A larger step is an image or a paste that no scripted text should stand for.
const LARGEST_STEP: u64 = 30_000;

pub fn run(arguments: &Arguments) -> Result<()> {
    if env::var_os("OCTET_TEST_RELEASE").is_none() {
        return run_isolated(arguments);
    }
    let recording = match arguments.operand() {
        Some(log) => record(Path::new(log))?,
        None => Recording::made_up(1),
    };
    let only: Option<Host> = arguments.value("host")?;
    let mut proofs = Vec::new();
    for host in Host::ALL.into_iter().filter(|host| only.is_none_or(|only| only == *host)) {
        proofs.extend(match host {
            Host::Claude => proof::run::<Claude>(&recording, &PRESETS),
            Host::Codex => proof::run::<Codex>(&recording, &PRESETS),
        });
    }
    proofs.iter().for_each(report);
    ensure!(
        proofs.iter().all(|proof| proof.gap() <= TARGET_POINTS),
        "a prediction is off by more than {TARGET_POINTS} points"
    );
    Ok(())
}

/// Starts this command again, with the hosts and without a network.
fn run_isolated(arguments: &Arguments) -> Result<()> {
    let hosts = test::hosts::fetch()?.context("npm is needed to fetch the hosts")?;
    let programs = arguments.path("programs").map_or_else(build::release, bench::existing)?;
    let program = env::current_exe()?;
    let mut again = test::in_namespaces(&program).unwrap_or(Command::new(program));
    again.args(env::args_os().skip(1)).env("OCTET_TEST_RELEASE", programs);
    again.env("OCTET_TEST_CLAUDE", hosts.claude).env("OCTET_TEST_CODEX", hosts.codex);
    ensure!(again.status()?.success(), "the proof failed");
    Ok(())
}

fn report(proof: &Proof) {
    println!("==> {}\n{}", proof.preset, proof.advice["text"].as_str().unwrap_or_default());
    for (name, bill) in [("untuned", proof.untuned), ("tuned", proof.tuned)] {
        let proof::Bill { usd, requests, compactions, suggestions, carry_overs, .. } = bill;
        let largest = Tokens(bill.largest_request);
        println!(
            "  {name:>7}: ${usd:.2} for {requests} requests of up to {largest} tokens (compactions: {compactions}, carry-overs: {carry_overs}, suggestions: {suggestions})"
        );
    }
    println!(
        "  Predicted {:.1}%, billed {:.1}%.",
        proof.predicted_percent(),
        proof.billed_percent()
    );
    if let Some(old) = proof.review["old_settings_usd"].as_f64() {
        println!("  Afterwards, savings put the untuned bill at ${old:.2}.");
    }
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
