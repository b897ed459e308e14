//! Taking back what an earlier release has tuned, wherever the files are today.

use std::path::Path;

use octet_common::text::fingerprint;
use serde_json::{Value, json};

use crate::{Bench, SETTINGS, set_read_only};

const CONFIG: &str = ".codex/config.toml";
const RECORD: &str = ".octet/tune.json";

const OWN_SETTINGS: &str =
    "{\r\n\t\"autoCompactWindow\": 3e5,\r\n\t\"env\": { },\r\n\t\"model\": \"opus\"\r\n}";
const TUNED_SETTINGS: &str = "{\r
\t\"autoCompactWindow\": 153000,\r
\t\"env\": {\r
\t\t\"CLAUDE_CODE_FILE_READ_MAX_OUTPUT_TOKENS\": \"8000\"\r
\t},\r
\t\"model\": \"opus\",\r
\t\"deniedMcpServers\": [{\"serverName\": \"guard\"}],\r
\t\"skillOverrides\": {\"pdf\": \"user-invocable-only\"}\r
}";
const OWN_CONFIG: &str =
    "model_auto_compact_token_limit = 300_000 # mine\n\n[mcp_servers.guard]\ncommand = 'guard'\n";
const TUNED_CONFIG: &str = "model_auto_compact_token_limit = 120000 # mine

[mcp_servers.guard]
command = 'guard'
enabled = false

[[skills.config]]
name = \"pdf\"
enabled = false
";

fn edit(key: &[&str], before: Value, after: Value) -> Value {
    json!({"key": key, "existing": 0, "before": before, "after": after, "is_item": after.is_object()})
}

/// One tune, as version 1 of `tune.json` has it.
fn tune(host: &str, path: &Path, before: Option<&str>, after: &str, edits: &[Value]) -> Value {
    let after = fingerprint(after.as_bytes());
    let file = json!({"path": path, "before": before, "after": after, "edits": edits});
    json!({"at": "2026-03-02T10:00:00Z", "host": host, "levers": {}, "old_compact_at": null, "files": [file]})
}

pub fn tuned(bench: Bench) -> Bench {
    tune_both_hosts(&bench);
    bench
}

pub fn tune_both_hosts(bench: &Bench) {
    let settings = bench.sandbox.write(SETTINGS, TUNED_SETTINGS);
    let config = bench.sandbox.write(CONFIG, TUNED_CONFIG);
    let claude = [
        edit(&["autoCompactWindow"], json!(3e5), json!(153_000)),
        edit(&["env", "CLAUDE_CODE_FILE_READ_MAX_OUTPUT_TOKENS"], Value::Null, json!("8000")),
        edit(&["deniedMcpServers"], Value::Null, json!({"serverName": "guard"})),
        edit(&["skillOverrides", "pdf"], Value::Null, json!("user-invocable-only")),
    ];
    let codex = [
        edit(&["model_auto_compact_token_limit"], json!(300_000), json!(120_000)),
        edit(&["mcp_servers", "guard", "enabled"], Value::Null, json!(false)),
        edit(&["skills", "config"], Value::Null, json!({"name": "pdf", "enabled": false})),
    ];
    let tunes = [
        tune("claude", &settings, Some(OWN_SETTINGS), TUNED_SETTINGS, &claude),
        tune("codex", &config, Some(OWN_CONFIG), TUNED_CONFIG, &codex),
    ];
    bench.sandbox.write(RECORD, json!({"version": 1, "tunes": tunes}).to_string());
}

#[track_caller]
pub fn assert_original(bench: &Bench) {
    assert_eq!([SETTINGS, CONFIG].map(|it| bench.sandbox.read(it)), [OWN_SETTINGS, OWN_CONFIG]);
}

#[test]
fn an_upgrade_gives_lost_abilities_back_and_an_uninstall_the_first_bytes() {
    let bench = tuned(Bench::new().with("compact-queue"));

    let said = bench.ok("install").stdout;

    assert!(said.contains("deniedMcpServers no longer has"), "{said}");
    assert!(said.contains("mcp_servers.guard.enabled is removed"), "{said}");
    let (settings, config) = (bench.json(SETTINGS), bench.sandbox.read(CONFIG));
    assert_eq!(settings["autoCompactWindow"], 153_000);
    assert_eq!(settings["env"], json!({}));
    assert!(settings["deniedMcpServers"].is_null() && settings["skillOverrides"].is_null());
    assert!(config.contains("= 120000") && !config.contains("enabled"), "{config}");
    assert!(bench.ok("install").stdout.contains("up to date"));
    bench.ok("uninstall");
    assert_original(&bench);
}

#[test]
fn an_upgrade_leaves_what_the_user_has_changed_or_added() {
    let bench = tuned(Bench::new());
    let own =
        TUNED_SETTINGS.replace("8000", "9000").replace("[{", "[{\"serverName\": \"mine\"}, {");
    bench.sandbox.write(SETTINGS, own);
    bench.ok("install");
    let settings = bench.json(SETTINGS);
    assert_eq!(settings["env"]["CLAUDE_CODE_FILE_READ_MAX_OUTPUT_TOKENS"], "9000");
    assert_eq!(settings["deniedMcpServers"], json!([{"serverName": "mine"}]));
}

#[test]
fn a_file_that_a_tune_made_before_the_install_goes_too() {
    for before in [None, Some(""), Some("{ }")] {
        let (bench, text) = (Bench::new(), "{\n  \"autoCompactWindow\": 153000\n}\n");
        let path = bench.sandbox.write(SETTINGS, text);
        let edits = [edit(&["autoCompactWindow"], Value::Null, json!(153_000))];
        let tunes = [tune("claude", &path, before, text, &edits)];
        bench.sandbox.write(RECORD, json!({"version": 1, "tunes": tunes}).to_string());
        bench.ok("install");
        bench.ok("uninstall");
        assert_eq!(fs_err::read_to_string(path).ok().as_deref(), before);
    }
}

#[test]
fn an_uninstall_follows_a_home_that_was_renamed_or_copied() {
    for is_copy in [false, true] {
        let bench = tuned(Bench::new());
        bench.ok("install");
        bench.ok("install --host claude --scope project");
        let (old, new) = (bench.sandbox.home(), bench.sandbox.temp().join("new"));
        for (path, bytes) in octet_tests::tree::files(&old) {
            bench.sandbox.write(new.join(path.strip_prefix(&old).unwrap()), bytes);
        }
        if !is_copy {
            fs_err::remove_dir_all(&old).unwrap();
        }
        let left_behind = bench.tree();

        let run = bench.run("uninstall").env("HOME", &new).env("USERPROFILE", &new);
        run.current_dir(&new).output().success();

        assert_eq!(bench.sandbox.read(new.join(SETTINGS)), OWN_SETTINGS);
        assert_eq!(bench.sandbox.read(new.join(CONFIG)), OWN_CONFIG);
        assert!(!new.join("project/.claude").exists() && !new.join(".codex/hooks.json").exists());
        assert!(bench.tree() == left_behind);
    }
}

#[test]
fn an_undo_that_cannot_find_a_file_fails_and_works_once_it_is_told() {
    let bench = tuned(Bench::new());
    let moved = bench.sandbox.home().join("elsewhere");
    fs_err::rename(bench.sandbox.claude_home(), &moved).unwrap();

    let output = bench.run("tune --undo").output();
    assert!(output.code == 1 && output.stdout.contains("Only a part"), "{output}");
    assert!(output.stdout.contains("CLAUDE_CONFIG_DIR"), "{output}");

    bench.run("tune --undo").env("CLAUDE_CONFIG_DIR", &moved).output().success();
    assert_eq!(bench.sandbox.read(moved.join("settings.json")), OWN_SETTINGS);
    assert!(!bench.sandbox.home().join(RECORD).exists());
}

#[test]
fn an_uninstall_gets_past_what_is_read_only_and_finishes_later() {
    for locked in [SETTINGS, ".claude"].into_iter().take(if cfg!(unix) { 2 } else { 1 }) {
        let bench = tuned(Bench::new());
        bench.ok("install");
        let secrets = [".octet/prompts/a.txt", ".octet/drafts/a.md"];
        let secrets = secrets.map(|path| bench.sandbox.write(path, "password=hunter2"));
        set_read_only(&bench.sandbox.home().join(locked), true);

        let said = bench.ok("uninstall").stdout;

        assert!(said.contains("autoCompactWindow = 300000.0 again"), "{said}");
        assert!(said.contains("Only a part") && said.contains("Remove saturation-check on"));
        assert_eq!(bench.sandbox.read(CONFIG), OWN_CONFIG);
        assert!(secrets.iter().all(|path| !path.exists()));
        set_read_only(&bench.sandbox.home().join(locked), false);
        bench.ok("uninstall");
        assert_original(&bench);
    }
}

#[cfg(unix)]
#[test]
fn an_uninstall_empties_the_inbox() {
    use std::os::unix::fs::PermissionsExt;
    let bench = Bench::new();
    bench.ok("install");
    let name = fingerprint(bench.sandbox.octet_home().as_os_str().as_encoded_bytes());
    let inbox = bench.sandbox.temp().join(format!("octet-inbox-{name}"));
    bench.sandbox.write(inbox.join("nap-note.1"), "a draft");
    fs_err::set_permissions(&inbox, PermissionsExt::from_mode(0o700)).unwrap();
    bench.ok("uninstall");
    assert!(!inbox.exists());
}
