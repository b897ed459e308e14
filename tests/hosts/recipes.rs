//! The ready-made hooks of `saturation-check hook`, merged into each host's settings.

use octet_tests::{Host, Sandbox, Step, on_both_hosts, wait_until};
use serde_json::Value;

on_both_hosts!(
    terminal_recipes_run_at_their_events_and_survive_an_upgrade,
    a_sessions_end_is_logged
);

fn with_recipes<H: Host>(recipes: &[&str]) -> (Sandbox, H) {
    let (sandbox, host) = H::with_octet(&[]);
    let file = if H::NAME == "claude" { ".claude/settings.json" } else { ".codex/hooks.json" };
    let mut settings: Value = serde_json::from_str(&sandbox.read(file)).unwrap();
    for recipe in recipes {
        let hook = ["hook", recipe, "--host", H::NAME, "--threshold", "10%"];
        let block = sandbox.run(sandbox.bin("saturation-check"), hook).output().success().json();
        for (event, groups) in block["hooks"].as_object().unwrap() {
            let earlier = settings["hooks"][event].as_array().cloned().unwrap_or_default();
            settings["hooks"][event] = earlier.into_iter().chain([groups[0].clone()]).collect();
        }
    }
    sandbox.write(file, settings.to_string());
    sandbox.install(&[]).success();
    host.trust_hooks();
    (sandbox, host)
}

fn work(sandbox: &Sandbox, answer: &str) -> [Step; 3] {
    [Step::shell("echo"), Step::shell("echo"), Step::say(answer)]
        .map(|step| step.context(150_000).once_logged(sandbox))
}

fn terminal_recipes_run_at_their_events_and_survive_an_upgrade<H: Host>() {
    let (sandbox, host) =
        with_recipes::<H>(&["save-note", "warn-mid-turn", "note-before-compaction"]);
    let notes = || {
        sandbox
            .run(sandbox.bin("octet"), ["notes", "--json"])
            .output()
            .json()
            .as_array()
            .unwrap()
            .len()
    };
    host.model().script(work(&sandbox, "first answer"));
    let window = host.open();

    let screen = window.ask("port the importer", "first answer");
    assert!(
        screen.split("first answer").next().unwrap().contains("Context is 150k tokens"),
        "{screen}"
    );
    wait_until("a note at the threshold", || notes() == 1);

    window.compact::<H>();
    wait_until("a note before the compaction", || notes() == 2);
}

fn a_sessions_end_is_logged<H: Host>() {
    let (sandbox, host) = with_recipes::<H>(&["log-at-exit"]);
    host.model().script(work(&sandbox, "done"));

    host.ask("go");

    let log = || fs_err::read_to_string(sandbox.home().join("context.jsonl")).unwrap_or_default();
    wait_until("the reading", || log().contains("\"tokens\":150050"));
}
