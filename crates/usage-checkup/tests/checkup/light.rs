//! The levers that lose no detail: who is offered them, and what they are said to save.

use std::path::PathBuf;

use octet_tests::fixture::{ClaudeLog, Log};

use super::*;

const SETTINGS: &str = ".claude/settings.json";

/// Four answers at 150k tokens, in a log that does not itemise its tools. Returns its path.
fn short_session(sandbox: &Sandbox) -> PathBuf {
    let mut log = ClaudeLog::new(sandbox);
    log.model("claude-opus-5");
    for _ in 0..4 {
        log.prompt("go").answer("done", Usage { cache_read: 150_000, ..Usage::NONE });
    }
    log.path()
}

fn advice(sandbox: &Sandbox) -> Value {
    json(sandbox, "tune --preset light")["claude"].take()
}

fn suggestions(sandbox: &Sandbox) -> Value {
    json(sandbox, r#"tune --try {"no_suggestions":true}"#)["claude"]["settings"][0].take()
}

#[test]
fn one_short_session_is_enough_and_what_it_has_used_keeps_its_description() {
    let sandbox = Sandbox::new();
    let mut log = ClaudeLog::new(&sandbox);
    let usage = Usage { cache_read: 30_000, ..Usage::NONE };
    log.prompt("go").call("Workflow", json!({}), usage);
    log.call("Skill", json!({"skill": "simplify"}), usage);

    let advice = advice(&sandbox);
    assert_eq!(advice["deferred_tools"], json!(["ListAgents", "ReportFindings", "ScheduleWakeup"]));
    let skills = advice["switch_off"].to_string();
    assert!(skills.contains("dataviz") && !skills.contains("simplify"), "{skills}");
    assert_eq!(advice["no_suggestions"], true);
    // Of 30,000 tokens, the three tools have 2,283 and the twelve skills 1,536, which is $0.0015 of $0.012.
    // The first turn has two calls, so a suggestion for $0.0076 has followed it.
    assert_eq!(advice["saving_percent"], 46.6);
}

#[test]
fn suggestions_are_measured_by_the_hosts_total_and_else_are_a_ceiling() {
    let sandbox = Sandbox::new();
    let path = short_session(&sandbox);
    let log = sandbox.read(&path);
    let said = |words: &str| suggestions(&sandbox)["cost"].as_str().unwrap().contains(words);
    // Three requests of $0.077 on top of four of $0.075.
    assert_eq!(suggestions(&sandbox)["saving_percent"], 43.5);
    assert!(said("at most"));
    let tried = json(&sandbox, r#"tune --try {"no_suggestions":true}"#);
    assert_eq!(tried["claude"]["saving_percent_by_weights"]["wary"], 0.0);

    let total = json!({
        "type": "cost-state", "totalDuration": 1, "startTime": 1,
        "modelUsage": {"claude-opus-5": {"cacheReadInputTokens": 5 * 150_000}},
    });
    sandbox.write(&path, format!("{log}{total}\n"));
    assert_eq!(suggestions(&sandbox)["saving_percent"], 20.0);
    assert!(said("the host's own totals") && !said("at most"));
}

#[test]
fn a_headless_session_has_no_suggestions_to_save() {
    let sandbox = Sandbox::new();
    let path = short_session(&sandbox);
    let mut rows: Vec<Value> =
        sandbox.read(&path).lines().map(|row| serde_json::from_str(row).unwrap()).collect();
    rows.iter_mut().for_each(|row| row["entrypoint"] = "sdk-cli".into());
    sandbox.write(&path, lines(&rows));
    assert_eq!(suggestions(&sandbox)["saving_percent"], 0.0);
}

#[test]
fn suggestions_that_are_off_or_forced_on_are_left_alone() {
    let variable = |value| json!({"env": {"CLAUDE_CODE_ENABLE_PROMPT_SUGGESTION": value}});
    let sandbox = Sandbox::new();
    short_session(&sandbox);
    for settings in [json!({"promptSuggestionEnabled": false}), variable("0"), variable("true")] {
        sandbox.write(SETTINGS, settings.to_string());
        assert_eq!(advice(&sandbox)["no_suggestions"], false, "{settings}");
        assert_eq!(suggestions(&sandbox)["saving_percent"], 0.0, "{settings}");
    }
}

#[test]
fn no_tool_is_deferred_where_the_mod_or_tool_search_is_off() {
    let sandbox = Sandbox::new();
    short_session(&sandbox);
    for (settings, named) in [
        (json!({"enabledPlugins": {"octet@skills-dir": false}}), "enabledPlugins"),
        (json!({"disableAllHooks": true}), "disableAllHooks"),
        (json!({"env": {"ENABLE_TOOL_SEARCH": "false"}}), "ENABLE_TOOL_SEARCH"),
        (json!({"env": {"ENABLE_TOOL_SEARCH": "auto:5"}}), "ENABLE_TOOL_SEARCH"),
        (json!({"env": {"CLAUDE_CODE_DISABLE_EXPERIMENTAL_BETAS": "1"}}), "BETAS"),
        (json!({"env": {"ANTHROPIC_BASE_URL": "https://me:word@gate.test/v1"}}), "= gate.test in"),
        (json!({"permissions": {"deny": ["WebFetch", "ToolSearch"]}}), "deny = ToolSearch"),
    ] {
        sandbox.write(SETTINGS, settings.to_string());
        let advice = advice(&sandbox);
        assert_eq!(advice["deferred_tools"], json!([]), "{settings}");
        assert!(advice["exceptions"].to_string().contains(named), "{advice:#}");
    }
}
