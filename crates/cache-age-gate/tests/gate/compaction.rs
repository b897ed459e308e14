//! The gate before Codex's automatic compaction.

use octet_tests::{
    Sandbox,
    fixture::{CodexLog, Log},
};
use serde_json::{Value, json};

use crate::{PROGRAM, idle};

/// A session whose next turn has been set off, and has got no further.
fn about_to_compact(minutes_idle: u32, trigger: &str) -> (Sandbox, CodexLog) {
    let (sandbox, mut log) = idle::<CodexLog>(250_000, minutes_idle);
    let started = json!({"type": "task_started", "turn_attribution": {"turn_trigger": trigger}});
    log.raw(format!("{}\n", json!({"type": "event_msg", "payload": started})));
    (sandbox, log)
}

fn is_held(sandbox: &Sandbox, log: &CodexLog, changes: Value) -> bool {
    let mut event = log.event("PreCompact");
    event["trigger"] = "auto".into();
    event.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    let run = sandbox.run(PROGRAM, ["on-event", "--host", "codex"]).stdin(event.to_string());
    run.output().success().stdout.contains(r#""continue":false"#)
}

#[test]
fn it_is_held_back_once_even_if_the_prompts_hook_never_runs() {
    let (sandbox, log) = about_to_compact(180, "user");
    assert!(is_held(&sandbox, &log, json!({})));
    assert!(!is_held(&sandbox, &log, json!({"turn_id": "the-next"})));
}

#[test]
fn no_other_compaction_is() {
    for (minutes_idle, trigger, changes) in [
        (5, "user", json!({})),
        (180, "exec", json!({})),
        (180, "user", json!({"trigger": "manual"})),
        (180, "user", json!({"agent_id": "a1"})),
    ] {
        let (sandbox, log) = about_to_compact(minutes_idle, trigger);
        assert!(!is_held(&sandbox, &log, changes.clone()), "{minutes_idle} {trigger} {changes}");
    }

    let (sandbox, mut log) = about_to_compact(180, "user");
    log.shell("sleep 10800", "", 0, octet_tests::Usage::warm(250_000));
    assert!(!is_held(&sandbox, &log, json!({})));
}
