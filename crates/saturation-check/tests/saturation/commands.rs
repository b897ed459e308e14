use std::io::{BufRead, BufReader};
use std::process::Stdio;

use octet_tests::{
    Sandbox, Usage,
    fixture::{ClaudeLog, CodexLog, Log},
    on_both_logs,
};
use serde_json::{Value, json};

use crate::{PROGRAM, about, json, stop};

on_both_logs!(watch_prints_each_response_once, check_raises_no_alarm_after_a_compaction);

#[test]
fn once_draws_a_bar_and_the_way_to_auto_compaction() {
    let sandbox = Sandbox::new();
    let mut log = ClaudeLog::new(&sandbox);
    log.minutes_ago(75).turn(130_000).turn(140_000).turn(150_000);

    let expected = format!(
        "{}.jsonl
████████░░░░░░░░░░░░  37.5%  150,000 / 400,000  calls=3  OK
Model        claude-opus-5-6
Window       1M, from the model table
Auto-compact at about 367k: 217k to go
Pace         10k a call lately, so about 21 calls left
Cache        expired about 1h 10m ago
",
        log.id()
    );
    assert_eq!(about(&sandbox, &log, &["once"]).output().success().stdout, expected);
    assert!(!sandbox.octet_home().exists(), "a command that only reads writes nothing");
}

#[test]
fn json_has_the_documented_fields() {
    let sandbox = Sandbox::new();
    let mut log = CodexLog::new(&sandbox);
    log.turn(60_000).turn(80_020);

    let mut fields = json(&sandbox, &log);

    let docs = include_str!("../../../../docs/saturation-check.md");
    for name in fields.as_object().unwrap().keys() {
        assert!(docs.contains(&format!("`{name}`")), "{name} is not documented");
    }
    for name in ["ts", "cache_expires_at", "last_response_at"] {
        assert!(fields[name].take().as_str().unwrap().ends_with('Z'));
    }
    let expected = json!({
        "ts": null, "tokens": 80_020, "window": 475_000, "window_source": "host", "pct": 0.1685,
        "percent": 16.8,
        "turns": 2, "model": "gpt-6.2-sol", "cache_expires_at": null, "compacted": false,
        "status": "ok", "auto_compact_at": 450_000, "auto_compact_pct": 0.1778,
        "tokens_left": 369_980, "tokens_per_turn": 20_020, "turns_left": 18,
        "last_response_at": null, "host": "codex", "session": log.id(),
        "project": sandbox.project(), "transcript": log.path(),
    });
    assert_eq!(fields, expected);
}

#[test]
fn a_session_without_a_response_has_no_size() {
    let sandbox = Sandbox::new();
    let mut log = ClaudeLog::new(&sandbox);
    log.prompt("Hello");
    let fields = json(&sandbox, &log);
    assert_eq!(
        json!([fields["tokens"], fields["pct"], fields["status"]]),
        json!([null, null, "empty"])
    );
    about(&sandbox, &log, &["check", "--threshold", "0"]).output().success();
}

#[cfg(unix)]
#[test]
fn check_exits_1_and_runs_the_command_only_when_over() {
    let sandbox = Sandbox::new();
    let mut log = ClaudeLog::new(&sandbox);
    let check = |log: &ClaudeLog| {
        let script = "echo at $SATURATION_TOKENS $SATURATION_PCT $SATURATION_THRESHOLD; exit 7";
        let args = ["check", "--window", "200k", "--threshold", "0.50", "--on-exceed", script];
        about(&sandbox, log, &args).output()
    };

    assert!(check(log.turn(100_000)).success().stdout.ends_with("(not over 100k tokens)\n"));

    let over = check(log.turn(120_000));
    assert_eq!(over.code, 1);
    assert!(over.stdout.ends_with("(over 100k tokens)\nat 120000 0.6 0.5\n"), "{over}");
    assert!(over.stderr.contains("command failed"), "{over}");
}

#[test]
fn check_says_when_a_threshold_lies_beyond_auto_compaction() {
    let sandbox = Sandbox::new();
    let mut log = ClaudeLog::new(&sandbox);
    let output = about(&sandbox, log.turn(300_000), &["check"]).output().success();
    assert!(output.stderr.contains("compacts at about 367k, 36.7% of the window"), "{output}");
}

#[test]
fn check_raises_no_alarm_on_an_assumed_window() {
    let sandbox = Sandbox::new();
    let mut log = ClaudeLog::new(&sandbox);
    let output = about(&sandbox, log.model("house-model").turn(150_000), &["check"]).output();
    assert!(output.success().stderr.contains("the window is assumed"));
    assert_eq!(about(&sandbox, &log, &["check", "--window", "200k"]).output().code, 1);
}

fn check_raises_no_alarm_after_a_compaction<L: Log>() {
    let sandbox = Sandbox::new();
    let mut log = L::new(&sandbox);
    log.turn(400_000).compact(19_000);

    let fields = about(&sandbox, &log, &["check", "--threshold", "1%", "--json"]).output();

    let fields = fields.success().json();
    assert_eq!(
        json!([fields["tokens"], fields["compacted"], fields["over"]]),
        json!([19_000, true, false])
    );
}

fn watch_prints_each_response_once<L: Log>() {
    let sandbox = Sandbox::new();
    let mut log = L::new(&sandbox);
    log.turn(5_000).turn(10_000);
    let mut command = sandbox.command(PROGRAM);
    command.args(["watch", "--json"]).stdout(Stdio::piped()).stderr(Stdio::null());
    let mut watcher = command.spawn().unwrap();
    let mut lines = BufReader::new(watcher.stdout.take().unwrap()).lines();
    let mut next = || serde_json::from_str::<Value>(&lines.next().unwrap().unwrap()).unwrap();

    assert_eq!(next()["tokens"], 10_000);
    log.prompt("Go").shell("ls", "a b", 0, Usage::warm(20_000)).answer("Done", Usage::warm(30_000));
    assert_eq!([next()["tokens"].take(), next()["tokens"].take()], [20_050, 30_050]);
    log.compact(4_000);
    assert_eq!(next()["compacted"], true);

    let mut cleared = L::new(&sandbox);
    cleared.turn(700);
    assert_eq!(next()["session"], cleared.id());

    drop(lines);
    cleared.turn(900);
    assert!(watcher.wait().unwrap().success(), "a closed pipe is a quiet exit");
}

#[test]
fn hook_prints_a_block_with_the_options() {
    let sandbox = Sandbox::new();
    let args = ["hook", "--threshold", "0.30", "--on-exceed", "say 'it is $full'"];
    let block = sandbox.run(PROGRAM, args).output().success().json();
    let handler = &block["hooks"]["Stop"][0]["hooks"][0];
    let real = |path: &str| octet_common::files::canonical(path).unwrap();
    assert_eq!(real(handler["command"].as_str().unwrap()), real(PROGRAM));
    assert_eq!(handler["args"], json!(["on-event", "--threshold", "0.3", "--on-exceed", args[4]]));
}

#[test]
fn all_lists_the_recent_sessions_of_both_hosts() {
    let sandbox = Sandbox::new();
    let (mut claude, mut codex) = (ClaudeLog::new(&sandbox), CodexLog::new(&sandbox));
    claude.minutes_ago(90).model("\u{1b}[2Jodd\tmodel").turn(150_000);
    claude.subagent().turn(9_000);
    codex.minutes_ago(10).turn(240_000);
    ClaudeLog::new(&sandbox).minutes_ago(25 * 60).turn(1000);
    ClaudeLog::new(&sandbox).prompt("never answered");

    let table = sandbox.run(PROGRAM, ["all"]).output().success().stdout;

    let (first, second) = (&codex.id()[28..], &claude.id()[..8]);
    let expected = format!(
        "\
PROJECT  HOST    SESSION   MODEL         TOKENS  FILL    LEFT  CACHE  IDLE    STATUS
project  codex   {first}  gpt-6.2-sol   240k    50.5%   210k  19m    10m     WARN
project  claude  {second}  [2Jodd model  150k    75.0%*  17k   cold   1h 30m  UNSURE
FILL: how full the context is, as the host shows it. LEFT: tokens until auto-compaction.
* of a window that is assumed to be 200k
"
    );
    assert_eq!(table, expected);
    let more =
        sandbox.run(PROGRAM, ["all", "--since", "2d", "--host", "claude", "--json"]).output();
    assert_eq!(more.json().as_array().unwrap().len(), 2);
}

#[test]
fn history_counts_crossings_by_week() {
    let sandbox = Sandbox::new();
    let line = |at: &str, session: &str, threshold: f64| {
        let crossed = json!({"threshold": threshold, "of": "auto_compaction", "tokens": 1});
        json!({"version": 1, "at": at, "host": "claude", "session": session, "action": {"crossed": crossed}})
    };
    let lines = [
        line("2026-03-01T12:00:00Z", "a", 0.5),
        line("2026-03-02T12:00:00Z", "a", 0.85),
        json!("not an entry"),
        line("2026-03-03T12:00:00Z", "b", 0.5),
        line("2026-03-08T12:00:00Z", "b", 0.5),
    ];
    sandbox.write(".octet/journal/2026-03.jsonl", lines.map(|line| format!("{line}\n")).concat());

    let expected = "\
WEEK OF     THRESHOLD                          CROSSINGS  SESSIONS
2026-02-23  50% of the way to auto-compaction  1          1
2026-03-02  50% of the way to auto-compaction  2          1
2026-03-02  85% of the way to auto-compaction  1          1
";
    assert_eq!(sandbox.run(PROGRAM, ["history"]).env("TZ", "UTC").output().stdout, expected);

    stop(&sandbox, CodexLog::new(&sandbox).turn(400_000)).unwrap();
    let rows = sandbox.run(PROGRAM, ["history", "--host", "codex", "--json"]).output().json();
    assert_eq!([&rows[0]["threshold"], &rows[1]["threshold"]], [0.5, 0.85]);
}

#[test]
fn mistakes_are_named_and_exit_3() {
    let sandbox = Sandbox::new();
    sandbox.write("project/notes.txt", "Dear diary\n");
    sandbox.write("project/a.json", "{\n  \"a\": 1\n}\n");
    for (args, cause) in [
        ("check --threshold 50", "--threshold \"50\": expected a share from 0 to 1"),
        ("json --window 0", "at least one token"),
        ("once --since 1h", "once takes no --since"),
        ("twice", "there is no command \"twice\""),
        ("json --session ../x", "a session id is"),
        ("json --session abcd", "there is no transcript of session abcd"),
        ("json --transcript gone.jsonl", "gone.jsonl"),
        ("json --transcript notes.txt", "not a Claude Code or Codex transcript"),
        ("json --transcript a.json", "not a Claude Code or Codex transcript"),
        ("json", "no session has run in"),
    ] {
        let output = sandbox.run(PROGRAM, args.split(' ')).output();
        assert!(output.code == 3 && output.stdout.is_empty(), "{output}");
        assert!(output.stderr.contains(cause), "{output}");
    }
}
