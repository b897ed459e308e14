//! cache-age-gate, installed, where no mod asks in its place.

use octet_tests::{
    Claude, Codex, Host, Kind, Sandbox, Step, Window, fixture::filler, manual, on_both_hosts,
    wait_until,
};
use serde_json::json;

use crate::cold_dialog::PICTURE;

on_both_hosts!(
    terminal_a_stop_sends_nothing_and_continue_sends_the_prompt_once,
    terminal_continue_says_first_what_it_cannot_send,
    terminal_a_resend_delivers_the_prompt_once,
    terminal_stop_clear_wake_goes_on_with_a_far_smaller_request,
    a_headless_prompt_is_never_stopped,
    terminal_a_compacted_session_is_never_stopped,
);

const PROMPT: &str = "rename 'parse' to $(decode) everywhere";

/// A window on a large session whose last response was three hours ago.
fn cold_window<'a, H: Host>(sandbox: &Sandbox, host: &'a H) -> Window<'a> {
    host.disable_mod();
    for number in 0..12 {
        sandbox.write(format!("project/{number}.txt"), filler(number, 25_000));
        host.model().script([Step::shell(format!("cat {number}.txt")).context(140_000)]);
    }
    host.model().script([Step::say("first answer").context(150_000)]);
    let window = host.open();
    window.ask("port the importer to the new API", "first answer");
    let end = if H::NAME == "claude" { "turn_duration" } else { "task_complete" };
    sandbox.age(&host.transcript_with(end), 180);
    window
}

/// Sends the prompt, and returns the id of the handoff that the stop offers.
fn stop<H: Host>(host: &H, window: &Window) -> String {
    let before = host.model().requests(Kind::Main).len();
    let screen = window.ask(PROMPT, "Send anyway");
    assert_eq!(host.model().requests(Kind::Main).len(), before);
    assert!(
        screen.contains("re-read 150k tokens: about $") && !screen.contains("/compact"),
        "{screen}"
    );
    screen.split("oct-wake ").nth(1).unwrap()[..8].to_owned()
}

pub fn empty_the_box<H: Host>(window: &Window) {
    if H::NAME == "claude" {
        window.keys(&["C-c"]);
        window.wait_for("again to exit");
    }
}

fn terminal_a_stop_sends_nothing_and_continue_sends_the_prompt_once<H: Host>() {
    let (sandbox, host) = H::with_octet(&[]);
    let window = cold_window(&sandbox, &host);
    stop(&host, &window);
    host.model().script([Step::say("second answer"), Step::say("third answer")]);

    empty_the_box::<H>(&window);
    window.ask("Continue", "second answer");
    assert_eq!(host.model().last_request().count(PROMPT), 1);
    // On Codex it is a message of the user's, which a compaction keeps.
    assert_eq!(host.model().last_request().contains("was held back"), H::NAME == "claude");

    window.ask("continue", "third answer");
    assert_eq!(host.model().last_request().count(PROMPT), 1);

    // Either way it counts as the user's from then on.
    let save = sandbox.run(sandbox.bin("nap-note"), ["save", "--json", "--from-transcript"]);
    let saved = save.arg(host.transcript_with("third answer")).output().success().json();
    let note = sandbox.read(saved["path"].as_str().unwrap());
    assert!(note.contains(&format!("later instructions\n- {PROMPT}\n")), "{note}");
}

fn terminal_continue_says_first_what_it_cannot_send<H: Host>() {
    let (sandbox, host) = H::with_octet(&[]);
    let window = cold_window(&sandbox, &host);
    let picture = sandbox.write("project/dot.png", PICTURE);
    let attach = || {
        window.paste(picture.to_str().unwrap());
        window.wait_for("[Image #");
    };
    attach();
    stop(&host, &window);
    let before = host.model().requests(Kind::Main).len();
    let is_refused = |problem: &str| {
        window.keys(&["C-u"]);
        window.ask("continue", &format!("Nothing was sent: the stopped prompt {problem}"))
    };

    let screen = is_refused("had an image");
    sandbox.configure("cache-age-gate.replay_for", "0s");
    is_refused("has expired");
    fs_err::remove_dir_all(sandbox.octet_home().join("prompts")).unwrap();
    is_refused("is no longer stored");
    assert_eq!(host.model().requests(Kind::Main).len(), before);

    // The way out that the message names brings the image too.
    host.model().script([Step::say("second answer")]);
    window.keys(&["C-u"]);
    if H::NAME == "claude" {
        manual::assert_screen("had an image", &screen);
        attach();
        window.type_text(PROMPT);
    } else {
        window.recall(PROMPT);
    }
    window.keys(&["Enter"]);
    window.wait_for("second answer");
    let request = host.model().last_request();
    assert!(request.contains(PROMPT) && request.contains("image/png"));
}

fn terminal_a_resend_delivers_the_prompt_once<H: Host>() {
    let (sandbox, host) = H::with_octet(&[]);
    let window = cold_window(&sandbox, &host);
    stop(&host, &window);
    host.model().script([Step::say("second answer"), Step::say("third answer")]);

    if H::NAME == "claude" {
        window.keys(&["Enter"])
    } else {
        window.send(PROMPT)
    }
    window.wait_for("second answer");
    window.wait_until_idle();

    window.ask("continue", "third answer");
    assert_eq!(host.model().last_request().count(PROMPT), 1);
}

#[test]
fn terminal_continue_typed_after_the_prompt_in_claude_codes_box_delivers_it_once() {
    let (sandbox, claude) = Claude::with_octet(&[]);
    let window = cold_window(&sandbox, &claude);
    stop(&claude, &window);
    claude.model().script([Step::say("second answer")]);

    window.ask("continue", "second answer");

    let request = claude.model().last_request();
    assert!(request.contains(&format!("{PROMPT}continue")) && request.contains("only confirmed"));
    assert_eq!(request.count(PROMPT), 1);
}

fn terminal_stop_clear_wake_goes_on_with_a_far_smaller_request<H: Host>() {
    let (sandbox, host) = H::with_octet(&[]);
    let window = cold_window(&sandbox, &host);
    let large = host.model().last_request().bytes;
    let id = stop(&host, &window);
    host.model().script([Step::say("woken answer")]);

    empty_the_box::<H>(&window);
    window.clear("Send anyway");
    window.ask(&format!("{} {id}", H::skill("oct-wake")), "woken answer");

    let request = host.model().last_request();
    assert_eq!(request.count(PROMPT), 1);
    assert!(request.contains("port the importer") && request.contains("Confirm the current state"));
    assert!(request.bytes * 3 < large, "{} against {large}", request.bytes);
    println!("{}: {} bytes against {large}", H::NAME, request.bytes);
}

fn a_headless_prompt_is_never_stopped<H: Host>() {
    let (sandbox, host) = H::with_octet(&[]);
    host.model().script([Step::say("one").context(150_000), Step::say("two")]);
    let session = host.ask("go").session_id;
    sandbox.age(&host.transcript(&session), 180);
    let status = sandbox.run(sandbox.bin("cache-age-gate"), ["status"]).output();
    assert_eq!(status.code, 1, "{status}");

    assert_eq!(host.resume(&session, "again").answer, "two");
}

fn terminal_a_compacted_session_is_never_stopped<H: Host>() {
    let (sandbox, host) = H::with_octet(&[]);
    let window = cold_window(&sandbox, &host);
    window.compact::<H>();
    host.model().script([Step::say("second answer")]);
    window.ask(PROMPT, "second answer");
    assert!(sandbox.journal().iter().all(|entry| entry["action"].get("stopped").is_none()));
}

/// Its sessions compact from 100k tokens on.
fn codex_that_compacts_early() -> (Sandbox, Codex) {
    let (sandbox, codex) = Codex::with_octet(&[]);
    codex.add_config("model_auto_compact_token_limit = 100000");
    (sandbox, codex)
}

#[test]
fn terminal_on_codex_the_gate_comes_before_an_automatic_compaction() {
    let (sandbox, codex) = codex_that_compacts_early();
    let compactions = || codex.model().requests(Kind::Compaction).len();
    codex.model().script([Step::say("first answer").context(150_000), Step::say("second answer")]);
    let window = codex.open();
    window.ask("port the importer", "first answer");
    sandbox.age(&codex.transcript_with("task_complete"), 180);

    // A look costs nothing, and does not use up the gate.
    window.ask("$oct-wake --list stopped", "No session is waiting");
    stop(&codex, &window);
    println!("{}", window.wait_for("held back an automatic compaction"));
    assert_eq!(compactions(), 0);

    window.ask("continue", "second answer");
    assert_eq!((compactions(), codex.model().last_request().count(PROMPT)), (1, 1));
}

#[test]
fn terminal_no_compaction_is_held_back_inside_a_turn_or_when_headless() {
    let (sandbox, codex) = codex_that_compacts_early();
    sandbox.configure("cache-age-gate.codex_break", "0s");
    let compactions = || codex.model().requests(Kind::Compaction).len();
    codex.model().script([
        Step::shell("sleep 1").context(150_000),
        Step::say("first answer").context(150_000),
        Step::say("second answer"),
    ]);
    let window = codex.open_with(&["--no-daemon"], Window::WIDTH);
    window.ask("port the importer", "first answer");
    assert_eq!(compactions(), 1);

    // The same session, which a person began, goes on without one.
    let log = codex.transcript_with("task_complete");
    drop(window);
    sandbox.age(&log, 180);
    let meta: serde_json::Value =
        serde_json::from_str(sandbox.read(&log).lines().next().unwrap()).unwrap();
    let session = meta["payload"]["id"].as_str().unwrap();
    let lock = sandbox.codex_home().join(format!("thread-writer-locks/{session}.lock"));
    wait_until("the window's end", || {
        !std::fs::File::open(&lock).is_ok_and(|file| file.try_lock_shared().is_err())
    });
    assert_eq!(codex.resume(session, "again").answer, "second answer");
    assert_eq!(compactions(), 2);
}

#[test]
fn terminal_claude_codes_scheduled_prompt_is_never_stopped() {
    let (sandbox, claude) = Claude::with_octet(&[]);
    sandbox.configure("cache-age-gate.claude_break", "0s");
    let task = json!({"cron": "* * * * *", "prompt": "tick please", "recurring": false});
    let answers = [Step::say("scheduled").context(150_000), Step::say("ticked")];
    claude.model().script([Step::tool("CronCreate", task)].into_iter().chain(answers));
    let window = claude.open();
    window.ask("go", "scheduled");

    window.wait_for_scheduled("ticked");
    assert!(sandbox.journal().is_empty(), "{:?}", sandbox.journal());
}

#[test]
fn terminal_claude_code_mentions_a_short_expiry_once() {
    let (sandbox, claude) = Claude::with_octet(&[]);
    let window = cold_window(&sandbox, &claude);
    let log = claude.transcripts().remove(0);
    sandbox.age(&log, -170);
    claude.model().script([Step::say("second answer").context(150_000)]);

    let screen = window.ask(PROMPT, "second answer");

    assert!(screen.contains("The cache lasts 5m and probably expired 5m ago"), "{screen}");
    assert!(!claude.model().last_request().contains("probably expired"));
}
