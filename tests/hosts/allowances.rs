//! Limits besides five hours and the week, as the real hosts pass them on.

use octet_tests::{Claude, Codex, Host, Sandbox, Step, fixture::minutes_from_now, manual};
use serde_json::{Value, json};

const THREE_DAYS: i64 = 3 * 1440;

fn unified(step: Step, name: &str, value: impl ToString) -> Step {
    step.header(&format!("anthropic-ratelimit-unified-{name}"), value)
}

/// The allowance and the calls of each window that was hit.
fn hits(sandbox: &Sandbox) -> Value {
    let limits = sandbox.run(sandbox.bin("usage-checkup"), ["limits", "--json"]).output().json();
    let hit = limits["windows"].as_array().unwrap().iter().filter(|it| it["hit_at"].is_string());
    hit.map(|window| json!([window["allowance"], window["calls"]])).collect()
}

#[test]
fn terminal_claude_code_at_one_models_limit() {
    let (sandbox, mut claude) = Claude::with_octet(&[]);
    claude.subscribe();
    claude.add_settings(json!({"model": "opus"}));
    claude.model().withhold_titles();
    let refusal = unified(Step::error(429, "rate_limit_error"), "status", "rejected");
    let refusal = unified(refusal, "representative-claim", "seven_day_opus");
    claude.model().script([
        Step::say("first answer").context(95_000).limit(80, minutes_from_now(60)),
        unified(refusal, "reset", minutes_from_now(THREE_DAYS)),
    ]);
    let window = claude.open();
    window.ask("port the importer", "first answer");

    window.send("rename the parser");

    let screen = window.wait_for("To spare that");
    println!("{screen}");
    manual::assert_screen("choose another model", &screen);
    assert_eq!(hits(&sandbox), json!([["weekly Opus", 1]]));
}

#[test]
fn terminal_claude_code_behind_a_gateway_that_limits_spend() {
    let (sandbox, mut claude) = Claude::with_octet(&[]);
    claude.set_env("ANTHROPIC_API_KEY", "");
    claude.set_env("ANTHROPIC_AUTH_TOKEN", "scripted");
    claude.set_env("CLAUDE_CODE_USE_GATEWAY", "1");
    claude.set_env("CLAUDE_GATEWAY_ALLOW_LOOPBACK", "1");
    claude.model().withhold_titles();
    let answer = unified(Step::say("first answer"), "status", "allowed");
    let answer = unified(answer, "overage-status", "allowed");
    let answer = unified(answer, "overage-utilization", 0.96);
    claude.model().script([unified(answer, "overage-reset", minutes_from_now(THREE_DAYS))]);
    let window = claude.open();

    window.ask("go", "first answer");

    window.wait_for("spend 96%");
    println!("{}", window.wait_for("Your spend limit is 96% used"));
    let overview = sandbox.run(sandbox.bin("octet"), []).output().stdout;
    assert!(overview.contains("96% of the spend limit is used"), "{overview}");
}

#[test]
fn codex_at_the_limit_of_an_extra_bucket() {
    let (sandbox, codex) = Codex::with_octet(&[]);
    let (reset, own_reset) = (minutes_from_now(60), minutes_from_now(THREE_DAYS));
    let with_bucket = |step: Step, percent: u32| {
        step.limit(80, reset)
            .header("x-codex-fox-limit-name", "GPT-6.2-Sol")
            .header("x-codex-fox-primary-used-percent", percent)
            .header("x-codex-fox-primary-window-minutes", 10_080)
            .header("x-codex-fox-primary-reset-at", own_reset)
    };
    let refusal =
        Step::error(429, "usage_limit_reached").header("x-codex-active-limit", "codex_fox");
    codex.model().script([
        Step::shell("echo one").limit(79, reset).header("x-codex-secondary-used-percent", 20),
        with_bucket(Step::shell("echo two"), 97),
        with_bucket(refusal, 100),
    ]);

    codex.run(&["exec", "--skip-git-repo-check", "go"]).output();

    assert_eq!(hits(&sandbox), json!([["weekly GPT-6.2-Sol", 2]]));
    let line = sandbox.run(sandbox.bin("pulse-line"), ["show", "--segments", "limits"]).output();
    for part in ["5h 79%", "secondary 20%", "GPT-6.2-Sol 7d limit reached"] {
        assert!(line.stdout.contains(part), "{}", line.stdout);
    }
}
