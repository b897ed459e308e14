//! A day that runs into its usage limit, and goes on in the other host.

use std::os::unix::fs::PermissionsExt;

use octet_tests::{
    Claude, Codex, Host, Kind, Sandbox, Step, Window, fixture::minutes_from_now, manual, wait_until,
};
use serde_json::json;

const WARNING: &str = "5-hour limit is";
const ENDS: &str = "ends.log";
const QUESTION: &str = "subagents are starting";

fn subscribers<A: Host, B: Host>() -> (Sandbox, A, B) {
    let sandbox = Sandbox::new();
    let (mut first, second) = (A::new(&sandbox), B::new(&sandbox));
    sandbox.install(&[]).success();
    first.subscribe();
    first.model().withhold_titles();
    first.trust_hooks();
    second.trust_hooks();
    (sandbox, first, second)
}

/// Puts a script in front of saturation-check, which notes each command once that has ended.
fn note_its_ends(sandbox: &Sandbox) {
    let (path, real) = (sandbox.bin("saturation-check"), sandbox.bin("saturation-check.real"));
    fs_err::rename(&path, &real).unwrap();
    let (real, ends) = (real.display(), sandbox.write(ENDS, ""));
    let script = format!("#!/bin/sh\n'{real}' \"$@\"\necho \"$*\" >> '{}'\n", ends.display());
    fs_err::write(&path, script).unwrap();
    fs_err::set_permissions(&path, PermissionsExt::from_mode(0o755)).unwrap();
}

/// The windows of a host that is at its limit.
struct AtTheLimit<'a> {
    cut_off: Window<'a>,
    /// It is open, and has sent nothing since.
    idle: Window<'a>,
}

fn work_up_to_the_limit<'a, H: Host>(
    sandbox: &Sandbox,
    host: &'a H,
    args: &[&str],
    error: &str,
) -> AtTheLimit<'a> {
    note_its_ends(sandbox);
    let (reset, model) = (minutes_from_now(120), host.model());
    let (busy, other) = (host.open_with(args, Window::WIDTH), host.open_with(args, Window::WIDTH));
    let answer =
        |text: &str, tokens, percent| Step::say(text).context(tokens).limit(percent, reset);

    model.script([
        answer("answer 1", 90_000, 40),
        answer("answer 2", 20_000, 88),
        answer("answer 3", 95_000, 96),
    ]);
    assert!(!busy.ask("port the importer", "answer 1").contains(WARNING));
    host.transcript_with("answer 1");
    // The warning goes to whichever window looks first. This one's Stop hook looks, and so does its
    // mod, and the screen shows the end of neither.
    let looks: &[&str] = if H::NAME == "claude" { &["on-event", "step"] } else { &["on-event"] };
    wait_until("the first window's looks", || {
        looks.iter().all(|it| sandbox.read(ENDS).contains(it))
    });
    other.ask("a small question", "answer 2");
    println!("{}", other.wait_for("5-hour limit is 88% used"));
    other.wait_for("at this pace it runs out in about");
    let screen = other.wait_for("To see what used it");
    if H::NAME == "claude" {
        manual::assert_screen("at this pace it runs out", &screen);
    }
    assert!(!busy.ask("never push", "answer 3").contains(WARNING));

    model.script([Step::error(429, error).limit(100, reset)]);
    busy.send("rename the parser");
    AtTheLimit { cut_off: busy, idle: other }
}

/// Asks the idle window, and so shows that the list costs no request there.
fn assert_both_are_listed<H: Host>(sandbox: &Sandbox, host: &H, windows: &AtTheLimit) {
    windows.cut_off.wait_for("It has also saved one for 1 other open session");
    let before = host.model().requests(Kind::Main).len();
    windows.idle.send(&format!("{} --list stopped", H::skill("oct-wake")));
    windows.idle.wait_for("After the reset: go on here as usual");
    println!("{}", windows.idle.wait_for("After the reset: /clear"));
    assert_eq!(host.model().requests(Kind::Main).len(), before);

    let list = sandbox.run(sandbox.bin("nap-note"), ["wake", "--list", "stopped", "--json"]);
    let list = list.output().success().json();
    let sessions = list.as_array().unwrap();
    assert!(sessions.len() == 2 && sessions.iter().all(|it| it["host"] == H::NAME), "{list:#}");
    for task in ["a small question", "rename the parser"] {
        let has_it =
            |it: &serde_json::Value| sandbox.read(it["path"].as_str().unwrap()).contains(task);
        assert!(sessions.iter().any(has_it), "{task}: {list:#}");
    }
}

/// Sends what the screen says to send in the other host.
fn carry_on<H: Host>(host: &H, window: &Window, screen: &str) {
    let skill = H::skill("oct-wake");
    let id = &screen.split(&format!("{skill} ")).nth(1).unwrap()[..8];
    host.model().script([Step::say("carried on")]);
    window.ask(&format!("{skill} {id}"), "carried on");
    let request = host.model().last_request();
    for text in ["port the importer", "never push", "rename the parser"] {
        assert!(request.contains(text), "{text}");
    }
}

fn assert_the_hit_is_explained<H: Host>(sandbox: &Sandbox, window: &Window) {
    println!(
        "{}",
        window.ask(&format!("{} --show 3", H::skill("oct-limits")), "What would have helped most")
    );
    window.wait_for("hit its limit at");

    let limits = sandbox.run(sandbox.bin("usage-checkup"), ["limits", "--json"]).output().json();
    let hit =
        limits["windows"].as_array().unwrap().iter().find(|it| it["hit_at"].is_string()).unwrap();
    assert!(hit["inferred"] == false && hit["calls"] == 3, "{hit:#}");
    assert!(hit["sessions"][0]["share"].as_f64() > Some(0.5), "{hit:#}");
    assert!(
        !sandbox.octet_home().join("errors.log").exists(),
        "{}",
        sandbox.read(".octet/errors.log")
    );
}

#[test]
fn terminal_claude_code_hits_its_limit_and_codex_goes_on() {
    let (sandbox, claude, codex) = subscribers::<Claude, Codex>();
    let windows = work_up_to_the_limit(&sandbox, &claude, &[], "rate_limit_error");

    let screen = windows.cut_off.wait_for("Esc cancels that");
    manual::assert_screen("After the reset: /clear, then /oct-wake", &screen);
    assert_both_are_listed(&sandbox, &claude, &windows);

    let window = codex.open();
    carry_on(&codex, &window, &screen);
    assert_the_hit_is_explained::<Codex>(&sandbox, &window);
    assert_eq!(claude.model().requests(Kind::Main).len(), 4);
}

#[test]
fn terminal_codex_hits_its_limit_and_claude_code_goes_on() {
    let (sandbox, codex, claude) = subscribers::<Codex, Claude>();
    let windows = work_up_to_the_limit(&sandbox, &codex, &[], "usage_limit_reached");

    // With no further prompt.
    let screen = windows.cut_off.wait_for("To list them all");
    println!("{screen}");
    assert!(screen.contains("Your 5-hour limit resets at") && !screen.contains("Hook failed"));
    assert_both_are_listed(&sandbox, &codex, &windows);

    let window = claude.open();
    window.wait_for("is waiting");
    carry_on(&claude, &window, &screen);
    assert_the_hit_is_explained::<Claude>(&sandbox, &window);
    assert_eq!(codex.model().requests(Kind::Main).len(), 4);
}

#[test]
fn terminal_off_its_daemon_codex_saves_at_once_and_says_so_at_the_next_prompt() {
    let (sandbox, codex, _) = subscribers::<Codex, Claude>();
    let windows = work_up_to_the_limit(&sandbox, &codex, &["--no-daemon"], "usage_limit_reached");
    let notes = || sandbox.run(sandbox.bin("nap-note"), ["list", "--json"]).output().json();
    wait_until("both handoffs", || notes().as_array().unwrap().len() == 2);

    windows.cut_off.wait_until_idle();
    windows.cut_off.send("try again");

    windows.cut_off.wait_for("start Claude Code in this folder, and send /oct-wake");
}

#[test]
fn terminal_one_models_limit_stops_only_that_models_sessions() {
    let (sandbox, codex) = Codex::with_octet(&[]);
    let (reset, model) = (minutes_from_now(120), codex.model());
    let windows = ["gpt-6.2-sol", "gpt-6.2-sol", "gpt-6.2-astra"].map(|name| {
        let window = codex.open_with(&["--model", name], Window::WIDTH);
        model.script([Step::say("an answer").limit(10, reset)]);
        window.ask(&format!("work on {name}"), "an answer");
        window
    });
    model.script([Step::error(429, "usage_limit_reached")
        .header("x-codex-active-limit", "codex_fox")
        .header("x-codex-fox-limit-name", "GPT-6.2-Sol")
        .header("x-codex-fox-primary-used-percent", 100)
        .header("x-codex-fox-primary-window-minutes", 10_080)
        .header("x-codex-fox-primary-reset-at", reset)]);

    windows[0].send("rename the parser");

    let screen = windows[0].wait_for("It has also saved one for 1 other open session");
    println!("{screen}");
    assert!(screen.contains("choose another model"), "{screen}");
    let notes = sandbox.run(sandbox.bin("nap-note"), ["list", "--json"]).output().json();
    assert_eq!(notes.as_array().unwrap().len(), 2);
    for note in notes.as_array().unwrap() {
        assert!(sandbox.read(note["path"].as_str().unwrap()).contains("work on gpt-6.2-sol"));
    }
}

/// With 80% of the limit used, the model asks for three subagents at once.
fn start_a_burst(claude: &Claude) -> Window<'_> {
    start_these(claude, ["task one", "task two", "task three"].map(Step::delegate))
}

fn start_these(claude: &Claude, tasks: impl IntoIterator<Item = Step>) -> Window<'_> {
    let first = Step::say("first answer").limit(80, minutes_from_now(120));
    claude.model().script([
        first,
        tasks.into_iter().reduce(Step::and).unwrap(),
        Step::say("second answer"),
    ]);
    let window = claude.open_with(&[], 120);
    window.ask("go", "first answer");
    window.wait_for("5h 80%");
    window.send("survey it all");
    window
}

#[test]
fn terminal_one_question_gives_a_burst_a_cheaper_model() {
    let (_sandbox, claude, _) = subscribers::<Claude, Codex>();
    let window = start_a_burst(&claude);
    manual::assert_screen(
        "Go on with a cheaper model",
        &window.wait_for("3 subagents are starting, and 20% of your 5-hour limit is left"),
    );

    window.choose("2", "second answer");

    claude.model().wait_for(Kind::Subagent, 3);
    for request in claude.model().requests(Kind::Subagent) {
        assert!(request.body["model"].as_str().unwrap().contains("haiku"));
    }
}

/// An agent whose task is its kind's name.
fn agent(kind: &str, model: Option<&str>) -> Step {
    let task = format!("task of {kind} on {}.", model.unwrap_or("its own"));
    let mut input = json!({"description": "Scripted task", "prompt": task, "subagent_type": kind});
    if let Some(model) = model {
        input["model"] = model.into();
    }
    Step::tool("Agent", input)
}

#[test]
fn terminal_each_agent_gets_a_cheaper_model_or_keeps_its_own() {
    let (sandbox, claude, _) = subscribers::<Claude, Codex>();
    claude.add_settings(json!({"model": "opus", "env": {"CLAUDE_CODE_SUBAGENT_MODEL": "haiku"}}));
    let define =
        |name, model| format!("---\nname: {name}\ndescription: Looks\nmodel: {model}\n---\nLook.");
    sandbox.write("project/.claude/agents/a.md", define("scout", "haiku"));
    sandbox.write(".claude/agents/team/b.md", define("critic", "sonnet"));
    let expected = [
        ("scout", None, "claude-haiku-5-5"),
        ("critic", None, "claude-haiku-5-5"),
        ("general-purpose", None, "claude-haiku-5-5"),
        ("general-purpose", Some("opus"), "claude-sonnet-5-6"),
        ("Explore", None, "claude-sonnet-5-6"),
    ];
    let window = start_these(&claude, expected.map(|(kind, model, _)| agent(kind, model)));
    window.wait_for("2. Go on with a cheaper model for 3 of them: haiku or sonnet");

    println!("{}", window.choose("2", "second answer"));

    claude.model().wait_for(Kind::Subagent, expected.len());
    let requests = claude.model().requests(Kind::Subagent);
    for (kind, model, runs_on) in expected {
        let task = format!("task of {kind} on {}.", model.unwrap_or("its own"));
        let request = requests.iter().find(|request| request.contains(&task)).unwrap();
        assert_eq!(request.body["model"], runs_on, "{task}");
    }
}

#[test]
fn terminal_a_burst_waits_through_ordinary_typing_and_can_be_stopped() {
    let (_sandbox, claude, _) = subscribers::<Claude, Codex>();
    let window = start_these(&claude, [(); 3].map(|()| agent("general-purpose", Some("haiku"))));
    assert!(!window.wait_for(QUESTION).contains("cheaper"));
    window.keys(&["Enter"]);
    window.type_text("1");
    // Longer than the host lets a mod's hook run.
    std::thread::sleep(std::time::Duration::from_secs(12));
    window.type_text(" more thing");
    window.keys(&["C-u"]);

    window.choose("3", "second answer");

    assert_eq!(claude.model().requests(Kind::Subagent).len(), 0);
    assert_eq!(claude.model().last_request().count("usage limit is near"), 3);
}

#[test]
fn terminal_an_interrupt_closes_the_question_and_starts_no_agent() {
    let (_sandbox, claude, _) = subscribers::<Claude, Codex>();
    let window = start_a_burst(&claude);
    window.wait_for(QUESTION);

    window.press_until("Escape", "nterrupted");

    window.wait_until("no question", |screen| !screen.contains(QUESTION));
    window.ask("1", "second answer");
    assert_eq!(claude.model().requests(Kind::Subagent).len(), 0);
}

#[test]
fn terminal_a_setting_silences_the_question() {
    let (sandbox, claude, _) = subscribers::<Claude, Codex>();
    sandbox.configure("saturation-check.ask_before_subagents", "false");

    let window = start_a_burst(&claude);

    claude.model().wait_for(Kind::Subagent, 3);
    assert!(!window.screen().contains(QUESTION));
}

#[test]
fn a_headless_burst_is_not_held_up() {
    let (_sandbox, claude, _) = subscribers::<Claude, Codex>();
    let tasks = ["task one", "task two", "task three"].map(Step::delegate);
    let near = |step: Step| step.limit(95, minutes_from_now(120));
    claude
        .model()
        .script([near(Step::shell("echo")), near(tasks.into_iter().reduce(Step::and).unwrap())]);

    claude.ask("go");

    assert_eq!(claude.model().requests(Kind::Subagent).len(), 3);
}
