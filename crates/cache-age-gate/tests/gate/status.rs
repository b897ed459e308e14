//! `status`.

use octet_tests::{
    Output, Sandbox, Usage,
    fixture::{ClaudeLog, Log},
    on_both_logs,
};

use crate::{PROGRAM, idle, stops, submit};

on_both_logs!(the_exit_code_says_what_the_hook_would_do);

fn status(sandbox: &Sandbox, args: &[&str]) -> Output {
    sandbox.run(PROGRAM, ["status"]).args(args).output()
}

fn the_exit_code_says_what_the_hook_would_do<L: Log>() {
    let (sandbox, mut log) = idle::<L>(90_000, 300);
    let cold = status(&sandbox, &[]);
    let says = if L::HOST == "claude" { "cold for 4h" } else { "may have expired 4h" };
    assert!(cold.code == 1 && cold.stdout.contains(says), "{cold}");
    assert!(stops(submit(&sandbox, &log, "go")));
    assert_eq!(status(&sandbox, &["--json"]).success().json()["state"], "cold");

    log.minutes_ago(1).turn(91_000);
    assert!(status(&sandbox, &[]).success().stdout.contains("warm for"));
    log.compact(9000);
    assert_eq!(status(&sandbox, &["--json"]).success().json()["state"], "compacted");
}

#[test]
fn the_latest_write_sets_the_lifetime_and_a_new_prompt_renews_nothing() {
    let sandbox = Sandbox::new();
    let mut log = ClaudeLog::new(&sandbox);
    log.minutes_ago(20).prompt("a").answer("b", Usage { cache_write_1h: 90_000, ..Usage::NONE });
    let short = Usage { cache_read: 90_000, cache_write_5m: 500, ..Usage::NONE };
    log.minutes_ago(10).prompt("c").answer("d", short).minutes_ago(0).prompt("e");
    let json = status(&sandbox, &["--json"]).success().json();
    assert_eq!((&json["state"], &json["cache_seconds"]), (&"cold".into(), &300.into()));
}

#[test]
fn an_error_is_neither_of_the_two_answers() {
    for args in [&[][..], &["--session", "../../escape"], &["--transcript", "missing"]] {
        assert_eq!(status(&Sandbox::new(), args).code, 3);
    }
}
