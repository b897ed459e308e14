//! What can be told of a row without parsing it. Most of a log's bytes are passed over this way.
//!
//! These rely on the host's compact JSON and its order of keys. A row that is written otherwise is
//! parsed like any other.

use crate::{
    json::{self, Lazy, after, has, place, until_quote},
    record::{Kinds, Record},
};

const HEAD: usize = 300;
const ITEMS_WITH_STEPS: [&str; 5] =
    ["UserMessage", "AgentMessage", "Plan", "CommandExecution", "FileChange"];

/// A command that has succeeded.
pub struct Success<'a> {
    pub call: &'a str,
    pub command: Lazy<'a>,
}

/// As [`super::rows::Event`] has it, except that a completed item is not looked into.
pub fn kind(line: &[u8]) -> Option<&str> {
    let head = json::head(line, HEAD);
    let start = place!(head, r#""type":""#)?;
    if head[..start].iter().filter(|byte| **byte == b'{').count() != 1 {
        return None;
    }
    match until_quote(after!(&head[start..], r#"":""#)?)? {
        "event_msg" | "response_item" => {
            until_quote(after!(head, r#""payload":{"#)?.strip_prefix(br#""type":""#)?)
        }
        kind => Some(kind),
    }
}

/// The records for whose sake a row of this kind is parsed.
pub fn holds(kind: &str, line: &[u8]) -> Kinds {
    let head = json::head(line, HEAD);
    match kind {
        "session_meta" => Kinds::ORIGIN.and(Kinds::RESPONSES).and(Kinds::STEPS),
        "token_usage_record" | "thread_settings_applied" => Kinds::RESPONSES,
        "token_count" => Kinds::RESPONSES.and(Kinds::LIMITS),
        "turn_context" | "task_started" => Kinds::RESPONSES.and(Kinds::TURNS),
        "turn_aborted" => Kinds::TURNS,
        "thread_name_updated" => Kinds::TITLES,
        "user_message" => Kinds::TURNS.and(Kinds::STEPS),
        "task_complete" | "error" => Kinds::LIMITS.and(Kinds::STEPS),
        "message" if has!(head, r#""role":"developer""#) && !has!(line, "was held back") => {
            Kinds::ADDED
        }
        "message" if is_users(line) && !is_typed(line) => Kinds::NONE,
        "message" => Kinds::ADDED.and(Kinds::STEPS),
        "item_completed" if item(line).is_some_and(|it| !ITEMS_WITH_STEPS.contains(&it)) => {
            Kinds::NONE
        }
        // A script's output. Each command in it is an item of its own.
        "custom_tool_call_output" if has!(head, r#""output":["#) => Kinds::NONE,
        "exec_command_end" if has!(line, r#""exit_code":0"#) => Kinds::NONE,
        "function_call_output" | "custom_tool_call_output" if says_success(line) => Kinds::NONE,
        "custom_tool_call" if has!(head, r#""name":"exec","#) => Kinds::NONE,
        "reasoning" | "agent_reasoning" | "world_state" => Kinds::NONE,
        _ => Kinds::STEPS,
    }
}

pub fn is_users(line: &[u8]) -> bool {
    has!(json::head(line, HEAD), r#""role":"user""#)
}

/// Newer hosts say of a user's message whether it is the user's text.
fn is_typed(line: &[u8]) -> bool {
    let kinds = after!(line, r#""content_item_kinds":["#);
    kinds.is_none_or(|kinds| has!(kinds, r#""user.text""#))
}

/// The kind of a completed item.
fn item(line: &[u8]) -> Option<&str> {
    until_quote(after!(json::head(line, HEAD), r#""item":{"type":""#)?)
}

/// Such rows have a command's output up to three times, so the command is cut out.
pub fn success<'a>(kind: &str, line: &'a [u8]) -> Option<Success<'a>> {
    if kind != "item_completed" {
        return None;
    }
    let rest = after!(line, r#""item":{"type":"CommandExecution","id":""#)?;
    if !has!(rest, r#""status":"completed""#) || !has!(rest, r#""exit_code":0"#) {
        return None;
    }
    Some(Success { call: until_quote(rest)?, command: json::first(after!(rest, r#""command":"#)?) })
}

/// Only the lines before a command's output count: the output itself may say anything.
fn says_success(line: &[u8]) -> bool {
    let Some(end) = place!(line, r"\nOutput:\n") else { return false };
    has!(&line[..end], r"\nProcess exited with code 0", r#""Exit code: 0"#, r#""Script completed"#)
}

pub fn traffic<'a>(kind: &str, line: &'a [u8]) -> Option<Record<'a>> {
    let call = || after!(line, r#""call_id":""#).and_then(until_quote);
    match kind {
        "function_call" | "custom_tool_call" => {
            let tool = until_quote(after!(line, r#""name":""#)?)?;
            let input = after!(line, r#""arguments":"#).or_else(|| after!(line, r#""input":"#));
            Some(Record::ToolCall { id: call()?, tool, input: input.unwrap_or_default() })
        }
        _ if kind.ends_with("_call_output") => {
            let content = after!(line, r#""output":"#).unwrap_or_default();
            let content =
                &content[..place!(content, r#","internal_chat_message_"#).unwrap_or(content.len())];
            Some(Record::ToolResult { call: call().unwrap_or_default(), content })
        }
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use crate::codex::rows::Event;

    #[test]
    fn a_kind_is_the_parsed_one_in_any_order_of_keys_with_decoys_and_cut_lines() {
        let mut random = fastrand::Rng::with_seed(3);
        let decoy = json!({"type": "compacted", "payload": {"type": "task_started"}});
        let mut agreed = 0;
        for _ in 0..2000 {
            let kind = random.choice(["event_msg", "response_item", "turn_context"]);
            let inner = random.choice(["token_count", "message", "function_call"]);
            let payload = json!({"type": inner, "text": decoy.to_string(), "nested": decoy});
            let row = json!({"timestamp": "now", "type": kind, "payload": payload});
            let line = octet_tests::scramble(&row, &mut random);
            if let Some((glanced, event)) = super::kind(&line).zip(Event::parse(&line)) {
                assert_eq!(glanced, event.kind, "{}", String::from_utf8_lossy(&line));
                agreed += 1;
            }
        }
        assert!(agreed > 1000);
    }
}
