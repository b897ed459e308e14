//! The handoffs of the sessions that a usage limit stops.

use octet_tests::{
    Sandbox,
    fixture::{ClaudeLog, CodexLog, Log, minutes_from_now},
};
use serde_json::{Value, json};

use crate::{json, nap};

/// A session that a running Claude Code has open.
fn open(sandbox: &Sandbox, model: &str, task: &str) -> ClaudeLog {
    let mut log = ClaudeLog::new(sandbox);
    log.model(model).minutes_ago(10).prompt(task).turn(30_000);
    let process = json!({"pid": std::process::id(), "sessionId": log.id()});
    sandbox.write(format!(".claude/sessions/{}.json", log.id()), process.to_string());
    log
}

fn fire(sandbox: &Sandbox, log: &ClaudeLog, name: &str, key: &str, value: &str) -> Option<String> {
    let mut event = log.event(name);
    event[key] = value.into();
    nap(sandbox, "on-event").stdin(event.to_string()).output().hook_message()
}

fn fail(sandbox: &Sandbox, log: &ClaudeLog) -> String {
    fire(sandbox, log, "StopFailure", "error", "rate_limit").unwrap()
}

fn sessions(list: &Value) -> Vec<String> {
    let session = |note: &Value| note["session"].as_str().unwrap().to_owned();
    sorted(list.as_array().unwrap().iter().map(session))
}

fn sorted(ids: impl IntoIterator<Item = String>) -> Vec<String> {
    let mut ids = Vec::from_iter(ids);
    ids.sort();
    ids
}

fn stopped(sandbox: &Sandbox) -> Vec<String> {
    sessions(&json(nap(sandbox, "wake --list stopped")))
}

#[test]
fn each_open_session_of_the_host_is_listed_until_it_goes_on() {
    let (sandbox, reset) = (Sandbox::new(), minutes_from_now(120));
    let mut hit = open(&sandbox, "claude-opus-5-6", "Port the importer");
    let mut idle = open(&sandbox, "claude-sonnet-5-6", "Write the docs");
    ClaudeLog::new(&sandbox).prompt("A closed one").turn(30_000);
    let mut codex = CodexLog::new(&sandbox);
    codex.limit(10.0, reset).turn(30_000);
    let lock = sandbox.write(format!(".codex/thread-writer-locks/{}.lock", codex.id()), "");
    let lock = std::fs::File::open(lock).unwrap();
    lock.lock().unwrap();

    assert!(fail(&sandbox, hit.hit_limit(reset)).contains("1 other open session"));
    fail(&sandbox, &hit);
    assert_eq!(sessions(&json(nap(&sandbox, "list"))), sorted([hit.id(), idle.id()]));
    let line = fire(&sandbox, &ClaudeLog::new(&sandbox), "SessionStart", "source", "startup");
    assert!(line.unwrap().contains("Port the importer"));

    // Its own refusal brings a note that has the refused prompt, in place of the first.
    fail(&sandbox, idle.prompt("Now the index").hit_limit(reset));
    assert_eq!(stopped(&sandbox), sorted([hit.id(), idle.id()]));
    assert!(json(nap(&sandbox, "wake --list stopped")).to_string().contains("Now the index"));

    idle.minutes_ago(0).turn(31_000);
    assert_eq!(stopped(&sandbox), [hit.id()]);
    let line = fire(&sandbox, &ClaudeLog::new(&sandbox), "SessionStart", "source", "startup");
    let line = line.unwrap();
    assert!(line.contains("Port the importer") && !line.contains("more"), "{line}");
    let line = fire(&sandbox, &ClaudeLog::new(&sandbox), "SessionStart", "source", "startup");
    assert!(!line.unwrap().contains("more"));
}

#[test]
fn a_refusal_after_a_switch_of_model_spares_the_earlier_models_sessions() {
    let sandbox = Sandbox::new();
    let mut hit = open(&sandbox, "claude-sonnet-5-6", "Port the importer");
    let on_opus = open(&sandbox, "claude-opus-5", "Port the exporter");
    open(&sandbox, "claude-sonnet-5-6", "Write the docs");

    fail(&sandbox, hit.refuse("seven_day_opus", Some(minutes_from_now(120))));

    assert_eq!(stopped(&sandbox), sorted([hit.id(), on_opus.id()]));
}

#[test]
fn one_models_limit_stops_only_that_models_sessions() {
    let sandbox = Sandbox::new();
    let mut hit = open(&sandbox, "claude-opus-5-6", "Port the importer");
    let same_family = open(&sandbox, "claude-opus-5", "Port the exporter");
    open(&sandbox, "claude-sonnet-5-6", "Write the docs");
    hit.refuse("seven_day_opus", Some(minutes_from_now(120)));

    assert!(fail(&sandbox, &hit).contains("choose another model"));

    assert_eq!(stopped(&sandbox), sorted([hit.id(), same_family.id()]));
}

#[test]
fn a_session_that_has_gone_on_leaves_nothing_to_wake() {
    let sandbox = Sandbox::new();
    let mut log = open(&sandbox, "claude-opus-5-6", "Port the importer");
    fail(&sandbox, log.hit_limit(minutes_from_now(60)));
    assert_eq!(sessions(&json(nap(&sandbox, "wake-all --dry-run"))), [log.id()]);

    log.minutes_ago(0).turn(31_000);

    assert_eq!(json(nap(&sandbox, "wake-all --dry-run")), json!([]));
}
