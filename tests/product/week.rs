//! Whether the week will last: what the reports, the status line and the warning say, and that they agree.

use octet_tests::{
    Sandbox, Usage,
    fixture::{ClaudeLog, CodexLog, Log, sample},
    wait_until,
};
use serde_json::{Value, json};

const DAY: i64 = 86_400;

/// With Octet installed, and the clock stopped so long after the start of a Monday.
fn stopped_at(day: i64, hour: i64) -> Sandbox {
    let sandbox = Sandbox::new();
    let time = sample::A_MONDAY + day * DAY + hour * 3600;
    sandbox.stop_clock_at(time::OffsetDateTime::from_unix_timestamp(time).unwrap());
    sandbox.install(&["--host", "claude,codex"]).success();
    sandbox
}

const RESET: i64 = sample::A_MONDAY + 7 * DAY;

fn forecast(sandbox: &Sandbox) -> Value {
    let limits = sandbox.run(sandbox.bin("usage-checkup"), ["limits", "--json"]);
    limits.output().success().json()["forecasts"][0].take()
}

fn stop(sandbox: &Sandbox, log: &impl Log) -> String {
    fire(sandbox, log, "Stop")
}

fn fire<L: Log>(sandbox: &Sandbox, log: &L, event: &str) -> String {
    let hook = sandbox.run(sandbox.bin("saturation-check"), ["on-event", "--host", L::HOST]);
    hook.stdin(log.event(event).to_string()).output().hook_message().unwrap_or_default()
}

/// The hook holds its warning while the first report is still running, so this ends turns until it comes.
fn warning(sandbox: &Sandbox, log: &mut impl Log) -> String {
    let mut said = String::new();
    wait_until("a warning", || {
        said = stop(sandbox, log.turn(10_000));
        !said.is_empty()
    });
    said
}

/// Claude Code's, after a response that reported the week so far used.
fn status_line(sandbox: &Sandbox, log: &ClaudeLog, percent: u32) -> String {
    let status = json!({
        "session_id": log.id(), "transcript_path": log.path(),
        "rate_limits": {"seven_day": {"used_percentage": percent, "resets_at": RESET}},
    });
    let line = sandbox.run(sandbox.bin("pulse-line"), ["--segments", "limits"]);
    line.env("NO_COLOR", "1").stdin(status.to_string()).output().success().stdout.trim().into()
}

#[test]
fn a_week_that_is_off_course_gets_one_warning_in_all_sessions() {
    let sandbox = stopped_at(2, 0);
    let (mut one, mut other) = (CodexLog::new(&sandbox), CodexLog::new(&sandbox));
    assert_eq!(stop(&sandbox, one.minutes_ago(1).week(30.0, RESET).turn(10_000)), "");

    let said = warning(&sandbox, other.week(50.0, RESET));

    assert!(said.contains("runs out around Fri 00:00, 3d before its reset"), "{said}");
    assert!(said.contains("use at most 10% a day. Your pace is 25%."), "{said}");
    for percent in [60.0, 90.0] {
        assert_eq!(stop(&sandbox, one.minutes_ago(0).week(percent, RESET).turn(10_000)), "");
    }
}

#[test]
fn the_warning_waits_for_a_turn_without_other_advice_and_can_be_switched_off() {
    let sandbox = stopped_at(2, 0);
    sandbox.configure("usage-checkup.off", "true");
    let mut log = CodexLog::new(&sandbox);
    log.week(50.0, RESET).turn(400_000);
    sandbox.configure("saturation-check.limit_warn_at", "none");
    assert!(stop(&sandbox, &log).starts_with("Context is"));

    sandbox.configure("saturation-check.limit_warn_at", "85%");

    assert_eq!(stop(&sandbox, &log), "");
    assert!(stop(&sandbox, log.turn(400_100)).starts_with("Your weekly limit is 50% used"));
}

#[test]
fn inside_a_turn_only_a_nearly_used_week_passes_other_advice() {
    for (percent, is_warned) in [(50.0, false), (90.0, true)] {
        let sandbox = stopped_at(2, 0);
        sandbox.configure("usage-checkup.off", "true");
        let mut log = CodexLog::new(&sandbox);
        log.week(percent, RESET).turn(400_000);
        sandbox.configure("saturation-check.limit_warn_at", "none");
        assert!(stop(&sandbox, &log).starts_with("Context is"));
        sandbox.configure("saturation-check.limit_warn_at", "85%");

        assert_eq!(fire(&sandbox, &log, "PostToolUse").contains("weekly limit"), is_warned);
    }
}

#[test]
fn a_first_report_that_fails_only_delays_the_warning() {
    let sandbox = stopped_at(2, 0);
    std::fs::rename(sandbox.bin("read-dedup"), sandbox.bin("usage-checkup")).unwrap();
    let mut log = CodexLog::new(&sandbox);
    log.week(90.0, RESET);
    for _ in 0..2 {
        assert_eq!(stop(&sandbox, log.turn(10_000)), "");
    }

    sandbox.stop_clock_at(sandbox.now() + time::Duration::minutes(2));

    assert!(stop(&sandbox, log.turn(10_000)).starts_with("Your weekly limit is 90% used"));
}

#[test]
fn the_mod_does_not_warn_of_a_week_before_the_habit_is_known() {
    let sandbox = stopped_at(2, 0);
    let mut log = ClaudeLog::new(&sandbox);
    log.turn(10_000);
    let limit = json!({"kind": "seven_day", "percentUsed": 86, "resetsAt": "2026-03-09T00:00:00Z"});
    let message = json!({
        "event": "reading", "session": log.id(), "transcript": log.path(), "cwd": sandbox.project(),
        "limits": [limit], "is_interactive": true,
    });
    let warns = || {
        let step = sandbox.run(sandbox.bin("saturation-check"), ["step"]);
        step.stdin(message.to_string()).output().success().stdout.contains("weekly limit")
    };
    assert!(!warns());

    forecast(&sandbox);

    assert!(warns());
}

#[test]
fn a_week_that_will_last_brings_no_question_before_subagents() {
    for (day, is_asked) in [(3, true), (6, false)] {
        let sandbox = stopped_at(day, 22);
        let mut log = ClaudeLog::new(&sandbox);
        status_line(&sandbox, log.turn(10_000), 76);
        let message = json!({
            "event": "subagents", "session": log.id(), "transcript": log.path(),
            "cwd": sandbox.project(), "count": 3, "waiting": [],
        });

        let step = sandbox.run(sandbox.bin("saturation-check"), ["step"]);
        let orders = step.stdin(message.to_string()).output().success().stdout;

        assert_eq!(orders.contains("3 subagents are starting"), is_asked, "{orders}");
    }
}

#[test]
fn on_a_friday_a_nearly_used_week_lasts_for_one_who_takes_weekends_off() {
    let sandbox = stopped_at(4, 17);
    let mut claude = sample::office_days::<ClaudeLog>(&sandbox, |_, _| {});
    let codex = sample::codex_office_days(&sandbox, 86.0);
    // Nothing is known of the habit yet, so this is a straight line.
    assert!(status_line(&sandbox, claude.turn(10_000), 86).contains("cap in"));

    assert_eq!(stop(&sandbox, &claude), "");
    sandbox.wait_for_the_habit();

    assert_eq!(status_line(&sandbox, &claude, 86), "7d 86% ↻2.3d");
    assert_eq!(stop(&sandbox, claude.turn(10_000)), "");
    assert_eq!(stop(&sandbox, &codex), "");
    assert_eq!(forecast(&sandbox)["course"], "lasts");
}

#[test]
fn the_status_line_the_warning_and_the_report_agree() {
    let sandbox = stopped_at(1, 17);
    let mut log = sample::office_days::<ClaudeLog>(&sandbox, |_, _| {});
    status_line(&sandbox, log.turn(10_000), 60);

    let said = warning(&sandbox, &mut log);

    // Two working days took 60%, so the rest goes on Thursday, and three days are left to share it.
    let forecast = forecast(&sandbox);
    let budget = forecast["lasting_percent_a_day"].as_f64().unwrap().floor();
    assert!(forecast["runs_out_at"].as_str().unwrap().starts_with("2026-03-05T1"), "{forecast}");
    assert!((11.0..=13.0).contains(&budget) && forecast["has_habit"] == true, "{forecast}");
    assert!(said.contains("runs out around Thu 1"), "{said}");
    assert!(said.contains(&format!("at most {budget}% a working day")), "{said}");
    let line = status_line(&sandbox, &log, 60);
    assert_eq!(line, format!("7d 60% ↻5.3d cap in 1.7d, {budget}%/day lasts"));
}

#[test]
fn too_few_readings_give_no_forecast_and_no_warning() {
    let sandbox = stopped_at(0, 10);
    let mut log = CodexLog::new(&sandbox);
    log.turn(10_000);
    assert_eq!(forecast(&sandbox)["course"], "too_few_readings");

    assert_eq!(stop(&sandbox, log.week(20.0, RESET).turn(10_000)), "");

    let overview = sandbox.run(sandbox.bin("octet"), []).output().success().stdout;
    assert!(overview.contains("too few readings yet to tell"), "{overview}");
    assert_eq!(forecast(&sandbox)["runs_out_at"], Value::Null);
}

#[test]
fn a_forecast_from_one_reading_says_that_it_is_unsure() {
    let sandbox = stopped_at(2, 0);
    let mut log = CodexLog::new(&sandbox);
    for (minutes_ago, percent, is_unsure) in [(60, 49.0, true), (0, 50.0, false)] {
        log.minutes_ago(minutes_ago).week(percent, RESET).turn(10_000);

        let overview = sandbox.run(sandbox.bin("octet"), []).output().success().stdout;

        assert!(overview.contains("the weekly limit runs out"), "{overview}");
        assert_eq!(overview.contains("too few readings"), is_unsure, "{overview}");
    }
}

#[test]
fn a_reset_that_keeps_its_date_starts_the_pace_afresh_unless_it_is_taken_back() {
    for (percents, percent_a_day, is_warned) in
        [([45.0, 0.0, 20.0, 40.0], 40.0, true), ([45.0, 0.0, 2.0, 48.0], 12.0, false)]
    {
        let sandbox = stopped_at(4, 0);
        sandbox.configure("usage-checkup.off", "true");
        let (now, mut log, mut said) = (sandbox.now(), CodexLog::new(&sandbox), String::new());
        for (hours_ago, percent) in [25, 24, 12, 0].into_iter().zip(percents) {
            sandbox.stop_clock_at(now - time::Duration::hours(hours_ago));
            said += &stop(&sandbox, log.week(percent, RESET).turn(10_000));
        }

        assert_eq!(said.starts_with("Your weekly limit is 40% used"), is_warned, "{said}");
        assert_eq!(forecast(&sandbox)["percent_a_day"], percent_a_day);
    }
}

#[test]
fn the_change_is_one_that_closes_the_gap_or_is_said_not_to() {
    // The smaller model costs half as much.
    for (percent, gap, closes_gap) in [(36.0, 28.9, true), (60.0, 73.3, false)] {
        let sandbox = stopped_at(2, 0);
        let usage = Usage { output: 10_000, ..Usage::NONE };
        CodexLog::new(&sandbox).week(percent, RESET).prompt("Go on").answer("Done", usage);

        let forecast = forecast(&sandbox);

        assert_eq!(forecast["gap_percent"], gap);
        let expected = json!({
            "kind": "smaller_model", "text": "Use gpt-6.1-terra in place of gpt-6.2-sol",
            "saving_percent": 50.0, "closes_gap": closes_gap,
        });
        assert_eq!(forecast["change"], expected);
    }
}

#[test]
fn one_models_week_has_its_own_forecast() {
    let sandbox = stopped_at(2, 0);
    sandbox.configure("usage-checkup.off", "true");
    let mut log = CodexLog::new(&sandbox);
    log.minutes_ago(5).week(10.0, RESET).turn(10_000);
    let bucket = json!({"limit_id": "codex_spark", "limit_name": "GPT-5.3-Codex-Spark"});
    log.minutes_ago(0).model("gpt-5.3-codex-spark").limits(bucket);

    let said = stop(&sandbox, log.week(50.0, RESET).turn(10_000));

    assert!(said.starts_with("Your weekly GPT-5.3-Codex-Spark limit is 50% used"), "{said}");
    let text = sandbox.run(sandbox.bin("usage-checkup"), ["limits"]).output().success().stdout;
    for part in ["the weekly limit lasts", "Spark limit runs out", "work to another model"] {
        assert!(text.contains(part), "{text}");
    }
}
