//! Which prompts are stopped, and what the user is told.

use octet_tests::{
    Sandbox, Usage, assert_fails_open,
    fixture::{ClaudeLog, CodexLog, Log},
    on_both_logs,
};
use serde_json::json;

use crate::{PROGRAM, event, idle, reply, stops, submit};

on_both_logs!(
    size_and_break_have_their_limits,
    the_message_has_the_prices_the_handoff_and_both_ways_on,
    each_break_has_one_stop,
    token_savers_variables_win,
    a_compacted_session_passes,
    a_prompt_that_cannot_be_stored_passes,
);

fn size_and_break_have_their_limits<L: Log>() {
    let limit = if L::HOST == "claude" { 60 } else { 30 };
    for (tokens, minutes, expected) in
        [(49_999, 500, false), (50_000, limit + 1, true), (400_000, limit - 1, false)]
    {
        let (sandbox, log) = idle::<L>(tokens, minutes);
        assert_eq!(stops(submit(&sandbox, &log, "go")), expected, "{tokens} {minutes}");
    }
}

#[test]
fn the_mod_is_told_to_pass_only_what_the_hook_would_pass_in_silence() {
    for (tokens, minutes, passes) in
        [(49_999, 500, true), (400_000, 1, true), (400_000, 30, false), (400_000, 61, false)]
    {
        let (sandbox, log) = idle::<ClaudeLog>(tokens, minutes);
        let asked = json!({"event": "prompt", "session": log.id(), "transcript": log.path()});
        let orders = reply(sandbox.run(PROGRAM, ["step"]).stdin(asked.to_string()));
        assert_eq!(orders["pass"] == true, passes, "{tokens} {minutes}");

        let mut passed = event(&log, "go");
        passed["octet_passed"] = true.into();
        assert!(reply(sandbox.run(PROGRAM, ["on-event"]).stdin(passed.to_string())).is_null());
        assert_eq!(reply(submit(&sandbox, &log, "go")).is_null(), passes, "{tokens} {minutes}");
    }
}

fn the_message_has_the_prices_the_handoff_and_both_ways_on<L: Log>() {
    let sandbox = Sandbox::new();
    let mut log = L::new(&sandbox);
    let usage = Usage { cache_write_1h: 400_000, ..Usage::NONE };
    log.model("claude-opus-5").minutes_ago(190).prompt("Port it").answer("Done", usage);

    let said = reply(submit(&sandbox, &log, "now use password=hunter2222"));

    let reason = said["reason"].as_str().unwrap();
    let cold = if L::HOST == "claude" {
        "2h 10m ago (an estimate). This prompt would re-read 400k tokens: about $4.00"
    } else {
        "about $2.50"
    };
    for part in
        [cold, "against $0.20 warm", "/clear", "send \"continue\"", "attachments are not kept"]
    {
        assert!(reason.contains(part), "{part}: {reason}");
    }
    assert!(!reason.contains("/compact"));
    let handoff = sandbox.read(reason.rsplit(": ").next().unwrap());
    assert!(
        handoff.contains("> now use password=") && !handoff.contains("hunter2222"),
        "{handoff}"
    );
}

fn each_break_has_one_stop<L: Log>() {
    let (sandbox, mut log) = idle::<L>(90_000, 300);
    let stopped = ["one", "two", "three"].map(|prompt| stops(submit(&sandbox, &log, prompt)));
    assert_eq!(stopped, [true, false, false]);
    log.minutes_ago(100).turn(91_000);
    assert!(stops(submit(&sandbox, &log, "four")));
}

fn token_savers_variables_win<L: Log>() {
    let pause = format!("TOKENSAVER_{}_TTL_SECONDS", L::HOST.to_uppercase());
    for (tokens, minutes, variable, value, expected) in [
        (2000, 90, "TOKENSAVER_THRESHOLD_TOKENS", "1000", true),
        (900_000, 90, "TOKENSAVER_THRESHOLD_TOKENS", "0", false),
        (90_000, 2, &pause, "60", true),
        (90_000, 90, &pause, "-1", false),
        (90_000, 90, &pause, "soon", true),
    ] {
        let (sandbox, log) = idle::<L>(tokens, minutes);
        sandbox.write(".octet/config.json", r#"{"cache-age-gate": {"min_tokens": "80k"}}"#);
        let said = reply(submit(&sandbox, &log, "go").env(variable, value));
        assert_eq!(said["decision"] == "block", expected, "{variable}={value}");
        assert_eq!(said.get("systemMessage").is_some(), value == "soon");
    }
}

fn a_compacted_session_passes<L: Log>() {
    let (sandbox, mut log) = idle::<L>(400_000, 300);
    log.compact(90_000);
    assert!(reply(submit(&sandbox, &log, "go")).is_null());
}

fn a_prompt_that_cannot_be_stored_passes<L: Log>() {
    for folder in [".octet/prompts", ".octet/notes", ".octet/state"] {
        let (sandbox, log) = idle::<L>(400_000, 300);
        sandbox.write(folder, "");
        assert!(reply(submit(&sandbox, &log, "go")).is_null(), "{folder}");
    }
}

#[test]
fn nobody_is_stopped_who_could_not_send_again() {
    let (sandbox, log) = idle::<ClaudeLog>(400_000, 300);
    let typed = || submit(&sandbox, &log, "go");
    for run in [
        submit(&sandbox, &log, "<task-notification>done</task-notification>"),
        submit(&sandbox, &log.subagent(), "go"),
        typed().env("CLAUDE_CODE_SESSION_ATTENDED", "0"),
        typed().env("CLAUDE_CODE_ENTRYPOINT", "claude-vscode"),
    ] {
        assert!(reply(run).is_null());
    }
    let opted_in = typed().env("OCTET_CACHE_AGE_GATE_SURFACES", "cli,Claude-VSCode");
    assert!(stops(opted_in.env("CLAUDE_CODE_ENTRYPOINT", "claude-vscode")));
}

#[test]
fn a_short_expiry_is_mentioned_once_or_stopped_above_a_price() {
    let sandbox = Sandbox::new();
    let mut log = ClaudeLog::new(&sandbox);
    let usage = Usage { cache_write_5m: 400_000, ..Usage::NONE };
    log.model("claude-opus-5").minutes_ago(12).prompt("Port it").answer("Done", usage);
    let above =
        |dollars| submit(&sandbox, &log, "go").env("OCTET_CACHE_AGE_GATE_STOP_ABOVE", dollars);

    let message = above("2.51").output().hook_message().unwrap();
    assert!(message.contains("expired 7m ago") && message.contains("about $2.50"), "{message}");
    assert_eq!(above("2.51").output().hook_message(), None);
    assert!(stops(above("$2.49")));
}

#[test]
fn a_cheap_prompt_passes_under_a_floor_and_an_unpriced_one_does_not() {
    for (model, expected) in [("gpt-6.2-sol", false), ("invented", true)] {
        let sandbox = Sandbox::new();
        let mut log = CodexLog::new(&sandbox);
        log.model(model).minutes_ago(90).turn(60_000);
        let run = submit(&sandbox, &log, "go").env("OCTET_CACHE_AGE_GATE_MIN_COST", "5");
        assert_eq!(stops(run), expected, "{model}");
    }
}

#[test]
fn a_compaction_whose_row_comes_late_lets_the_prompt_pass() {
    use std::{io::Write, process::Stdio};

    let (sandbox, mut log) = idle::<ClaudeLog>(400_000, 180);
    let mut command = sandbox.command(PROGRAM);
    let mut hook =
        command.arg("on-event").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    hook.stdin.take().unwrap().write_all(event(&log, "go").to_string().as_bytes()).unwrap();
    // Within the hook's wait, and on all but a slow machine after its first reading.
    std::thread::sleep(std::time::Duration::from_millis(30));
    log.minutes_ago(0).compact(19_000);
    assert_eq!(hook.wait_with_output().unwrap().stdout, b"");
}

#[test]
fn the_hook_fails_open() {
    assert_fails_open(PROGRAM, |sandbox| event(ClaudeLog::new(sandbox).turn(400_000), "go"));
}

#[test]
fn codex_is_not_stopped_within_a_break_that_its_cache_has_outlasted_three_times() {
    for (hit, expected) in [(true, [false, true]), (false, [true, true])] {
        let sandbox = Sandbox::new();
        let mut earlier = CodexLog::new(&sandbox);
        for minutes in [900, 780, 660, 540] {
            let usage = Usage::warm(100_000);
            let usage = if hit { usage } else { Usage { input: 100_000, cache_read: 0, ..usage } };
            earlier.minutes_ago(minutes).prompt("back").answer("ok", usage);
        }
        let is_stopped = [100, 150].map(|minutes| {
            let mut log = CodexLog::new(&sandbox);
            let said = reply(submit(&sandbox, log.minutes_ago(minutes).turn(200_000), "go"));
            said["reason"].as_str().is_some_and(|reason| reason.contains("may have expired"))
        });
        assert_eq!(is_stopped, expected);
    }
}

#[test]
fn a_prompt_that_ends_in_half_an_emoji_is_stopped_like_any_other() {
    let (sandbox, log) = idle::<ClaudeLog>(400_000, 180);
    let event = event(&log, "the footer HALF").to_string().replace("HALF", "\\ud83d");
    assert!(stops(sandbox.run(PROGRAM, ["on-event"]).stdin(event)));
}
