//! What Claude Code's own total has beyond its logs. The rows are as the real host orders them.

use super::*;

/// 2026-03-01 at 10:00, in UTC.
const START: i64 = 1_772_359_200_000;

/// A response of 1,000 output tokens, so many minutes after the start.
fn call(session: &str, minute: u32) -> Value {
    let mut row = response(&minute.to_string(), 1000);
    row["sessionId"] = session.into();
    row["timestamp"] = format!("2026-03-01T{}:{:02}:00Z", 10 + minute / 60, minute % 60).into();
    row
}

fn prompt() -> Value {
    json!({"type": "user", "message": {"role": "user", "content": "go on"}})
}

/// The host has counted so many requests like [`call`], at prices of its own.
fn left(requests: u64, run_millis: u64) -> Value {
    json!({
        "type": "cost-state", "totalCostUSD": 99.0, "totalDuration": run_millis, "startTime": START,
        "modelUsage": {"claude-opus-5[1m]": {"outputTokens": requests * 1000, "costUSD": 99.0}},
    })
}

fn write(sandbox: &Sandbox, name: &str, rows: &[Value]) {
    sandbox.write(format!(".claude/projects/work/{name}"), lines(rows));
}

/// In requests like [`call`]. Stored sums and loaded calls have to agree on it.
#[track_caller]
fn unlogged(sandbox: &Sandbox, selection: &str) -> f64 {
    let summed = json(sandbox, &format!("report {selection}"))["unlogged"].take();
    let mut loaded = json(sandbox, &format!("causes {selection}"))["unlogged"].take();
    loaded.as_object_mut().map(|fields| fields.remove("remedy"));
    assert_eq!(summed, loaded);
    summed["output"].as_f64().unwrap_or_default() / 1000.0
}

#[test]
fn it_is_a_line_of_its_own_that_changes_no_other_figure_and_outlasts_the_log() {
    let sandbox = Sandbox::new();
    let calls = [prompt(), call("one", 1), prompt(), call("one", 2)];
    let commands = ["report", "report --by day,model", "one", "one --summary", "causes", "limits"];
    write(&sandbox, "one.jsonl", &calls);
    let before = commands.map(|command| json(&sandbox, command));

    write(&sandbox, "one.jsonl", &[&calls[..], &[left(5, 10), left(5, 11)]].concat());
    assert_eq!(unlogged(&sandbox, ""), 3.0);
    write(&sandbox, "one.jsonl", &calls[..2]);
    assert_eq!(unlogged(&sandbox, ""), 3.0);
    std::fs::remove_file(sandbox.claude_home().join("projects/work/one.jsonl")).unwrap();
    for (command, before) in commands.into_iter().zip(before) {
        let mut after = json(&sandbox, command);
        let holder = if command == "limits" { &mut after["windows"][0] } else { &mut after };
        assert_usd(&holder.as_object_mut().unwrap().remove("unlogged").unwrap()["usd"], 0.075);
        assert_eq!(after, before);
        for (format, usd) in [("", "$0.08"), ("--csv", "0.075000")] {
            let text = checkup(&sandbox, &format!("{command} {format}")).output().success().stdout;
            assert!(text.contains("unlogged") && text.contains(usd), "{text}");
        }
    }
}

#[test]
fn filters_take_their_part_of_it() {
    let (sandbox, mut total) = (Sandbox::new(), left(6, 10));
    total["modelUsage"]["titler"] = json!({"outputTokens": 2000});
    write(&sandbox, "one.jsonl", &[call("one", 1), prompt(), call("one", 70), total]);
    write(&sandbox, "two.jsonl", &[call("two", 3)]);
    for (selection, requests) in [
        ("", 6.0),
        ("--since 2026-03-01T11:00:00Z", 3.0),
        ("--until 2026-03-01T11:00:00Z", 3.0),
        ("--model opus", 4.0),
        ("--session one", 6.0),
        ("--session two", 0.0),
        ("--project work", 6.0),
        ("--project other", 0.0),
        ("--host codex", 0.0),
    ] {
        assert_eq!(unlogged(&sandbox, selection), requests, "{selection}");
    }
    let report = json(&sandbox, "report");
    assert_usd(&report["unlogged"]["usd"], 0.1);
    assert!(report["unlogged"]["partial"] == true && report["total"]["partial"] == false);
    assert!(json(&sandbox, "report --model titler")["unlogged"]["usd"].is_null());
    let text = checkup(&sandbox, "report --model titler").output().success().stdout;
    assert!(text.contains("unlogged requests"), "{text}");
}

#[test]
fn a_resume_a_fork_and_a_branch_add_only_their_own() {
    let sandbox = Sandbox::new();
    let parent = [call("one", 1), left(2, 10), call("one", 2), left(5, 20)];
    write(&sandbox, "one.jsonl", &[&parent[..], &[call("one", 9), left(7, 40)]].concat());
    for (fork, minute, total) in [("two", 3, left(10, 30)), ("three", 4, left(7, 35))] {
        let rows = [call(fork, 1), call(fork, 2), call(fork, minute), total];
        write(&sandbox, &format!("{fork}.jsonl"), &rows);
    }
    let mut afresh = left(3, 5);
    afresh["startTime"] = (START + 5 * 60_000).into();
    write(&sandbox, "four.jsonl", &[call("four", 1), call("four", 2), call("four", 6), afresh]);
    // This fork was made after a compaction, and so has none of its parent's calls.
    write(&sandbox, "five.jsonl", &[call("five", 20), left(8, 50)]);

    let sessions = ["one", "two", "three", "four", "five"];
    let found = sessions.map(|session| unlogged(&sandbox, &format!("--session {session}")));
    assert_eq!(found, [4.0, 4.0, 1.0, 2.0, 0.0]);
}

#[test]
fn a_total_that_lacks_logged_calls_gives_nothing_and_the_next_one_counts_again() {
    let sandbox = Sandbox::new();
    let killed = [call("one", 1), left(2, 10), call("one", 2), call("one", 3), call("one", 4)];
    let rows = [&killed[..], &[call("one", 5), left(4, 20), call("one", 6), left(7, 30)]].concat();
    write(&sandbox, "one.jsonl", &rows);
    assert_eq!(unlogged(&sandbox, ""), 3.0);
}

#[test]
fn a_model_that_a_gateway_has_renamed_is_not_counted_again() {
    let (sandbox, mut total) = (Sandbox::new(), left(1, 10));
    total["modelUsage"] = json!({"alias": {"outputTokens": 1000}});
    write(&sandbox, "one.jsonl", &[call("one", 1), total]);
    assert_eq!(unlogged(&sandbox, ""), 0.0);
}

#[test]
fn subagents_and_calls_beside_the_conversation_are_logged_or_else_nothing_is_claimed() {
    let (sandbox, mut delegation) = (Sandbox::new(), call("one", 1));
    delegation["message"]["content"] =
        json!([{"type": "tool_use", "id": "toolu_1", "name": "Agent", "input": {}}]);
    let result = json!([{"tool_use_id": "toolu_1", "type": "tool_result", "content": "started"}]);
    let result = json!({"type": "user", "message": {"role": "user", "content": result}});
    // The second run of the host only keeps the cache warm.
    write(&sandbox, "one.jsonl", &[delegation, result, call("one", 3), left(5, 10), left(6, 20)]);
    let came = json!({"requestId": "req_warm", "usage": {"output_tokens": 1000}});
    let side = |attachment: Value| json!({"type": "attachment", "sessionId": "one", "timestamp": "2026-03-01T10:30:00Z", "attachment": attachment});
    let warm = [
        side(json!({"type": "model_call", "sent": {"model": "claude-opus-5"}})),
        side(json!({"type": "model_call", "source": "complete", "plugin": "octet", "came": came})),
    ];
    write(&sandbox, "one/subagents/model-calls/calls.jsonl.record", &warm);
    assert_eq!(unlogged(&sandbox, ""), 0.0);

    write(&sandbox, "one/subagents/agent-a.jsonl", &[call("one", 2), call("one", 4)]);
    assert_eq!(unlogged(&sandbox, ""), 1.0);
}

#[test]
fn runs_of_the_host_add_up_exactly_and_a_killed_one_never_adds_too_much() {
    let mut random = fastrand::Rng::with_seed(22);
    for may_be_killed in [false, true, false, true] {
        let (sandbox, mut rows, mut agents) = (Sandbox::new(), Vec::new(), Vec::new());
        let (mut minute, mut counted, mut truth) = (0, 0, 0);
        for run in 1..=6 {
            let (answers, suggestions) = (random.u64(1..4), random.u64(..4));
            let of_a_subagent = random.u64(..3);
            for number in 0..answers + of_a_subagent {
                minute += random.u32(1..20);
                match number < answers {
                    true => rows.extend([prompt(), call("one", minute)]),
                    false => agents.push(call("one", minute)),
                }
            }
            if !may_be_killed || random.bool() {
                counted += answers + of_a_subagent + suggestions;
                truth += suggestions;
                rows.push(left(counted, run));
            }
            write(&sandbox, "one.jsonl", &rows);
            write(&sandbox, "one/subagents/agent-a.jsonl", &agents);
            let found = unlogged(&sandbox, "");
            assert!(found == truth as f64 || (may_be_killed && found < truth as f64), "{rows:#?}");
        }
    }
}
