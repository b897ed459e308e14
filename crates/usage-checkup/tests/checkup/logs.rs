//! What real users' logs hold besides plain calls.

use octet_tests::fixture::{ClaudeLog, CodexLog, Log};

use super::*;

fn cold(tokens: u64) -> Usage {
    Usage { cache_write_5m: tokens, ..Usage::NONE }
}

#[test]
fn a_model_is_priced_through_openrouter_and_bedrock() {
    for (answered, requested, usd) in [
        ("anthropic/claude-opus-4.6", "", 2.5),
        ("us.anthropic.claude-opus-4-6-v1", "", 2.75),
        ("claude-opus-4-6", "eu.anthropic.claude-opus-4-6-v1[1m]", 2.75),
        ("claude-opus-4-6", "global.anthropic.claude-opus-4-6-v1", 2.5),
    ] {
        let (sandbox, mut row) = (Sandbox::new(), response("a", 100_000));
        row["message"]["model"] = answered.into();
        row["requestedModel"] = requested.into();
        sandbox.write(LOG, lines(&[row]));
        assert_usd(&total(&sandbox)["usd"], usd);
    }
}

#[test]
fn codexs_fast_mode_holds_until_its_settings_change() {
    let sandbox = Sandbox::new();
    let mut log = CodexLog::new(&sandbox);
    for tier in [json!("priority"), Value::Null] {
        let payload =
            json!({"type": "thread_settings_applied", "thread_settings": {"service_tier": tier}});
        log.raw(lines(&[json!({"type": "event_msg", "payload": payload})]));
        log.prompt("go").answer("ok", output(1000)).prompt("on").answer("ok", output(1000));
    }
    assert_usd(&total(&sandbox)["usd"], 2.0 * 0.02 + 2.0 * 0.01);
}

#[test]
fn a_guardians_review_counts_for_the_session_that_it_worked_for() {
    let sandbox = Sandbox::new();
    let parent = CodexLog::new(&sandbox).turn(9000).id();
    let meta = json!({"id": "review", "parent_thread_id": parent, "source": {"subagent": {"other": "guardian"}}});
    let record = json!({"response_id": "r", "usage": {"output_tokens": 5}});
    let rows = [
        json!({"type": "session_meta", "payload": meta}),
        json!({"type": "token_usage_record", "payload": record}),
    ];
    sandbox.write(".codex/sessions/rollout-review.jsonl", lines(&rows));
    assert_eq!(row(&json(&sandbox, "report --by session")["rows"], "key", &parent)["calls"], 2);
}

#[test]
fn the_desktop_apps_tasks_are_found() {
    let sandbox = Sandbox::new();
    let tasks = "Library/Application Support/Claude/local-agent-mode-sessions";
    sandbox.write(
        format!("{tasks}/a/b/local_1/.claude/projects/p/one.jsonl"),
        lines(&[response("a", 5)]),
    );
    sandbox.write(format!("{tasks}/a/b/local_1/outputs/data.jsonl"), lines(&[response("b", 70)]));
    assert_eq!(total(&sandbox)["output"], 5);
    let named = checkup(&sandbox, "report --json --root").arg(sandbox.home().join(tasks));
    assert_eq!(named.output().json()["total"]["output"], 5);
}

#[test]
fn a_worktree_counts_for_its_repository_also_once_it_is_gone() {
    let sandbox = Sandbox::new();
    let repository = sandbox.project();
    let link = sandbox
        .write("linked/.git", format!("gitdir: {}/.git/worktrees/linked\n", repository.display()));
    let folders = [
        repository.clone(),
        repository.join(".claude").join("worktrees").join("x"),
        sandbox.home().join("linked"),
    ];
    for (number, folder) in folders.iter().enumerate() {
        let mut row = response(&number.to_string(), 1);
        row["cwd"] = json!(folder);
        sandbox.write(format!(".claude/projects/p/{number}.jsonl"), lines(&[row]));
    }
    total(&sandbox);
    std::fs::remove_file(link).unwrap();
    let projects = json(&sandbox, "report --by project")["rows"].take();
    assert_eq!(row(&projects, "key", repository.to_str().unwrap())["calls"], 3);
}

#[test]
fn the_providers_reason_for_a_miss_beats_our_guess() {
    let sandbox = Sandbox::new();
    let rows = [("a", "21:00"), ("b", "23:00")].map(|(id, time)| {
        let mut row = response(id, 0);
        row["timestamp"] = format!("2026-03-01T{time}:00Z").into();
        row["message"]["usage"]["cache_creation_input_tokens"] = 100_000.into();
        row["message"]["diagnostics"] = json!({"cache_miss_reason": {"type": "tools_changed"}});
        row
    });
    sandbox.write(LOG, lines(&rows));
    let causes = json(&sandbox, "causes");
    assert_usd(&row(&causes["causes"], "key", "cold resumes")["usd"], 0.0);
    assert_usd(&row(&causes["reported_misses"], "key", "the tools")["usd"], 0.625 - 0.05);
}

#[test]
fn a_period_that_starts_with_a_return_has_its_cold_resume() {
    let sandbox = Sandbox::new();
    let mut log = ClaudeLog::new(&sandbox);
    log.model("claude-opus-5").minutes_ago(9000).prompt("go").answer("ok", cold(100_000));
    log.minutes_ago(0).prompt("back").answer("ok", cold(100_000));
    let causes = json(&sandbox, "causes --since 2d");
    assert_usd(&causes["total_usd"], 0.625);
    assert_usd(&row(&causes["causes"], "key", "cold resumes")["usd"], 0.625 - 0.05);
    assert_usd(&json(&sandbox, "replay --since 2d")["hosts"][0]["actual_usd"], 0.625);
}

#[test]
fn a_subagents_withheld_read_saves_only_in_that_subagent() {
    let sandbox = Sandbox::new();
    let mut main = ClaudeLog::new(&sandbox);
    let mut agent = main.model("claude-opus-5").turn(9000).subagent();
    agent.turn(9000).turn(9000);
    main.grow_to(300_000);
    let action = json!({"withheld": {"bytes": 40_000, "notice_bytes": 0}});
    let entry = json!({"version": 1, "at": "2026-01-01T00:00:00Z", "host": "claude", "session": main.id(), "agent": agent.event("Stop")["agent_id"], "action": action});
    sandbox.write(".octet/journal/2026-01.jsonl", lines(&[entry]));
    let savings = json(&sandbox, "savings");
    assert_usd(
        &row(&savings["rows"], "key", "read-dedup")["saved_usd"],
        10_000.0 * (6.25 + 0.5) / 1e6,
    );
}

#[test]
fn a_session_costs_the_same_on_the_page_as_in_the_table() {
    let sandbox = Sandbox::new();
    let mut main = ClaudeLog::new(&sandbox);
    main.model("claude-opus-5").prompt("go").answer("ok", cold(160_000));
    main.subagent().prompt("help").answer("ok", output(20_000));
    checkup(&sandbox, "report --html").output().success();
    assert!(checkup(&sandbox, "--sessions").output().stdout.contains("$1.50"));
    assert!(sandbox.read("project/usage-checkup.html").contains("2 calls, $1.50</figcaption>"));
}
