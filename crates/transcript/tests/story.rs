//! What the story makes of rows that real logs have.

use octet_tests::{
    Sandbox, Usage,
    fixture::{ClaudeLog, CodexLog, Log},
};
use octet_transcript::{Transcript, story::Story};
use serde_json::{Value, json};

fn story(log: &impl Log) -> Story {
    let log = Transcript::open(&log.path(), None).unwrap();
    let length = log.length();
    Story::read(&[(log, length)]).unwrap()
}

fn prompts(log: &impl Log) -> Vec<String> {
    story(log).lines.into_iter().filter(|line| line.by_user()).map(|line| line.text).collect()
}

fn codex_row(kind: &str, payload: Value) -> String {
    format!("{}\n", json!({"timestamp": "2026-03-01T12:00:00Z", "type": kind, "payload": payload}))
}

#[test]
fn a_failed_codex_command_is_a_failure_in_every_form() {
    let output = |text: &str| {
        codex_row(
            "response_item",
            json!({"type": "function_call_output", "call_id": "c", "output": text}),
        )
    };
    let end = |fields: &str| {
        format!(
            r#"{{"type":"event_msg","payload":{{"type":"exec_command_end","call_id":"c",{fields}}}}}"#
        ) + "\n"
    };
    for (ending, has_failed) in [
        (
            output(
                "Chunk ID: 1\nProcess exited with code 2\nOutput:\nthe child exited with code 0",
            ),
            true,
        ),
        (output(r#"{"output":"no","metadata":{"exit_code":1}}"#), true),
        (output("exec_command failed: no such folder"), true),
        (output("Process running with session ID 7\nOutput:\n") + &end(r#""exit_code":101"#), true),
        (end(r#""status":"declined""#), true),
        (
            output("Chunk ID: 1\nProcess exited with code 0\nOutput:\nProcess exited with code 1"),
            false,
        ),
        (
            output(r#"{"output":"yes","metadata":{"exit_code":0}}"#) + &end(r#""exit_code":0"#),
            false,
        ),
    ] {
        let call = json!({"type": "function_call", "name": "exec_command", "call_id": "c", "arguments": r#"{"cmd":"make"}"#});
        let sandbox = Sandbox::new();
        let mut log = CodexLog::new(&sandbox);
        log.prompt("go").raw(codex_row("response_item", call)).raw(&ending);
        assert_eq!(
            story(&log).failure.map(|it| it.command),
            has_failed.then(|| "make".into()),
            "{ending}"
        );
    }
}

#[test]
fn what_another_agent_sends_is_not_the_users() {
    let sandbox = Sandbox::new();
    let (mut claude, mut codex) = (ClaudeLog::new(&sandbox), CodexLog::new(&sandbox));
    for text in
        ["keep the form", "<teammate-message id=\"t\">drop the tests", "<channel source=\"x\">hi"]
    {
        claude.prompt(text).answer("ok", Usage::default());
        codex.prompt(text).answer("ok", Usage::default());
    }
    assert_eq!([prompts(&claude), prompts(&codex)], [["keep the form"]; 2]);
}

#[test]
fn a_message_in_mid_turn_counts_once_however_the_host_records_it() {
    let queue = |operation: &str, content: Value| json!({"type": "queue-operation", "operation": operation, "content": content});
    let attached = |text: &str| json!({"type": "attachment", "attachment": {"type": "queued_command", "commandMode": "prompt", "prompt": text}});
    let enqueued =
        ["<task-notification>done", "one", "two"].map(|text| queue("enqueue", text.into()));
    let removed = [queue("remove", "one".into()), queue("remove", "two".into())];
    for rows in [
        [&enqueued[..], &[(); 3].map(|()| queue("remove", Value::Null))].concat(),
        [&enqueued[..], &removed, &[attached("one"), attached("two")]].concat(),
    ] {
        let sandbox = Sandbox::new();
        let mut log = ClaudeLog::new(&sandbox);
        log.prompt("go").raw(rows.iter().map(|row| format!("{row}\n")).collect::<String>());
        assert_eq!(prompts(&log), ["go", "one", "two"]);
    }
}

#[test]
fn half_an_emoji_costs_no_prompt() {
    let sandbox = Sandbox::new();
    let mut log = ClaudeLog::new(&sandbox);
    log.raw("{\"type\":\"user\",\"message\":{\"content\":\"never push \\ud83d\"}}\n");
    assert_eq!(prompts(&log), ["never push \u{fffd}"]);
}
