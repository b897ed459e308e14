//! `show`.

use octet_tests::{
    Sandbox, Usage,
    fixture::{CodexLog, Log},
    on_both_logs,
};
use serde_json::json;

use crate::{PROGRAM, in_minutes};

on_both_logs!(the_cost_follows_the_log_and_is_partial_without_a_price);

fn the_cost_follows_the_log_and_is_partial_without_a_price<L: Log>() {
    let sandbox = Sandbox::new();
    let mut log = L::new(&sandbox);
    let cost = || sandbox.run(PROGRAM, ["show", "--segments", "cost"]).output().success().stdout;
    let dollar = Usage { input: 100_000, output: 20_000, ..Usage::NONE };
    log.model("claude-opus-5").prompt("go").shell("ls", "", 0, dollar).answer("done", dollar);
    assert_eq!([cost(), cost()], ["$2.00\n"; 2]);
    log.prompt("go").answer("done", dollar);
    assert_eq!(cost(), "$3.00\n");
    log.model("invented").turn(9000);
    assert_eq!(cost(), "$3.00+\n");
}

#[test]
fn codexs_limits_are_labelled_by_their_length() {
    let sandbox = Sandbox::new();
    let slot = |minutes, percent| json!({"used_percent": percent, "window_minutes": minutes, "resets_at": in_minutes(30)});
    let limits = json!({"primary": slot(10_079, 12), "secondary": slot(299, 7)});
    let row = json!({"timestamp": "2026-01-01T00:00:00Z", "type": "event_msg", "payload": {"type": "token_count", "rate_limits": limits}});
    CodexLog::new(&sandbox).raw(format!("{row}\n")).turn(95_000);
    let line = sandbox.run(PROGRAM, ["show", "--segments", "model,context,cache,limits"]).output();
    assert_eq!(line.stdout, "gpt-6.2-sol · 95k 20% · cache 30m · 5h 7% ↻30m · 7d 12% ↻30m\n");
}
