//! The status line, `octet` and `limits` agree on an account's allowances, whatever happens to them.

use octet_tests::{
    Sandbox,
    fixture::{ClaudeLog, CodexLog, Log},
    on_both_logs, release_bin,
};
use serde_json::{Value, json};
use time::OffsetDateTime;

/// A Wednesday at noon, in UTC.
const NOW: i64 = 1_772_625_600;
const HOUR: i64 = 3600;
const DAY: i64 = 24 * HOUR;

fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    set_clock(&sandbox, 0);
    sandbox
}

/// To so many seconds after `NOW`, as all times here are.
fn set_clock(sandbox: &Sandbox, seconds: i64) {
    sandbox.stop_clock_at(OffsetDateTime::from_unix_timestamp(NOW + seconds).unwrap());
}

#[derive(Clone, Copy)]
struct Used {
    percent: u32,
    reset: i64,
}

fn used(percent: u32, reset: i64) -> Used {
    Used { percent, reset }
}

trait Subscriber: Log {
    /// A turn whose response tells of five hours and the week, and all that Octet does after it.
    fn work(&mut self, sandbox: &Sandbox, short: Used, week: Used);

    /// The limits in this session's line.
    fn line(&self, sandbox: &Sandbox) -> String {
        let show = sandbox.run(release_bin("pulse-line"), ["show", "--segments", "limits"]);
        show.arg("--transcript").arg(self.path()).output().success().stdout.trim().to_owned()
    }
}

impl Subscriber for ClaudeLog {
    fn work(&mut self, sandbox: &Sandbox, short: Used, week: Used) {
        let slot = |it: Used| json!({"used_percentage": it.percent, "resets_at": NOW + it.reset});
        self.turn(20_000);
        status_line(sandbox, self, json!({"five_hour": slot(short), "seven_day": slot(week)}));
    }
}

impl Subscriber for CodexLog {
    fn work(&mut self, sandbox: &Sandbox, short: Used, week: Used) {
        let (short, week) = (codex_window(short, 300), codex_window(week, 10_080));
        self.limits(json!({"plan_type": "plus", "primary": short, "secondary": week})).turn(20_000);
        hook(sandbox, "saturation-check", self, "Stop");
    }
}

fn codex_window(used: Used, minutes: u32) -> Value {
    json!({"used_percent": used.percent, "window_minutes": minutes, "resets_at": NOW + used.reset})
}

fn status_line(sandbox: &Sandbox, log: &ClaudeLog, limits: Value) -> String {
    let status =
        json!({"session_id": log.id(), "transcript_path": log.path(), "rate_limits": limits});
    let line =
        sandbox.run(release_bin("pulse-line"), ["--segments", "limits"]).env("NO_COLOR", "1");
    line.stdin(status.to_string()).output().success().stdout.trim().to_owned()
}

/// What the mod is told when it passes on five hours that reset an hour after `NOW`.
fn from_the_mod(sandbox: &Sandbox, log: &ClaudeLog, percent: u32) -> String {
    let limit =
        json!({"kind": "five_hour", "percentUsed": percent, "resetsAt": "2026-03-04T13:00:00Z"});
    let message = json!({
        "event": "reading", "session": log.id(), "transcript": log.path(),
        "cwd": sandbox.project(), "limits": [limit], "is_interactive": true,
    });
    let step = sandbox.run(release_bin("saturation-check"), ["step"]);
    step.stdin(message.to_string()).output().success().stdout
}

fn hook<L: Log>(sandbox: &Sandbox, program: &str, log: &L, event: &str) -> Option<String> {
    let mut event = log.event(event);
    (event["prompt"], event["error"]) = ("go on".into(), "rate_limit".into());
    let hook = sandbox.run(release_bin(program), ["on-event", "--host", L::HOST]);
    hook.stdin(event.to_string()).output().hook_message()
}

fn windows(sandbox: &Sandbox) -> Vec<Value> {
    let mut page = sandbox.run(release_bin("usage-checkup"), ["limits", "--json"]).output().json();
    serde_json::from_value(page["windows"].take()).unwrap()
}

/// Each window of this allowance as `40% in 3 calls`, and whether it is hit and open.
fn story(sandbox: &Sandbox, allowance: &str) -> Vec<String> {
    let gist = |window: &Value| {
        let percent = window["used_percent"].as_f64().map_or("?".into(), |it| it.to_string());
        let hit = if window["hit_at"].is_string() { ", hit" } else { "" };
        let open = if window["is_open"] == true { ", open" } else { "" };
        format!("{percent}% in {} calls{hit}{open}", window["calls"])
    };
    windows(sandbox).iter().filter(|it| it["allowance"] == allowance).map(gist).collect()
}

/// The percentages, once the three are seen to agree on them and on their resets.
#[track_caller]
fn agreed(sandbox: &Sandbox, log: &impl Log) -> Vec<f64> {
    let figures = |limits: &[Value]| {
        Vec::from_iter(limits.iter().map(|it| json!([it["used_percent"], it["resets_at"]])))
    };
    let show = sandbox.run(release_bin("pulse-line"), ["show", "--json", "--transcript"]);
    let line = show.arg(log.path()).output().json()["limits"].as_array().unwrap().clone();
    let overview = sandbox.run(release_bin("octet"), ["--json"]).output().json();
    let mut open = windows(sandbox);
    open.retain(|window| window["is_open"] == true && window["inferred"] == false);

    assert_eq!(figures(&line), figures(&open), "the line and limits");
    assert_eq!(figures(overview["week"]["open_windows"].as_array().unwrap()), figures(&open));
    line.iter().map(|limit| limit["used_percent"].as_f64().unwrap()).collect()
}

on_both_logs!(
    each_account_keeps_its_own_windows_and_calls,
    a_reset_can_be_taken_and_taken_back,
    a_clock_that_was_ahead_hides_nothing,
    a_clock_that_is_behind_hides_nothing,
    what_used_a_window_ends_at_the_hit,
);

fn each_account_keeps_its_own_windows_and_calls<L: Subscriber>() {
    let sandbox = sandbox();
    let (mut first, mut second) = (L::new(&sandbox), L::new(&sandbox));
    for step in 0..3 {
        set_clock(&sandbox, i64::from(step) * 600);
        first.work(&sandbox, used(50 + step, 2 * HOUR), used(47 + step, 5 * DAY));
    }
    for step in 0..2 {
        set_clock(&sandbox, HOUR + i64::from(step) * 600);
        second.work(&sandbox, used(5 + step, 6 * HOUR), used(72 + step, 2 * DAY));
    }
    assert_eq!(agreed(&sandbox, &first), [6.0, 73.0]);
    assert_eq!(story(&sandbox, "weekly"), ["73% in 2 calls, open", "49% in 3 calls"]);

    // Back on the first account, a small call leaves its figures as they were.
    set_clock(&sandbox, HOUR + 1800);
    first.work(&sandbox, used(52, 2 * HOUR), used(49, 5 * DAY));

    assert_eq!(agreed(&sandbox, &second), [52.0, 49.0]);
    assert_eq!(story(&sandbox, "weekly"), ["73% in 2 calls", "49% in 4 calls, open"]);
    assert_eq!(story(&sandbox, "5-hour"), ["52% in 4 calls, open", "6% in 2 calls"]);
}

fn a_reset_can_be_taken_and_taken_back<L: Subscriber>() {
    for new_reset in [3 * DAY, 7 * DAY + 1200] {
        let sandbox = sandbox();
        let mut log = L::new(&sandbox);
        log.work(&sandbox, used(30, 4 * HOUR), used(80, 3 * DAY));
        set_clock(&sandbox, 1200);
        log.work(&sandbox, used(31, 4 * HOUR), used(0, new_reset));
        assert_eq!(agreed(&sandbox, &log), [31.0, 0.0]);
        assert_eq!(story(&sandbox, "weekly"), ["80% in 1 calls", "0% in 1 calls, open"]);

        set_clock(&sandbox, HOUR);
        log.work(&sandbox, used(32, 4 * HOUR), used(81, 3 * DAY));

        assert_eq!(agreed(&sandbox, &log), [32.0, 81.0]);
        assert_eq!(story(&sandbox, "weekly"), ["81% in 3 calls, open"]);
    }
}

fn a_clock_that_was_ahead_hides_nothing<L: Subscriber>() {
    for ahead in [HOUR, 365 * DAY] {
        let sandbox = sandbox();
        let (mut wrong, mut right) = (L::new(&sandbox), L::new(&sandbox));
        set_clock(&sandbox, ahead);
        wrong.work(&sandbox, used(20, 3 * HOUR), used(40, 3 * DAY));
        set_clock(&sandbox, 0);
        right.prompt("Add paging").work(&sandbox, used(50, 3 * HOUR), used(44, 3 * DAY));

        assert_eq!(agreed(&sandbox, &wrong), [50.0, 44.0]);
        for arguments in [&["limits"][..], &["limits", "--show=1"]] {
            let limits = sandbox.run(release_bin("usage-checkup"), arguments.iter().copied());
            let text = limits.output().success().stdout;
            assert!(text.contains("is 50% used") && text.contains("Add paging"), "{text}");
        }
    }
}

fn a_clock_that_is_behind_hides_nothing<L: Subscriber>() {
    let sandbox = sandbox();
    let mut log = L::new(&sandbox);
    log.work(&sandbox, used(20, 3 * HOUR), used(40, 3 * DAY));
    set_clock(&sandbox, -DAY);
    log.work(&sandbox, used(25, 3 * HOUR), used(41, 3 * DAY));
    assert_eq!(agreed(&sandbox, &log), [25.0, 41.0]);
    assert_eq!(story(&sandbox, "5-hour"), ["25% in 2 calls, open"]);

    set_clock(&sandbox, 600);
    assert_eq!(agreed(&sandbox, &log), [25.0, 41.0]);
}

fn what_used_a_window_ends_at_the_hit<L: Subscriber>() {
    let sandbox = sandbox();
    L::new(&sandbox).minutes_ago(60).prompt("Before").turn(20_000).hit_limit(NOW + HOUR);
    L::new(&sandbox).minutes_ago(30).prompt("On extra usage").turn(90_000).turn(95_000);

    let window = &windows(&sandbox)[0];

    assert_eq!([&window["calls"], &window["after_hit"]["calls"]], [1, 2]);
    let [session] = &window["sessions"].as_array().unwrap()[..] else { panic!("{window:#}") };
    assert_eq!(session["title"], "Before");
    let causes =
        window["causes"].as_array().unwrap().iter().map(|it| it["share"].as_f64().unwrap());
    assert!((causes.sum::<f64>() - 1.0).abs() < 1e-6, "{window:#}");
}

#[test]
fn an_old_reading_that_codex_repeats_without_a_call_is_not_new() {
    let sandbox = sandbox();
    let (mut idle, mut busy) = (CodexLog::new(&sandbox), CodexLog::new(&sandbox));
    idle.minutes_ago(30).work(&sandbox, used(20, HOUR), used(30, DAY));
    busy.minutes_ago(5).work(&sandbox, used(60, HOUR), used(35, DAY));

    idle.minutes_ago(1).repeat_limits();

    assert_eq!(agreed(&sandbox, &idle), [60.0, 35.0]);
    assert_eq!(story(&sandbox, "5-hour"), ["60% in 2 calls, open"]);
}

#[test]
fn a_window_warns_once_however_often_its_account_is_left() {
    let sandbox = sandbox();
    let mut log = CodexLog::new(&sandbox);
    let mut warns = |minutes_ago, percent, reset| {
        log.minutes_ago(minutes_ago).limit(percent, NOW + reset).turn(20_000);
        hook(&sandbox, "saturation-check", &log, "Stop").is_some()
    };
    assert_eq!(
        [warns(9, 90.0, HOUR), warns(6, 5.0, 4 * HOUR), warns(3, 91.0, HOUR)],
        [true, false, false]
    );
}

#[test]
fn the_line_shows_every_limit_that_claude_code_names() {
    let sandbox = sandbox();
    let mut log = ClaudeLog::new(&sandbox);
    let slot = |percent: u32| json!({"used_percentage": percent, "resets_at": NOW + 2 * DAY});
    let limits = json!({
        "spend_limit": slot(96),
        "seven_day_sonnet": slot(12),
        "thirty_day": slot(3),
        "team_pool\u{1b}": {"used_percentage": 7, "resets_at": null},
        "five_hour": null,
        "note": "no limit",
    });

    let line = status_line(&sandbox, log.turn(20_000), limits);

    assert_eq!(line, "30d 3% ↻2.0d · spend 96% ↻2.0d · team pool 7% · Sonnet 7d 12% ↻2.0d");
    assert_eq!(agreed(&sandbox, &log), [3.0, 96.0, 7.0, 12.0]);
    assert_eq!(story(&sandbox, "spend"), ["96% in 1 calls, open"]);
    assert_eq!(story(&sandbox, "weekly Sonnet"), ["12% in 0 calls, open"]);

    // The user leaves the gateway for a subscription.
    set_clock(&sandbox, 600);
    log.work(&sandbox, used(1, 5 * HOUR), used(2, 6 * DAY));
    assert_eq!(agreed(&sandbox, &log), [1.0, 2.0]);
}

#[test]
fn a_codex_window_needs_neither_a_length_nor_a_reset() {
    for (secondary, shown) in [
        (json!({"used_percent": 20, "resets_at": NOW + DAY}), "secondary 20% ↻1.0d"),
        (json!({"used_percent": 20, "window_minutes": 10_080, "resets_at": null}), "7d 20%"),
        (json!({"used_percent": 20, "window_minutes": 0, "resets_at": null}), "secondary 20%"),
    ] {
        let sandbox = sandbox();
        let mut log = CodexLog::new(&sandbox);
        log.limits(json!({"primary": codex_window(used(9, HOUR), 300), "secondary": secondary}));
        log.minutes_ago(9).turn(20_000).minutes_ago(3).turn(21_000);

        assert_eq!(log.line(&sandbox), format!("5h 9% ↻1.0h · {shown}"));
        assert_eq!(agreed(&sandbox, &log), [9.0, 20.0]);
        assert_eq!(windows(&sandbox)[1]["calls"], 2);
    }
}

/// What nap-note has the mod say after a failed turn.
fn advice(sandbox: &Sandbox, log: &ClaudeLog) -> String {
    let message = json!({
        "event": "turn_failed", "session": log.id(), "transcript": log.path(), "cwd": sandbox.project(),
    });
    let step = sandbox.run(release_bin("nap-note"), ["step"]);
    step.stdin(message.to_string()).output().success().stdout
}

#[test]
fn a_models_limit_on_claude_code_has_its_own_reset_calls_and_advice() {
    for (name, allowance, model) in [
        ("seven_day_opus", "weekly Opus", "claude-opus-5-6"),
        ("seven_day_overage_included", "weekly model", "claude-fable-5"),
        ("seven_day_saga", "weekly saga", "claude-saga-1"),
    ] {
        let sandbox = sandbox();
        let mut log = ClaudeLog::new(&sandbox);
        log.model("claude-sonnet-5-6").minutes_ago(30).turn(20_000);
        log.model(model).minutes_ago(20).work(&sandbox, used(95, HOUR), used(40, 4 * DAY));
        log.minutes_ago(0).prompt("More").refuse(name, Some(NOW + 3 * DAY));

        let said = advice(&sandbox, &log);

        assert!(said.contains(&format!("Your {allowance} limit resets at Sat 12:00.")), "{said}");
        assert!(said.contains("choose another model with /model"), "{said}");
        assert_eq!(agreed(&sandbox, &log), [95.0, 40.0, 100.0]);
        assert_eq!(story(&sandbox, "5-hour"), ["95% in 2 calls, open"]);
        assert_eq!(story(&sandbox, allowance), ["100% in 1 calls, hit, open"]);
        assert_eq!(windows(&sandbox)[2]["models"], json!([{"key": model, "share": 1.0}]));
    }
}

#[test]
fn a_models_limit_outlasts_other_models_calls_but_not_the_account() {
    let sandbox = sandbox();
    let mut log = ClaudeLog::new(&sandbox);
    hook(
        &sandbox,
        "nap-note",
        log.turn(20_000).refuse("seven_day_opus", Some(NOW + DAY)),
        "StopFailure",
    );

    set_clock(&sandbox, 600);
    log.model("claude-sonnet-5-6").work(&sandbox, used(10, HOUR), used(40, DAY));
    assert_eq!(agreed(&sandbox, &log), [10.0, 40.0, 100.0]);

    set_clock(&sandbox, 1200);
    log.work(&sandbox, used(1, 5 * HOUR), used(7, 6 * DAY));
    assert_eq!(agreed(&sandbox, &log), [1.0, 7.0]);
}

#[test]
fn a_refusal_by_any_other_limit_is_put_down_to_that_one() {
    for (name, reset, allowance, words) in [
        ("overage", Some(NOW + 20 * DAY), "spend", "Your spend limit resets at Mar 24 12:00."),
        ("team_pool", None, "team pool", "You have hit your team pool limit."),
    ] {
        let sandbox = sandbox();
        let mut log = ClaudeLog::new(&sandbox);
        log.minutes_ago(20).work(&sandbox, used(95, HOUR), used(40, 4 * DAY));

        let said = advice(&sandbox, log.minutes_ago(0).refuse(name, reset));

        assert!(said.contains(words) && !said.contains("/model"), "{said}");
        assert_eq!(story(&sandbox, "5-hour"), ["95% in 1 calls, open"]);
        assert_eq!(story(&sandbox, allowance), ["100% in 1 calls, hit, open"]);
    }
}

#[test]
fn an_extra_bucket_on_codex_has_its_own_reset_calls_and_advice() {
    for (name, allowance) in
        [(Some("GPT-6.2-Spark"), "weekly GPT-6.2-Spark"), (None, "weekly codex_fox")]
    {
        let sandbox = sandbox();
        let mut log = CodexLog::new(&sandbox);
        let bucket = |percent| {
            let week = codex_window(used(percent, 3 * DAY), 10_080);
            json!({"limit_id": "codex_fox", "limit_name": name, "primary": week})
        };
        log.minutes_ago(30).work(&sandbox, used(95, HOUR), used(40, 4 * DAY));
        log.model("gpt-6.2-spark").minutes_ago(20).limits(bucket(97)).turn(21_000);
        log.minutes_ago(10).limits(bucket(100)).prompt("More").refuse();

        let said = hook(&sandbox, "nap-note", &log, "UserPromptSubmit").unwrap();

        assert!(said.contains(&format!("Your {allowance} limit resets at Sat 12:00.")), "{said}");
        assert!(said.contains("choose another model with /model"), "{said}");
        assert_eq!(agreed(&sandbox, &log), [95.0, 40.0, 100.0]);
        assert_eq!(story(&sandbox, "5-hour"), ["95% in 2 calls, open"]);
        assert_eq!(story(&sandbox, allowance), ["100% in 1 calls, hit, open"]);
    }
}

#[test]
fn a_refusal_beats_an_earlier_response_that_the_status_line_saw_late() {
    let sandbox = sandbox();
    let mut log = ClaudeLog::new(&sandbox);
    log.minutes_ago(5).work(&sandbox, used(80, HOUR), used(97, DAY));

    log.minutes_ago(1).refuse("seven_day", Some(NOW + DAY));

    assert_eq!(agreed(&sandbox, &log), [80.0, 100.0]);
    assert_eq!(story(&sandbox, "weekly"), ["100% in 1 calls, hit, open"]);
}

#[test]
fn an_older_claude_code_names_the_limit_only_in_words() {
    for (words, allowance) in [
        ("5-hour limit reached ∙ resets 3pm", "5-hour"),
        ("Weekly limit reached ∙ resets Oct 9", "weekly"),
        ("Opus weekly limit reached ∙ resets Oct 9", "weekly Opus"),
    ] {
        let sandbox = sandbox();
        let row = json!({
            "type": "assistant", "timestamp": "2026-03-04T11:50:00.000Z", "isApiErrorMessage": true,
            "message": {"model": "<synthetic>", "content": [{"type": "text", "text": words}]},
        });
        ClaudeLog::new(&sandbox).minutes_ago(20).turn(20_000).raw(format!("{row}\n"));

        let hit = windows(&sandbox).into_iter().filter(|window| window["hit_at"].is_string());

        assert_eq!(Vec::from_iter(hit.map(|mut window| window["allowance"].take())), [allowance]);
    }
}

#[test]
fn a_window_that_is_far_from_full_is_not_blamed_for_a_refusal() {
    let sandbox = sandbox();
    let mut log = CodexLog::new(&sandbox);
    log.minutes_ago(20).work(&sandbox, used(30, HOUR), used(40, DAY));

    log.minutes_ago(10).limits(json!({"limit_id": "premium", "primary": null})).refuse();

    assert_eq!(story(&sandbox, "5-hour"), ["30% in 1 calls, open"]);
    let said = hook(&sandbox, "nap-note", &log, "UserPromptSubmit").unwrap();
    assert!(said.starts_with("You have hit a usage limit."), "{said}");
}

fn text(sandbox: &Sandbox, program: &str, arguments: &[&str]) -> String {
    sandbox.run(release_bin(program), arguments.iter().copied()).output().stdout
}

#[test]
fn a_fraction_is_rounded_alike_everywhere() {
    for (percent, shown) in [(99.6, "99%"), (88.5, "89%"), (86.999_999_999, "87%")] {
        let sandbox = sandbox();
        let mut log = ClaudeLog::new(&sandbox);
        let limits = json!({"five_hour": {"used_percentage": percent, "resets_at": NOW + HOUR}});

        for said in [
            status_line(&sandbox, log.turn(20_000), limits),
            hook(&sandbox, "saturation-check", &log, "Stop").unwrap(),
            text(&sandbox, "octet", &[]),
            text(&sandbox, "usage-checkup", &["limits"]),
        ] {
            assert!(said.contains(shown), "{said}");
        }
    }
}

#[test]
fn a_reading_that_the_status_line_sees_late_keeps_its_call() {
    for week in [used(10, 6 * DAY), used(0, 5 * DAY)] {
        let sandbox = sandbox();
        let mut log = ClaudeLog::new(&sandbox);
        log.minutes_ago(60).work(&sandbox, used(90, HOUR), used(49, 5 * DAY));

        log.minutes_ago(3).work(&sandbox, used(3, 4 * HOUR), week);

        let present = format!("{}% in 1 calls, open", week.percent);
        assert_eq!(story(&sandbox, "weekly"), ["49% in 1 calls", &present]);
        assert_eq!(story(&sandbox, "5-hour"), ["90% in 1 calls", "3% in 1 calls, open"]);
    }
}

#[test]
fn a_window_whose_length_goes_missing_is_still_the_same_one() {
    let sandbox = sandbox();
    let mut log = CodexLog::new(&sandbox);
    log.minutes_ago(20).work(&sandbox, used(88, HOUR), used(20, DAY));
    let bare = |percent: u32, reset| json!({"used_percent": percent, "resets_at": NOW + reset});

    log.limits(json!({"primary": bare(91, HOUR), "secondary": bare(21, DAY)}));

    assert_eq!(hook(&sandbox, "saturation-check", log.minutes_ago(5).turn(21_000), "Stop"), None);
    assert_eq!(agreed(&sandbox, &log), [91.0, 21.0]);
    assert_eq!(story(&sandbox, "5-hour"), ["91% in 2 calls, open"]);
    assert_eq!(story(&sandbox, "weekly"), ["21% in 2 calls, open"]);
}

#[test]
fn a_limit_on_spend_is_given_neither_a_pace_nor_a_week() {
    let sandbox = sandbox();
    let mut log = ClaudeLog::new(&sandbox);
    let limits = json!({"spend_limit": {"used_percentage": 96, "resets_at": NOW + 2 * DAY}});
    status_line(&sandbox, log.turn(20_000), limits);

    let said = hook(&sandbox, "saturation-check", &log, "Stop").unwrap();

    assert!(said.starts_with("Your spend limit is 96% used. It resets at Fri 12:00 (in 2d).\n"));
    for report in [text(&sandbox, "octet", &[]), text(&sandbox, "usage-checkup", &["limits"])] {
        assert!(report.contains("spend") && !report.contains("weekly"), "{report}");
    }
}

#[test]
fn two_windows_that_fill_at_once_are_one_hit() {
    let sandbox = sandbox();
    CodexLog::new(&sandbox).minutes_ago(5).work(&sandbox, used(100, HOUR), used(100, DAY));

    assert!(text(&sandbox, "octet", &[]).contains("You hit a limit once"));
}

#[test]
fn an_idle_windows_status_line_does_not_undo_a_limit_that_another_has_reached() {
    let sandbox = sandbox();
    let (mut refused, mut idle) = (ClaudeLog::new(&sandbox), ClaudeLog::new(&sandbox));
    let at =
        |percent: u32| json!({"five_hour": {"used_percentage": percent, "resets_at": NOW + HOUR}});
    status_line(&sandbox, refused.turn(20_000), at(90));
    set_clock(&sandbox, 60);
    status_line(&sandbox, idle.turn(20_000), at(90));

    set_clock(&sandbox, 120);
    from_the_mod(&sandbox, &refused, 100);

    for (log, percent) in [(&refused, 100), (&idle, 90), (&refused, 100)] {
        let line = status_line(&sandbox, log, at(percent));
        assert!(line.contains("limit reached"), "{line}");
    }
}

#[test]
fn a_reading_counts_in_the_second_that_another_windows_time_is_rounded_up_to() {
    let sandbox = sandbox();
    let (mut first, mut second) = (ClaudeLog::new(&sandbox), ClaudeLog::new(&sandbox));
    first.turn(20_000);
    let status = json!({
        "session_id": first.id(), "transcript_path": first.path(),
        "prompt_cache": {"warm": true, "ttl": "1h", "expires_at": NOW + 1 + HOUR},
        "rate_limits": {"five_hour": {"used_percentage": 40, "resets_at": NOW + HOUR}},
    });
    sandbox.run(release_bin("pulse-line"), []).stdin(status.to_string()).output().success();

    let orders = from_the_mod(&sandbox, second.turn(20_000), 88);

    assert!(orders.contains("Your 5-hour limit is 88% used"), "{orders}");
}
