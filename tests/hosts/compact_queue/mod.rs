//! compact-queue, installed.

mod claude;
#[cfg(unix)]
mod codex;
#[cfg(unix)]
mod idle;
mod sidecar;

use std::sync::mpsc;

use octet_tests::{Host, Kind, Sandbox, Step, on_both_hosts, wait_until};
use serde_json::{Value, json};

on_both_hosts!(
    terminal_the_answer_arrives_whole_then_one_compaction_and_the_draft_survives,
    terminal_a_request_binds_to_the_session_after_clear,
    terminal_a_cancelled_or_small_request_compacts_nothing,
    terminal_it_waits_for_background_agents_and_refuses_them,
    terminal_the_automatic_mode_is_hinted_once_and_then_acts,
    terminal_a_failure_is_told_and_never_repeated,
    a_one_shot_run_is_told_at_once,
);

const FOCUS: &str = "the plan; $(touch pwned) \"x\"";

fn tool<H: Host>(name: &str, input: Value) -> Step {
    match H::NAME {
        "claude" => Step::tool(&format!("mcp__plugin_octet_queue__{name}"), input),
        _ => Step::code(format!("text(await tools.mcp__octet__{name}({input}))")),
    }
}

pub fn queue<H: Host>() -> Step {
    tool::<H>("queue_compaction", json!({"focus": FOCUS}))
}

fn log(sandbox: &Sandbox) -> Vec<Value> {
    let output = sandbox.run(sandbox.bin("compact-queue"), ["log", "--json"]).output();
    serde_json::from_value(output.success().json()).unwrap()
}

/// Waits for the end of the request with this number.
#[track_caller]
pub fn outcome(sandbox: &Sandbox, number: usize) -> Value {
    wait_until("the end of a request", || log(sandbox).len() >= number);
    log(sandbox).remove(number - 1)
}

/// A step that is not answered until the sender is dropped.
pub fn held(step: Step) -> (Step, mpsc::Sender<()>) {
    let (release, gate) = mpsc::channel();
    (step.before(move || _ = gate.recv()), release)
}

/// As on a busy machine, the mod's report that a turn has begun takes longer than the scripted turn.
fn slow_down_reports_of_turns<H: Host>(sandbox: &Sandbox) {
    if H::NAME != "claude" || cfg!(windows) {
        return;
    }
    let script = r#"report=$(cat)
        case $report in *'"event":"turn"'*) sleep 1;; esac
        printf %s "$report" | "$0" "$@""#;
    let module = ".claude/skills/octet/hooks/program.ts";
    let wrapped = format!("['sh', '-c', {}, ...PROGRAMS['compact-queue']]", json!(script));
    let usual = sandbox.read(module);
    sandbox.write(module, format!("{usual}\nPROGRAMS['compact-queue'] = {wrapped}\n"));
}

fn compactions(host: &impl Host) -> usize {
    host.model().requests(Kind::Compaction).len()
}

fn last_result(host: &impl Host) -> String {
    host.model().last_request().tool_results().pop().unwrap().text
}

fn terminal_the_answer_arrives_whole_then_one_compaction_and_the_draft_survives<H: Host>() {
    let (sandbox, host) = H::with_octet(&[]);
    let (answer, release) = held(Step::say("the whole answer").context(285_000));
    host.model().script([queue::<H>(), answer, Step::say("second answer")]);
    let window = host.open();

    window.send("finish up");
    host.model().wait_for(Kind::Main, 2);
    assert_eq!(host.model().last_request().count("once long work is finished"), 1);
    window.type_text("half a dra");
    drop(release);

    let ended = outcome(&sandbox, 1);
    assert_eq!(
        json!([ended["state"], ended["before"], ended["warm"]]),
        json!(["compacted", 285_050, true]),
        "{ended}"
    );
    assert!(
        ended["usd"].as_f64() > Some(0.0) && ended["after"].as_u64() < Some(100_000),
        "{ended}"
    );
    let request = host.model().wait_for(Kind::Compaction, 1);
    assert!(request.contains(FOCUS) && request.contains("not the user"));
    let screen = window.wait_for(if H::NAME == "claude" {
        "✓ Compacted 285k → "
    } else {
        "Context compacted"
    });
    assert!(screen.contains("the whole answer") && screen.contains("half a dra"), "{screen}");
    assert!(!screen.contains("/compact shrinks"), "{screen}");
    println!("{screen}");

    // However long the break, the gate has nothing to stop.
    let mark = if H::NAME == "claude" { "\"compact_boundary\"" } else { "\"compacted\"" };
    sandbox.age(&host.transcript_with(mark), 180);
    window.ask("ft", "second answer");
    assert!(host.model().last_request().contains("half a draft"));
    assert_eq!((compactions(&host), log(&sandbox).len()), (1, 1));
    assert!(
        !sandbox.octet_home().join("errors.log").exists()
            && !sandbox.project().join("pwned").exists()
    );
}

fn terminal_a_request_binds_to_the_session_after_clear<H: Host>() {
    let (sandbox, host) = H::with_octet(&[]);
    host.model().script([Step::say("first answer"), queue::<H>(), Step::say("second answer")]);
    let window = host.open();
    window.ask("go", "first answer");
    window.clear("first answer");

    window.ask("finish up", "second answer");

    let session = outcome(&sandbox, 1)["session_id"].as_str().unwrap().to_owned();
    assert!(sandbox.read(host.transcript(&session)).contains("second answer"));
    assert!(!host.model().wait_for(Kind::Compaction, 1).contains("first answer"));
}

fn terminal_a_cancelled_or_small_request_compacts_nothing<H: Host>() {
    let (sandbox, host) = H::with_octet(&[]);
    slow_down_reports_of_turns::<H>(&sandbox);
    let small = tool::<H>("queue_compaction", json!({"min_context_tokens": 100_000}));
    let cancel = tool::<H>("cancel_compaction", json!({}));
    host.model().script([
        queue::<H>(),
        cancel,
        Step::say("first answer"),
        small,
        Step::say("second answer"),
    ]);
    let window = host.open();

    window.ask("go", "first answer");
    window.ask("again", "second answer");

    assert_eq!(
        [1, 2].map(|number| outcome(&sandbox, number)["state"].clone()),
        ["cancelled", "below_minimum"]
    );
    if H::NAME == "codex" {
        window.send("and on");
    }
    window.wait_for("20k is below the minimum of 100k");
    assert_eq!(compactions(&host), 0);
}

/// Waits until the state that the hooks keep for a compaction has this text in it.
#[track_caller]
fn wait_for_state(sandbox: &Sandbox, text: &str) {
    wait_until(text, || {
        let files = octet_tests::tree::files(&sandbox.octet_home().join("state"));
        files.values().any(|bytes| String::from_utf8_lossy(bytes).contains(text))
    });
}

fn terminal_it_waits_for_background_agents_and_refuses_them<H: Host>() {
    let (sandbox, host) = H::with_octet(&[]);
    slow_down_reports_of_turns::<H>(&sandbox);
    let (report, release) = held(Step::say("agent's report"));
    host.model().script_subagent("side job", [queue::<H>(), report]);
    host.model().script([
        Step::delegate_in_background("side job"),
        queue::<H>(),
        Step::say("first answer"),
        Step::say("noted"),
    ]);
    let window = host.open();
    window.send("go");
    window.wait_for("first answer");

    let refusal = host.model().wait_for(Kind::Subagent, 2).tool_results().pop().unwrap().text;
    assert!(refusal.contains("a subagent is never compacted"), "{refusal}");
    match H::NAME {
        "claude" => wait_for_state(&sandbox, r#""has_agents":true"#),
        // The worker leaves no trace while it waits, so only time can show that it does.
        _ => std::thread::sleep(std::time::Duration::from_secs(3)),
    }
    assert_eq!(compactions(&host), 0);

    drop(release);
    assert_eq!(outcome(&sandbox, 1)["state"], "compacted");
}

fn terminal_the_automatic_mode_is_hinted_once_and_then_acts<H: Host>() {
    let (sandbox, host) = H::with_octet(&["--only", "compact-queue"]);
    let window = host.open();
    let turn = |answer: &str, tokens| {
        // Claude Code's Stop hook may not see the last response yet.
        let work = Step::shell("echo").context(tokens);
        host.model().script([work, Step::say(answer).context(tokens).once_logged(&sandbox)]);
        window.ask("go", answer)
    };
    turn("first answer", 20_000);
    turn("second answer", 260_000);
    assert_eq!(turn("third answer", 261_000).matches("Compacting now would pay").count(), 1);
    assert_eq!(compactions(&host), 0);

    sandbox.configure("compact-queue.auto", "true");
    turn("fourth answer", 262_000);

    let ended = outcome(&sandbox, 1);
    assert_eq!([&ended["by"], &ended["state"]], ["auto", "compacted"]);
}

fn terminal_a_failure_is_told_and_never_repeated<H: Host>() {
    let (sandbox, host) = H::with_octet(&[]);
    host.model().script([queue::<H>(), Step::say("first answer"), Step::say("second answer")]);
    host.model().script_compaction((0..5).map(|_| Step::error(403, "permission_error")));
    let window = host.open();
    window.ask("go", "first answer");

    assert_eq!(outcome(&sandbox, 1)["state"], "failed");
    let tries = compactions(&host);
    if H::NAME == "claude" {
        window.wait_for("✗ Compaction failed: API Error: 403");
    }
    window.ask("on", "second answer");

    // Claude Code draws the mod's row and the status line in its own time.
    window.wait_until("the failure told by Codex, or gone from Claude Code", |screen| {
        screen.contains("Compaction failed") == (H::NAME == "codex")
            && !screen.contains("· compacting")
    });
    assert_eq!((compactions(&host), log(&sandbox).len()), (tries, 1));
}

fn a_one_shot_run_is_told_at_once<H: Host>() {
    let (sandbox, host) = H::with_octet(&[]);
    slow_down_reports_of_turns::<H>(&sandbox);
    host.model().script([queue::<H>(), Step::say("done")]);
    assert_eq!(host.ask("go").answer, "done");
    assert!(
        last_result(&host).contains("nothing can compact this session"),
        "{}",
        last_result(&host)
    );
}
