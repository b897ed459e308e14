//! Which files an install touches, and what it says.

use crate::{Bench, CODEX_HOOKS, SETTINGS};

fn exists(bench: &Bench, paths: [&str; 2]) -> [bool; 2] {
    paths.map(|path| bench.sandbox.home().join(path).exists())
}

#[test]
fn each_host_that_is_found_gets_hooks_and_claude_code_if_none_is() {
    let bench = Bench::new();
    bench.ok("install");
    assert_eq!(exists(&bench, [SETTINGS, CODEX_HOOKS]), [true, false]);

    let bench = Bench::new();
    let config = bench.sandbox.write(".codex/config.toml", "model = 'mine'\n");
    let said = bench.ok("install").stdout;
    assert_eq!(exists(&bench, [SETTINGS, CODEX_HOOKS]), [false, true]);
    assert!(said.contains("run /hooks and trust") && said.contains("To run octet by name"));
    assert_eq!(bench.sandbox.read(config), "model = 'mine'\n");
    assert!(!bench.sandbox.read(CODEX_HOOKS).contains("read-dedup"));
}

#[test]
fn moved_homes_are_honoured_and_hooks_are_told_of_ours() {
    let bench = Bench::new();
    let at = |name| bench.sandbox.home().join(name);
    let run = bench.run("install --host claude,codex").env("OCTET_HOME", at("o"));
    run.env("CLAUDE_CONFIG_DIR", at("a")).env("CODEX_HOME", at("b")).output().success();
    assert_eq!(
        bench.json("a/settings.json")["hooks"]["Stop"][0]["hooks"][0]["args"][2],
        *at("o").to_string_lossy()
    );
    assert!(bench.sandbox.read("b/hooks.json").contains("--home"));
    assert_eq!(exists(&bench, ["o/bin", ".octet"]), [true, false]);
}

#[test]
fn a_dry_run_prints_a_diff_and_writes_nothing() {
    let bench = Bench::new();
    bench.sandbox.write(SETTINGS, "{\n  \"model\": \"opus\"\n}\n");
    let before = bench.tree();
    let said = bench.ok("install --dry-run").stdout;
    assert!(said.contains("\n-  \"model\": \"opus\"\n+  \"model\": \"opus\",\n+  \"hooks\": {\n"));
    assert!(bench.tree() == before && !bench.sandbox.octet_home().exists());

    bench.ok("install");
    let installed = bench.tree();
    assert!(bench.ok("uninstall --dry-run").stdout.contains("\n-  \"hooks\": {\n"));
    assert_eq!(bench.tree(), installed);
}

#[test]
fn only_touches_the_named_binaries() {
    let bench = Bench::new();
    let has =
        |name| [bench.sandbox.bin(name).exists(), bench.sandbox.read(SETTINGS).contains(name)];
    bench.ok("install --only read-dedup");
    assert_eq!([has("read-dedup"), has("saturation-check")], [[true; 2], [false; 2]]);
    bench.ok("install --only saturation-check");
    bench.ok("uninstall --only read-dedup");
    assert_eq!([has("read-dedup"), has("saturation-check")], [[false; 2], [true; 2]]);
}

#[test]
fn uninstalling_from_one_host_keeps_what_the_other_needs() {
    let bench = Bench::new();
    bench.ok("install --host claude,codex");
    bench.ok("uninstall --host claude");
    assert_eq!(exists(&bench, [SETTINGS, CODEX_HOOKS]), [false, true]);
    assert!(bench.sandbox.bin("saturation-check").exists());
}

#[test]
fn a_projects_hooks_go_to_its_root_and_leave_from_anywhere() {
    let bench = Bench::new();
    bench.sandbox.write("project/.git/HEAD", "");
    let below = bench.sandbox.write("project/src/a.rs", "").with_file_name("");
    let before = bench.tree();

    bench.run("install --scope project --portable").current_dir(below).output().success();

    let settings = bench.json("project/.claude/settings.json");
    assert_eq!(settings["hooks"]["Stop"][0]["hooks"][0]["command"], "saturation-check");
    assert!(!bench.sandbox.claude_home().exists());
    let output = bench.run("uninstall").current_dir(bench.sandbox.temp()).output().success();
    assert!(output.stdout.contains("If your team shares"), "{output}");
    assert_eq!(bench.tree(), before);
}

#[test]
fn portable_converts_entries_in_place() {
    let bench = Bench::new();
    bench.ok("install --host codex");
    assert!(bench.ok("install --portable").stdout.contains("Portable hooks need Octet on PATH"));
    let stop = &bench.json(CODEX_HOOKS)["hooks"]["Stop"];
    assert_eq!(stop[0]["hooks"][0]["command"], "saturation-check on-event --host codex");
    assert_eq!(stop.as_array().unwrap().len(), 1);
}

#[test]
fn mistakes_are_named_and_change_nothing() {
    let bench = Bench::new();
    let before = bench.tree();
    for (line, cause) in [
        ("install --only dedup", "the binaries are saturation-check, read-dedup"),
        ("install --only nap-note", "there is no nap-note beside octet"),
        ("install --host cursor", "the host is claude or codex"),
        ("install --scope global", "the scope is user or project"),
        ("install --force", "--force"),
    ] {
        let output = bench.run(line).output();
        assert!(output.code == 1 && output.stderr.contains(cause), "{output}");
    }
    assert_eq!(bench.tree(), before);
}
