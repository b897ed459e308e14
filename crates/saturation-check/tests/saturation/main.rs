//! The real binary on synthetic transcripts.

mod commands;
mod hook;
mod limits;
mod selection;
mod usage_limit;

use octet_tests::{Run, Sandbox, fixture::Log};
use serde_json::Value;

const PROGRAM: &str = env!("CARGO_BIN_EXE_saturation-check");

fn about(sandbox: &Sandbox, log: &impl Log, args: &[&str]) -> Run {
    sandbox.run(PROGRAM, args.iter().copied()).arg("--transcript").arg(log.path())
}

#[track_caller]
fn json(sandbox: &Sandbox, log: &impl Log) -> Value {
    about(sandbox, log, &["json"]).output().success().json()
}

fn on_stop<L: Log>(sandbox: &Sandbox, log: &L) -> Run {
    sandbox.run(PROGRAM, ["on-event", "--host", L::HOST]).stdin(log.event("Stop").to_string())
}

/// What the Stop hook tells the user, if anything.
#[track_caller]
fn stop(sandbox: &Sandbox, log: &impl Log) -> Option<String> {
    on_stop(sandbox, log).output().hook_message()
}
