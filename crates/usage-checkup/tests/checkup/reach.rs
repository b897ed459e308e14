//! `tune` promises only what the settings in force will do.

use octet_tests::fixture::{ClaudeLog, CodexLog, Log};

use super::*;

const DAY: u32 = 24 * 60;
const PERCENT: &str = "CLAUDE_AUTOCOMPACT_PCT_OVERRIDE";

/// On each of two days, a long session in the project and one in another folder.
fn in_two_folders<L: Log>() -> Sandbox {
    let sandbox = Sandbox::new();
    for day in 1..=2 {
        L::new(&sandbox).minutes_ago(day * DAY).long_session();
        L::new(&sandbox)
            .minutes_ago(day * DAY)
            .long_session()
            .move_to(&sandbox.home().join("other"));
    }
    sandbox
}

fn advice(sandbox: &Sandbox, host: &str) -> Value {
    json(sandbox, "tune --preset max")[host].take()
}

fn percent(advice: &Value) -> f64 {
    advice["saving_percent"].as_f64().unwrap()
}

#[track_caller]
fn assert_names(advice: &Value, words: &str) {
    assert!(advice["exceptions"].to_string().contains(words), "{advice:#}");
    assert!(advice["text"].as_str().unwrap().contains(words), "{advice:#}");
}

#[test]
fn a_project_that_overrules_the_threshold_is_named_and_saves_nothing() {
    let overrules = [
        ("settings", json!({"autoCompactWindow": 400_000}), "compacts at 367k"),
        (
            "settings.local",
            json!({"modelSettings": {"opus": {"autoCompactWindow": "auto"}}}),
            "auto",
        ),
        ("settings", json!({"env": {"CLAUDE_CODE_AUTO_COMPACT_WINDOW": "500000"}}), "at 467k"),
        ("settings", json!({"autoCompactEnabled": false}), "auto-compaction off"),
    ];
    for (file, settings, words) in overrules {
        let sandbox = in_two_folders::<ClaudeLog>();
        without_rare_parts(&sandbox);
        let everywhere = advice(&sandbox, "claude");
        assert_eq!(everywhere["exceptions"], json!([]));
        sandbox.write(format!("project/.claude/{file}.json"), format!("\u{feff}{settings}\r\n"));

        let in_one = advice(&sandbox, "claude");
        assert!((percent(&in_one) - percent(&everywhere) / 2.0).abs() < 0.5, "{in_one:#}");
        assert_names(&in_one, words);
    }
}

#[test]
fn codex_heeds_only_a_trusted_project_and_a_profile_is_named() {
    let sandbox = in_two_folders::<CodexLog>();
    let everywhere = percent(&advice(&sandbox, "codex"));
    sandbox.write("project/.codex/config.toml", "model_auto_compact_token_limit = 400_000");
    assert_eq!(percent(&advice(&sandbox, "codex")), everywhere);

    let trust = format!("[projects.{}]\ntrust_level = 'trusted'", json!(sandbox.project()));
    sandbox.write(".codex/config.toml", trust);
    sandbox.write(".codex/deep.config.toml", "model_auto_compact_token_limit = 444000");
    let in_one = advice(&sandbox, "codex");
    assert!(percent(&in_one) < everywhere * 0.6, "{in_one:#}");
    assert_names(&in_one, "compacts at 400k");
    assert_names(&in_one, "deep.config.toml");
}

#[test]
fn no_threshold_is_advised_that_cannot_act_or_would_act_far_sooner_somewhere() {
    let hindered = [
        (".claude/settings.json", json!({"env": {"DISABLE_AUTO_COMPACT": "1"}}), "DISABLE_AUTO"),
        (".claude.json", json!({"autoCompactEnabled": false}), "autoCompactEnabled"),
        ("project/.claude/settings.json", json!({"env": {PERCENT: "50"}}), "far sooner"),
    ];
    for (file, settings, words) in hindered {
        let sandbox = in_two_folders::<ClaudeLog>();
        sandbox.write(file, settings.to_string());
        let advice = advice(&sandbox, "claude");
        assert!(advice["compact_at"].is_null() || advice["automatic"] == true, "{advice:#}");
        assert_names(&advice, words);
    }
}

#[test]
fn a_hook_that_cannot_run_is_counted_on_for_nothing() {
    let sandbox = Sandbox::new();
    for day in 1..=4 {
        let mut log = ClaudeLog::new(&sandbox);
        for pause in 0..8 {
            log.minutes_ago(day * DAY - pause * 70).prompt("go");
            log.shell("ls", "", 0, Usage { cache_write_1h: 105_000, ..Usage::NONE });
            (0..4).for_each(|_| _ = log.answer("ok", Usage { cache_read: 105_000, ..Usage::NONE }));
        }
    }
    assert_ne!(advice(&sandbox, "claude")["keep_warm"], 0);

    let hindered = [
        (".octet/config.json", json!({"cache-age-gate": {"off": true}}), "cache-age-gate.off"),
        (".claude/settings.json", json!({"disableAllHooks": true}), "disableAllHooks"),
        (".claude/settings.json", json!({"enabledPlugins": {"octet@skills-dir": false}}), "octet@"),
    ];
    for (file, settings, words) in hindered {
        let path = sandbox.write(file, settings.to_string());
        let advice = advice(&sandbox, "claude");
        assert_eq!(advice["keep_warm"], 0);
        assert_names(&advice, words);
        fs_err::remove_file(path).unwrap();
    }
}

#[test]
fn a_subagent_is_compacted_at_the_same_size() {
    let sandbox = Sandbox::new();
    let mut log = ClaudeLog::new(&sandbox);
    log.turn(20_000).subagent().long_session();
    let tried = checkup(&sandbox, r#"tune --json --try {"compact_at":150000}"#).output().json();
    assert!(percent(&tried["claude"]) > 5.0, "{tried:#}");
    assert!(
        tried["claude"]["text"].as_str().unwrap().contains("too, and have 2 of them"),
        "{tried:#}"
    );
}

#[test]
fn a_servers_resources_prompts_and_hooks_count_as_its_use() {
    let sandbox = Sandbox::new();
    let hook = json!({"type": "mcp_tool", "server": "the.guard", "tool": "check"});
    let hooks = json!({"hooks": {"PreToolUse": [{"hooks": [hook]}]}});
    sandbox.write("project/.claude/settings.json", hooks.to_string());
    let servers = ["the_guard", "docs_site", "mentioned", "prompts", "idle"];
    let tools = servers.map(|server| format!("mcp__{server}__tool"));
    let attach = |it: Value| lines(&[json!({"attachment": it, "type": "attachment"})]);
    let mut log = ClaudeLog::new(&sandbox);
    log.raw(attach(
        json!({"type": "deferred_tools_delta", "addedNames": tools, "addedLines": tools}),
    ));
    log.prompt("<command-name>/mcp__prompts__review</command-name>");
    log.raw(attach(json!({"type": "mcp_resource", "server": "mentioned", "uri": "doc://a"})));
    log.call(
        "ReadMcpResourceTool",
        json!({"server": "docs.site", "uri": "doc://a"}),
        Usage::warm(40_000),
    );

    let overhead = json(&sandbox, "overhead");
    let used = servers.map(|name| &row(&overhead["parts"], "name", name)["used"]);
    assert_eq!(used, [true, true, true, true, false]);
}

#[test]
fn the_replay_advises_only_what_the_settings_in_force_allow() {
    let sandbox = in_two_folders::<ClaudeLog>();
    let commands = || json(&sandbox, "replay")["hosts"][0]["advice"]["commands"].to_string();
    sandbox.write(".octet/config.json", json!({"compact-queue": {"off": true}}).to_string());
    assert!(commands().contains("/autocompact"), "{}", commands());

    sandbox.write(".claude/settings.json", json!({"autoCompactEnabled": false}).to_string());
    assert!(!commands().contains("compact"), "{}", commands());
}
