//! The Anthropic Messages API, as Claude Code uses it.

use std::collections::BTreeMap;
use std::path::Path;

use serde_json::{Value, json};

use super::http::Response;
use super::request::{content_text, items};
use super::step::Call;
use super::{Kind, Request, Step, ToolResult};
use crate::tree;

pub(super) fn kind(headers: &BTreeMap<String, String>, body: &Value) -> Kind {
    let messages = items(&body["messages"]).iter().rev();
    let unanswered = messages.take_while(|message| message["role"] != "assistant");
    // Nothing but its prompt sets a compaction or a suggestion apart from a turn.
    let prompts = Vec::from_iter(unanswered.map(|message| content_text(&message["content"])));
    let asks_for_summary =
        |text: &String| text.contains("Respond with TEXT ONLY") && text.contains("<summary>");
    if prompts.iter().any(asks_for_summary) {
        Kind::Compaction
    } else if prompts.iter().any(|text| text.contains("[SUGGESTION MODE:")) {
        Kind::Suggestion
    } else if items(&body["tools"]).is_empty() {
        Kind::Side
    } else if body["max_tokens"] == 1 {
        Kind::KeepWarm
    } else if headers.contains_key("x-claude-code-agent-id") {
        Kind::Subagent
    } else {
        Kind::Main
    }
}

/// Results of parallel calls stand in the order they finished, so they are put in that of the calls.
pub(super) fn tool_results(body: &Value) -> Vec<ToolResult> {
    let blocks = || items(&body["messages"]).iter().flat_map(|message| items(&message["content"]));
    let result_of = |call: &Value| {
        let result = blocks().find(|block| block["tool_use_id"] == call["id"])?;
        let text = content_text(&result["content"]);
        Some(ToolResult { text, is_error: result["is_error"] == true })
    };
    blocks().filter(|block| block["type"] == "tool_use").filter_map(result_of).collect()
}

/// Whether the transcripts below `folder` have each tool result that is in the request.
pub(super) fn results_are_logged(body: &Value, folder: &Path) -> bool {
    let files = tree::files(folder);
    let logs: String = files.values().map(|bytes| String::from_utf8_lossy(bytes)).collect();
    let blocks = items(&body["messages"]).iter().flat_map(|message| items(&message["content"]));
    let mut ids = blocks.filter_map(|block| block["tool_use_id"].as_str());
    ids.all(|id| logs.contains(&format!(r#""tool_use_id":"{id}""#)))
}

pub(super) fn respond(request: &Request, step: &Step, id: &str) -> Response {
    if let Some((status, kind)) = &step.error {
        let error = json!({"type": kind, "message": "A scripted failure."});
        return Response::json(*status, &json!({"type": "error", "error": error}));
    }
    let text = step.text.iter().map(|text| match request.kind {
        Kind::Compaction => json!({"type": "text", "text": format!("<summary>{text}</summary>")}),
        _ => json!({"type": "text", "text": text}),
    });
    let calls = step.calls.iter().enumerate().map(|(n, call)| {
        let (name, input) = tool_use(call);
        json!({"type": "tool_use", "id": format!("toolu_{id}_{n}"), "name": name, "input": input})
    });
    let thinking = step
        .thinking
        .iter()
        .map(|text| json!({"type": "thinking", "thinking": text, "signature": "c2lnbmVk"}));
    let message = json!({
        "id": format!("msg_{id}"),
        "type": "message",
        "role": "assistant",
        "model": request.body["model"],
        "content": thinking.chain(text).chain(calls).collect::<Vec<_>>(),
        "stop_reason": if step.calls.is_empty() { "end_turn" } else { "tool_use" },
        "stop_sequence": null,
        "usage": {
            "input_tokens": step.usage.input,
            "cache_read_input_tokens": step.usage.cache_read,
            "cache_creation_input_tokens": step.usage.cache_write(),
            "cache_creation": {
                "ephemeral_5m_input_tokens": step.usage.cache_write_5m,
                "ephemeral_1h_input_tokens": step.usage.cache_write_1h,
            },
            "output_tokens": step.usage.output,
            "service_tier": "standard",
        },
    });
    if request.body["stream"] == true {
        Response::events(&stream(&message))
    } else {
        Response::json(200, &message)
    }
}

fn tool_use(call: &Call) -> (&str, Value) {
    match call {
        Call::Tool { name, input } => (name, input.clone()),
        Call::Shell(command) => ("Bash", json!({"command": command})),
        Call::Code(_) => panic!("Claude Code has no code mode: use Step::tool"),
        Call::Delegate { task, background } => (
            "Agent",
            json!({
                "description": "Scripted task",
                "prompt": task,
                "subagent_type": "general-purpose",
                "run_in_background": background,
            }),
        ),
    }
}

fn stream(message: &Value) -> Vec<Value> {
    let mut opening = message.clone();
    opening["content"] = json!([]);
    opening["stop_reason"] = Value::Null;
    opening["usage"]["output_tokens"] = json!(1);
    let mut events = vec![json!({"type": "message_start", "message": opening})];
    for (index, block) in items(&message["content"]).iter().enumerate() {
        let mut empty = block.clone();
        let delta = if block["type"] == "text" {
            empty["text"] = json!("");
            json!({"type": "text_delta", "text": block["text"]})
        } else if block["type"] == "thinking" {
            json!({"type": "thinking_delta", "thinking": block["thinking"]})
        } else {
            empty["input"] = json!({});
            json!({"type": "input_json_delta", "partial_json": block["input"].to_string()})
        };
        events.extend([
            json!({"type": "content_block_start", "index": index, "content_block": empty}),
            json!({"type": "content_block_delta", "index": index, "delta": delta}),
        ]);
        if let Some(signature) = block.get("signature") {
            let delta = json!({"type": "signature_delta", "signature": signature});
            events.push(json!({"type": "content_block_delta", "index": index, "delta": delta}));
        }
        events.push(json!({"type": "content_block_stop", "index": index}));
    }
    let delta = json!({"stop_reason": message["stop_reason"], "stop_sequence": null});
    events.push(json!({"type": "message_delta", "delta": delta, "usage": message["usage"]}));
    events.push(json!({"type": "message_stop"}));
    events
}
