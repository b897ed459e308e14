//! The windows of a usage limit, and the fit from costs to them.

use octet_tests::{
    fixture::{ClaudeLog, CodexLog, Log, minutes_from_now},
    on_both_logs,
};
use proptest::{prelude::*, test_runner::RngSeed};

use super::*;

on_both_logs!(a_hit_is_marked_with_what_used_the_window);

fn a_hit_is_marked_with_what_used_the_window<L: Log>() {
    let (sandbox, reset) = (Sandbox::new(), minutes_from_now(60));
    L::new(&sandbox).minutes_ago(90).prompt("Small job").answer("Done", output(1000));
    let mut large = L::new(&sandbox);
    large.minutes_ago(30).prompt("Large job").answer("Done", output(3000));
    large.prompt("More").hit_limit(reset);

    let page = json(&sandbox, "limits");

    let [window] = &page["windows"].as_array().unwrap()[..] else { panic!("{page:#}") };
    assert!(window["hit_at"].is_string() && window["inferred"] == false, "{window:#}");
    assert_eq!([&window["used_percent"], &window["is_open"]], [&json!(100.0), &json!(true)]);
    assert_eq!(window["sessions"][0]["title"], "Large job");
    assert_usd(&window["sessions"][0]["share"], 0.75);

    // The ledger has it once the log is gone.
    fs_err::remove_file(large.path()).unwrap();
    assert_eq!(json(&sandbox, "blocks")["windows"], page["windows"]);
}

#[test]
fn without_readings_a_block_lasts_five_hours_from_the_full_hour() {
    let sandbox = Sandbox::new();
    let rows = ["09:40:00", "13:59:00", "14:01:00", "23:30:00"].map(|time| {
        let mut row = response(time, 1000);
        row["timestamp"] = format!("2026-03-01T{time}.000Z").into();
        row
    });
    sandbox.write(LOG, lines(&rows));

    let page = json(&sandbox, "blocks");

    let gist = |it: &Value| {
        json!([&it["began_at"].as_str().unwrap()[11..16], it["calls"], it["inferred"]])
    };
    let blocks = Value::from_iter(page["windows"].as_array().unwrap().iter().map(gist));
    assert_eq!(blocks, json!([["09:00", 2, true], ["14:00", 1, true], ["23:00", 1, true]]));
}

#[test]
fn a_reader_gets_the_last_two_weeks_of_use_unless_more_is_asked_for() {
    let (sandbox, days) = (Sandbox::new(), ["02-01", "02-20", "03-01"]);
    let rows = days.map(|day| {
        let mut row = response(day, 1000);
        row["timestamp"] = format!("2026-{day}T12:00:00.000Z").into();
        row
    });
    sandbox.write(LOG, lines(&rows));

    let shown = |line| {
        let text = checkup(&sandbox, line).output().success().stdout;
        text.lines().filter(|line| line.starts_with("claude ")).count()
    };

    assert_eq!(shown("limits"), 2);
    assert_eq!(shown("limits --show 5"), 3);
    assert_eq!(shown("limits --since 2026-01-01"), 3);
}

/// A window of 20 calls that cost the same, so many days ago. `rise` gives the points that each call adds.
fn window(sandbox: &Sandbox, days_ago: u32, plan: &str, rise: impl Fn(u32) -> f64) {
    let start = days_ago * 1440;
    let reset = minutes_from_now(300 - i64::from(start));
    let (mut log, mut percent) = (CodexLog::new(sandbox), 0.0);
    for call in 0..20 {
        percent += rise(call);
        log.minutes_ago(start - call).plan(plan).limit(percent, reset);
        log.prompt("Go on").answer("Done", output(10_000));
    }
}

/// The fit, and the points that it gives one of those calls.
fn fit(sandbox: &Sandbox) -> (Value, Option<f64>) {
    let page = json(sandbox, "limits");
    let each = page["total"]["usd"].as_f64().unwrap() / page["total"]["calls"].as_f64().unwrap();
    let rate = page["fits"][0]["percent_per_unit"]["usd"].as_f64();
    (page, rate.map(|rate| (rate * each * 1000.0).round() / 1000.0))
}

#[test]
fn a_fit_speaks_only_once_it_has_predicted_a_window() {
    let sandbox = Sandbox::new();
    window(&sandbox, 3, "plus", |_| 2.0);
    assert_eq!(fit(&sandbox).1, None);

    window(&sandbox, 2, "plus", |_| 2.0);
    assert_eq!(fit(&sandbox).1, Some(2.0));

    window(&sandbox, 1, "plus", |_| 0.5);
    assert_eq!(fit(&sandbox).1, None);
}

#[test]
fn use_from_elsewhere_is_shown_and_does_not_bend_the_fit() {
    let sandbox = Sandbox::new();
    window(&sandbox, 3, "plus", |call| if call == 9 { 32.0 } else { 2.0 });
    window(&sandbox, 2, "plus", |_| 2.0);

    let (page, points) = fit(&sandbox);

    assert_eq!(points, Some(2.0));
    assert_usd(&page["windows"][0]["unexplained_percent"], 30.0);
    assert_usd(&page["windows"][1]["unexplained_percent"], 0.0);
}

#[test]
fn another_plan_starts_the_fit_afresh() {
    let sandbox = Sandbox::new();
    window(&sandbox, 4, "plus", |_| 4.0);
    window(&sandbox, 3, "plus", |_| 4.0);
    window(&sandbox, 2, "pro", |_| 1.0);
    assert_eq!(fit(&sandbox).1, None);

    window(&sandbox, 1, "pro", |_| 1.0);
    assert_eq!(fit(&sandbox).1, Some(1.0));
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 24, rng_seed: RngSeed::Fixed(5), failure_persistence: None, ..Default::default() })]

    /// Also with readings that contradict each other.
    #[test]
    fn every_call_lies_in_one_five_hour_window(
        calls in prop::collection::vec((1..400u32, prop::option::of((0..110u32, -30..320i64))), 1..25),
    ) {
        let sandbox = Sandbox::new();
        let (mut codex, mut claude) = (CodexLog::new(&sandbox), ClaudeLog::new(&sandbox));
        let mut age: u32 = calls.iter().map(|(pause, _)| pause).sum();
        for (pause, reading) in calls {
            age -= pause;
            if let Some((percent, minutes_left)) = reading {
                codex.limit(percent.into(), minutes_from_now(minutes_left - i64::from(age)));
            }
            codex.minutes_ago(age).turn(20_000);
            claude.minutes_ago(age).turn(20_000);
        }
        let (in_windows, in_all) = (json(&sandbox, "limits")["total"].take(), total(&sandbox));
        prop_assert_eq!(&in_windows["calls"], &in_all["calls"]);
        assert_usd(&in_windows["usd"], in_all["usd"].as_f64().unwrap());
    }
}
