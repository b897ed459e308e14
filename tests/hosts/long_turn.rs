//! What a user of Codex hears of a usage limit while a turn is running.

use std::sync::mpsc::channel;

use octet_tests::{Codex, Host, Kind, Sandbox, Step, fixture::minutes_from_now, manual};

const WARNING: &str = "5-hour limit is 88% used";
const QUESTION: &str = "3 subagents are starting, and 20% of your 5-hour limit is left";

fn warns_before_the_turn_ends(sandbox: &Sandbox, codex: &Codex) {
    let (reset, (release, held)) = (minutes_from_now(120), channel::<()>());
    let steps = [
        Step::shell("echo one"),
        Step::shell("echo two"),
        Step::shell("echo three"),
        Step::say("all done").before(move || _ = held.recv()),
    ];
    codex.model().script(steps.map(|step| step.limit(88, reset)));
    let window = codex.open();

    window.send("port the importer");

    println!("{}", window.wait_for(WARNING));
    drop(release);
    window.wait_for("all done");
    let screen = window.wait_until_idle();
    assert!(screen.matches(WARNING).count() == 1 && !screen.contains("Hook failed"), "{screen}");
    assert!(!codex.model().last_request().contains(WARNING));
    assert!(!sandbox.octet_home().join("errors.log").exists());
}

#[test]
fn terminal_the_warning_comes_inside_the_turn() {
    let (sandbox, codex) = Codex::with_octet(&[]);
    warns_before_the_turn_ends(&sandbox, &codex);
}

#[test]
fn terminal_it_does_so_without_the_mcp_server_too() {
    let (sandbox, codex) = Codex::with_octet(&[]);
    let uninstall = sandbox.run(sandbox.bin("octet"), ["uninstall", "--only", "compact-queue"]);
    assert!(uninstall.output().success().stdout.contains("run /hooks"));
    codex.trust_hooks();
    warns_before_the_turn_ends(&sandbox, &codex);
}

fn burst() -> Step {
    let tasks = ["task one", "task two", "task three"].map(Step::delegate_in_background);
    tasks.into_iter().reduce(Step::and).unwrap()
}

#[test]
fn terminal_a_burst_of_subagents_waits_until_the_user_says_to_go_on() {
    let (_sandbox, codex) = Codex::with_octet(&[]);
    let (reset, model) = (minutes_from_now(120), codex.model());
    let steps = [
        Step::say("first answer"),
        burst(),
        Step::say("second answer"),
        burst(),
        Step::say("third answer"),
        burst(),
        Step::say("fourth answer"),
    ];
    model.script(steps.map(|step| step.limit(80, reset)));
    let window = codex.open();
    window.ask("go", "first answer");

    // Words from before the question are no answer to it.
    let screen = window.ask("go on and survey it all", "second answer");
    println!("{screen}");
    assert_eq!(screen.matches(QUESTION).count(), 1);
    manual::assert_screen("Octet is holding them back", &screen);
    assert_eq!(model.last_request().count("wait for their answer"), 3);

    window.ask("survey only the tests", "third answer");
    assert_eq!(model.last_request().count("wait for their answer"), 6);
    assert_eq!(model.requests(Kind::Subagent).len(), 0);

    window.send("Yes, go on.");
    model.wait_for(Kind::Subagent, 3);
}

#[test]
fn a_headless_burst_is_not_held_up() {
    let (_sandbox, codex) = Codex::with_octet(&[]);
    let steps = [Step::shell("echo"), burst(), Step::say("done")];
    let reset = minutes_from_now(120);
    codex.model().script(steps.map(|step| step.limit(95, reset)));

    codex.ask("go");

    let results = codex.model().last_request().tool_results();
    assert_eq!(results.iter().filter(|it| it.text.contains("task_name")).count(), 3);
}
