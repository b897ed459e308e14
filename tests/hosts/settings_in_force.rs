//! Octet's reading of each host's settings, against where the real host compacts.
//!
//! Each test adds one stronger layer after another.

use octet_tests::{Claude, Codex, Host, Kind, Sandbox, Step};
use serde_json::json;

const WINDOW_VARIABLE: &str = "CLAUDE_CODE_AUTO_COMPACT_WINDOW";
const LIMIT: &str = "model_auto_compact_token_limit";

/// Runs a turn that stays just below `size` and then passes it.
#[track_caller]
pub fn assert_compacts_at(model: &octet_tests::Model, size: u64, run_a_turn: impl FnOnce()) {
    let before = model.kinds().len();
    model.script([size - 3000, size + 1000].map(|tokens| Step::shell("echo").context(tokens)));
    run_a_turn();
    let kinds = model.kinds().into_iter().skip(before).filter(|kind| *kind != Kind::Side);
    let expected = [Kind::Main, Kind::Main, Kind::Compaction, Kind::Main];
    assert_eq!(Vec::from_iter(kinds), expected, "at {size}");
}

/// The host compacts at `size`, and Octet's hook has found the same.
#[track_caller]
fn assert_both_say(sandbox: &Sandbox, host: &impl Host, args: &[&str], size: u64) {
    assert_compacts_at(host.model(), size, || drop(host.ask_with(args, "go").success()));
    let gauge = sandbox.run(sandbox.bin("saturation-check"), ["json"]);
    assert_eq!(gauge.output().json()["auto_compact_at"], size);
}

fn with_the_gauge<H: Host>() -> (Sandbox, H) {
    let (sandbox, host) = H::with_octet(&["--only", "saturation-check"]);
    sandbox.run("git", ["init", "--quiet"]).output().success();
    (sandbox, host)
}

#[test]
fn claude_code_stacks_its_settings_as_octet_does() {
    let (sandbox, mut claude) = with_the_gauge::<Claude>();
    let in_project = |name: &str, settings: serde_json::Value| {
        sandbox.write(format!("project/.claude/{name}.json"), settings.to_string());
    };

    let by_alias = json!({"opus": {"autoCompactWindow": 160_000}});
    claude.add_settings(json!({"autoCompactWindow": 300_000, "modelSettings": by_alias}));
    assert_both_say(&sandbox, &claude, &[], 127_000);

    in_project("settings", json!({"autoCompactWindow": 250_000}));
    assert_both_say(&sandbox, &claude, &[], 217_000);

    in_project("settings.local", json!({"autoCompactWindow": 200_000}));
    assert_both_say(&sandbox, &claude, &[], 167_000);

    claude.set_env(WINDOW_VARIABLE, "280000");
    claude.set_env("CLAUDE_CODE_MAX_OUTPUT_TOKENS", "8000");
    assert_both_say(&sandbox, &claude, &[], 259_000);

    claude.add_settings(json!({"env": {WINDOW_VARIABLE: "228000"}}));
    in_project("settings", json!({"env": {"CLAUDE_AUTOCOMPACT_PCT_OVERRIDE": 50}}));
    assert_both_say(&sandbox, &claude, &[], 110_000);
}

#[test]
fn claude_code_lets_an_older_model_fill_its_window_unless_one_is_set() {
    let (sandbox, claude) = with_the_gauge::<Claude>();
    let older = ["--model", "claude-sonnet-4-5"];

    claude.model().script([Step::shell("echo").context(198_000)]);
    claude.ask_with(&older, "go").success();
    assert!(!claude.model().kinds().contains(&Kind::Compaction));
    let gauge = sandbox.run(sandbox.bin("saturation-check"), ["json"]);
    assert_eq!(gauge.output().json()["auto_compact_at"], 200_000);

    assert_both_say(&sandbox, &claude, &["--model", "claude-sonnet-4-6"], 167_000);
    claude.add_settings(json!({"autoCompactWindow": 180_000}));
    assert_both_say(&sandbox, &claude, &older, 147_000);
}

#[test]
fn codex_stacks_its_settings_as_octet_does() {
    let (sandbox, codex) = with_the_gauge::<Codex>();
    let trust = |level: &str| {
        let project = json!(sandbox.project());
        codex.add_config(&format!("[projects.{project}]\ntrust_level = \"{level}\"\n"));
    };

    codex.add_config(&format!("{LIMIT} = 200_000"));
    sandbox.write(".codex/short.config.toml", format!("{LIMIT} = 90000"));
    sandbox.write("project/.codex/config.toml", format!("{LIMIT} = 150000"));
    trust("untrusted");
    assert_both_say(&sandbox, &codex, &[], 200_000);
    if cfg!(unix) {
        assert_both_say(&sandbox, &codex, &["--profile", "short"], 90_000);
    }

    trust("trusted");
    assert_both_say(&sandbox, &codex, &["--profile", "short"], 150_000);
}

/// Runs the host where `/etc` also has what the sandbox's `etc` has. No other process sees that.
#[cfg(target_os = "linux")]
#[track_caller]
fn assert_managed_say(sandbox: &Sandbox, host: &impl Host, args: &[&str], size: u64) {
    let script = r#"mount -t overlay overlay -o "lowerdir=$HOME/etc:/etc" /etc && exec "$@""#;
    let managed =
        || host.run_beside("unshare".as_ref()).args(["--mount", "sh", "-c", script, "sh"]);
    let turn = managed().arg(host.command().get_program()).args(args);
    assert_compacts_at(host.model(), size, || drop(turn.output().success()));
    let gauge = managed().arg(sandbox.bin("saturation-check")).arg("json");
    assert_eq!(gauge.output().json()["auto_compact_at"], size);
}

#[cfg(target_os = "linux")]
#[test]
fn mounted_managed_settings_beat_a_projects_on_both_hosts() {
    let (sandbox, claude) = with_the_gauge::<Claude>();
    let window = |size: u64| json!({"autoCompactWindow": size}).to_string();
    sandbox.write("project/.claude/settings.local.json", window(300_000));
    sandbox.write("etc/claude-code/managed-settings.json", window(250_000));
    sandbox.write("etc/claude-code/managed-settings.d/10.json", window(200_000));
    sandbox.write("etc/claude-code/managed-settings.d/20.json", window(150_000));
    assert_managed_say(&sandbox, &claude, &["-p", "go"], 117_000);

    let (sandbox, codex) = with_the_gauge::<Codex>();
    sandbox.write("project/.codex/config.toml", format!("{LIMIT} = 150000"));
    sandbox.write("etc/codex/managed_config.toml", format!("{LIMIT} = 110000"));
    assert_managed_say(&sandbox, &codex, &["exec", "go"], 110_000);
}
