//! Each call counts once, at its own price.

use octet_tests::{
    fixture::{ClaudeLog, CodexLog, Log},
    on_both_logs,
};

use super::*;

#[test]
fn a_response_counts_once_in_every_view_wherever_it_is_repeated() {
    let (sandbox, once) = (Sandbox::new(), response("a", 100));
    let progress = json!({"type": "progress", "sessionId": "one", "data": {"message": once}});
    sandbox.write(LOG, lines(&[once.clone(), once.clone(), progress]));
    let mut forked = once;
    forked["sessionId"] = "two".into();
    sandbox.write(".claude/projects/work/two.jsonl", lines(&[forked]));

    for by in ["day", "week", "month", "model", "project", "branch", "session", "host"] {
        let report = json(&sandbox, &format!("report --by {by}"));
        assert_eq!([&report["rows"][0]["output"], &report["total"]["output"]], [100, 100], "{by}");
    }
    assert_usd(&json(&sandbox, "causes")["total_usd"], 0.0025);
}

#[test]
fn a_gateways_reused_id_is_two_calls_if_the_inputs_differ() {
    let sandbox = Sandbox::new();
    let rows = [10, 10, 20].map(|input| {
        let mut row = response("same", 5);
        row.as_object_mut().unwrap().remove("requestId");
        row["message"]["usage"]["input_tokens"] = input.into();
        row
    });
    sandbox.write(LOG, lines(&rows));
    assert_eq!([&total(&sandbox)["calls"], &total(&sandbox)["input"]], [2, 30]);
}

#[test]
fn cache_writes_fast_mode_and_an_advisor_have_their_own_prices() {
    let split = json!({"cache_creation_input_tokens": 1_000_000, "cache_creation": {"ephemeral_5m_input_tokens": 600_000, "ephemeral_1h_input_tokens": 400_000}});
    let advised = json!({"output_tokens": 1000, "iterations": [
        {"type": "message", "output_tokens": 1000}, {"type": "advisor_message", "model": "claude-haiku-4-5", "output_tokens": 1000}]});
    let fast = json!({"output_tokens": 100_000, "speed": "fast"});
    for (usage, usd) in [(split, 7.75), (fast, 5.0), (advised, 0.03)] {
        let (sandbox, mut row) = (Sandbox::new(), response("a", 0));
        row["message"]["usage"] = usage;
        sandbox.write(LOG, lines(&[row]));
        assert_usd(&total(&sandbox)["usd"], usd);
    }
}

#[test]
fn an_unknown_model_is_unpriced_until_it_is_given_a_price() {
    let (sandbox, mut rows) = (Sandbox::new(), ["a", "b", "c"].map(|id| response(id, 1000)));
    rows[1]["message"]["model"] = "house".into();
    rows[2]["message"]["model"] = "<synthetic>".into();
    sandbox.write(LOG, lines(&rows));
    let report = json(&sandbox, "report --by model");
    assert_eq!(report["unpriced"], json!(["house"]));
    assert_eq!(row(&report["rows"], "key", "house")["usd"], Value::Null);
    assert_eq!([&report["total"]["partial"], &report["total"]["calls"]], [&json!(true), &json!(2)]);
    assert!(checkup(&sandbox, "report").output().stdout.contains("partial"));

    sandbox.write(".octet/config.json", r#"{"prices": {"house": {"input": 1, "output": 10}}}"#);
    assert_usd(&total(&sandbox)["usd"], 0.035);
}

fn old_rollout(id: &str, parent: Option<&str>, day: u8, totals: &[u64]) -> String {
    let stamped = |kind, payload| json!({"timestamp": format!("2026-03-0{day}T12:00:00.000Z"), "type": kind, "payload": payload});
    let mut rows = vec![
        stamped("session_meta", json!({"id": id, "forked_from_id": parent})),
        stamped("turn_context", json!({"model": "gpt-6.2-sol"})),
    ];
    rows.extend(totals.iter().map(|total| {
        let info = json!({"total_token_usage": {"input_tokens": total, "total_tokens": total}});
        stamped("event_msg", json!({"type": "token_count", "info": info}))
    }));
    lines(&rows)
}

#[test]
fn a_codex_fork_counts_only_what_is_new_and_a_stranger_all() {
    let sandbox = Sandbox::new();
    let parent =
        sandbox.write(".codex/sessions/a.jsonl", old_rollout("a", None, 1, &[100, 100, 300]));
    sandbox.write(".codex/sessions/b.jsonl", old_rollout("b", Some("a"), 2, &[100, 100, 300, 350]));
    sandbox.write(".codex/sessions/c.jsonl", old_rollout("c", None, 3, &[100, 300]));
    for _ in 0..2 {
        let rows = &json(&sandbox, "report")["rows"];
        assert_eq!([0, 1, 2].map(|day| &rows[day]["input"]), [300, 50, 300]);
        let _ = std::fs::remove_file(&parent);
    }
}

#[test]
fn an_archived_and_compressed_thread_counts_once() {
    let sandbox = Sandbox::new();
    let path = CodexLog::new(&sandbox).turn(30_000).turn(40_000).path();
    let packed = zstd::encode_all(sandbox.read(&path).as_bytes(), 1).unwrap();
    sandbox.write(".codex/archived_sessions/rollout.jsonl.zst", packed);
    let both = total(&sandbox);
    assert_eq!(both["calls"], 2);

    std::fs::remove_file(path).unwrap();
    std::fs::remove_dir_all(sandbox.octet_home()).unwrap();
    assert_eq!(total(&sandbox), both);
}

#[test]
fn a_subagent_belongs_to_its_parents_session() {
    let sandbox = Sandbox::new();
    let mut log = ClaudeLog::new(&sandbox);
    log.model("claude-opus-5").prompt("go").answer("ok", output(1000));
    log.subagent().prompt("look").answer("seen", output(2000));
    let rows = json(&sandbox, "report --by session")["rows"].take();
    assert_eq!(row(&rows, "key", &log.id())["output"], 3000);
    assert_usd(&row(&json(&sandbox, "causes")["causes"], "key", "subagents")["usd"], 0.05);
}

on_both_logs!(damage_to_a_log_costs_only_the_damaged_rows);

fn damage_to_a_log_costs_only_the_damaged_rows<L: Log>() {
    let sandbox = Sandbox::new();
    let mut log = L::new(&sandbox);
    log.turn(20_000).raw(b"\n\0\xff{\"usage\": \n").turn(30_000).raw(r#"{"type":"assis"#);
    assert_eq!(total(&sandbox)["calls"], 2);

    let bytes = std::fs::read(log.path()).unwrap();
    let windows = Sandbox::new();
    let resaved = format!("\u{feff}{}", String::from_utf8_lossy(&bytes).replace('\n', "\r\n"));
    windows.write(log.path().strip_prefix(sandbox.home()).unwrap(), resaved);
    assert_eq!(total(&windows), total(&sandbox));
}
