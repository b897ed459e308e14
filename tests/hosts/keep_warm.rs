//! Keeping the cache warm. A pause is made by ageing the log.

use octet_tests::{Claude, Host, Kind, Sandbox, Step, Usage, Window, manual};
use serde_json::Value;

const LARGE: Usage = Usage { cache_read: 299_000, cache_write_1h: 1000, ..Usage::NONE };
const HIT: Usage = Usage { cache_read: 300_000, output: 1, ..Usage::NONE };

/// A large session whose 1-hour cache has nine minutes left.
fn paused<'a>(sandbox: &Sandbox, claude: &'a Claude, answer: Step) -> Window<'a> {
    claude.model().script([answer.usage(LARGE)]);
    let window = claude.open();
    window.ask("go", "first answer");
    sandbox.age(&claude.transcript_with("turn_duration"), 51);
    window
}

fn json(sandbox: &Sandbox, binary: &str, command: &str) -> Value {
    sandbox.run(sandbox.bin(binary), [command, "--json"]).output().json()
}

#[test]
fn terminal_a_request_has_the_conversations_prefix_shows_in_every_cost_and_moves_the_clock() {
    let (sandbox, claude) = Claude::with_octet(&[]);
    sandbox.configure("pulse-line.claude_cost_line", "true");
    let window = paused(&sandbox, &claude, Step::say("first answer"));
    claude.model().script_keep_warm([Step::say(".").usage(HIT)]);

    window.send("/oct-warm 2h");

    println!("{}", window.wait_for("Kept the cache warm for about $0.06"));
    let screen =
        window.wait_for("at most 3 requests, about $0.18 in all. Coming back cold costs $2.40.");
    manual::assert_screen("Keeping the cache warm for", &screen);
    let (request, turn) =
        (claude.model().wait_for(Kind::KeepWarm, 1), claude.model().last_request());
    assert!(request.body["tools"] == turn.body["tools"] && request.contains("first answer"));
    assert_eq!(claude.model().requests(Kind::Main).len(), 1);

    // The response is now older than the gate allows, and the renewal is not.
    sandbox.age(&claude.transcripts()[0], 20);
    octet_tests::wait_until("the log of the request", || {
        json(&sandbox, "cache-age-gate", "status")["state"] == "warm"
    });
    let causes = json(&sandbox, "usage-checkup", "causes");
    assert_eq!(causes["causes"][9]["key"], "keeping the cache warm");
    claude.model().script([Step::say("second answer").usage(LARGE)]);
    window.ask("back again", "(with $0.06 for keeping the cache warm)");
    assert_eq!(claude.model().requests(Kind::KeepWarm).len(), 1);
}

#[test]
fn terminal_the_first_miss_stops_it() {
    let (sandbox, claude) = Claude::with_octet(&[]);
    let window = paused(&sandbox, &claude, Step::say("first answer"));
    claude
        .model()
        .script_keep_warm([Step::say(".").usage(Usage { cache_write_1h: 300_000, ..Usage::NONE })]);

    window.send("/oct-warm");

    window.wait_for(
        "Stopped keeping the cache warm: a request missed the cache, at a cost of about $2.40.",
    );
}

#[test]
fn terminal_a_context_grown_after_a_resume_and_another_model_each_stop_it_before_a_request() {
    let (_sandbox, claude) = Claude::with_octet(&[]);
    let small = Usage { cache_read: 19_000, ..LARGE };
    claude
        .model()
        .script([Step::say("first answer").usage(small), Step::say("second answer").usage(LARGE)]);
    let window = claude.open();
    window.ask("go", "first answer");
    claude.transcript_with("turn_duration");
    window.ask("/oct-warm 12h", "at most 14 requests, about $0.06 in all.");
    drop(window);

    let window = claude.open_with(&["--continue"], Window::WIDTH);
    window.ask("go on", "second answer");
    window.wait_for(
        "Stopped keeping the cache warm: another request could cost more than you were told.",
    );

    window.ask("/oct-warm 2h", "at most 2 requests, about $0.12 in all.");
    window.send("/model sonnet");
    window.press_until("Enter", "Set model to");
    window.wait_for("Stopped keeping the cache warm: you have changed the model.");
    assert_eq!(claude.model().requests(Kind::KeepWarm).len(), 0);
}

#[test]
fn terminal_nothing_is_sent_near_the_usage_limit() {
    let (sandbox, mut claude) = Claude::with_octet(&[]);
    claude.set_env("ANTHROPIC_API_KEY", "");
    claude.set_env("CLAUDE_CODE_OAUTH_TOKEN", "scripted");
    let answer = Step::say("first answer")
        .header("anthropic-ratelimit-unified-status", "allowed")
        .header("anthropic-ratelimit-unified-5h-utilization", 0.9)
        .header(
            "anthropic-ratelimit-unified-5h-reset",
            std::time::UNIX_EPOCH.elapsed().unwrap().as_secs() + 7200,
        );
    let window = paused(&sandbox, &claude, answer);

    window.send("/oct-warm");

    window.wait_for("your usage limit is near");
    assert_eq!(claude.model().requests(Kind::KeepWarm).len(), 0);
}

#[test]
fn terminal_the_idle_offer_has_a_button_for_it() {
    let (sandbox, claude) = Claude::with_octet(&[]);
    sandbox.configure("compact-queue.offer_after", "3s");
    sandbox.configure("compact-queue.notify", "false");
    claude.model().script([Step::shell("echo"), Step::say("first answer").usage(LARGE)]);
    let window = claude.open();
    manual::assert_screen("[ Compact now ]", &window.ask("go", "[ Keep warm for 2h ]"));

    window.press_button(5);

    window.wait_for("Keeping the cache warm for 2h");
    window.wait_until("no offer", |screen| !screen.contains("[ Compact now ]"));
}

#[test]
fn terminal_once_tuned_it_bridges_a_long_tool_call() {
    let (sandbox, claude) = Claude::with_octet(&[]);
    sandbox.configure("cache-age-gate.keep_warm", "2");
    sandbox.write("project/wait.sh", "until [ -e done ]; do sleep 0.1; done");
    claude.allow("Bash(sh wait.sh)");
    claude
        .model()
        .script([Step::shell("sh wait.sh").usage(LARGE), Step::say("first answer").usage(LARGE)]);
    claude.model().script_keep_warm([Step::say(".").usage(HIT)]);
    let window = claude.open();
    window.send("go");
    sandbox.age(&claude.transcript_with("tool_use"), 51);

    window.wait_for("Kept the cache warm");
    window.wait_for("keep_warm allows: at most 2 requests, about $0.12 in all.");

    sandbox.write("project/done", "");
    window.wait_for("first answer");
    assert_eq!(claude.model().requests(Kind::KeepWarm).len(), 1);
}

#[test]
fn a_headless_session_is_never_kept_warm() {
    let (sandbox, claude) = Claude::with_octet(&[]);
    sandbox.configure("cache-age-gate.keep_warm", "2");
    claude.model().script([Step::say("first answer").usage(LARGE)]);
    let session = claude.ask("go").session_id;
    sandbox.age(&claude.transcript(&session), 51);

    let turn = claude.resume(&session, "/oct-warm");

    assert!(turn.answer.contains("only in a terminal session"), "{turn:?}");
    assert_eq!(claude.model().requests(Kind::KeepWarm).len(), 0);
}
