//! `on-event`.

use octet_tests::{
    Sandbox, assert_fails_open,
    fixture::{ClaudeLog, CodexLog, Log, filler},
    on_both_logs,
};
use serde_json::Value;

use crate::{PROGRAM, nap, save, text};

on_both_logs!(a_pending_note_is_mentioned_until_it_is_loaded);

fn start(log: &impl Log, source: &str) -> Value {
    let mut event = log.event("SessionStart");
    event["source"] = source.into();
    event
}

fn a_pending_note_is_mentioned_until_it_is_loaded<L: Log>() {
    let sandbox = Sandbox::new();
    let log = L::new(&sandbox);
    let told = |source| {
        let run = nap(&sandbox, "on-event --host").arg(L::HOST);
        run.stdin(start(&log, source).to_string()).output().hook_message()
    };
    assert_eq!(told("startup"), None);

    let id = save(&sandbox, "Port \x1b[2Jit");
    let line = told("clear").unwrap();
    assert!(line.contains("\"Port it\"") && line.ends_with(&format!("oct-wake {id}")), "{line}");
    assert_eq!(told("resume"), None);

    text(&sandbox, "wake");
    assert_eq!(told("startup"), None);
}

#[test]
fn a_note_too_long_to_inject_is_cut_at_a_line_and_says_so() {
    let sandbox = Sandbox::new();
    let id = save(&sandbox, &filler(1, 30_000));
    let mut event = CodexLog::new(&sandbox).event("UserPromptSubmit");
    event["prompt"] = "$oct-wake".into();

    let reply = nap(&sandbox, "on-event --host codex").stdin(event.to_string()).output().json();

    let added = reply["hookSpecificOutput"]["additionalContext"].as_str().unwrap();
    assert!((9000..10_000).contains(&added.len()));
    assert!(
        added
            .ends_with(&format!("\n[Cut here for length. `nap-note show {id}` prints all of it.]"))
    );
}

#[test]
fn the_hook_fails_open() {
    assert_fails_open(PROGRAM, |sandbox| start(&ClaudeLog::new(sandbox), "startup"));
}
