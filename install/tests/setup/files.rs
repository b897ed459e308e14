//! What happens to the user's files.

use serde_json::json;

use crate::{Bench, CODEX_HOOKS, SETTINGS};

const THEIRS: &str = "\u{feff}{\r
\t\"statusLine\": {\"type\": \"command\", \"command\": \"my-line\"},\r
\r
\t\"hooks\": {\r
\t\t\"Stop\": [{\"hooks\": [{\"type\": \"command\", \"command\": \"say \\u00e9\"}]}]\r
\t},\r
\t\"cleanupPeriodDays\": 1e2\r
}";

#[test]
fn theirs_survives_ours_appears_once_and_the_bytes_return() {
    let bench = Bench::new();
    bench.sandbox.write(SETTINGS, THEIRS);
    bench.sandbox.write(".octet/notes/plan.md", "mine");
    let before = bench.tree();

    let first = bench.ok("install --verbose").stdout;
    let installed = bench.tree();
    assert!(bench.ok("install").stdout.starts_with("Nothing changed. Octet is up to date."));
    assert_eq!(bench.tree(), installed);

    let text = bench.sandbox.read(SETTINGS);
    assert_eq!(text.matches("saturation-check").count(), 1);
    assert_eq!(text.matches('\n').count(), text.matches("\r\n").count());
    let settings = bench.json(SETTINGS);
    assert_eq!(settings["hooks"]["Stop"][0]["hooks"][0]["command"], "say é");
    let program = bench.sandbox.bin("saturation-check");
    assert_eq!(
        settings["hooks"]["Stop"][1],
        json!({"hooks": [{"type": "command", "command": program, "args": ["on-event"], "timeout": 5}]})
    );
    let backup = first.lines().find_map(|line| line.strip_prefix("Backup: ")).unwrap();
    assert_eq!(bench.sandbox.read(backup), THEIRS);

    assert!(bench.ok("uninstall").stdout.contains("backups, notes"));
    assert_eq!(bench.tree(), before);
}

#[test]
fn a_home_that_had_nothing_gets_nothing_back() {
    let bench = Bench::new();
    let before = bench.tree();
    bench.ok("install --host claude,codex");
    bench.sandbox.write(".octet/state/sessions/a.json", "{}");
    bench.ok("uninstall");
    assert_eq!(bench.tree(), before);
    assert!(!bench.sandbox.octet_home().exists());
    assert!(bench.ok("uninstall").stdout.contains("nothing to uninstall"));
}

#[test]
fn an_empty_file_returns_as_it_was() {
    for empty in ["", "\n", "{}", "{ }\r\n", "{\"hooks\": {\n}}"] {
        let bench = Bench::new();
        bench.sandbox.write(SETTINGS, empty);
        bench.ok("install");
        assert!(bench.json(SETTINGS)["hooks"]["Stop"].is_array());
        bench.ok("uninstall");
        assert_eq!(bench.sandbox.read(SETTINGS), empty);
    }
}

#[test]
fn what_the_user_changed_meanwhile_stays() {
    let bench = Bench::new();
    bench.ok("install");
    let mut settings = bench.json(SETTINGS);
    settings["model"] = "opus".into();
    bench.sandbox.write(SETTINGS, settings.to_string());
    bench.ok("uninstall");
    assert_eq!(bench.sandbox.read(SETTINGS), r#"{"model":"opus"}"#);
}

#[test]
fn a_broken_file_stops_everything_and_is_pointed_at() {
    let utf16: Vec<u8> = "\u{feff}{}".encode_utf16().flat_map(u16::to_le_bytes).collect();
    let cases: [(&[u8], &str); 6] = [
        (b"{\n  \"model\": \"opus\",\n}\n", "trailing comma at line 3 column 1"),
        (b"{\n  // mine\n}", "line 2 column 3"),
        (b"[]", "expected an object at line 1 column 1"),
        (b"{\"hooks\": {\"Stop\": {}}}", "expected a list of hook groups at line 1 column 20"),
        (b"{\"hooks\": {},\n\"hooks\": {}}", "a second \"hooks\" at line 2"),
        (&utf16, "is not UTF-8"),
    ];
    for (bytes, cause) in cases {
        let bench = Bench::new();
        bench.sandbox.write(CODEX_HOOKS, bytes);
        let before = bench.tree();
        let output = bench.run("install --host claude,codex").output();
        assert_eq!(output.code, 1);
        assert!(output.stderr.contains("hooks.json") && output.stderr.contains(cause), "{output}");
        assert_eq!(bench.tree(), before);
    }
}

#[cfg(unix)]
#[test]
fn a_link_and_its_targets_mode_are_kept() {
    use std::os::unix::fs::PermissionsExt;
    let bench = Bench::new();
    let target = bench.sandbox.write("dotfiles/claude.json", THEIRS);
    fs_err::set_permissions(&target, PermissionsExt::from_mode(0o640)).unwrap();
    fs_err::create_dir(bench.sandbox.claude_home()).unwrap();
    let link = bench.sandbox.home().join(SETTINGS);
    fs_err::os::unix::fs::symlink("../dotfiles/claude.json", &link).unwrap();

    bench.ok("install");

    assert!(link.is_symlink() && bench.sandbox.read(&target).contains("read-dedup"));
    assert_eq!(target.metadata().unwrap().permissions().mode() & 0o777, 0o640);
    bench.ok("uninstall");
    assert!(link.is_symlink() && bench.sandbox.read(&target) == THEIRS);
}

#[test]
fn a_read_only_file_gets_a_snippet_instead() {
    let bench = Bench::new();
    let path = bench.sandbox.write(SETTINGS, THEIRS);
    crate::set_read_only(&path, true);

    let said = bench.ok("install").stdout;

    assert_eq!(bench.sandbox.read(SETTINGS), THEIRS);
    assert!(said.contains("is read-only"), "{said}");
    let snippet = &said[said.find('{').unwrap()..=said.rfind('}').unwrap()];
    let snippet: serde_json::Value = serde_json::from_str(snippet).unwrap();
    assert_eq!(snippet["hooks"]["PostToolUse"][0]["matcher"], "Read");
}

#[test]
fn an_upgrade_replaces_the_binaries_and_leaves_the_hosts_files_alone() {
    let bench = Bench::new();
    bench.ok("install --host claude,codex");
    let files = || [SETTINGS, CODEX_HOOKS].map(|path| bench.sandbox.read(path));
    let before = files();
    fs_err::write(bench.released("saturation-check"), "newer").unwrap();

    let said = bench.ok("install").stdout;

    assert_eq!(bench.sandbox.read(bench.sandbox.bin("saturation-check")), "newer");
    assert_eq!(files(), before);
    assert!(!said.contains("/hooks"), "{said}");
}

#[cfg(target_os = "linux")]
#[test]
fn a_running_binary_is_replaced() {
    let bench = Bench::new();
    fs_err::copy("/bin/sh", bench.released("read-dedup")).unwrap();
    bench.ok("install");
    let mut command = bench.sandbox.command(bench.sandbox.bin("read-dedup"));
    let mut running = command.stdin(std::process::Stdio::piped()).spawn().unwrap();
    fs_err::write(bench.released("read-dedup"), "newer").unwrap();

    bench.ok("install");

    assert_eq!(bench.sandbox.read(bench.sandbox.bin("read-dedup")), "newer");
    assert!(running.wait().unwrap().success());
}

#[test]
fn a_users_own_options_and_second_entry_survive_an_install() {
    let bench = Bench::new();
    let entry = |share| {
        let args = ["on-event", "--threshold", share];
        json!({"hooks": [{"type": "command", "command": "/old/saturation-check", "args": args}]})
    };
    bench
        .sandbox
        .write(SETTINGS, json!({"hooks": {"Stop": [entry("0.2"), entry("0.3")]}}).to_string());

    bench.ok("install");

    let mut moved = entry("0.2");
    moved["hooks"][0]["command"] = json!(bench.sandbox.bin("saturation-check"));
    assert_eq!(bench.json(SETTINGS)["hooks"]["Stop"], json!([moved, entry("0.3")]));
}

#[test]
fn installs_that_race_register_each_hook_once() {
    let bench = Bench::new();
    std::thread::scope(|scope| (0..4).for_each(|_| _ = scope.spawn(|| bench.ok("install"))));
    assert_eq!(bench.sandbox.read(SETTINGS).matches("saturation-check").count(), 1);
}
