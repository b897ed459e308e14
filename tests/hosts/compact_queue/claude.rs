//! The mod, and the route through tmux.

use std::{io::Write, process::Stdio};

use octet_tests::{Claude, Host, Kind, Step, fixture::filler, wait_until};
use serde_json::json;

use super::{FOCUS, compactions, held, last_result, outcome, queue, wait_for_state};

#[test]
fn the_mod_passes_the_hosts_checks_as_source_and_installed() {
    let (sandbox, claude) = Claude::with_octet(&[]);
    let (source, installed) = (
        concat!(env!("CARGO_MANIFEST_DIR"), "/../install/mod"),
        sandbox.claude_home().join("skills/octet"),
    );
    claude.run(&["plugin", "validate", "--strict", source]).output().success();
    claude.run(&["plugin", "validate", "--strict"]).arg(installed).output().success();
    let tests = claude.run(&["plugin", "test", source]).output().success();
    assert!(format!("{tests}").contains(" 0 fail"), "{tests}");
}

#[test]
fn terminal_the_row_follows_a_request_and_cancels_it() {
    let (sandbox, claude) = Claude::with_octet(&[]);
    let (answer, release) = held(Step::say("first answer"));
    claude.model().script([queue::<Claude>(), answer]);
    let window = claude.open();
    window.send("go");
    window.wait_for("◇ Compaction queued for after the answer. Keeping: the plan");

    window.press_button(1);
    window.wait_for("✗ Compaction cancelled");
    drop(release);
    window.wait_for("first answer");

    assert_eq!((&outcome(&sandbox, 1)["state"], compactions(&claude)), (&"cancelled".into(), 0));
    drop(window);
    sandbox.run(sandbox.bin("octet"), ["uninstall"]).output().success();
    assert!(
        !sandbox.claude_home().join("skills").exists(),
        "the host's own files in the mod go too"
    );
}

#[test]
fn terminal_a_reload_during_the_compaction_does_not_repeat_it() {
    let (sandbox, claude) = Claude::with_octet(&[]);
    let (summary, release) = held(Step::say("summary"));
    claude.model().script_compaction([summary]);
    claude.model().script([
        queue::<Claude>(),
        Step::say("first answer"),
        Step::say("second answer"),
    ]);
    let window = claude.open();
    window.send("go");
    window.wait_for("◆ Compacting 20k");

    let module = ".claude/skills/octet/hooks/queue.tsx";
    sandbox.write(module, sandbox.read(module).replace("{row.text}", "{row.text} (reloaded)"));
    window.wait_for("(reloaded)");
    drop(release);

    assert_eq!(outcome(&sandbox, 1)["state"], "compacted");
    window.ask("on", "second answer");
    assert_eq!(compactions(&claude), 1);
}

#[test]
fn terminal_the_users_own_compaction_supersedes_it() {
    let (sandbox, claude) = Claude::with_octet(&[]);
    claude.model().script([Step::say("first answer"), Step::say("second answer")]);
    let window = claude.open();
    window.ask("go", "first answer");
    sandbox.run(sandbox.bin("compact-queue"), ["queue"]).output().success();

    window.compact::<Claude>();
    window.ask("on", "second answer");

    assert_eq!((&outcome(&sandbox, 1)["state"], compactions(&claude)), (&"superseded".into(), 1));
}

#[test]
fn terminal_a_file_is_read_in_full_again_afterwards() {
    let (sandbox, claude) = Claude::with_octet(&[]);
    let file = sandbox.write("project/a.txt", filler(1, 8000));
    let read = || Step::tool("Read", json!({"file_path": file}));
    claude.model().script([
        read(),
        queue::<Claude>(),
        Step::say("first answer"),
        read(),
        Step::say("second answer"),
    ]);
    let window = claude.open();
    window.ask("go", "first answer");
    window.wait_for("✓ Compacted");

    window.ask("on", "second answer");

    assert!(last_result(&claude).len() > 8000);
}

#[test]
fn a_long_lived_headless_session_is_compacted() {
    let (sandbox, claude) = Claude::with_octet(&[]);
    claude.model().script([queue::<Claude>(), Step::say("first answer")]);
    let mut command = claude.command();
    command.args("-p --verbose --input-format stream-json --output-format stream-json --permission-mode default".split(' '));
    let mut host = command.stdin(Stdio::piped()).stdout(Stdio::null()).spawn().unwrap();
    let prompt = json!({"type": "user", "message": {"role": "user", "content": "go"}});
    writeln!(host.stdin.as_mut().unwrap(), "{prompt}").unwrap();

    let ended = outcome(&sandbox, 1);

    drop(host.stdin.take());
    wait_until("the host's exit", || host.try_wait().unwrap().is_some());
    assert_eq!(ended["state"], "compacted", "{ended}");
    assert!(
        claude.model().wait_for(Kind::Compaction, 1).contains(FOCUS) && compactions(&claude) == 1
    );
}

#[test]
fn terminal_without_mods_it_refuses_or_on_request_types_into_an_empty_box() {
    let (sandbox, claude) = Claude::with_octet(&[]);
    sandbox.write(".claude/skills/octet/hooks/hooks.json", r#"{"hooks": {}}"#);
    let (answer, release) = held(Step::say("second answer"));
    let queue = queue::<Claude>;
    claude.model().script([
        queue(),
        Step::say("first answer"),
        queue(),
        answer,
        Step::say("third answer"),
    ]);
    let window = claude.open();
    window.ask("go", "first answer");
    assert!(last_result(&claude).contains("nothing can compact this session"));

    sandbox.configure("compact-queue.tmux", "true");
    window.send("again");
    claude.model().wait_for(Kind::Main, 4);
    window.type_text("a draft");
    drop(release);
    window.wait_for("second answer");
    // The worker looks at the box for some seconds, and then leaves the request for the next answer.
    wait_for_state(&sandbox, r#""due":true"#);
    wait_for_state(&sandbox, r#""due":false"#);
    assert_eq!(compactions(&claude), 0);

    window.ask(" whole", "third answer");
    assert_eq!(outcome(&sandbox, 1)["state"], "compacted");
    assert!(claude.model().last_request().contains("a draft whole"));
    assert!(claude.model().wait_for(Kind::Compaction, 1).contains(FOCUS));
}
