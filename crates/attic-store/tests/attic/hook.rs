//! What sessions are given, and `stats`.

use octet_tests::{
    Run, Sandbox, Usage, assert_fails_open,
    fixture::{ClaudeLog, CodexLog, Log, filler},
};
use serde_json::{Value, json};

use crate::{INDEX, PROGRAM, attic, attics_own, ok, stash};

fn hook<L: Log>(sandbox: &Sandbox, log: &L, name: &str, prompt: &str) -> Run {
    let mut event = log.event(name);
    (event["source"], event["prompt"]) = ("startup".into(), prompt.into());
    attic(sandbox, "on-event --host").arg(L::HOST).stdin(event.to_string())
}

#[track_caller]
fn added(run: Run) -> String {
    let reply: Value = serde_json::from_str(&run.output().success().stdout).unwrap_or_default();
    reply["hookSpecificOutput"]["additionalContext"].as_str().unwrap_or_default().to_owned()
}

fn start(sandbox: &Sandbox) -> String {
    added(hook(sandbox, &ClaudeLog::new(sandbox), "SessionStart", ""))
}

#[test]
fn without_an_attic_nothing_is_said_or_made_unless_a_default_is_chosen() {
    let sandbox = Sandbox::new();
    assert_eq!(start(&sandbox), "");
    let chosen = || hook(&sandbox, &ClaudeLog::new(&sandbox), "SessionStart", "");
    sandbox.write(".octet/config.json", r#"{"attic-store": {"level": "lite"}}"#);
    assert!(added(chosen()).starts_with("Attic, level lite"));
    let text = added(chosen().env("ATTIC_DEFAULT_MODE", "Ultra"));
    assert!(
        text.starts_with("Attic, level ultra")
            && !text.contains("Recent:")
            && !sandbox.project().join(".attic").exists()
    );

    sandbox.write(INDEX, "My things");
    assert_eq!(start(&sandbox), "");
}

#[test]
fn any_number_of_items_keeps_to_the_budget_with_pins_and_the_newest() {
    let sandbox = Sandbox::new();
    for number in 0..500 {
        attics_own(
            &sandbox,
            &format!("item-{number}"),
            if number < 50 { "pinned: true\n" } else { "" },
        );
    }
    stash(&sandbox, "newest --type workaround", &filler(1, 80_000));

    let text = start(&sandbox);

    let index = text.split_once("\n\n").unwrap().1;
    let shown = index.lines().filter(|line| line.starts_with("- ")).count();
    assert!(index.len() <= 6144 && index.lines().count() <= 120 && shown > 100, "{index}");
    assert!(
        index.contains("- item-0 · finding · the hook of item-0\nRecent:\n- newest")
            && index.contains("… (needs review)")
    );
    assert!(index.ends_with(&format!(
        "+ {0} older item(s) not shown: finding({0}). Recall finds them.",
        501 - shown
    )));
}

#[test]
fn the_index_follows_our_changes_and_anybody_elses() {
    let sandbox = Sandbox::new();
    stash(&sandbox, "a", "one");
    assert!(start(&sandbox).ends_with("Recent:\n- a · finding · one"));
    ok(&sandbox, "pin a");
    assert!(start(&sandbox).ends_with("Pinned:\n- a · finding · one"));
    attics_own(&sandbox, "b", "pinned: true\n");
    assert!(
        start(&sandbox).ends_with("Pinned:\n- b · finding · the hook of b\n- a · finding · one")
    );
}

#[test]
fn a_level_belongs_to_its_session_and_its_subagents() {
    let sandbox = Sandbox::new();
    stash(&sandbox, "a", "one");
    let (one, other) = (CodexLog::new(&sandbox), CodexLog::new(&sandbox));
    let levels = |name| {
        [&one, &other]
            .map(|log| added(hook(&sandbox, log, name, "")).split('.').next().unwrap().to_owned())
    };
    for (prompt, level) in [
        ("$attic:attic ULTRA", "Attic, level ultra"),
        (" Stop attic", ""),
        ("$attic what", ""),
        ("$attic", "Attic, level full"),
    ] {
        hook(&sandbox, &one, "UserPromptSubmit", prompt).output();
        assert_eq!(
            [levels("SessionStart"), levels("SubagentStart")],
            [[level, "Attic, level full"]; 2],
            "{prompt}"
        );
    }
    ok(&sandbox, &format!("level lite --session {}", one.id()));
    assert_eq!(levels("SubagentStart"), ["", "Attic, level full"]);
}

#[test]
fn stats_count_only_the_models_own_use_and_say_when_it_does_not_pay() {
    let sandbox = Sandbox::new();
    stash(&sandbox, "a", "one");
    let row = json!({"type": "attachment", "attachment": {"type": "hook_additional_context", "content": [start(&sandbox)]}});
    let (mut log, usage) = (ClaudeLog::new(&sandbox), Usage::default());
    log.prompt("go")
        .raw(format!("{row}\n"))
        .shell("attic-store stash --slug a", "attic:a", 0, usage)
        .answer("See attic:a", usage);
    assert!(
        ok(&sandbox, "stats").contains("0 recalls and 0 citations")
            && ok(&sandbox, "stats").contains("costs more than it returns")
    );

    CodexLog::new(&sandbox)
        .prompt("go")
        .shell("attic-store recall a", "attic:a attic:a", 0, usage)
        .answer("As attic:a says", usage);

    let stats = attic(&sandbox, "stats --json").output().json();
    assert_eq!(
        json!([stats["recalls"], stats["citations"], stats["uses"], stats["costs_more"]]),
        json!([1, 1, 1, false])
    );
}

#[test]
fn the_hook_fails_open() {
    assert_fails_open(PROGRAM, |sandbox| ClaudeLog::new(sandbox).event("SessionStart"));
}
