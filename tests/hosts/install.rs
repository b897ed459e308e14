//! The installer's work, as the hosts take it.

use octet_tests::{Claude, Codex, Host, Sandbox, Step, on_both_hosts, release_bin};

on_both_hosts!(
    hooks_start_from_a_home_that_needs_quoting,
    a_projects_hooks_run,
    portable_hooks_are_found_on_path,
    an_uninstalled_octet_leaves_no_trace_in_a_session,
);

/// Whether the Stop hook notices a large context in a new session.
fn hook_runs(sandbox: &Sandbox, host: &impl Host) -> bool {
    host.model().script([Step::shell("true").context(250_000), Step::say("ok").context(251_000)]);
    let session = host.ask("go").session_id;
    assert!(!sandbox.octet_home().join("errors.log").exists());
    sandbox.journal().iter().any(|entry| entry["session"] == session)
}

fn hooks_start_from_a_home_that_needs_quoting<H: Host>() {
    let sandbox = Sandbox::with_home_named("Zoë's $home (new)");
    let host = H::new(&sandbox);
    sandbox.install(&[]).success();
    host.trust_hooks();
    assert!(hook_runs(&sandbox, &host));
}

fn a_projects_hooks_run<H: Host>() {
    let sandbox = Sandbox::new();
    let host = H::new(&sandbox);
    sandbox.install(&["--scope", "project"]).success();
    host.trust_hooks();
    assert!(hook_runs(&sandbox, &host));
}

fn portable_hooks_are_found_on_path<H: Host>() {
    let sandbox = Sandbox::new();
    let mut host = H::new(&sandbox);
    sandbox.install(&["--portable"]).success();
    host.put_on_path(&sandbox.octet_home().join("bin"));
    host.trust_hooks();
    assert!(hook_runs(&sandbox, &host));
}

fn an_uninstalled_octet_leaves_no_trace_in_a_session<H: Host>() {
    let sandbox = Sandbox::new();
    let host = H::new(&sandbox);
    sandbox.install(&[]).success();
    host.trust_hooks();
    sandbox.run(sandbox.bin("octet"), ["uninstall"]).output().success();
    assert!(!hook_runs(&sandbox, &host));
    let left = fs_err::read_dir(sandbox.octet_home()).into_iter().flatten().flatten();
    assert!(left.map(|entry| entry.file_name()).all(|name| name == "backups"));
}

#[test]
fn codex_trusts_nothing_for_the_user_and_forgets_nobodys_trust() {
    let sandbox = Sandbox::new();
    let codex = Codex::new(&sandbox);
    let untrusted = || {
        let hooks = codex.hooks().into_iter().filter(|hook| hook.trust != "trusted");
        hooks.map(|hook| hook.command).collect::<Vec<_>>()
    };
    codex.add_hook("Stop", "echo before");
    codex.trust_hooks();

    sandbox.install(&[]).success();
    let new = untrusted();
    // A hook that the MCP server answers has no command.
    let is_ours = |command: &String| command.contains("on-event") || command.is_empty();
    assert!(!new.is_empty() && new.iter().all(is_ours), "{new:?}");
    assert!(!hook_runs(&sandbox, &codex));

    codex.add_hook("Stop", "echo after");
    codex.trust_hooks();
    sandbox.write(sandbox.bin("saturation-check"), "an older release");
    sandbox.install(&[]).success();
    assert!(untrusted().is_empty() && hook_runs(&sandbox, &codex));

    sandbox.run(release_bin("octet"), ["uninstall"]).output().success();
    assert!(untrusted().is_empty() && codex.hooks().len() == 2);

    sandbox.install(&[]).success();
    assert!(untrusted().is_empty() && hook_runs(&sandbox, &codex));
}

#[test]
fn an_upgrade_leaves_codex_three_hooks_for_each_event_and_two_to_trust() {
    let sandbox = Sandbox::new();
    let codex = Codex::new(&sandbox);
    let hooks_for = |event| codex.hooks().iter().filter(|it| it.event == event).count();
    let for_a_prompt = || hooks_for("userPromptSubmit");
    let untrusted = || codex.hooks().iter().filter(|it| it.trust != "trusted").count();

    // The last release gave each binary a hook of its own, and installed itself twice.
    sandbox.install(&[]).success();
    for shared in [" --also 'pulse-line,attic-store,usage-checkup'", " --also nap-note"] {
        sandbox.write(".codex/hooks.json", sandbox.read(".codex/hooks.json").replace(shared, ""));
    }
    let command = |binary| format!("{} on-event --host codex", sandbox.bin(binary).display());
    for binary in ["pulse-line", "attic-store", "usage-checkup"] {
        codex.add_hook("UserPromptSubmit", &command(binary));
    }
    codex.add_hook("Stop", &command("nap-note"));
    sandbox.write(sandbox.bin("octet-setup"), "an older release");
    codex.trust_hooks();
    assert_eq!((for_a_prompt(), hooks_for("stop")), (6, 4));

    assert!(sandbox.install(&[]).success().stdout.contains("run /hooks"));
    assert_eq!((for_a_prompt(), hooks_for("stop"), untrusted()), (3, 3, 2));
    assert!(!sandbox.bin("octet-setup").exists());
    codex.trust_hooks();

    let commands_work = || {
        codex.model().script([Step::say("ok")]);
        let before = codex.model().kinds().len();
        for command in ["$oct-limits", "$oct-pulse status", "$attic-help"] {
            codex.ask(command);
        }
        assert_eq!(codex.model().kinds().len(), before);
        assert_eq!(codex.ask("stop attic").answer, "ok");
        assert!(!sandbox.octet_home().join("errors.log").exists());
    };
    commands_work();

    let uninstall =
        |only| sandbox.run(sandbox.bin("octet"), ["uninstall", "--only", only]).output();
    assert!(!uninstall("saturation-check").success().stdout.contains("run /hooks"));
    assert!(uninstall("nap-note").success().stdout.contains("run /hooks"));
    // The prompt's hook passes to another program, and compact-queue's Stop hook is its own again.
    assert_eq!((for_a_prompt(), untrusted()), (3, 2));
    codex.trust_hooks();
    commands_work();
}

#[test]
fn an_upgrade_that_adds_hooks_to_codex_asks_for_trust_in_those_alone() {
    let sandbox = Sandbox::new();
    let codex = Codex::new(&sandbox);
    sandbox.install(&[]).success();
    let mut file: serde_json::Value =
        serde_json::from_str(&sandbox.read(".codex/hooks.json")).unwrap();
    for event in ["PreToolUse", "PostToolUse", "PreCompact", "PostModelRequest"] {
        file["hooks"].as_object_mut().unwrap().remove(event).unwrap();
    }
    sandbox.write(".codex/hooks.json", file.to_string());
    codex.trust_hooks();

    assert!(sandbox.install(&[]).success().stdout.contains("run /hooks"));

    assert_eq!(codex.hooks().iter().filter(|it| it.trust != "trusted").count(), 4);
    let doctor = codex.run_beside(&sandbox.bin("octet")).arg("doctor").output();
    assert!(doctor.stdout.contains("Codex awaits your trust in 4 hooks"), "{doctor}");
}

#[test]
fn the_block_that_saturation_check_prints_works_in_claude_code() {
    let sandbox = Sandbox::new();
    let claude = Claude::new(&sandbox);
    let args = ["hook", "--threshold", "0.2", "--on-exceed", "echo $SATURATION_PCT > over"];
    claude.add_settings(sandbox.run(release_bin("saturation-check"), args).output().json());
    assert!(hook_runs(&sandbox, &claude));
    let heard = || std::fs::read_to_string(sandbox.project().join("over")).unwrap_or_default();
    octet_tests::wait_until("the command", || heard().starts_with("0.25"));
}
