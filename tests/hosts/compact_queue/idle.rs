//! The idle offer, brought forward by a setting.

use std::os::unix::fs::PermissionsExt;

use octet_tests::{Claude, Codex, Host, Kind, Sandbox, Step, Usage, Window, manual, wait_until};

use super::{compactions, outcome};

/// Desktop notifications go to the file `notified`.
fn host<H: Host>() -> (Sandbox, H) {
    let (sandbox, mut host) = H::with_octet(&["--only", "compact-queue"]);
    for name in ["notify-send", "osascript"] {
        let program =
            sandbox.write(format!("bin/{name}"), "#!/bin/sh\necho \"$*\" >> \"$HOME/notified\"\n");
        fs_err::set_permissions(program, PermissionsExt::from_mode(0o755)).unwrap();
    }
    host.put_on_path(&sandbox.home().join("bin"));
    sandbox.write("notified", "");
    sandbox.configure("compact-queue.offer_after", "3s");
    (sandbox, host)
}

/// A turn in which the context grows large.
fn large(text: &str) -> [Step; 2] {
    let usage = Usage { cache_read: 300_000, cache_write_1h: 500, ..Usage::NONE };
    [Step::shell("echo"), Step::say(text).usage(usage)]
}

#[test]
fn terminal_claude_code_offers_in_the_row_and_takes_each_answer() {
    let (sandbox, claude) = host::<Claude>();
    let window = claude.open();
    let offered = |answer: &str| {
        claude.model().script(large(answer));
        window.ask("go", answer);
        window.wait_for("[ Compact now ]")
    };
    let dismiss = |place| {
        window.press_button(place);
        window.wait_until("no offer", |screen| !screen.contains("[ Compact now ]"));
    };

    let screen = offered("first answer");
    assert!(screen.contains("Come back cold: $2.40"), "{screen}");
    assert!(sandbox.read("notified").contains("Claude Code in project: The cache of 301k tokens"));
    // The host takes a digit for a hotkey once the user pauses, and nothing shows that it has not.
    window.type_text("7");
    std::thread::sleep(std::time::Duration::from_secs(2));
    window.type_text(" tests still fail");
    window.wait_for("7 tests still fail");
    window.keys(&["C-u"]);
    window.wait_until("an empty box", |screen| !screen.contains("7 tests"));
    window.keys(&["Enter"]);
    dismiss(1);
    assert_eq!(compactions(&claude), 0);
    offered("second answer");
    dismiss(2);
    assert_eq!(outcome(&sandbox, 1)["by"], "idle");
    offered("third answer");
    window.send("/oct-compact");
    assert_eq!(outcome(&sandbox, 2)["state"], "compacted");
    window.wait_until_idle();
    offered("fourth answer");
    dismiss(3);
    outcome(&sandbox, 3);

    claude.model().script(large("fifth answer"));
    window.ask("go", "fifth answer");
    assert_eq!(outcome(&sandbox, 4)["state"], "compacted");
    assert_eq!((compactions(&claude), sandbox.read("notified").lines().count()), (4, 4));
}

#[test]
fn terminal_codex_notifies_once_and_the_named_commands_work() {
    let (sandbox, codex) = host::<Codex>();
    codex
        .model()
        .script(["first answer", "second answer", "third answer"].into_iter().flat_map(large));
    let window = codex.open();
    window.ask("go", "first answer");
    window.ask("go", "second answer");
    wait_until("a notification", || sandbox.read("notified").contains("or mute"));
    let text = sandbox.read("notified");
    let named = text.split("Run compact-queue ").nth(1).unwrap().split(';').next().unwrap();

    sandbox.run(sandbox.bin("compact-queue"), named.split(' ')).output().success();
    assert_eq!(outcome(&sandbox, 1)["state"], "compacted");

    let mut always = sandbox.command(sandbox.bin("compact-queue"));
    always.arg("always");
    let screen = Window::output_of(&sandbox, &always, 120);
    assert!(screen.contains("whenever its cache"), "{screen}");
    window.ask("go", "third answer");
    assert_eq!(outcome(&sandbox, 2)["by"], "idle");
    assert_eq!((compactions(&codex), sandbox.read("notified")), (2, text));
}

#[test]
fn terminal_codex_shows_the_offer_before_the_sessions_name_and_gives_the_name_back() {
    const OFFER: &str = "[Octet: The cache of 301k tokens may expire in about";
    let (sandbox, codex) = Codex::with_octet(&["--only", "compact-queue"]);
    sandbox.configure("compact-queue.notify", "false");
    codex.add_config("thread_unload_delay_secs = 1\n");
    let window = codex.open();
    let offered = |window: &Window, answer: &str| {
        codex.model().script(large(answer));
        window.ask("go", answer);
        window.wait_for("~/project · Scripted session");
        window.type_text("half a thought");
        sandbox.age(&codex.transcript_with(answer), 19);
        window.wait_for(OFFER);
        let screen = window.wait_for("To accept, send $oct-compact] Scripted session");
        window.type_text(", and the rest");
        window.wait_for("half a thought, and the rest");
        window.keys(&["C-u"]);
        screen
    };

    manual::assert_screen("GPT-6.2-Sol default", &offered(&window, "first answer"));
    assert_eq!(codex.model().requests(Kind::Main).len(), 2);
    // A prompt declines it.
    offered(&window, "second answer");
    assert!(!codex.model().last_request().contains("may expire"));
    assert_eq!(compactions(&codex), 0);
    window.send("$oct-compact the plan");
    assert_eq!(outcome(&sandbox, 1)["state"], "compacted");
    window.wait_for("~/project · Scripted session");
    window.wait_until_idle();

    // The name also comes back in a session that has been closed.
    offered(&window, "third answer");
    drop(window);
    let log = codex.transcript_with("third answer");
    let locks = || fs_err::read_dir(sandbox.codex_home().join("thread-writer-locks")).unwrap();
    let is_a_threads = |name: std::ffi::OsString| !name.to_string_lossy().starts_with('.');
    wait_until("the thread's end", || !locks().flatten().any(|it| is_a_threads(it.file_name())));
    sandbox.age(&log, 1);
    wait_until("the old name", || {
        let names = sandbox.read(".codex/session_index.jsonl");
        names.lines().last().unwrap().contains(r#""thread_name":"Scripted session""#)
    });

    // A fork inherits the name, and loses the offer when its parent does.
    let window = codex.open();
    offered(&window, "an answer to fork");
    let log = codex.transcript_with("an answer to fork");
    window.send("/fork");
    window.wait_for("Fork created");
    window.wait_for(&format!("~/project · {OFFER}"));
    sandbox.age(&log, 20);
    window.wait_for("~/project · Scripted session");

    let window = codex.open();
    offered(&window, "fourth answer");
    sandbox.run(sandbox.bin("octet"), ["uninstall"]).output().success();
    window.wait_for("~/project · Scripted session");
    assert_eq!(compactions(&codex), 1);
}

#[cfg(target_os = "linux")]
fn terminal_a_button_of_the_notification_compacts<H: Host>() {
    let (sandbox, mut host) = host::<H>();
    let desktop = "#!/bin/sh\ncase $* in --help) echo --action ;; *'--action=now=Compact now'*) echo now ;; esac\n";
    sandbox.write("bin/notify-send", desktop);
    host.set_env("DBUS_SESSION_BUS_ADDRESS", "disabled:");
    host.model().script(large("first answer"));

    let window = host.open();
    window.ask("go", "first answer");

    let ended = outcome(&sandbox, 1);
    assert_eq!([&ended["state"], &ended["by"]], ["compacted", "idle"]);
}

#[cfg(target_os = "linux")]
octet_tests::on_both_hosts!(terminal_a_button_of_the_notification_compacts);
