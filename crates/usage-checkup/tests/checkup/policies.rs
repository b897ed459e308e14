//! Each policy of the replay, with its saving worked out by hand.
//!
//! The model's prices per million tokens are $0.50 to read, $6.25 to write and $25 for output. The session
//! starts at 20k tokens, which is its floor, and grows to 200k. A compaction there costs a warm read and
//! a summary of 5k: $0.225. It leaves the floor, the summary, a carry-over of 1.5k and 21k read again,
//! which makes 47.5k.

use octet_tests::fixture::{ClaudeLog, Log};

use super::*;

const COMPACTION: f64 = 0.225;
/// The next request finds 12k of the floor cached and writes the other 35.5k, in place of reading 200k.
const WARM_RESTART: f64 = 0.1 - (0.006 + 0.221875);
/// After a break it writes 47.5k in place of 200k.
const COLD_RESTART: f64 = 1.25 - 0.296875;
/// Each later one reads 47.5k in place of 200k.
const LATER_CALL: f64 = 0.1 - 0.02375;

fn warm(tokens: u64) -> Usage {
    Usage { cache_read: tokens, ..Usage::NONE }
}

/// Two hours ago the session ended a turn at 200k. It goes on with a turn of four calls.
fn saving(policy: &str, model: &str, break_minutes: u32) -> Value {
    let sandbox = Sandbox::new();
    let mut log = ClaudeLog::new(&sandbox);
    log.model(model).minutes_ago(120);
    log.prompt("start").answer("ok", warm(20_000)).prompt("go").answer("ok", warm(200_000));
    let first = if break_minutes > 5 {
        Usage { cache_write_5m: 200_000, ..Usage::NONE }
    } else {
        warm(200_000)
    };
    log.minutes_ago(120 - break_minutes).prompt("more").shell("make", "", 0, first);
    for _ in 0..3 {
        log.shell("make", "", 0, warm(200_000));
    }
    let replay = json(&sandbox, "replay");
    let host = replay["hosts"].get(0).unwrap_or(&replay["hosts_in_tokens"][0]);
    row(&host["policies"], "policy", policy).clone()
}

#[test]
fn a_compaction_at_a_size_saves_on_every_later_call() {
    for policy in [
        "compact-queue's automatic rule",
        "compact after any turn over 150k",
        "autoCompactWindow 140k",
    ] {
        assert_usd(
            &saving(policy, "claude-opus-5", 0)["saves_usd"],
            WARM_RESTART + 3.0 * LATER_CALL - COMPACTION,
        );
    }
    assert_usd(&saving("autoCompactWindow 300k", "claude-opus-5", 0)["saves_usd"], 0.0);
}

#[test]
fn the_idle_offer_spares_the_cold_write() {
    let saved = saving("accept every idle offer", "claude-opus-5", 30);
    assert_usd(&saved["saves_usd"], COLD_RESTART + 3.0 * LATER_CALL - COMPACTION);
}

#[test]
fn the_gate_acts_only_after_its_break_and_pays_for_no_summary() {
    let saved =
        |minutes| saving("take the gate's handoff", "claude-opus-5", minutes)["saves_usd"].take();
    // A handoff of 2k leaves 43k.
    assert_usd(&saved(90), 157_000.0 * (6.25 + 3.0 * 0.5) / 1e6);
    assert_usd(&saved(30), 0.0);
}

#[test]
fn read_dedup_saves_what_is_withheld_and_pays_for_asking_again() {
    let sandbox = Sandbox::new();
    let mut log = ClaudeLog::new(&sandbox);
    log.model("claude-opus-5").prompt("go");
    let text = "x".repeat(40_000 - r#""","is_error":false}]"#.len());
    for usage in [warm(20_000), Usage { cache_write_5m: 10_000, ..warm(20_000) }] {
        let call = log.call("Read", json!({}), usage);
        log.result(&call, &text, false);
    }
    log.answer("ok", Usage { cache_write_5m: 10_000, ..warm(30_000) }).answer("ok", warm(40_000));
    let replay = json(&sandbox, "replay");
    // Three in four of the 10k tokens are neither written nor read, and one time in four takes a request more.
    let saved = 7500.0 * (6.25 + 0.5) / 1e6 - 0.25 * 0.02;
    assert_usd(&row(&replay["hosts"][0]["policies"], "policy", "read-dedup")["saves_usd"], saved);
}

#[test]
fn a_model_without_a_price_is_replayed_in_tokens() {
    // The weights of the kinds of token are those of the priced model, whose input costs $5 a million.
    let tokens = (COLD_RESTART + 3.0 * LATER_CALL - COMPACTION) / 5.0 * 1e6;
    assert_usd(&saving("accept every idle offer", "house-model", 30)["saves_tokens"], tokens);
}
