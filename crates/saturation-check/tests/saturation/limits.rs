//! Where the window and the auto-compaction point come from.

use octet_tests::{
    Sandbox,
    fixture::{ClaudeLog, CodexLog, Log},
};
use serde_json::{Value, json};

use crate::{about, json, on_stop, stop};

fn window(fields: Value) -> Value {
    json!([fields["window"], fields["window_source"]])
}

#[test]
fn each_source_of_the_window_is_reported() {
    let sandbox = Sandbox::new();
    for (model, tokens, expected) in [
        ("house-model", 150_000, json!([200_000, "assumed"])),
        ("house-model", 250_000, json!([1_000_000, "observed"])),
        ("claude-sonnet-4-5-20250929", 150_000, json!([200_000, "table"])),
        ("claude-sonnet-4-5[1m]", 150_000, json!([1_000_000, "suffix"])),
    ] {
        let mut log = ClaudeLog::new(&sandbox);
        assert_eq!(window(json(&sandbox, log.model(model).turn(tokens))), expected);
    }
}

#[test]
fn the_hosts_report_is_remembered_until_the_model_changes() {
    let sandbox = Sandbox::new();
    let mut log = ClaudeLog::new(&sandbox);
    assert_eq!(stop(&sandbox, log.model("house-model").turn(150_000)), None);

    let fields = json(&sandbox, &log);
    assert_eq!(fields["pct"], 0.15);
    assert_eq!(window(fields), json!([1_000_000, "host"]));
    log.model("claude-haiku-4-5").turn(150_000);
    assert_eq!(window(json(&sandbox, &log)), json!([200_000, "table"]));
}

#[test]
fn an_override_comes_from_a_flag_else_the_environment_else_the_config() {
    let sandbox = Sandbox::new();
    let mut log = CodexLog::new(&sandbox);
    log.turn(1000);
    sandbox.write(".octet/config.json", "\u{feff}{\r\n\"Window\": \"1.5M\"\r\n}\r\n");
    assert_eq!(window(json(&sandbox, &log)), json!([1_500_000, "override"]));
    let in_env = || about(&sandbox, &log, &["json"]).env("OCTET_WINDOW", "300k");
    assert_eq!(in_env().output().json()["window"], 300_000);
    assert_eq!(in_env().args(["--window", "150000"]).output().json()["window"], 150_000);
}

#[test]
fn claude_codes_settings_move_auto_compaction() {
    let sandbox = Sandbox::new();
    let mut log = ClaudeLog::new(&sandbox);
    log.turn(1000);
    let point = || json(&sandbox, &log)["auto_compact_at"].take();
    assert_eq!(point(), 367_000);
    sandbox.write(".claude/settings.json", r#"{"autoCompactWindow": 600000}"#);
    assert_eq!(point(), 567_000);
    let per_model = json!({"modelSettings": {"claude-opus-5-6": {"autoCompactWindow": 200_000}}});
    sandbox.write("project/.claude/settings.json", per_model.to_string());
    assert_eq!(point(), 167_000);
    sandbox.write("project/.claude/settings.local.json", r#"{"autoCompactEnabled": false}"#);
    assert_eq!(point(), Value::Null);
}

#[test]
fn a_command_knows_what_the_hook_saw_in_the_hosts_environment() {
    let sandbox = Sandbox::new();
    let mut log = ClaudeLog::new(&sandbox);
    let hook = on_stop(&sandbox, log.turn(1000)).env("CLAUDE_CODE_AUTO_COMPACT_WINDOW", "150000");
    assert_eq!(hook.output().hook_message(), None);
    assert_eq!(json(&sandbox, &log)["auto_compact_at"], 117_000);
}

#[test]
fn codexs_own_limit_moves_auto_compaction() {
    let sandbox = Sandbox::new();
    let config = "\u{feff}model = 'x'\r\n\r\nmodel_auto_compact_token_limit = 120_000 # low\r\n";
    sandbox.write(".codex/config.toml", config);
    assert_eq!(json(&sandbox, CodexLog::new(&sandbox).turn(1000))["auto_compact_at"], 120_000);
}
