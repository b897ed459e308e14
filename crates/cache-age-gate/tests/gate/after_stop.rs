//! The prompt after a stop.

use octet_tests::{
    Run, Sandbox,
    fixture::{ClaudeLog, CodexLog, Log, filler},
    on_both_logs,
};

use crate::{idle, reply, stops, submit};

on_both_logs!(continue_replays_the_whole_prompt_once, anything_else_replays_nothing);

const PROMPT: &str = "rename $(x) to \"y\"\n  with token=abcd1234efgh5678ijkl ✓";

fn stopped<L: Log>(prompt: &str) -> (Sandbox, L) {
    let (sandbox, log) = idle::<L>(90_000, 300);
    assert!(stops(submit(&sandbox, &log, prompt)));
    (sandbox, log)
}

#[track_caller]
fn added(sandbox: &Sandbox, log: &impl Log, prompt: &str) -> String {
    let said = reply(submit(sandbox, log, prompt));
    assert!(said.get("decision").is_none());
    said["hookSpecificOutput"]["additionalContext"].as_str().unwrap_or_default().to_owned()
}

#[track_caller]
fn refusal(run: Run) -> String {
    let said = reply(run);
    assert_eq!(said["decision"], "block");
    said["reason"].as_str().unwrap().to_owned()
}

fn continue_replays_the_whole_prompt_once<L: Log>() {
    let (sandbox, log) = stopped::<L>(PROMPT);
    assert!(added(&sandbox, &log, "  ConTinue \n").ends_with(PROMPT));
    assert_eq!(added(&sandbox, &log, "continue"), "");
    let actions = sandbox.journal().into_iter().map(|entry| entry["action"].to_string());
    assert!(actions.zip(["stopped", "went_on"]).all(|(action, name)| action.contains(name)));
}

fn anything_else_replays_nothing<L: Log>() {
    for next in [PROMPT, "continue the refactor", &format!("{PROMPT}continue")] {
        let (sandbox, log) = stopped::<L>(PROMPT);
        assert!(!added(&sandbox, &log, next).contains("rename"));
        assert_eq!(added(&sandbox, &log, "continue"), "");
    }
}

#[test]
fn a_machines_prompt_in_between_does_not_use_it_up() {
    let (sandbox, log) = stopped::<ClaudeLog>(PROMPT);
    assert_eq!(added(&sandbox, &log, "<task-notification>done"), "");
    assert!(added(&sandbox, &log, "continue").ends_with(PROMPT));
}

#[test]
fn a_long_prompt_is_pointed_to_in_a_private_file() {
    let prompt = filler(1, 50_000);
    let (sandbox, log) = stopped::<ClaudeLog>(&prompt);
    assert!(refusal(submit(&sandbox, &log, "continue")).contains("too long"));
    let text = added(&sandbox, &log, "continue");
    let file = text.rsplit(" in ").next().unwrap();
    assert_eq!(sandbox.read(file), prompt);
    #[cfg(unix)]
    assert_eq!(
        std::os::unix::fs::MetadataExt::mode(&std::fs::metadata(file).unwrap()) & 0o777,
        0o600
    );
}

#[test]
fn an_expired_prompt_is_not_sent_and_not_lost() {
    let (sandbox, log) = stopped::<ClaudeLog>(PROMPT);
    let late = || submit(&sandbox, &log, "continue").env("OCTET_CACHE_AGE_GATE_REPLAY_FOR", "0s");
    let message = refusal(late());
    assert_eq!(sandbox.read(message.rsplit(" in ").next().unwrap()), PROMPT);
    assert!(reply(late()).is_null());
}

#[test]
fn what_the_host_would_have_attached_is_named_before_the_text_goes_alone() {
    fn problem<L: Log>(prompt: &str) -> Option<String> {
        let (sandbox, log) = stopped::<L>(prompt);
        sandbox.write("project/plan.md", "");
        let reason = reply(submit(&sandbox, &log, "continue"))["reason"].as_str()?.to_owned();
        assert!(added(&sandbox, &log, "continue").ends_with(prompt));
        Some(reason)
    }
    assert!(problem::<CodexLog>("[Image #1] why?").unwrap().contains("an image"));
    assert!(problem::<ClaudeLog>("follow @plan.md.").unwrap().contains("@ mention"));
    assert!(problem::<ClaudeLog>("/review 12").unwrap().contains("a skill"));
    assert!(problem::<CodexLog>("now $review it").unwrap().contains("a skill"));
    assert_eq!(problem::<ClaudeLog>("/tmp/a has @Override, ask me@plan.md"), None);
    assert_eq!(problem::<CodexLog>("is $5 in $HOME or @plan.md"), None);
}

#[test]
fn a_stopped_prompt_and_a_draft_go_at_the_first_prompt_after_their_week() {
    let (sandbox, log) = idle::<ClaudeLog>(9000, 1);
    let files =
        [("prompts/a.txt", 8), ("drafts/a.md", 400), ("prompts/b.txt", 6)].map(|(name, days)| {
            let path = sandbox.write(format!(".octet/{name}"), "unmasked");
            let then = std::time::SystemTime::now() - std::time::Duration::from_secs(days * 86_400);
            std::fs::File::options().write(true).open(&path).unwrap().set_modified(then).unwrap();
            path
        });
    assert!(!stops(submit(&sandbox, &log, "go on")));
    assert_eq!(files.map(|path| path.exists()), [false, false, true]);
}
