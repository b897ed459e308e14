//! The ledger outlasts the logs, and whatever happens to a run.

use std::{process::Stdio, time::Duration};

use octet_tests::fixture::{ClaudeLog, Log};

use super::*;

#[test]
fn a_larger_row_that_comes_after_a_scan_wins() {
    let sandbox = Sandbox::new();
    for outputs in [&[3, 3][..], &[3, 3, 400]] {
        sandbox.write(LOG, lines(&Vec::from_iter(outputs.iter().map(|it| response("a", *it)))));
        assert_eq!(total(&sandbox)["output"], outputs[outputs.len() - 1]);
    }
}

#[test]
fn deleting_restoring_and_rewriting_a_log_loses_and_doubles_nothing() {
    let (sandbox, text) = (Sandbox::new(), lines(&[response("a", 100), response("b", 200)]));
    let path = sandbox.write(LOG, &text);
    let first = total(&sandbox);
    std::fs::remove_file(&path).unwrap();
    assert_eq!(total(&sandbox), first);
    sandbox.write(".claude/projects/moved/one.jsonl", &text);
    sandbox.write(LOG, &text);
    assert_eq!(total(&sandbox), first);

    sandbox.write(LOG, lines(&[response("b", 200), response("c", 400)]));
    assert_eq!(total(&sandbox)["output"], 700);
}

fn kill_a_report_after(sandbox: &Sandbox, millis: u64) {
    let mut child = sandbox.command(PROGRAM).arg("report").stdout(Stdio::null()).spawn().unwrap();
    std::thread::sleep(Duration::from_millis(millis));
    child.kill().unwrap();
    child.wait().unwrap();
}

#[test]
fn parallel_and_killed_runs_end_in_the_right_total() {
    let sandbox = Sandbox::new();
    for file in 0..40 {
        let rows = Vec::from_iter((0..100).map(|call| response(&format!("{file}-{call}"), 1)));
        sandbox.write(format!(".claude/projects/work/{file}.jsonl"), lines(&rows));
    }
    for delay in [2, 5, 10, 20, 40, 80] {
        kill_a_report_after(&sandbox, delay);
    }
    for _ in 0..2 {
        std::thread::scope(|scope| {
            for _ in 0..4 {
                scope.spawn(|| assert_eq!(total(&sandbox)["output"], 4000));
            }
        });
        std::fs::remove_dir_all(sandbox.octet_home()).unwrap();
    }
}

#[test]
fn of_a_conversation_it_holds_only_the_title_and_the_commands_of_large_results() {
    let sandbox = Sandbox::new();
    let usage = Usage::default();
    ClaudeLog::new(&sandbox)
        .prompt(&format!("{} PRIVATE", "A long first prompt. ".repeat(4)))
        .shell("make", &"PRIVATE ".repeat(1000), 0, usage)
        .prompt("PRIVATE")
        .shell("PRIVATE", "PRIVATE", 0, usage)
        .answer("PRIVATE", usage);
    assert_eq!(total(&sandbox)["calls"], 3);
    let bytes = std::fs::read(sandbox.octet_home().join("ledger.sqlite")).unwrap();
    assert!(!String::from_utf8_lossy(&bytes).contains("PRIVATE"));
}

#[test]
fn a_codex_title_passes_over_an_editors_preamble_and_follows_a_new_name() {
    let sandbox = Sandbox::new();
    let mut log = octet_tests::fixture::CodexLog::new(&sandbox);
    log.prompt("# Context from my IDE setup:\n\n## My request for Codex:\nRound each line");
    log.answer("Done", Usage::warm(9000));
    let listed = || checkup(&sandbox, "--sessions").output().success().stdout;
    assert!(listed().contains("Round each line"));

    let entry = serde_json::json!({"id": log.id(), "thread_name": "Carts db_password=hunter2222"});
    sandbox.write(sandbox.codex_home().join("session_index.jsonl"), entry.to_string());
    let listed = listed();
    assert!(listed.contains("Carts") && !listed.contains("hunter2222"), "{listed}");
}

#[test]
fn a_newer_one_is_named_and_left_alone() {
    let sandbox = Sandbox::new();
    total(&sandbox);
    let mut newer = std::fs::read(sandbox.octet_home().join("ledger.sqlite")).unwrap();
    // The last byte of SQLite's user version.
    newer[63] = 4;
    let path = sandbox.write(".octet/ledger.sqlite", &newer);
    let output = checkup(&sandbox, "report").output();
    assert!(output.code == 1 && output.stderr.contains("newer Octet"), "{output}");
    assert_eq!(std::fs::read(path).unwrap(), newer);
}

#[test]
fn any_set_of_roots_has_each_of_its_calls_once() {
    let sandbox = Sandbox::new();
    sandbox
        .write("project/desk/projects/p/one.jsonl", lines(&[response("a", 1), response("b", 10)]));
    sandbox
        .write("project/lap/projects/p/one.jsonl", lines(&[response("b", 10), response("c", 100)]));
    for (roots, sum) in
        [("--root desk --root lap", 111), ("--root lap", 110), ("--root desk", 11), ("", 0)]
    {
        assert_eq!(json(&sandbox, &format!("report {roots}"))["total"]["output"], sum);
    }
    assert!(checkup(&sandbox, "report --root .").output().stderr.contains("no host's folder"));
}

pub fn ledger(sandbox: &Sandbox) -> rusqlite::Connection {
    rusqlite::Connection::open(sandbox.octet_home().join("ledger.sqlite")).unwrap()
}

/// The released program wrote it in another home. It has a deleted log with 21 tokens, a log that
/// has lost a call of 300 and kept one of 4,000, and a fast Codex call that it took for a standard one.
#[test]
fn a_version_1_ledger_keeps_what_is_gone_and_is_corrected_where_the_log_remains() {
    let sandbox = Sandbox::new();
    sandbox.write(".octet/ledger.sqlite", include_bytes!("ledger-1.sqlite"));
    sandbox.write(LOG, lines(&[response("a", 4000)]));
    let record = json!({"response_id": "r", "model": "gpt-6.2-sol", "service_tier": "priority", "usage": {"output_tokens": 50_000}});
    let rows = [("session_meta", json!({"id": "fast", "cwd": "/work"})), ("token_usage_record", record)]
        .map(|(kind, payload)| json!({"timestamp": "2026-03-01T23:30:00.000Z", "type": kind, "payload": payload}));
    sandbox.write(".codex/sessions/rollout-fast.jsonl", lines(&rows));

    for _ in 0..2 {
        let sessions = json(&sandbox, "report --by session")["rows"].take();
        assert_eq!(row(&sessions, "key", "gone")["output"], 21);
        assert_eq!(row(&sessions, "key", "one")["output"], 4300);
        assert_usd(&row(&sessions, "key", "fast")["usd"], 1.0);
    }
}

/// The released program wrote it in another home. It has a deleted log with a title and 21 tokens, a
/// log that has lost a call of 300 and kept one of 4,000, and a limit reading from the status line.
const VERSION_2: &[u8] = include_bytes!("ledger-2.sqlite");

#[test]
fn a_version_2_ledger_keeps_all_that_it_had_wherever_its_migration_is_killed() {
    let sandbox = Sandbox::new();
    sandbox.write(LOG, lines(&[response("a", 4000)]));
    for delay in [0, 2, 4, 6, 9, 12, 16, 24] {
        let _ = std::fs::remove_dir_all(sandbox.octet_home());
        sandbox.write(".octet/ledger.sqlite", VERSION_2);
        kill_a_report_after(&sandbox, delay);

        let report = checkup(&sandbox, "report --by session --json").output().success();
        let sessions = report.json()["rows"].take();
        assert_eq!(report.stderr, "");
        assert_eq!(row(&sessions, "key", "one")["output"], 4300);
        let gone = row(&sessions, "key", "gone");
        assert_eq!(
            [&gone["output"], &gone["title"]],
            [&json!(21), &json!("Split the billing module")]
        );
        assert_eq!(json(&sandbox, "limits")["windows"][0]["used_percent"], 42.0);
    }
}

#[test]
fn a_newer_reader_takes_back_what_an_older_one_saw_wrongly_and_keeps_what_was_lost() {
    let sandbox = Sandbox::new();
    sandbox.write(".octet/ledger.sqlite", VERSION_2);
    ledger(&sandbox).execute("UPDATE logs SET reader = reader - 1", []).unwrap();

    // To the ledger this is the same log, in which a better reader finds less.
    let padding = "\n".repeat(1000);
    sandbox.write(LOG, lines(&[response("a", 20)]) + &padding);
    assert_eq!(total(&sandbox)["output"], 21 + 300 + 20);

    // Here it finds that the older reader's call was none.
    sandbox.write(".octet/ledger.sqlite", VERSION_2);
    ledger(&sandbox).execute("UPDATE logs SET reader = reader - 1", []).unwrap();
    sandbox.write(LOG, lines(&[response("b", 5)]) + &padding);
    assert_eq!(total(&sandbox)["output"], 21 + 300 + 5);
}

#[test]
fn it_follows_the_hosts_folder_and_keeps_two_accounts_apart() {
    let sandbox = Sandbox::new();
    let log = sandbox.write(LOG, lines(&[response("a", 7)]));
    total(&sandbox);
    std::fs::remove_file(log).unwrap();
    let output_in = |folder: &str| {
        let report = checkup(&sandbox, "report --json")
            .env("CLAUDE_CONFIG_DIR", sandbox.home().join(folder));
        report.output().success().json()["total"]["output"].take()
    };
    sandbox.write("work/projects/p/two.jsonl", lines(&[response("b", 100)]));
    assert_eq!(output_in("work"), 100);

    std::fs::rename(sandbox.claude_home(), sandbox.home().join("moved")).unwrap();

    assert_eq!([output_in("work"), output_in("moved"), output_in("moved")], [100, 7, 7]);
}

#[test]
fn a_damaged_row_is_read_again_or_else_named_and_left_out() {
    for damage in ["calls = substr(calls, 1, 9)", "calls = 7", "session = x'ff'", "born = 'x'"] {
        let sandbox = Sandbox::new();
        let logs = [("one", 1), ("two", 20), ("three", 300)].map(|(name, output)| {
            sandbox.write(
                format!(".claude/projects/work/{name}.jsonl"),
                lines(&[response(name, output)]),
            )
        });
        total(&sandbox);
        logs[1..].iter().for_each(|log| std::fs::remove_file(log).unwrap());
        for table in ["logs", "spares"] {
            let update = format!("UPDATE {table} SET {damage} WHERE path NOT LIKE '%three%'");
            ledger(&sandbox).execute(&update, []).unwrap();
        }

        let output = checkup(&sandbox, "report --json").output().success();

        assert_eq!(output.json()["total"]["output"], 301, "{damage}");
        assert!(
            output.stderr.contains("two.jsonl") && !output.stderr.contains("one.jsonl"),
            "{output}"
        );
    }
}

#[test]
fn it_keeps_limit_readings_for_a_log_that_loses_them() {
    let sandbox = Sandbox::new();
    let reading = |minute: u8, percent: f64| {
        let limits = json!({"plan_type": "plus", "primary": {"used_percent": percent, "window_minutes": 300, "resets_at": 9}});
        json!({"timestamp": format!("2026-03-01T23:0{minute}:00Z"), "type": "event_msg", "payload": {"type": "token_count", "rate_limits": limits}})
    };
    for rows in [vec![reading(1, 5.0), reading(2, 5.0)], vec![reading(3, 6.0)]] {
        sandbox.write(".codex/sessions/rollout-a.jsonl", lines(&rows));
        total(&sandbox);
    }
    let facts: String =
        ledger(&sandbox).query_row("SELECT facts FROM logs", [], |row| row.get(0)).unwrap();
    let facts: Value = serde_json::from_str(&facts).unwrap();
    let used =
        facts["limits"].as_array().unwrap().iter().map(|it| &it["windows"][0]["used_percent"]);
    assert_eq!(Vec::from_iter(used), [5.0, 6.0]);
}
