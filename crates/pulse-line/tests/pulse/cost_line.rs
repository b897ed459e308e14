//! The Stop hook.

use octet_tests::{
    Run, Sandbox, Usage, assert_fails_open,
    fixture::{ClaudeLog, CodexLog, Log},
    on_both_logs,
};

use crate::PROGRAM;

on_both_logs!(
    each_line_has_its_own_turn_whole,
    a_huge_answer_is_billed_once,
    a_miss_is_flagged_with_its_cause
);

const USAGE: Usage = Usage {
    input: 2000,
    cache_read: 100_000,
    cache_write_5m: 1600,
    cache_write_1h: 0,
    output: 400,
};

fn hook<L: Log>(sandbox: &Sandbox, log: &L, event: &str) -> Run {
    let run =
        sandbox.run(PROGRAM, ["on-event", "--host", L::HOST]).stdin(log.event(event).to_string());
    run.env("OCTET_PULSE_LINE_CLAUDE_COST_LINE", "on")
}

#[track_caller]
fn stop(sandbox: &Sandbox, log: &impl Log) -> String {
    hook(sandbox, log, "Stop").output().hook_message().unwrap_or_default()
}

fn each_line_has_its_own_turn_whole<L: Log>() {
    let sandbox = Sandbox::new();
    let mut log = L::new(&sandbox);
    log.model("claude-opus-5").turn(100_000);
    for _ in 0..2 {
        log.prompt("go").shell("ls", "", 0, USAGE).answer("done", USAGE);
        let expected = "$0.16 for 2 calls: in 4k $0.02 · cache read 200k $0.10 · write 3.2k $0.02 · out 800 $0.02";
        assert_eq!(stop(&sandbox, &log), expected);
    }
    log.prompt("go").answer("done", USAGE);
    let cheap = hook(&sandbox, &log, "Stop").env("OCTET_PULSE_LINE_COST_LINE_ABOVE", "0.10");
    assert_eq!(cheap.output().hook_message(), None);
    log.model("invented").prompt("go").answer("done", USAGE);
    assert_eq!(
        stop(&sandbox, &log),
        "1 call: in 2k · cache read 100k · write 1.6k · out 400 (invented has no price)"
    );
}

fn a_huge_answer_is_billed_once<L: Log>() {
    let sandbox = Sandbox::new();
    let mut log = L::new(&sandbox);
    log.model("claude-opus-5").turn(100_000);
    for answer in ["done", &"x".repeat(3 << 20), "done"] {
        let line = stop(&sandbox, log.prompt("go").answer(answer, USAGE));
        assert!(line.starts_with("$0.08 for 1 call: "), "{line}");
    }
}

fn a_miss_is_flagged_with_its_cause<L: Log>() {
    let sandbox = Sandbox::new();
    let mut log = L::new(&sandbox);
    let missed = |log: &mut L| {
        log.prompt("go").answer("done", Usage { cache_write_5m: 100_000, ..Usage::NONE });
        stop(&sandbox, log).lines().nth(1).unwrap_or_default().to_owned()
    };
    log.minutes_ago(130).turn(100_000).minutes_ago(0);
    assert_eq!(
        missed(&mut log),
        "Cache miss on 100k tokens, probably because it had expired in a pause of 2h 10m."
    );
    assert!(missed(&mut log).contains("tools, settings or earlier messages changed"));
    assert!(missed(log.model("claude-opus-5")).contains("the model was switched"));
    assert_eq!(missed(log.compact(9000)), "");
}

#[test]
fn an_answer_that_is_written_too_late_goes_into_the_next_line() {
    let sandbox = Sandbox::new();
    let mut log = ClaudeLog::new(&sandbox);
    log.prompt("go").shell("ls", "", 0, USAGE);
    assert!(stop(&sandbox, &log).ends_with("(the last call will be in the next line)"));
    log.answer("done", USAGE).prompt("go").answer("done", USAGE);
    assert!(stop(&sandbox, &log).contains(" for 2 calls"));
}

#[test]
fn a_subagent_is_charged_once_however_many_turns_it_outlives() {
    let sandbox = Sandbox::new();
    let mut log = ClaudeLog::new(&sandbox);
    let mut agent = log.model("claude-opus-5").subagent();
    hook(&sandbox, &agent, "SubagentStart").output();
    for expected in ["$0.16", "$0.16", "$0.08"] {
        log.prompt("go").answer("done", USAGE);
        if expected == "$0.16" {
            agent.shell("ls", "", 0, USAGE);
        }
        let line = stop(&sandbox, &log);
        assert!(
            line.starts_with(expected)
                && line.ends_with("(with $0.08 for subagents)") == (expected == "$0.16"),
            "{line}"
        );
    }
}

#[test]
fn it_is_off_on_claude_code_and_fails_open() {
    assert_fails_open(PROGRAM, |sandbox| ClaudeLog::new(sandbox).turn(400_000).event("Stop"));
    assert_fails_open(PROGRAM, |sandbox| CodexLog::new(sandbox).prompt("go").event("Stop"));
}
