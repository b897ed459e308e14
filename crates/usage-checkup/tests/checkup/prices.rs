//! A call costs what it did on its day, at its service tier.

use octet_tests::fixture::{CodexLog, Log};

use super::*;

#[test]
fn a_day_that_a_price_changes_in_has_both_prices_in_the_sums_and_in_the_calls() {
    let sandbox = Sandbox::new();
    let rows = ["2026-03-12T23:59:59Z", "2026-03-13T00:00:00Z"].map(|time| {
        let mut row = response(time, 0);
        row["timestamp"] = time.into();
        row["message"]["model"] = "claude-opus-4-6".into();
        row["message"]["usage"]["input_tokens"] = 300_000.into();
        row
    });
    sandbox.write(LOG, lines(&rows));
    let assert_costs = |usd| {
        for command in ["report", "report", "--sessions"] {
            let run = checkup(&sandbox, command).arg("--json").env("TZ", "XXX5");
            let rows = run.output().success().json()["rows"].take();
            let rows = rows.as_array().unwrap().iter();
            assert_usd(&rows.map(|row| row["usd"].as_f64().unwrap()).sum::<f64>().into(), usd);
        }
        assert_usd(&json(&sandbox, "causes")["total_usd"], usd);
        assert_usd(&json(&sandbox, "replay")["hosts"][0]["actual_usd"], usd);
    };
    assert_costs(3.0 + 1.5);
    sandbox.write(".octet/config.json", r#"{"prices": {"claude-opus-4-6": {"input": 1}}}"#);
    assert_costs(3.0 + 0.3);
}

#[test]
fn codexs_tier_may_change_within_a_thread() {
    let sandbox = Sandbox::new();
    let mut log = CodexLog::new(&sandbox);
    for tier in ["flex", "priority", "default"] {
        log.model("gpt-5.5").tier(tier).prompt("go").answer("ok", output(1000));
    }
    assert_usd(&total(&sandbox)["usd"], 0.015 + 0.075 + 0.03);

    log.model("gpt-5.3-codex").tier("flex").prompt("go").answer("ok", output(1000));
    assert_eq!(json(&sandbox, "report")["unpriced"], json!(["gpt-5.3-codex"]));
    let text = crate::checkup(&sandbox, "report").output().success().stdout;
    assert!(text.contains("gpt-5.3-codex in the service tier of some calls"), "{text}");
}

#[test]
fn claude_codes_batch_tier_costs_half() {
    for (tier, usd) in [("standard", 2.5), ("priority", 2.5), ("batch", 1.25)] {
        let (sandbox, mut row) = (Sandbox::new(), response("a", 100_000));
        row["message"]["usage"]["service_tier"] = tier.into();
        sandbox.write(LOG, lines(&[row]));
        assert_usd(&total(&sandbox)["usd"], usd);
    }
}
