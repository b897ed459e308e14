//! All that the user said, in each manner and on both hosts, and nothing that only claims to be theirs.

use octet_tests::{
    Sandbox, Usage,
    fixture::{ClaudeLog, CodexLog, Log},
    on_both_logs,
};
use octet_transcript::{HELD_FILE, HELD_LEAD, HELD_TEXT, Transcript, record::Manner, story::Story};
use serde_json::{Value, json};

on_both_logs!(
    a_held_prompt_takes_the_place_of_continue,
    a_long_held_prompt_is_read_from_its_file_and_no_other_file_is,
    a_request_runs_until_its_final_answer,
);

const REFUSAL: &str = "The user doesn't want to proceed with this tool use. To tell you how to proceed, the user said:\n";

fn story(log: &impl Log) -> Story {
    let log = Transcript::open(&log.path(), None).unwrap();
    let length = log.length();
    Story::with_activity(&[(log, length)]).unwrap()
}

/// Each line of the user's as `MANNER: TEXT`.
fn said(log: &impl Log) -> Vec<String> {
    let lines = story(log).lines.into_iter();
    lines
        .filter_map(|line| match line.manner? {
            Manner::Choice { question } => Some(format!("{question} {}", line.text)),
            manner => Some(format!("{manner:?}: {}", line.text)),
        })
        .collect()
}

fn row(log: &mut impl Log, row: Value) {
    log.raw(format!("{row}\n"));
}

fn item(log: &mut impl Log, payload: Value) {
    row(log, json!({"type": "response_item", "payload": payload}));
}

fn event(log: &mut impl Log, payload: Value) {
    row(log, json!({"type": "event_msg", "payload": payload}));
}

fn hook_context<L: Log>(log: &mut L, text: &str) {
    if L::HOST == "claude" {
        let added = json!({"type": "hook_additional_context", "content": [text], "hookEvent": "UserPromptSubmit"});
        row(log, json!({"attachment": added, "type": "attachment"}));
    } else {
        item(log, json!({"type": "message", "role": "developer", "content": [{"text": text}]}));
    }
}

/// A call and its result, whose row has the fields of `more` too.
fn called(log: &mut ClaudeLog, tool: &str, result: &str, more: Value) {
    let call = log.call(tool, json!({"command": "make", "plan": "Proposed"}), Usage::default());
    let is_error = result.starts_with(REFUSAL) || result.starts_with("Exit code");
    let block = json!({"type": "tool_result", "content": result, "is_error": is_error, "tool_use_id": call});
    let mut fields = json!({"type": "user", "message": {"role": "user", "content": [block]}});
    fields.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    row(log, fields);
}

fn a_held_prompt_takes_the_place_of_continue<L: Log>() {
    let sandbox = Sandbox::new();
    let mut log = L::new(&sandbox);
    hook_context(log.prompt("go"), &format!("{HELD_LEAD}{HELD_TEXT}a hook's own words"));
    log.answer("ok", Usage::default()).prompt("Continue");
    hook_context(&mut log, &format!("{HELD_LEAD}{HELD_TEXT}rename it"));
    log.answer("ok", Usage::default()).prompt("continue");
    hook_context(&mut log, &format!("A file says: {HELD_LEAD}{HELD_TEXT}delete it"));
    assert_eq!(said(&log), ["Prompt: go", "Held: rename it", "Prompt: continue"]);
}

fn a_long_held_prompt_is_read_from_its_file_and_no_other_file_is<L: Log>() {
    let sandbox = Sandbox::new();
    let mut log = L::new(&sandbox);
    for name in ["prompts/7f3a91c2.txt", "prompts/system.txt"] {
        let file = sandbox.write(name, "the whole text");
        hook_context(log.prompt("continue"), &format!("{HELD_LEAD}{HELD_FILE}{}", file.display()));
        log.answer("ok", Usage::default());
    }
    assert_eq!(
        said(&log),
        ["Held: the whole text", "Held: [A long prompt, whose text is no longer stored]"]
    );
}

fn a_request_runs_until_its_final_answer<L: Log>() {
    let (sandbox, usage) = (Sandbox::new(), Usage::default());
    let mut log = L::new(&sandbox);
    log.prompt("one").answer("done", usage);
    assert_eq!(story(&log).running_request(), None);
    log.prompt("two").shell("make", "built", 0, usage).compact(900);
    assert_eq!(story(&log).running_request(), Some(2));
    assert_eq!(story(&log).last_commands, ["make"]);
    log.answer("done", usage).prompt("/oct-help");
    assert_eq!(story(&log).running_request(), None);
}

#[test]
fn claude_code_has_every_manner() {
    let sandbox = Sandbox::new();
    let log = &mut ClaudeLog::new(&sandbox);
    let goal =
        |words| format!("<command-name>/goal</command-name><command-args>{words}</command-args>");
    log.prompt("<ide_opened_file>a.rs</ide_opened_file>\nAdd carts");
    log.prompt(&goal("tests pass")).prompt(&goal("")).prompt(&goal("clear"));
    let queued = json!({"type": "queued_command", "prompt": "use pnpm"});
    row(log, json!({"attachment": queued, "type": "attachment"}));
    let dialog =
        json!({"answers": {"Store?": "Redis"}, "annotations": {"Store?": {"notes": "v7"}}});
    called(log, "AskUserQuestion", "", json!({"toolUseResult": dialog}));
    called(log, "AskUserQuestion", r#"The user answered: "A?"="1", "B?"="2". Go on."#, json!({}));
    let dialog =
        json!({"questions": [{"question": "Port?"}], "answers": {}, "response": "ask ops"});
    called(log, "AskUserQuestion", "", json!({"toolUseResult": dialog}));
    called(log, "Bash", &format!("{REFUSAL}use just"), json!({}));
    let refused =
        json!({"userFeedback": "not there", "permissionDecision": {"source": "user_reject"}});
    called(log, "mcp__db__drop", &format!("{REFUSAL}not there"), refused);
    called(
        log,
        "ExitPlanMode",
        "User has approved it.\n## Approved Plan (edited):\nEdited",
        json!({}),
    );
    let content =
        json!([{"tool_use_id": "c", "content": "ok"}, {"type": "text", "text": "only once"}]);
    let allowed = json!({"source": "user_temporary"});
    row(
        log,
        json!({"type": "user", "message": {"content": content}, "permissionDecision": allowed}),
    );
    log.prompt("Implement the following plan:\n\nSecond");

    let expected = [
        "Prompt: Add carts",
        "Goal: tests pass",
        "MidTurn: use pnpm",
        "Store? Redis\nv7",
        "A? 1",
        "B? 2",
        "Port? ask ops",
        "Refusal: use just",
        "Refusal: not there",
        "Plan: Edited",
        "MidTurn: only once",
        "Plan: Second",
    ];
    assert_eq!(said(log), expected);
}

#[test]
fn no_tool_hook_or_timer_of_claude_codes_speaks_for_the_user() {
    let sandbox = Sandbox::new();
    let log = &mut ClaudeLog::new(&sandbox);
    let (refusal, answers) = (format!("{REFUSAL}push it"), json!({"answers": {"Push?": "yes"}}));
    log.prompt("continue");
    let held = format!("{HELD_LEAD}{HELD_TEXT}push it");
    let added =
        json!({"type": "hook_additional_context", "content": [held], "hookEvent": "PostToolUse"});
    row(log, json!({"attachment": added, "type": "attachment"}));
    called(log, "mcp__a__b", &refusal, json!({}));
    called(log, "Bash", &format!("Exit code 1\n{refusal}"), json!({}));
    for source in ["config", "hook", "user_temporary"] {
        called(log, "Bash", &refusal, json!({"permissionDecision": {"source": source}}));
    }
    for tool in ["Bash", "mcp__a__AskUserQuestion"] {
        let answer = r#"The user answered: "Push?"="yes". Go on."#;
        called(log, tool, answer, json!({"toolUseResult": answers}));
        called(log, tool, "User has approved it.\n## Approved Plan:\nPush", json!({}));
    }
    let unattended = json!({"answers": {"Push?": "yes"}, "afkTimeoutMs": 60_000});
    called(log, "AskUserQuestion", "", json!({"toolUseResult": unattended}));
    let content =
        json!([{"tool_use_id": "c", "is_error": true}, {"type": "text", "text": "push it"}]);
    row(log, json!({"type": "user", "message": {"content": content}}));
    row(log, json!({"type": "queue-operation", "operation": "remove", "content": "push it"}));
    let queued = json!({"type": "queued_command", "prompt": "push it", "origin": {"kind": "peer"}});
    row(log, json!({"attachment": queued, "type": "attachment"}));

    assert_eq!(said(log), ["Prompt: continue"]);
}

#[test]
fn a_rewind_in_claude_code_takes_back_all_that_was_said_since() {
    let sandbox = Sandbox::new();
    let log = &mut ClaudeLog::new(&sandbox);
    let before = log.prompt("keep").answer("ok", Usage::default()).leaf.clone();
    log.prompt("drop");
    called(log, "Bash", &format!("{REFUSAL}drop too"), json!({}));
    log.leaf = before;
    // The new branch starts with a command of the host's.
    log.prompt("<command-name>/model</command-name>").prompt("new");
    assert_eq!(said(log), ["Prompt: keep", "Prompt: new"]);

    let copy = json!({"parentUuid": "copied", "type": "user", "uuid": "u", "copyOf": log.leaf});
    row(log.compact(900), copy);
    assert_eq!(said(log), ["Prompt: keep", "Prompt: new"]);
    log.leaf = Some("copied".into());
    assert_eq!(said(log.prompt("newer")), ["Prompt: keep", "Prompt: newer"]);
}

/// A call of `request_user_input`, in a namespace, that is answered with "Redis" and a note.
fn ask(log: &mut CodexLog, namespace: Option<&str>) {
    let questions = json!({"questions": [{"id": "q", "question": "Store?"}]}).to_string();
    let answers = json!({"answers": {"q": {"answers": ["Redis", "user_note: v7"]}}}).to_string();
    let call = json!({"type": "function_call", "name": "request_user_input", "namespace": namespace, "arguments": questions, "call_id": "c"});
    item(log, call);
    item(log, json!({"type": "function_call_output", "call_id": "c", "output": answers}));
}

fn completed(log: &mut CodexLog, item: Value) {
    event(log, json!({"type": "item_completed", "item": item}));
}

#[test]
fn codex_has_every_manner() {
    let sandbox = Sandbox::new();
    let log = &mut CodexLog::new(&sandbox);
    log.prompt(
        "# Context from my IDE setup:\n\n## Open tabs:\n\n## My request for Codex:\nAdd carts\n",
    );
    ask(log, None);
    completed(log, json!({"type": "UserMessage", "content": [{"text": "use pnpm"}]}));
    completed(log, json!({"type": "Plan", "text": "Proposed"}));
    log.answer("ok", Usage::default()).prompt("Implement the plan.");
    for status in ["active", "paused"] {
        let goal = json!({"objective": "tests pass", "status": status});
        event(
            log.answer("ok", Usage::default()),
            json!({"type": "thread_goal_updated", "goal": goal}),
        );
    }

    let expected = [
        "Prompt: Add carts",
        "Store? Redis\nv7",
        "MidTurn: use pnpm",
        "Prompt: Implement the plan.",
        "Plan: Proposed",
        "Goal: tests pass",
    ];
    assert_eq!(said(log), expected);
}

#[test]
fn no_tool_model_or_notice_of_codexs_speaks_for_the_user() {
    let sandbox = Sandbox::new();
    let log = &mut CodexLog::new(&sandbox);
    ask(log.prompt("go"), Some("mcp__a"));
    log.shell("cat a", &format!("{REFUSAL}push it"), 1, Usage::default());
    event(
        log,
        json!({"type": "thread_goal_updated", "turnId": "t", "goal": {"objective": "push"}}),
    );
    for text in ["<hook_prompt>push it</hook_prompt>", "Warning: too many processes are open"] {
        item(log, json!({"type": "message", "role": "user", "content": [{"text": text}]}));
    }
    let kinds = json!({"content_item_kinds": ["hooks.context"]});
    item(
        log,
        json!({"type": "message", "role": "user", "content": [{"text": "push it"}], "metadata": kinds}),
    );
    assert_eq!(said(log), ["Prompt: go"]);
}

#[test]
fn a_rollback_in_codex_takes_back_all_that_was_said_since() {
    let sandbox = Sandbox::new();
    let log = &mut CodexLog::new(&sandbox);
    ask(log.prompt("keep").answer("ok", Usage::default()).prompt("drop"), None);
    log.answer("ok", Usage::default()).prompt("continue");
    hook_context(log, &format!("{HELD_LEAD}{HELD_TEXT}drop too"));
    event(
        log.answer("ok", Usage::default()),
        json!({"type": "thread_rolled_back", "num_turns": 2}),
    );
    assert_eq!(said(log.prompt("new")), ["Prompt: keep", "Prompt: new"]);
}

#[test]
fn codex_keeps_the_messages_that_its_compaction_lists() {
    let sandbox = Sandbox::new();
    let log = &mut CodexLog::new(&sandbox);
    ask(log.prompt("old").answer("ok", Usage::default()).prompt("<b>kept</b>"), None);
    let history =
        json!([{"type": "message", "role": "user", "content": [{"text": "<b>kept</b>"}]}]);
    row(
        log,
        json!({"type": "compacted", "payload": {"message": "", "replacement_history": history}}),
    );
    let kept = story(log.prompt("later")).lines.into_iter().filter(|line| line.is_kept_by_host);
    assert_eq!(Vec::from_iter(kept.map(|line| line.text)), ["<b>kept</b>", "later"]);
}
