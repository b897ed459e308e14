//! Every model that a tested host lists has a price, or is named as a gap in the price table.

use std::collections::BTreeSet;

use octet_tests::{Claude, Codex, Host, Sandbox, Step, Usage};
use serde_json::{Value, json};

const TABLE: &str = include_str!("../../crates/pricing/prices.tsv");

fn report(sandbox: &Sandbox) -> Value {
    sandbox
        .run(sandbox.bin("usage-checkup"), ["report", "--by", "model", "--json"])
        .output()
        .success()
        .json()
}

/// Runs a turn on each model, and holds what the report cannot price against the gaps with this prefix.
#[track_caller]
fn assert_priced<H: Host>(sandbox: &Sandbox, host: &H, models: &[&str], prefix: &str) {
    for model in models {
        host.model().script([Step::say("ok").usage(Usage {
            input: 1000,
            output: 10,
            ..Usage::NONE
        })]);
        host.ask_with(&["--model", model], "go").success();
    }
    let report = report(sandbox);
    let unpriced: BTreeSet<_> =
        report["unpriced"].as_array().unwrap().iter().filter_map(Value::as_str).collect();
    let gaps = TABLE
        .lines()
        .find_map(|line| line.strip_prefix("# No source prices")?.split_once(": "))
        .unwrap()
        .1;
    assert_eq!(unpriced, gaps.split(' ').filter(|id| id.starts_with(prefix)).collect());
    assert!(report["rows"].as_array().unwrap().len() >= 3, "{report}");
}

#[test]
fn claude_codes_models() {
    let (sandbox, claude) = Claude::with_octet(&["--only", "usage-checkup"]);
    let request =
        json!({"type": "control_request", "request_id": "1", "request": {"subtype": "initialize"}});
    let run = claude.run(&[
        "-p",
        "--verbose",
        "--input-format",
        "stream-json",
        "--output-format",
        "stream-json",
    ]);
    let output = run.stdin(format!("{request}\n")).output();
    let mut messages =
        serde_json::Deserializer::from_str(&output.stdout).into_iter::<Value>().flatten();
    let reply = messages.find(|message| message["type"] == "control_response").unwrap();
    let listed = reply["response"]["response"]["models"].as_array().unwrap();
    assert_priced(
        &sandbox,
        &claude,
        &Vec::from_iter(listed.iter().filter_map(|it| it["value"].as_str())),
        "claude",
    );
}

#[test]
fn codexs_models() {
    let (sandbox, codex) = Codex::with_octet(&["--only", "usage-checkup"]);
    let reply = codex.app_server().call("model/list", json!({}));
    let listed = reply["data"].as_array().unwrap();
    assert_priced(
        &sandbox,
        &codex,
        &Vec::from_iter(listed.iter().filter_map(|it| it["model"].as_str())),
        "gpt",
    );
}

#[test]
fn codexs_fast_mode_costs_double() {
    let (sandbox, codex) = Codex::with_octet(&["--only", "usage-checkup"]);
    codex.model().script([Step::say("ok").usage(Usage {
        input: 10_000,
        output: 1000,
        ..Usage::NONE
    })]);
    codex.ask_with(&["-c", "service_tier=\"fast\""], "go").success();
    assert_eq!(codex.model().last_request().body["service_tier"], "priority");
    assert_eq!(report(&sandbox)["total"]["usd"], 0.06);
}
