//! The OpenAI Responses API, as Codex uses it.

use serde_json::{Value, json};

use super::http::Response;
use super::request::{content_text, items};
use super::step::Call;
use super::{Kind, Request, Step, ToolResult};

/// Starts the name of each subagent that its parent must wait for.
const AWAITED: &str = "awaited";

fn metadata(body: &Value) -> Value {
    let metadata = body["client_metadata"]["x-codex-turn-metadata"].as_str();
    serde_json::from_str(metadata.unwrap_or("{}")).unwrap()
}

pub(super) fn kind(body: &Value) -> Kind {
    let metadata = metadata(body);
    match (metadata["request_kind"].as_str(), metadata["thread_source"].as_str()) {
        (Some("compaction"), _) => Kind::Compaction,
        (_, Some("thread_sample")) => Kind::KeepWarm,
        (_, Some("subagent")) => Kind::Subagent,
        // A thread that an app-server client started need not name a source.
        (_, Some("user") | None) => Kind::Main,
        _ => Kind::Side,
    }
}

pub(super) fn tool_results(body: &Value) -> Vec<ToolResult> {
    let is_result = |item: &&Value| {
        matches!(item["type"].as_str(), Some("function_call_output" | "custom_tool_call_output"))
    };
    let result = |item: &Value| ToolResult { text: content_text(&item["output"]), is_error: false };
    items(&body["input"]).iter().filter(is_result).map(result).collect()
}

/// Whether this turn has spawned an awaited subagent that has not reported back. A quick one
/// reports before its parent's next request, and waiting for it then would only time out.
pub(super) fn awaits_subagent(body: &Value) -> bool {
    let Some(parent) = metadata(body)["agent_name"].as_str().map(String::from) else {
        return false;
    };
    let turn = || items(&body["input"]).iter().rev().take_while(|item| item["role"] != "user");
    let outputs = turn().filter_map(|item| serde_json::from_str(item["output"].as_str()?).ok());
    outputs
        .filter_map(|output: Value| output["task_name"].as_str().map(String::from))
        .filter(|child| child.starts_with(&format!("{parent}/{AWAITED}")))
        .any(|child| turn().all(|item| item["author"] != child))
}

pub(super) fn wait_for_subagent() -> Step {
    Step::tool("collaboration.wait_agent", json!({"timeout_ms": 60_000}))
}

pub(super) fn respond(request: &Request, step: &Step, id: &str) -> Response {
    if let Some((status, kind)) = &step.error {
        let error = json!({"type": kind, "message": "A scripted failure."});
        return Response::json(*status, &json!({"error": error}));
    }
    let text = step.text.iter().map(|text| message(request, step, text, id));
    if step.is_endless {
        return Response::events(&Vec::from_iter(text.flat_map(streamed))).endless();
    }
    let calls = step.calls.iter().enumerate().map(|(n, c)| tool_call(c, &format!("{id}_{n}")));
    let done = |item| json!({"type": "response.output_item.done", "item": item});

    let usage = step.usage;
    let input = usage.input + usage.cache_read + usage.cache_write();
    let usage = json!({
        "input_tokens": input,
        "input_tokens_details": {
            "cached_tokens": usage.cache_read,
            "cache_write_tokens": usage.cache_write(),
        },
        "output_tokens": usage.output,
        "output_tokens_details": {"reasoning_tokens": 0},
        "total_tokens": input + usage.output,
    });
    let id = format!("resp_{id}");
    let mut events = vec![json!({"type": "response.created", "response": {"id": id}})];
    events.extend(text.chain(calls).map(done));
    events.push(json!({"type": "response.completed", "response": {"id": id, "usage": usage}}));
    Response::events(&events)
}

/// The events of a message that is still being written.
fn streamed(mut message: Value) -> [Value; 2] {
    let text = message["content"][0]["text"].take();
    message["content"] = json!([]);
    [
        json!({"type": "response.output_item.added", "item": message}),
        json!({"type": "response.output_text.delta", "delta": text}),
    ]
}

fn message(request: &Request, step: &Step, text: &str, id: &str) -> Value {
    // A provider named "OpenAI" compacts on the server, which answers with an opaque item.
    if items(&request.body["input"]).iter().any(|item| item["type"] == "compaction_trigger") {
        return json!({"type": "compaction", "encrypted_content": text});
    }
    json!({
        "type": "message",
        "id": format!("msg_{id}"),
        "role": "assistant",
        "phase": if step.calls.is_empty() { "final_answer" } else { "commentary" },
        "content": [{"type": "output_text", "text": text}],
    })
}

fn tool_call(call: &Call, id: &str) -> Value {
    match call {
        Call::Tool { name, input } => function_call(name, input, id),
        Call::Shell(command) => {
            let run = format!("await tools.exec_command({})", json!({"cmd": command}));
            code_cell(&format!("text(({run}).output);"), id)
        }
        Call::Code(source) => code_cell(source, id),
        Call::Delegate { task, background } => {
            let name = if *background { "background" } else { AWAITED };
            let input = json!({"task_name": format!("{name}_{id}"), "message": task});
            function_call("collaboration.spawn_agent", &input, id)
        }
    }
}

fn function_call(name: &str, input: &Value, id: &str) -> Value {
    let (namespace, name) = name.split_once('.').map_or((None, name), |(a, b)| (Some(a), b));
    json!({
        "type": "function_call",
        "id": format!("fc_{id}"),
        "call_id": format!("call_{id}"),
        "namespace": namespace,
        "name": name,
        "arguments": input.to_string(),
    })
}

fn code_cell(source: &str, id: &str) -> Value {
    json!({
        "type": "custom_tool_call",
        "id": format!("ctc_{id}"),
        "call_id": format!("call_{id}"),
        "name": "exec",
        "input": source,
    })
}
