//! The harness itself: what every other test here takes for granted.

use std::panic::{self, AssertUnwindSafe};
use std::sync::mpsc;

use octet_tests::{Claude, Codex, Host, Kind, Model, Sandbox, Step, Usage, on_both_hosts};
use serde_json::{Value, json};

on_both_hosts!(
    a_resumed_session_keeps_its_history,
    shell_results_reach_the_model,
    a_subagent_plays_its_own_script,
    a_scripted_error_fails_one_turn,
    terminal_compacts_on_request,
    terminal_windows_are_sessions_of_their_own,
    terminal_interrupts_a_held_answer,
);

#[cfg(unix)]
#[test]
fn terminal_keeps_the_output_of_a_program_that_ends_at_once() {
    let sandbox = Sandbox::new();
    let mut echo = sandbox.command("echo");
    echo.arg("the only line");
    for _ in 0..20 {
        assert_eq!(octet_tests::Window::output_of(&sandbox, &echo, 80), "the only line");
    }
}

fn a_resumed_session_keeps_its_history<H: Host>() {
    let host = H::new(&Sandbox::with_home_named("Zoë's home"));
    host.model().script([Step::say("first answer"), Step::say("second answer")]);

    let first = host.ask("first prompt");
    let second = host.resume(&first.session_id, "second prompt");

    assert_eq!([&first.answer, &second.answer], ["first answer", "second answer"]);
    assert_eq!(second.session_id, first.session_id);
    assert_eq!(host.transcripts(), [host.transcript(&first.session_id)]);
    let request = host.model().last_request();
    let counts = ["first prompt", "first answer", "second prompt"].map(|text| request.count(text));
    assert_eq!(counts, [1, 1, 1]);
    assert!(request.bytes > host.model().requests(Kind::Main)[0].bytes);
}

fn shell_results_reach_the_model<H: Host>() {
    let sandbox = Sandbox::new();
    let host = H::new(&sandbox);
    sandbox.write("project/a.txt", "alpha");
    let late = sandbox.clone();
    let both = Step::shell("cat a.txt").and(Step::shell("cat b.txt"));
    host.model().script([both.before(move || drop(late.write("project/b.txt", "beta")))]);

    host.ask("go");

    let results = host.model().last_request().tool_results();
    assert_eq!(results.len(), 2, "{results:?}");
    assert!(results[0].text.ends_with("alpha") && results[1].text.ends_with("beta"), "{results:?}");
}

fn a_subagent_plays_its_own_script<H: Host>() {
    let host = H::new(&Sandbox::new());
    let model = host.model();
    model.script([Step::delegate("Count the sheep"), Step::say("parent's answer")]);
    model.script_subagent("Count the sheep", [Step::shell("echo baa"), Step::say("seven sheep")]);

    assert_eq!(host.ask("go").answer, "parent's answer");

    let results = model.requests(Kind::Subagent)[1].tool_results();
    assert!(results.last().unwrap().text.contains("baa"), "{results:?}");
    assert!(model.last_request().contains("seven sheep"));
    assert_eq!(host.transcripts().len(), 1);
}

fn a_scripted_error_fails_one_turn<H: Host>() {
    let host = H::new(&Sandbox::new());
    let limit = Step::error(429, "rate_limit_error").header("retry-after", 3600);
    host.model().script([limit, Step::say("back again")]);

    let failed = host.ask_with(&[], "go");

    assert_eq!(failed.output.code, 1, "{}", failed.output);
    assert_eq!(host.resume(&failed.session_id, "again").answer, "back again");
}

fn terminal_compacts_on_request<H: Host>() {
    let host = H::new(&Sandbox::new());
    let model = host.model();
    model.script([Step::shell("echo bulky output"), Step::say("answer one")]);
    model.script([Step::say("answer two")]);
    let window = host.open();
    window.ask("go", "answer one");
    assert!(model.last_request().tool_results()[0].text.contains("bulky output"));

    window.compact::<H>();
    window.ask("next", "answer two");

    assert_eq!(model.requests(Kind::Compaction).len(), 1);
    assert!(model.last_request().contains(Model::SUMMARY));
}

fn terminal_windows_are_sessions_of_their_own<H: Host>() {
    let host = H::new(&Sandbox::new());
    host.model().script([Step::say("for the wide one"), Step::say("for the narrow one")]);
    let (wide, narrow) = (host.open(), host.open_with(&[], 60));
    let prompt =
        "a prompt that is long enough to wrap in sixty columns, with 'quotes' and $(this);";

    wide.ask("hello", "for the wide one");
    let screen = narrow.ask(prompt, "for the narrow one");

    assert!(screen.lines().all(|line| line.chars().count() <= 60), "{screen}");
    let request = host.model().last_request();
    assert!(request.contains(prompt) && !request.contains("for the wide one"));
    assert_eq!(host.transcripts().len(), 2);
}

fn terminal_interrupts_a_held_answer<H: Host>() {
    let host = H::new(&Sandbox::new());
    let (_release, held) = mpsc::channel::<()>();
    let never = Step::say("too late").before(move || while held.recv().is_ok() {});
    host.model().script([Step::shell("echo started"), never, Step::say("in time")]);
    let window = host.open();

    window.send("go");
    host.model().wait_for(Kind::Main, 2);
    window.keys(&["Escape"]);
    window.wait_for("nterrupted");
    window.wait_until_idle();
    window.ask("again", "in time");

    assert!(!host.model().last_request().contains("too late"));
}

const USAGE: Usage =
    Usage { input: 1, cache_read: 20, cache_write_5m: 300, cache_write_1h: 4_000, output: 50_000 };

const GREETING_HOOK: &str = r#"echo '{"systemMessage":"Greetings from a hook"}'"#;

fn rows(sandbox: &Sandbox, host: &impl Host, session_id: &str) -> Vec<Value> {
    let text = sandbox.read(host.transcript(session_id));
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[test]
fn claude_records_the_scripted_usage() {
    let sandbox = Sandbox::new();
    let claude = Claude::new(&sandbox);
    claude.model().script([Step::say("hi").usage(USAGE)]);

    let rows = rows(&sandbox, &claude, &claude.ask("go").session_id);

    let usage = &rows.iter().find(|row| row["type"] == "assistant").unwrap()["message"]["usage"];
    let counts = ["input", "cache_read_input", "cache_creation_input", "output"];
    assert_eq!(counts.map(|name| usage[format!("{name}_tokens")].clone()), [1, 20, 4_300, 50_000]);
    assert_eq!(usage["cache_creation"]["ephemeral_1h_input_tokens"], 4_000);
}

#[test]
fn codex_records_the_scripted_usage() {
    let sandbox = Sandbox::new();
    let codex = Codex::new(&sandbox);
    codex.model().script([Step::say("hi").usage(USAGE)]);

    let rows = rows(&sandbox, &codex, &codex.ask("go").session_id);

    let record = rows.iter().find(|row| row["type"] == "token_usage_record").unwrap();
    let counts = ["input", "cached_input", "cache_write_input", "output"];
    let counts = counts.map(|name| record["payload"]["usage"][format!("{name}_tokens")].clone());
    assert_eq!(counts, [4_321, 20, 4_300, 50_000]);
}

#[test]
fn claude_allows_nothing_until_a_test_does() {
    let sandbox = Sandbox::new();
    let claude = Claude::new(&sandbox);
    let file = sandbox.project().join("new.txt");
    let write = || Step::tool("Write", json!({"file_path": file, "content": "text"}));
    claude.model().script([write(), Step::say("refused"), write()]);

    claude.ask("go");
    assert!(claude.model().last_request().tool_results()[0].is_error);
    assert!(!file.exists() && !sandbox.claude_home().join("settings.json").exists());

    claude.allow("Write");
    claude.ask("go");
    assert_eq!(sandbox.read(file), "text");
}

#[test]
fn claude_compacts_a_closed_session() {
    let claude = Claude::new(&Sandbox::new());
    claude.model().script_compaction([Step::say("A summary of our own.")]);
    let session = claude.ask("go").session_id;

    claude.resume(&session, "/compact keep the plan");
    claude.resume(&session, "next");

    assert_eq!(claude.model().kinds(), [Kind::Main, Kind::Compaction, Kind::Main]);
    assert!(claude.model().requests(Kind::Compaction)[0].contains("keep the plan"));
    assert!(claude.model().last_request().contains("A summary of our own."));
}

#[cfg(unix)]
#[test]
fn codex_can_write_to_the_project_but_not_the_home() {
    let sandbox = Sandbox::new();
    let codex = Codex::new(&sandbox);
    codex.model().script([Step::shell("touch inside ~/outside")]);

    codex.ask("go");

    assert!(sandbox.project().join("inside").exists());
    assert!(!sandbox.home().join("outside").exists());
}

#[test]
fn codex_runs_a_hook_only_once_it_is_trusted() {
    let sandbox = Sandbox::new();
    let codex = Codex::new(&sandbox);
    let mark = sandbox.project().join("mark");
    codex.add_hook("Stop", "echo > mark");

    codex.ask("go");
    assert!(!mark.exists());
    assert_eq!(codex.hooks()[0].trust, "untrusted");

    codex.trust_hooks();
    codex.ask("go");
    assert!(mark.exists());
    let hook = &codex.hooks()[0];
    assert_eq!([&hook.event, &hook.command, &hook.trust], ["stop", "echo > mark", "trusted"]);
}

#[test]
fn claude_terminal_shows_a_hook_message() {
    let claude = Claude::new(&Sandbox::new());
    claude.add_hook("Stop", GREETING_HOOK);

    let window = claude.open();
    window.ask("go", "Stop says: Greetings from a hook");
    window.send("next");

    assert!(!claude.model().wait_for(Kind::Main, 2).contains("Greetings"));
}

#[test]
fn codex_terminal_shows_a_hook_message_after_the_review() {
    let codex = Codex::new(&Sandbox::new());
    codex.add_hook("Stop", GREETING_HOOK);

    codex.open_trusting_hooks().ask("go", "Hook · Greetings from a hook");

    assert_eq!(codex.hooks()[0].trust, "trusted");
}

#[cfg(unix)]
#[test]
fn codex_terminal_leaves_nothing_behind_after_a_panic() {
    let sandbox = Sandbox::new();
    let mut daemon = String::new();
    let is_running = |pid: &str| sandbox.run("sh", ["-c", "kill -0 $0", pid]).output().code == 0;

    let failure = panic::catch_unwind(AssertUnwindSafe(|| {
        let codex = Codex::new(&sandbox);
        let _window = codex.open();
        let record = sandbox.read(".codex/app-server-daemon/daemon.pid");
        daemon = serde_json::from_str::<Value>(&record).unwrap()["pid"].to_string();
        assert!(is_running(&daemon));
        panic!("on purpose");
    }));

    assert_eq!(failure.unwrap_err().downcast_ref(), Some(&"on purpose"));
    octet_tests::wait_until("the daemon to end", || !is_running(&daemon));
}
