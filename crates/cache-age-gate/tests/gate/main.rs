//! The real binary on synthetic transcripts.

mod after_stop;
mod compaction;
mod status;
mod stopping;
mod warm;

use octet_tests::{Run, Sandbox, fixture::Log};
use serde_json::Value;

const PROGRAM: &str = env!("CARGO_BIN_EXE_cache-age-gate");

/// A session of this size, last used so long ago.
fn idle<L: Log>(tokens: u64, minutes: u32) -> (Sandbox, L) {
    let sandbox = Sandbox::new();
    let mut log = L::new(&sandbox);
    log.minutes_ago(minutes).turn(tokens);
    (sandbox, log)
}

fn event(log: &impl Log, prompt: &str) -> Value {
    let mut event = log.event("UserPromptSubmit");
    event["prompt"] = prompt.into();
    event
}

fn submit<L: Log>(sandbox: &Sandbox, log: &L, prompt: &str) -> Run {
    sandbox.run(PROGRAM, ["on-event", "--host", L::HOST]).stdin(event(log, prompt).to_string())
}

/// The hook's reply, which is `Null` for none.
#[track_caller]
fn reply(run: Run) -> Value {
    let output = run.output().success();
    if output.stdout.is_empty() { Value::Null } else { output.json() }
}

#[track_caller]
fn stops(run: Run) -> bool {
    reply(run)["decision"] == "block"
}
