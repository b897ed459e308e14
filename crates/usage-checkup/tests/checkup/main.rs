//! The real `usage-checkup`, on made-up histories.

mod budgets;
mod counting;
mod damage;
mod filters;
mod folders;
mod habits;
mod ledger;
mod levers;
mod light;
mod limits;
#[cfg(unix)]
mod listings;
mod logs;
mod policies;
mod prices;
mod reach;
mod remedies;
mod replay;
mod sums;
mod tune;
mod unlogged;
mod views;

use octet_tests::{Run, Sandbox, Usage};
use serde_json::{Value, json};

const PROGRAM: &str = env!("CARGO_BIN_EXE_usage-checkup");

fn checkup(sandbox: &Sandbox, line: &str) -> Run {
    sandbox.run(PROGRAM, line.split_whitespace())
}

#[track_caller]
fn json(sandbox: &Sandbox, line: &str) -> Value {
    checkup(sandbox, line).arg("--json").output().success().json()
}

/// Leaves the light levers nothing to take: no suggestions, and no rare part in a log's first request.
fn without_rare_parts(sandbox: &Sandbox) {
    sandbox.write(".claude/settings.json", r#"{"promptSuggestionEnabled": false}"#);
    let shape = json!({"type": "api-request-shape", "shape": {"system": "Help.", "tools": []}});
    let projects = std::fs::read_dir(sandbox.claude_home().join("projects")).into_iter().flatten();
    for log in projects.flat_map(|project| project.unwrap().path().read_dir().unwrap()) {
        let path = log.unwrap().path();
        sandbox.write(&path, format!("{shape}\n{}", sandbox.read(&path)));
    }
}

#[track_caller]
fn total(sandbox: &Sandbox) -> Value {
    json(sandbox, "report")["total"].take()
}

#[track_caller]
fn row<'a>(rows: &'a Value, field: &str, name: &str) -> &'a Value {
    let found = rows.as_array().unwrap().iter().find(|row| row[field] == name);
    found.unwrap_or_else(|| panic!("no {name} in {rows:#}"))
}

#[track_caller]
fn assert_usd(value: &Value, usd: f64) {
    assert!((value.as_f64().unwrap() - usd).abs() < 1e-6, "{value} is not {usd}");
}

fn output(tokens: u64) -> Usage {
    Usage { output: tokens, ..Usage::NONE }
}

/// A response of Claude Code's with no more than it takes, for a test to change.
fn response(id: &str, output: u64) -> Value {
    json!({
        "type": "assistant", "sessionId": "one", "cwd": "/work", "timestamp": "2026-03-01T23:30:00.000Z", "requestId": format!("req_{id}"),
        "message": {"id": id, "model": "claude-opus-5", "content": [], "usage": {"input_tokens": 0, "output_tokens": output}},
    })
}

fn lines(rows: &[Value]) -> String {
    rows.iter().map(|row| format!("{row}\n")).collect()
}

const LOG: &str = ".claude/projects/work/one.jsonl";
