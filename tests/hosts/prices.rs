//! Every model that a tested host lists has a price.

use octet_tests::{Claude, Codex, Host, Sandbox, Step, Usage};
use serde_json::{Value, json};

fn report(sandbox: &Sandbox) -> Value {
    sandbox
        .run(sandbox.bin("usage-checkup"), ["report", "--by", "model", "--json"])
        .output()
        .success()
        .json()
}

/// Runs a turn on each model.
#[track_caller]
fn assert_priced<H: Host>(sandbox: &Sandbox, host: &H, models: &[&str]) {
    for model in models {
        host.model().script([Step::say("ok").usage(Usage {
            input: 1000,
            output: 10,
            ..Usage::NONE
        })]);
        host.ask_with(&["--model", model], "go").success();
    }
    let report = report(sandbox);
    assert_eq!(report["unpriced"], json!([]));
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

#[test]
fn codexs_flex_tier_costs_half() {
    let (sandbox, codex) = Codex::with_octet(&["--only", "usage-checkup"]);
    let usage = Usage { input: 10_000, output: 1000, ..Usage::NONE };
    codex.model().script([Step::say("ok").usage(usage)]);
    codex.ask_with(&["--model", "gpt-5.5", "-c", "service_tier=\"flex\""], "go").success();
    assert_eq!(codex.model().last_request().body["service_tier"], "flex");
    assert_eq!(report(&sandbox)["total"]["usd"], 0.04);
}
