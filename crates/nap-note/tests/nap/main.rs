//! The real binary, with real git.

mod carry;
mod handoff;
mod hook;
mod keeping;
#[cfg(unix)]
mod links;
mod save;
mod search;
mod stopped;
mod tidy;
mod wake;

use octet_tests::{Run, Sandbox};
use serde_json::Value;

const PROGRAM: &str = env!("CARGO_BIN_EXE_nap-note");

fn nap(sandbox: &Sandbox, line: &str) -> Run {
    sandbox.run(PROGRAM, line.split(' '))
}

#[track_caller]
fn text(sandbox: &Sandbox, line: &str) -> String {
    nap(sandbox, line).output().success().stdout
}

#[track_caller]
fn json(run: Run) -> Value {
    run.arg("--json").output().success().json()
}

/// Returns the id of the note that `run` saves.
#[track_caller]
fn saved(run: Run, body: &str) -> String {
    json(run.stdin(body))["id"].as_str().unwrap().to_owned()
}

#[track_caller]
fn save(sandbox: &Sandbox, task: &str) -> String {
    saved(nap(sandbox, "save"), &format!("## Task\n{task}"))
}

#[track_caller]
fn git(sandbox: &Sandbox, line: &str) {
    let who = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid"];
    sandbox.run("git", who).args(line.split(' ')).output().success();
}
