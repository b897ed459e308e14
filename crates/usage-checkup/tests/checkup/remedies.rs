//! A remedy names a tune only if that tune has the setting for this user.

use octet_tests::fixture::{ClaudeLog, CodexLog, Log};

use super::*;

const DAY: u32 = 24 * 60;

fn remedy(sandbox: &Sandbox, selection: &str, cause: &str) -> String {
    let causes = json(sandbox, &format!("causes {selection}"));
    row(&causes["causes"], "key", cause)["remedy"].as_str().unwrap().to_owned()
}

fn advice(sandbox: &Sandbox) -> String {
    json(sandbox, "limits")["advice"].as_str().unwrap().to_owned()
}

#[test]
fn a_threshold_is_named_once_the_whole_history_is_enough_for_one() {
    let sandbox = Sandbox::new();
    ClaudeLog::new(&sandbox).minutes_ago(DAY).long_session();
    assert!(json(&sandbox, "tune")["claude"]["compact_at"].is_null());
    assert!(advice(&sandbox).ends_with("Start a new session for each task"));

    (2..=3).for_each(|day| _ = ClaudeLog::new(&sandbox).minutes_ago(day * DAY).long_session());
    CodexLog::new(&sandbox).minutes_ago(DAY).long_session();
    let earlier = "Compact earlier: octet tune";
    for selection in ["--since 30h", "--host claude --until 30h", ""] {
        assert_eq!(remedy(&sandbox, selection, "conversation carried"), earlier, "{selection}");
    }
    assert!(advice(&sandbox).ends_with(earlier));
    assert!(json(&sandbox, "tune")["claude"]["compact_at"].is_u64());

    // Neither Codex's one day nor a named folder is what that tune is for.
    for selection in ["--host codex", "--model gpt", "--root ../.claude"] {
        let remedy = remedy(&sandbox, selection, "conversation carried");
        assert!(!remedy.contains("tune"), "{selection}: {remedy}");
    }
}

#[test]
fn a_cap_names_the_preset_that_has_it() {
    let sandbox = Sandbox::new();
    for day in 1..=4 {
        let mut log = ClaudeLog::new(&sandbox);
        log.model("claude-opus-5").minutes_ago(day * DAY).prompt("go");
        for call in 0..60 {
            let output = if call < 8 { "x".repeat(29_000) } else { String::new() };
            let cache_write_1h = if (1..=8).contains(&call) { 10_000 } else { 0 };
            let cache_read = 5000 + call.min(8) * 10_000 - cache_write_1h;
            log.shell("make", &output, 0, Usage { cache_read, cache_write_1h, ..Usage::NONE });
        }
    }
    let cap = |flags: &str| json(&sandbox, &format!("tune {flags}"))["claude"]["output_cap"].take();
    assert!(cap("").is_null() && cap("--preset max").is_u64());
    assert!(advice(&sandbox).ends_with("Cap long results: octet tune --preset max"));
    assert!(!remedy(&sandbox, "", "conversation carried").contains("tune"));
}

#[test]
fn a_slash_command_is_named_as_the_host_spells_it_and_only_if_it_is_installed() {
    let sandbox = Sandbox::new();
    CodexLog::new(&sandbox).minutes_ago(DAY).turn(100_000).minutes_ago(60).turn(100_000);
    assert_eq!(remedy(&sandbox, "", "cold resumes"), "After a long break, start a new session");

    sandbox.write(format!(".octet/bin/nap-note{}", std::env::consts::EXE_SUFFIX), "");
    assert!(remedy(&sandbox, "", "cold resumes").contains("($oct-nap)"));
    assert!(remedy(&sandbox, "", "model switches").ends_with("with $oct-consult"));
}

#[test]
fn unlogged_requests_lead_to_a_tune_until_suggestions_are_off() {
    let sandbox = Sandbox::new();
    let mut log = ClaudeLog::new(&sandbox);
    let usage = Usage { cache_read: 150_000, ..Usage::NONE };
    (0..4).for_each(|_| _ = log.prompt("go").answer("Done", usage));
    let counted = json!({"claude-opus-5-6": {"cacheReadInputTokens": 7 * 150_000}});
    let total =
        json!({"type": "cost-state", "startTime": 0, "totalDuration": 1, "modelUsage": counted});
    sandbox.write(log.path(), sandbox.read(log.path()) + &lines(&[total]));
    let unlogged = || json(&sandbox, "causes")["unlogged"].take();
    assert_eq!(unlogged()["remedy"], "Switch prompt suggestions off: octet tune");
    assert_eq!(json(&sandbox, "tune")["claude"]["no_suggestions"], true);

    sandbox.write(".claude/settings.json", r#"{"promptSuggestionEnabled": false}"#);
    assert!(unlogged()["remedy"].is_null() && unlogged()["cache_read"] == 450_000);
}
