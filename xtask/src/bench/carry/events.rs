//! A transcript as plain texts.
//!
//! This does without Octet's own reader, so that a message which that reader misses counts as lost.

use std::cell::OnceCell;
use std::collections::HashSet;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::LazyLock;

use regex::bytes::Regex;
use serde_json::Value;

/// How the texts start that a host puts into the user's mouth.
const NOT_TYPED: [&str; 8] = [
    "<",
    "[Request int",
    "[REDACTED",
    "{\"",
    "# AGENTS.md",
    "Implement the following plan",
    "The user wants to clarify",
    "Caveat:",
];

static COMPACTED: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#""isCompactSummary"|"type": ?"compacted""#).expect("it is valid")
});

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Typed,
    /// Typed while the model was at work. One that waited for the end of the turn has a second event.
    Queued,
    Answer,
    Call,
    /// A tool's output, or the host's own words.
    Shown,
    /// A file or a list that the host has put into the context.
    Attached,
    /// Its text is what the host keeps. `row` is a hash that tells it from all others, and `end` the offset after that row.
    Compaction {
        row: u64,
        end: usize,
    },
}

pub struct Event {
    pub kind: Kind,
    pub text: String,
    /// Those in its text, once they have been looked for.
    pub names: OnceCell<HashSet<String>>,
}

impl Event {
    pub fn new(kind: Kind, value: &Value) -> Event {
        Event { kind, text: strings_in(value), names: OnceCell::new() }
    }

    fn from_user(text: String) -> Event {
        let is_typed = !NOT_TYPED.iter().any(|start| text.trim_start().starts_with(start));
        Event::new(if is_typed { Kind::Typed } else { Kind::Shown }, &text.into())
    }

    fn compaction(id: &Value, end: usize, kept: &Value) -> Event {
        let mut hasher = DefaultHasher::new();
        id.to_string().hash(&mut hasher);
        Event::new(Kind::Compaction { row: hasher.finish(), end }, kept)
    }
}

/// None for a session that was never compacted.
pub fn of_a_compacted_session(transcript: &[u8]) -> Vec<Event> {
    let (mut events, mut end) = (Vec::new(), 0);
    if !COMPACTED.is_match(transcript) {
        return events;
    }
    for line in transcript.split_inclusive(|byte| *byte == b'\n') {
        end += line.len();
        match serde_json::from_slice::<Value>(line) {
            Ok(row) if row["payload"].is_object() => events.extend(of_codex(&row, end)),
            Ok(row) => events.extend(of_claude(&row, end)),
            Err(_) => {}
        }
    }
    let prompts = events.iter().filter(|event| event.kind == Kind::Typed);
    let prompts = HashSet::<String>::from_iter(prompts.map(|event| event.text.clone()));
    events.retain(|event| event.kind != Kind::Queued || !prompts.contains(&event.text));
    events
}

fn of_claude(row: &Value, end: usize) -> Vec<Event> {
    let content = &row["message"]["content"];
    let said = |text: &Value| match row["type"].as_str() {
        Some("assistant") => Event::new(Kind::Answer, text),
        _ if row["isMeta"] == true => Event::new(Kind::Shown, text),
        _ => Event::from_user(strings_in(text)),
    };
    let of_block = |block: &Value| match block["type"].as_str() {
        Some("text") => vec![said(&block["text"])],
        Some("tool_use") => vec![Event::new(Kind::Call, &block["input"])],
        Some("tool_result") => {
            let result = Event::new(Kind::Shown, &block["content"]);
            let typed = typed_in_a_dialog(&result.text, row).into_iter().map(Event::from_user);
            [result].into_iter().chain(typed).collect()
        }
        _ => Vec::new(),
    };
    match (row["type"].as_str(), content) {
        _ if row["isCompactSummary"] == true => vec![Event::compaction(&row["uuid"], end, content)],
        (Some("queue-operation"), _) if row["operation"] == "enqueue" => {
            let event = Event::from_user(strings_in(&row["content"]));
            Vec::from_iter(
                (event.kind == Kind::Typed).then_some(Event { kind: Kind::Queued, ..event }),
            )
        }
        (Some("attachment"), _) => vec![Event::new(Kind::Attached, &row["attachment"])],
        (Some("user" | "assistant"), Value::Array(blocks)) => {
            blocks.iter().flat_map(of_block).collect()
        }
        (Some("user" | "assistant"), text) => vec![said(text)],
        _ => Vec::new(),
    }
}

/// The answers to the model's questions, or the reason for a refusal.
fn typed_in_a_dialog(result: &str, row: &Value) -> Vec<String> {
    if let Some(answers) = row["toolUseResult"]["answers"].as_object() {
        return answers.values().map(strings_in).collect();
    }
    let refusal = result.strip_prefix("The user doesn't want");
    Vec::from_iter(refusal.and_then(|it| Some(it.split_once("the user said:")?.1.to_owned())))
}

fn of_codex(row: &Value, end: usize) -> Option<Event> {
    let item = &row["payload"];
    if row["type"] == "compacted" {
        let history = item["replacement_history"].as_array().into_iter().flatten();
        let kept = history.map(|message| &message["content"]).chain([&item["message"]]);
        return Some(Event::compaction(row, end, &Value::from_iter(kept.cloned())));
    }
    Some(match item["type"].as_str().filter(|_| row["type"] == "response_item")? {
        "message" if item["role"] == "user" => Event::from_user(strings_in(&item["content"])),
        "message" if item["role"] == "assistant" => Event::new(Kind::Answer, &item["content"]),
        "message" => Event::new(Kind::Shown, &item["content"]),
        "function_call" => {
            Event::new(Kind::Call, &serde_json::from_str(item["arguments"].as_str()?).ok()?)
        }
        "custom_tool_call" => Event::new(Kind::Call, &without_plumbing(&item["input"]).into()),
        "function_call_output" | "custom_tool_call_output" => {
            Event::new(Kind::Shown, &item["output"])
        }
        _ => return None,
    })
}

/// Codex calls its tools from a script, whose own names say nothing about the work.
fn without_plumbing(script: &Value) -> String {
    static PLUMBING: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?-u)tools\.\w+|yield_time_ms|max_output_tokens|\\n").expect("it is valid")
    });
    String::from_utf8_lossy(&PLUMBING.replace_all(strings_in(script).as_bytes(), b"\n")).into()
}

/// Without keys, images and the types of blocks.
fn strings_in(value: &Value) -> String {
    const NO_TEXT: [&str; 5] = ["type", "source", "image_url", "encrypted_content", "role"];
    let parts = match value {
        Value::String(text) => return text.clone(),
        Value::Array(items) => Vec::from_iter(items),
        Value::Object(fields) => {
            let with_text = fields.iter().filter(|(key, _)| !NO_TEXT.contains(&key.as_str()));
            with_text.map(|(_, field)| field).collect()
        }
        _ => Vec::new(),
    };
    Vec::from_iter(parts.into_iter().map(strings_in)).join("\n")
}
