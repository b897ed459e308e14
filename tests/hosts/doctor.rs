//! `octet doctor`, on a sound installation and on each fault that it names.

use octet_tests::{
    Claude, Codex, Host, Output, Sandbox,
    fixture::{ClaudeLog, Log},
    on_both_hosts, release_bin,
};
use serde_json::json;

on_both_hosts!(
    a_sound_installation_passes_and_costs_no_request,
    a_missing_binary_fails_until_it_is_installed_again,
    a_portable_hook_needs_the_path,
    a_projects_own_command_is_not_run,
);

fn doctor(sandbox: &Sandbox, host: &impl Host) -> Output {
    let output = host.run_beside(&sandbox.bin("octet")).arg("doctor").output();
    println!("{}", output.stdout);
    output
}

/// Checks for one finding with this label and text, and for its remedy.
#[track_caller]
fn assert_finds(output: &Output, label: &str, text: &str, remedy: &str) {
    let lines = Vec::from_iter(output.stdout.lines());
    let found = lines.windows(2).find(|pair| pair[0].starts_with(label) && pair[0].contains(text));
    assert!(found.is_some_and(|pair| pair[1].contains(remedy)), "{output}");
    assert_eq!(output.code, i32::from(output.stdout.contains("FAIL")), "{output}");
}

fn a_sound_installation_passes_and_costs_no_request<H: Host>() {
    let sandbox = Sandbox::with_home_named("Zoë's home");
    let host = H::new(&sandbox);
    sandbox.install(&[]).success();
    host.trust_hooks();
    host.ask("go");
    let requests = host.model().kinds().len();

    let output = doctor(&sandbox, &host).success();

    assert!(output.stdout.lines().all(|line| line.starts_with("ok")), "{output}");
    assert!(output.stdout.contains(if H::NAME == "claude" {
        "has mods on"
    } else {
        "Codex trusts"
    }));
    assert_eq!(host.model().kinds().len(), requests);
    assert!(sandbox.journal().is_empty() && !sandbox.octet_home().join("errors.log").exists());
    let json = host.run_beside(&sandbox.bin("octet")).args(["doctor", "--json"]).output().json();
    assert_eq!(
        (&json["ok"], json["findings"].as_array().unwrap().len()),
        (&json!(true), output.stdout.lines().count())
    );
}

#[test]
fn codexs_hooks_are_run_in_the_users_zsh() {
    let (sandbox, host) = Codex::with_octet(&[]);
    sandbox.write(".zshenv", "echo a broken start-up file >&2; exit 3\n");

    let run = host.run_beside(&sandbox.bin("octet")).env("SHELL", "/bin/zsh");

    assert_finds(&run.arg("doctor").output(), "FAIL", "a broken start-up file", "Correct it");
}

fn a_missing_binary_fails_until_it_is_installed_again<H: Host>() {
    let (sandbox, host) = H::with_octet(&[]);
    fs_err::remove_file(sandbox.bin("cache-age-gate")).unwrap();
    fs_err::remove_dir_all(sandbox.home().join(format!(".{}/skills/oct-nap", H::NAME))).unwrap();
    let newer = [fs_err::read(sandbox.bin("nap-note")).unwrap(), vec![0]].concat();
    sandbox.write(sandbox.bin("nap-note"), newer);

    let output = host.run_beside(&release_bin("octet")).arg("doctor").output();

    assert_finds(&output, "FAIL", "unable to start: cache-age-gate", "Install again");
    assert_finds(&output, "FAIL", "cache-age-gate on UserPromptSubmit", "install again");
    assert_finds(&output, "warn", "same build as this octet", "Install again");
    assert_finds(
        &output,
        "warn",
        "skills and tools missing",
        &format!("install --host {}", H::NAME),
    );
    sandbox.install(&[]).success();
    assert!(!doctor(&sandbox, &host).success().stdout.contains("warn"));
}

fn a_portable_hook_needs_the_path<H: Host>() {
    let (sandbox, mut host) = H::with_octet(&["--portable", "--only", "compact-queue"]);
    assert_finds(&doctor(&sandbox, &host), "FAIL", "compact-queue on Stop", "on the PATH");
    let unpacked = sandbox.home().join("unpacked");
    fs_err::rename(sandbox.octet_home().join("bin"), &unpacked).unwrap();
    host.put_on_path(&unpacked);
    let output = host.run_beside(&unpacked.join("octet")).arg("doctor").output();
    assert!(!output.success().stdout.contains("warn"));
}

fn a_projects_own_command_is_not_run<H: Host>() {
    let (sandbox, host) = H::with_octet(&["--scope", "project"]);
    assert!(!doctor(&sandbox, &host).success().stdout.contains("warn"));
    let marker = sandbox.temp().join("ran");
    let command = format!("read-dedup on-event \"$(touch {})\"", marker.display());
    let file = if H::NAME == "claude" {
        "project/.claude/settings.json"
    } else {
        "project/.codex/hooks.json"
    };
    sandbox.write(
        file,
        json!({"hooks": {"Stop": [{"hooks": [{"type": "command", "command": command}]}]}})
            .to_string(),
    );

    assert_finds(&doctor(&sandbox, &host), "warn", "was not run", "Check it yourself");
    assert!(!marker.exists());
}

#[test]
fn codexs_hooks_await_trust_and_doctor_does_not_give_it() {
    let sandbox = Sandbox::new();
    let codex = Codex::new(&sandbox);
    assert_eq!(codex.run_beside(&release_bin("octet")).arg("doctor").output().code, 1);
    sandbox.install(&[]).success();
    let awaiting = format!("awaits your trust in {} hooks", codex.hooks().len());

    assert_finds(&doctor(&sandbox, &codex), "FAIL", &awaiting, "/hooks");
    assert!(codex.hooks().iter().all(|hook| hook.trust == "untrusted"));
}

#[test]
fn a_mod_that_is_disabled_forbidden_or_broken_is_named() {
    let (sandbox, claude) = Claude::with_octet(&[]);
    claude.run(&["plugin", "disable", "octet@skills-dir"]).output().success();
    assert_finds(
        &doctor(&sandbox, &claude),
        "warn",
        "mod is disabled",
        "claude plugin enable octet@skills-dir",
    );
    claude.run(&["plugin", "enable", "octet@skills-dir"]).output().success();

    claude.add_settings(json!({"disableAllHooks": true}));
    let output = doctor(&sandbox, &claude);
    assert_finds(&output, "warn", "Mods are off", "compact-queue.tmux");
    assert_finds(&output, "FAIL", "disableAllHooks", "Take that out");

    sandbox.write(".claude/skills/octet/hooks/register.tsx", "export function register( {");
    assert_finds(&doctor(&sandbox, &claude), "FAIL", "does not load the mod", "install");
}

#[cfg(unix)]
#[test]
fn another_version_of_a_host_is_a_warning() {
    use std::os::unix::fs::PermissionsExt;

    let (sandbox, mut claude) = Claude::with_octet(&["--only", "read-dedup"]);
    claude.put_on_path(&sandbox.home().join("other"));
    for (version, remedy) in
        [("2.1.99", "Update Claude Code"), ("2.10.0", "unless a hook misbehaves")]
    {
        let stand_in =
            sandbox.write("other/claude", format!("#!/bin/sh\necho '{version} (Claude Code)'\n"));
        fs_err::set_permissions(stand_in, PermissionsExt::from_mode(0o755)).unwrap();
        assert_finds(
            &doctor(&sandbox, &claude),
            "warn",
            &format!("is {version}, and Octet was tested"),
            remedy,
        );
    }
}

#[test]
fn predecessors_unpriced_models_bad_settings_and_errors_each_get_a_remedy() {
    let sandbox = Sandbox::new();
    let (claude, codex) = (Claude::new(&sandbox), Codex::new(&sandbox));
    claude.add_hook("Stop", "ctxwatch check --threshold 0.5");
    claude.add_settings(json!({"enabledPlugins": {"oct-toolkit@claude-octopus": true, "attic@attic": true, "conpact@conpact": false}}));
    codex.add_hook("UserPromptSubmit", "python3 ~/TokenSaver/hook.py codex");
    codex.add_config("[mcp_servers.conpact]\ncommand = \"true\"\n");
    sandbox.install(&[]).success();
    ClaudeLog::new(&sandbox).model("house-model").turn(5000);
    sandbox.write(".octet/config.json", r#"{"window": "wide", "nap-note": {"off": true}}"#);
    sandbox.write(".octet/errors.log", "2020-01-01T00:00:00.000Z pulse-line: long ago\n");
    sandbox.run(sandbox.bin("read-dedup"), ["on-event"]).stdin("no event").output().success();

    let output = doctor(&sandbox, &claude);

    for (text, remedy) in [
        ("ctxwatch is still registered with Claude Code", "ctxwatch check"),
        ("oct-toolkit is still", "settings.json"),
        ("Attic is still", "attic@attic"),
        ("TokenSaver is still registered with Codex", "hooks.json"),
        ("conPACT is still registered with Codex", "config.toml"),
        ("house-model has no price", "config set prices.house-model.input"),
        ("window in config.json is \"wide\"", "config.json"),
        ("Switched off: nap-note", "reset nap-note.off"),
        ("read-dedup met 1 error", "errors.log"),
        ("codex is not on PATH", "where you start Codex"),
    ] {
        assert_finds(&output, "warn", text, remedy);
    }
    assert_eq!(output.stdout.matches("warn ").count(), 10, "{output}");
}

octet_tests::on_both_hosts!(a_newer_hosts_unknown_rows_are_named);

/// The real host's own log is understood whole. A script stands in for a newer release.
fn a_newer_hosts_unknown_rows_are_named<H: Host>() {
    let (sandbox, mut host) = H::with_octet(&["--only", "saturation-check"]);
    host.model().script([octet_tests::Step::shell("echo"), octet_tests::Step::delegate("Help")]);
    let log = host.transcript(&host.ask("go").session_id);
    let real = host.command().get_program().display().to_string();
    let script =
        format!("#!/bin/sh\ntest \"$1\" = --version && echo 99.0.0 || exec '{real}' \"$@\"\n");
    let newer = sandbox.write(format!("newer/{}", H::NAME), script);
    sandbox.run("chmod", ["+x"]).arg(&newer).output().success();
    host.put_on_path(newer.parent().unwrap());
    let said = doctor(&sandbox, &host).stdout;
    assert!(said.contains("is 99.0.0") && !said.contains("does not understand"), "{said}");

    sandbox.write(&log, sandbox.read(&log) + "{\"type\":\"usage-v2\",\"payload\":{}}\n");

    assert_finds(&doctor(&sandbox, &host), "warn", "may be too low: usage-v2", "Update Octet");
}
