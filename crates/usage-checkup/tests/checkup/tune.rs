//! `tune`, `overhead`, and what `savings` says of a tune afterwards.

use octet_tests::{
    fixture::{ClaudeLog, CodexLog, Log, filler},
    on_both_logs,
};

use super::*;

const DAY: u32 = 24 * 60;

on_both_logs!(long_sessions_get_a_threshold_that_holds_under_every_weight, one_day_is_too_little);

fn warm(tokens: u64) -> Usage {
    Usage { cache_read: tokens, ..Usage::NONE }
}

/// Sessions of 100 calls on each of four days, which start at `floor` and grow by `growth` a call.
fn days_of_work(sandbox: &Sandbox, model: &str, floor: u64, growth: u64) {
    for day in 1..=4 {
        let mut log = ClaudeLog::new(sandbox);
        log.model(model).minutes_ago(day * DAY).prompt("go");
        for call in 0..100 {
            log.shell(
                "make",
                "",
                0,
                Usage { cache_write_1h: growth, ..warm(floor + call * growth) },
            );
        }
    }
}

/// What these settings save, in dollars.
fn saving(sandbox: &Sandbox, levers: Value) -> f64 {
    let tried =
        checkup(sandbox, "tune --json --try").arg(levers.to_string()).output().success().json();
    tried["claude"]["saving_percent"].as_f64().unwrap() / 100.0
        * tried["claude"]["usd"].as_f64().unwrap()
}

fn long_sessions_get_a_threshold_that_holds_under_every_weight<L: Log>() {
    let sandbox = Sandbox::new();
    (1..=3).for_each(|day| _ = L::new(&sandbox).minutes_ago(day * DAY).long_session());
    without_rare_parts(&sandbox);
    let mut all = json(&sandbox, "tune");
    let advice = all[L::HOST].take();

    assert_eq!(all, json!({"claude": null, "codex": null}));
    assert!((100_000..=230_000).contains(&advice["compact_at"].as_u64().unwrap()), "{advice:#}");
    let others = ["output_cap", "cache_ttl", "keep_warm", "idle_compact_at"]
        .map(|name| advice[name].clone());
    assert_eq!(others, [Value::Null, Value::Null, 0.into(), Value::Null]);
    for weights in ["list", "newest_model", "limit"] {
        assert!(advice["saving_percent_by_weights"][weights].as_f64() > Some(0.0), "{advice:#}");
    }
    assert_eq!(advice["held_out_percent"], advice["saving_percent"]);
    assert!(
        checkup(&sandbox, "tune").output().stdout.contains("a summary in place of the details")
    );
    assert!(json(&sandbox, "tune --since 2d")[L::HOST]["reason"].is_string());
}

fn one_day_is_too_little<L: Log>() {
    let sandbox = Sandbox::new();
    L::new(&sandbox).minutes_ago(DAY).long_session();
    without_rare_parts(&sandbox);
    let advice = &json(&sandbox, "tune")[L::HOST];
    assert!(advice["compact_at"].is_null() && advice["saving_percent"] == 0.0);
    assert!(advice["reason"].as_str().unwrap().contains("too little history"));
}

#[test]
fn short_sessions_have_nothing_to_gain_and_keep_their_long_cache() {
    let sandbox = Sandbox::new();
    days_of_work(&sandbox, "claude-opus-5", 20_000, 400);
    without_rare_parts(&sandbox);
    let advice = &json(&sandbox, "tune")["claude"];
    assert!(advice["compact_at"].is_null() && advice["cache_ttl"].is_null());
    assert!(advice["reason"].as_str().unwrap().ends_with("Your largest context was 60k tokens."));
    assert_eq!(checkup(&sandbox, r#"tune --try {"cache_ttl":"5m"}"#).output().code, 1);
}

#[test]
fn a_threshold_keeps_its_distance_from_the_fixed_overhead() {
    for floor in [20_000, 60_000, 110_000, 140_000] {
        let sandbox = Sandbox::new();
        days_of_work(&sandbox, "claude-opus-5", floor, 3000);
        let threshold = json(&sandbox, "tune")["claude"]["compact_at"].as_u64().unwrap();
        assert!(threshold >= floor + 66_000, "{threshold} over {floor}");
    }
}

#[test]
fn a_model_can_have_a_threshold_of_its_own() {
    let sandbox = Sandbox::new();
    days_of_work(&sandbox, "claude-opus-5", 20_000, 3000);
    days_of_work(&sandbox, "claude-opus-5-6", 20_000, 3000);
    let only = |model: &str| saving(&sandbox, json!({"compact_at_by_model": {model: 150_000}}));
    let both = saving(&sandbox, json!({"compact_at": 150_000}));
    assert!((only("claude-opus-5") + only("claude-opus-5-6") - both).abs() < 0.1);
    let exempt = saving(
        &sandbox,
        json!({"compact_at": 150_000, "compact_at_by_model": {"claude-opus-5-6": 900_000}}),
    );
    assert_eq!(exempt, only("claude-opus-5"));
}

#[test]
fn a_cap_saves_what_is_not_fetched_again_and_pays_for_fetching() {
    let sandbox = Sandbox::new();
    let mut log = ClaudeLog::new(&sandbox);
    log.model("claude-opus-5").prompt("go").shell("make", &"x".repeat(28_000), 0, warm(20_000));
    log.answer("ok", Usage { cache_write_5m: 6600, ..warm(20_000) }).answer("ok", warm(26_600));
    // Of 6,600 tokens a preview of 600 stays. Three fifths of the rest are neither written nor read.
    let saved = 3600.0 * (6.25 + 0.5) / 1e6 - 0.4 * 23_000.0 * 0.5 / 1e6;
    assert!((saving(&sandbox, json!({"output_cap": 4000})) - saved).abs() < 1e-4);
}

#[test]
fn keeping_warm_spares_a_cold_write_and_pays_for_the_pause_that_nobody_ends() {
    let sandbox = Sandbox::new();
    let mut log = ClaudeLog::new(&sandbox);
    let cold = Usage { cache_write_5m: 200_000, ..Usage::NONE };
    log.model("claude-opus-5").minutes_ago(60).prompt("go").answer("ok", cold);
    log.minutes_ago(50).prompt("back").answer("ok", cold);
    // Two requests bridge the ten minutes, and two more follow the last answer. One does not reach.
    assert!((saving(&sandbox, json!({"keep_warm": 2})) - (1.25 - 0.1 - 4.0 * 0.1)).abs() < 2e-3);
    assert!((saving(&sandbox, json!({"keep_warm": 1})) + 2.0 * 0.1).abs() < 2e-3);
}

#[test]
fn a_threshold_that_is_met_after_a_break_pays_for_a_cold_summary() {
    let sandbox = Sandbox::new();
    let mut log = ClaudeLog::new(&sandbox);
    log.model("claude-opus-5")
        .minutes_ago(60)
        .prompt("go")
        .answer("ok", warm(20_000))
        .answer("ok", warm(200_000));
    log.minutes_ago(1)
        .prompt("back")
        .answer("ok", Usage { cache_write_5m: 200_000, ..Usage::NONE });
    // The summary's request writes the 200k instead. The summary and the new context come on top.
    assert!((saving(&sandbox, json!({"compact_at": 150_000})) + 0.125 + 0.296875).abs() < 2e-3);
}

/// The review of a tune to 100k, after which each compaction was followed by so many bytes read again.
fn review(calls_after_each: u64, bytes_read_again: usize) -> Value {
    let sandbox = Sandbox::new();
    ClaudeLog::new(&sandbox).minutes_ago(5 * DAY).turn(900_000);
    let at = octet_common::Timestamp::from_unix(octet_common::Timestamp::now().unix() - 3 * 86_400);
    let tune = json!({"at": at, "host": "claude", "levers": {"compact_at": 100_000}, "old_compact_at": null, "files": []});
    sandbox.write(".octet/tune.json", json!({"version": 1, "tunes": [tune]}).to_string());
    for seed in 0..100 / calls_after_each {
        let (mut log, text) = (ClaudeLog::new(&sandbox), filler(seed, bytes_read_again));
        log.model("claude-opus-5")
            .minutes_ago(1)
            .prompt("go")
            .shell("cat", &text, 0, warm(20_000))
            .shell("ls", "", 0, warm(99_000));
        log.minutes_ago(0).compact(30_000).shell(
            "cat",
            &text,
            0,
            Usage { cache_write_1h: 30_000, ..Usage::NONE },
        );
        (0..calls_after_each).for_each(|_| _ = log.shell("ls", "", 0, warm(30_000)));
    }
    json(&sandbox, "savings")["tunes"][0].take()
}

#[test]
fn a_tune_is_kept_while_it_saves_and_undone_when_it_loses_or_all_is_read_again() {
    let saves = review(100, 100);
    // 69k tokens are not read 101 times. The summary costs $0.1745, and the write $0.285 more than a read.
    let saved = 101.0 * 69_000.0 * 0.5 / 1e6 - 0.1745 - 0.285;
    assert_usd(&saves["old_settings_usd"], saves["paid_usd"].as_f64().unwrap() + saved);
    assert_eq!((&saves["extra_compactions"], &saves["verdict"]), (&json!(1), &json!("keep")));

    assert_eq!(review(2, 100)["verdict"], "undo");
    let forgets = review(100, 160_000);
    assert!(
        forgets["verdict"] == "undo" && forgets["tokens_read_again"].as_u64() > Some(40_000),
        "{forgets}"
    );
}

#[test]
fn the_parts_of_the_overhead_add_up_to_its_cause_and_outlive_the_log() {
    let sandbox = Sandbox::new();
    let mut log = ClaudeLog::new(&sandbox);
    let attach =
        |attachment: Value| lines(&[json!({"attachment": attachment, "type": "attachment"})]);
    log.raw(attach(json!({"type": "skill_listing", "content": format!("- used: {0}\n- idle: {0}", "x".repeat(391))})));
    log.raw(attach(json!({"type": "deferred_tools_delta", "addedNames": ["mcp__db__query"], "addedLines": ["x".repeat(800)]})));
    log.model("claude-opus-5").prompt("go").call("Skill", json!({"skill": "used"}), warm(40_000));
    log.answer("ok", warm(41_000));
    let cause =
        row(&json(&sandbox, "causes")["causes"], "key", "fixed overhead")["usd"].as_f64().unwrap();
    fs_err::remove_file(log.path()).unwrap();

    let overhead = json(&sandbox, "overhead");

    assert_usd(&overhead["overhead_usd"], cause);
    let used = ["used", "idle", "db"].map(|name| &row(&overhead["parts"], "name", name)["used"]);
    assert_eq!(used, [true, false, false]);
    // 200 tokens, read twice.
    assert!((row(&overhead["parts"], "name", "db")["usd"].as_f64().unwrap() - 0.0002).abs() < 2e-6);
}

#[test]
fn a_model_without_a_price_is_tuned_all_the_same() {
    let sandbox = Sandbox::new();
    (1..=2).for_each(|day| {
        _ = CodexLog::new(&sandbox).model("house-model").minutes_ago(day * DAY).long_session()
    });
    let advice = &json(&sandbox, "tune")["codex"];
    assert!(
        advice["compact_at"].is_u64() && !advice["text"].as_str().unwrap().contains('$'),
        "{advice:#}"
    );
}
