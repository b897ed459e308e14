//! `causes`, `replay` and `savings`.

use octet_tests::{
    fixture::{ClaudeLog, CodexLog, Log, filler},
    on_both_logs,
};

use super::*;

fn cold(tokens: u64) -> Usage {
    Usage { cache_write_5m: tokens, ..Usage::NONE }
}

fn opus(sandbox: &Sandbox) -> ClaudeLog {
    let mut log = ClaudeLog::new(sandbox);
    log.model("claude-opus-5");
    log
}

on_both_logs!(causes_add_up_and_no_policy_costs_what_was_paid);

fn causes_add_up_and_no_policy_costs_what_was_paid<L: Log>() {
    for seed in 0..12 {
        let (sandbox, mut random) = (Sandbox::new(), fastrand::Rng::with_seed(seed));
        let (mut log, mut minutes) = (L::new(&sandbox), 20_000);
        for _ in 0..60 {
            minutes -= [0, 0, 0, 7, 90][random.usize(..5)];
            let [input, cache_read, cache_write_5m, cache_write_1h, output] =
                [100, 300_000, 40_000, 9000, 3000].map(|most| random.u64(1..most));
            let usage = Usage { input, cache_read, cache_write_5m, cache_write_1h, output };
            let log = log.minutes_ago(minutes);
            match random.u8(..10) {
                0 => log.compact(20_000),
                1 if L::HOST == "claude" => {
                    log.model(["claude-opus-5", "claude-haiku-4-5"][random.usize(..2)])
                }
                1..4 => log.prompt("go").answer("ok", usage),
                _ => log.shell("make", &filler(seed, random.usize(..30_000)), 0, usage),
            };
        }
        let (paid, causes) = (total(&sandbox)["usd"].take(), json(&sandbox, "causes"));
        let parts = |list: &str| {
            Vec::from_iter(
                causes[list].as_array().unwrap().iter().map(|it| it["usd"].as_f64().unwrap()),
            )
        };
        assert!(parts("causes").iter().all(|usd| *usd >= 0.0), "seed {seed}: {causes}");
        assert_usd(&paid, parts("causes").iter().sum());
        assert_usd(
            &row(&causes["causes"], "key", "tool output carried")["usd"],
            parts("tools").iter().sum(),
        );
        assert_usd(&json(&sandbox, "replay")["hosts"][0]["actual_usd"], paid.as_f64().unwrap());
    }
}

#[test]
fn a_miss_is_charged_to_its_cause_at_what_it_cost_beyond_a_hit() {
    let sandbox = Sandbox::new();
    let mut log = opus(&sandbox);
    log.minutes_ago(200).prompt("go").answer("ok", cold(100_000));
    log.minutes_ago(1).prompt("back").answer("ok", cold(100_000));
    log.model("claude-haiku-4-5").prompt("switch").answer("ok", cold(100_000));
    let causes = &json(&sandbox, "causes")["causes"];
    assert_usd(&row(causes, "key", "cold resumes")["usd"], 0.625 - 0.05);
    assert_usd(&row(causes, "key", "model switches")["usd"], 0.125 - 0.01);
}

#[test]
fn a_compaction_is_charged_in_full_and_pays_only_if_the_session_goes_on() {
    let auto = |later_calls| {
        let sandbox = Sandbox::new();
        let mut log = opus(&sandbox);
        log.turn(20_000).prompt("go").answer("ok", Usage { cache_read: 200_000, ..Usage::NONE });
        log.prompt("more");
        (0..later_calls).for_each(|_| _ = log.shell("make", "", 0, Usage::warm(200_000)));
        let host = json(&sandbox, "replay")["hosts"][0].take();
        (
            row(&host["policies"], "policy", "compact-queue's automatic rule").clone(),
            host["advice"].clone(),
        )
    };
    let (lost, advice) = auto(0);
    // The warm read and a summary of 5,000 tokens.
    assert_usd(&lost["saves_usd"], -(0.1 + 0.125));
    assert_eq!(advice["commands"], json!([]));

    let (won, advice) = auto(80);
    let [worst, usual, best] =
        ["at_worst_usd", "saves_usd", "at_best_usd"].map(|it| won[it].as_f64().unwrap());
    // Each later call reads 154k tokens fewer, and the restart has to be paid.
    assert!(
        0.0 < worst && worst < usual && usual < best && (5.6..80.0 * 0.077).contains(&usual),
        "{won}"
    );
    assert!(advice["share"].as_f64().unwrap() > 0.5, "{advice}");
}

#[test]
fn each_compaction_is_followed_by_a_carry_over_unless_that_is_off() {
    let sandbox = Sandbox::new();
    let mut log = opus(&sandbox);
    log.turn(20_000).prompt("go").answer("ok", Usage { cache_read: 200_000, ..Usage::NONE });
    log.prompt("more");
    (0..10).for_each(|_| _ = log.shell("make", "", 0, Usage::warm(200_000)));
    let saves = |config: &str| {
        sandbox.write(".octet/config.json", config);
        let policies = json(&sandbox, "replay")["hosts"][0]["policies"].take();
        row(&policies, "policy", "compact after any turn over 150k")["saves_usd"].clone()
    };
    let with = saves("{}").as_f64().unwrap();
    // 1,500 tokens are written once and read nine times.
    let cost = 1500.0 * (6.25 + 9.0 * 0.5) / 1e6;
    assert_usd(&saves(r#"{"nap-note": {"carry": false}}"#), with + cost);
    assert_usd(&saves(r#"{"nap-note": {"off": true}}"#), with + cost);
}

#[test]
fn a_carry_over_costs_until_the_next_compaction() {
    let sandbox = Sandbox::new();
    let mut log = opus(&sandbox);
    log.minutes_ago(10).turn(150_000).compact(20_000);
    log.minutes_ago(3).turn(20_000).turn(21_000).turn(22_000);
    log.minutes_ago(1).compact(20_000).turn(20_000);
    journal(&sandbox, &[(log.id(), json!({"carried": {"bytes": 4000}}))]);

    let rows = json(&sandbox, "savings")["rows"].take();

    let carried = row(&rows, "key", "carry-over");
    assert_eq!(carried["times"], 1);
    assert_usd(&carried["net_usd"], -1000.0 * (6.25 + 2.0 * 0.5) / 1e6);
}

#[test]
fn a_longer_cache_is_advised_for_many_short_breaks() {
    let sandbox = Sandbox::new();
    let mut log = opus(&sandbox);
    (0..10)
        .rev()
        .for_each(|turn| _ = log.minutes_ago(turn * 10).prompt("go").answer("ok", cold(40_000)));
    let advice = &json(&sandbox, "replay")["hosts"][0]["advice"];
    assert_eq!(advice["policy"], "a 1-hour cache");
    assert_usd(&advice["saves_usd"], 10.0 * 0.25 - (0.4 + 9.0 * 0.02));
    assert!(checkup(&sandbox, "replay").output().stdout.contains("cannot see the quality"));
}

#[test]
fn a_shorter_cache_is_never_advised_even_where_its_list_price_is_lower() {
    let sandbox = Sandbox::new();
    let mut log = opus(&sandbox);
    for turn in 0..10 {
        let usage = Usage { cache_read: turn * 5000, cache_write_1h: 5000, ..Usage::NONE };
        log.prompt("go").answer("ok", usage);
    }
    let host = &json(&sandbox, "replay")["hosts"][0];
    let shorter = row(&host["policies"], "policy", "a 5-minute cache");
    assert_usd(&shorter["saves_usd"], 50_000.0 * (10.0 - 6.25) / 1e6);
    assert_eq!(host["advice"]["commands"], json!([]));
    assert!(checkup(&sandbox, "replay").output().stdout.contains("so it is not advised"));
}

/// Records each action for its session, five minutes ago.
fn journal(sandbox: &Sandbox, actions: &[(String, Value)]) {
    let at =
        octet_common::Timestamp::from_millis(octet_common::Timestamp::now().millis() - 300_000);
    let entries = actions.iter().map(|(session, action)| json!({"version": 1, "at": at, "host": "claude", "session": session, "action": action}));
    sandbox.write(".octet/journal/2026-03.jsonl", lines(&Vec::from_iter(entries)));
}

/// The gate's and read-dedup's net savings, given these actions in the two sessions.
fn net(actions: &[(usize, Value)]) -> [f64; 2] {
    let sandbox = Sandbox::new();
    let ids = [
        opus(&sandbox).minutes_ago(100).turn(400_000).id(),
        opus(&sandbox).turn(20_000).turn(21_000).id(),
    ];
    let by_id = actions.iter().map(|(session, action)| (ids[*session].clone(), action.clone()));
    journal(&sandbox, &Vec::from_iter(by_id));
    let rows = json(&sandbox, "savings")["rows"].take();
    ["cache-age-gate", "read-dedup"]
        .map(|name| row(&rows, "key", name)["net_usd"].as_f64().unwrap())
}

#[test]
fn only_a_stop_that_was_heeded_saves() {
    let stopped = (0, json!({"stopped": {"note": "n", "tokens": 400_000, "long_cache": false}}));
    let (woke, went_on) = (
        (1, json!({"woke": {"note": "n", "bytes": 4000}})),
        (0, json!({"went_on": {"note": "n"}})),
    );
    assert!((2.2..2.5).contains(&net(&[stopped.clone(), woke.clone()])[0]));
    assert_eq!(net(&[stopped.clone(), went_on.clone()])[0], 0.0);
    assert!(net(&[stopped, went_on, woke])[0] < 0.0);
}

#[test]
fn a_read_that_was_asked_for_again_is_a_loss() {
    let withheld = (1, json!({"withheld": {"bytes": 40_000, "notice_bytes": 400}}));
    let again = (1, json!({"asked_again": {"bytes": 40_000, "context_tokens": 20_000}}));
    assert_usd(&net(std::slice::from_ref(&withheld))[1].into(), 9900.0 * (6.25 + 0.5) / 1e6);
    assert_usd(&net(&[withheld, again])[1].into(), -(100.0 * 6.75 / 1e6 + 0.01));
}

#[test]
fn codex_is_advised_in_its_own_terms() {
    let sandbox = Sandbox::new();
    let mut log = CodexLog::new(&sandbox);
    log.turn(15_000).prompt("go");
    (0..100).for_each(|call| _ = log.shell("make", "", 0, Usage::warm(150_000 + call * 1000)));
    let text = checkup(&sandbox, "replay").output().stdout;
    assert!(
        text.contains("model_auto_compact_token_limit = ") && !text.contains("promptCacheTtl"),
        "{text}"
    );
}
