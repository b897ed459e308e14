//! What real hosts have been seen to send.

use octet_tests::{
    Sandbox, Usage,
    fixture::{ClaudeLog, CodexLog, Log},
};
use serde_json::{Value, json};

use crate::{PROGRAM, in_minutes};

fn show(sandbox: &Sandbox, log: &impl Log) -> Value {
    sandbox
        .run(PROGRAM, ["show", "--json", "--transcript"])
        .arg(log.path())
        .output()
        .success()
        .json()
}

fn status_line(sandbox: &Sandbox, window: u64, percent: f64, more: Value) -> Value {
    let mut status = more;
    status["model"] = json!({"id": "claude-opus-5-6"});
    status["context_window"] = json!({"context_window_size": window, "used_percentage": percent, "current_usage": {"input_tokens": 180_000}});
    sandbox.run(PROGRAM, ["--json"]).stdin(status.to_string()).output().success().json()
}

#[test]
fn a_side_question_that_repeats_the_conversation_is_billed_only_for_its_own_call() {
    let sandbox = Sandbox::new();
    sandbox.write(".octet/config.json", r#"{"pulse-line": {"claude_cost_line": true}}"#);
    let usage = Usage { cache_read: 200_000, ..Usage::NONE };
    let mut main = ClaudeLog::new(&sandbox);
    main.model("claude-opus-5").prompt("go").answer("one", usage).answer("two", usage);
    let mut side = main.subagent();
    side.raw(sandbox.read(main.path())).prompt("which file?").answer("that one", usage);
    let hook = |event: Value| {
        sandbox.run(PROGRAM, ["on-event"]).stdin(event.to_string()).output().hook_message()
    };

    hook(side.event("SubagentStop"));

    assert!(hook(main.event("Stop")).unwrap().starts_with("$0.30 for 3 calls"));
    assert!((show(&sandbox, &main)["cost_usd"].as_f64().unwrap() - 0.3).abs() < 1e-9);
}

#[test]
fn one_models_allowance_does_not_hide_the_accounts_limit() {
    let sandbox = Sandbox::new();
    let mut log = CodexLog::new(&sandbox);
    for (id, percent) in [("codex", 83.0)].into_iter().chain([("codex_preview", 0.0); 12]) {
        let week = json!({"used_percent": percent, "window_minutes": 10_080, "resets_at": in_minutes(900)});
        let payload =
            json!({"type": "token_count", "rate_limits": {"limit_id": id, "primary": week}});
        log.turn(9000).raw(format!(
            "{}\n",
            json!({"timestamp": "2026-03-01T12:00:00Z", "type": "event_msg", "payload": payload})
        ));
    }
    assert_eq!(show(&sandbox, &log)["limits"][0]["used_percent"], 83.0);
}

#[test]
fn a_time_in_the_place_of_a_percentage_is_no_limit() {
    let reset = in_minutes(200);
    let limits = json!({
        "five_hour": {"used_percentage": reset, "resets_at": reset},
        "seven_day": {"used_percentage": 23, "resets_at": reset},
    });
    let shown =
        status_line(&Sandbox::new(), 1_000_000, 45.0, json!({"rate_limits": limits}))["limits"]
            .take();
    assert_eq!(
        Vec::from_iter(shown.as_array().unwrap().iter().map(|limit| &limit["label"])),
        ["7d"]
    );
}

#[test]
fn the_percentage_is_the_same_after_a_resume_and_follows_the_window_setting() {
    let sandbox = Sandbox::new();
    let live = json!({"prompt_cache": {"ttl": "5m", "expires_at": in_minutes(4)}});
    assert_eq!(status_line(&sandbox, 1_000_000, 18.0, json!({}))["percent"], 45.0);
    assert_eq!(
        status_line(&sandbox, 1_000_000, 18.0, live.clone())["percent"],
        18.0,
        "a live host knows best"
    );
    sandbox.write(".octet/config.json", r#"{"window": "1m"}"#);
    assert_eq!(status_line(&sandbox, 200_000, 90.0, live)["percent"], 45.0);
}

#[test]
fn the_cost_line_gives_the_providers_reason_for_a_miss() {
    let sandbox = Sandbox::new();
    sandbox.write(".octet/config.json", r#"{"pulse-line": {"claude_cost_line": true}}"#);
    let message = json!({
        "id": "m", "model": "claude-opus-5-6", "stop_reason": "end_turn",
        "usage": {"cache_creation_input_tokens": 90_000},
        "diagnostics": {"cache_miss_reason": {"type": "system_changed"}},
    });
    let mut log = ClaudeLog::new(&sandbox);
    log.turn(90_000)
        .prompt("more")
        .raw(format!("{}\n", json!({"type": "assistant", "message": message})));
    let line = sandbox
        .run(PROGRAM, ["on-event"])
        .stdin(log.event("Stop").to_string())
        .output()
        .hook_message()
        .unwrap();
    assert!(
        line.ends_with("Cache miss on 90k tokens, because the system prompt changed."),
        "{line}"
    );
}
