//! The three tools, as JSON-RPC lines on standard input and output.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use octet_cli as cli;
use octet_common::{Home, SessionId, settings::Settings};
use octet_host::{Host, control::Caller};
use octet_session::{Selector, Session, compaction::Asker, hook::Invocation, state::kinds};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::{
    NAME, commands,
    queue::{self, Wish},
};

const PROTOCOLS: [&str; 4] = ["2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"];
const SUBAGENT: &str = "a subagent is never compacted, and may not compact its parent";
const UNKNOWN: &str = "the calling session is unknown, because Octet's hooks are not running";

/// What a hook has noted of a [`Caller::Call`].
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
struct Noted {
    session: Option<SessionId>,
    transcript: Option<PathBuf>,
    is_subagent: bool,
}

pub fn note_caller(hook: &Invocation) -> Result<()> {
    let call = hook.event.tool_use_id.as_deref().context("the call has no id")?;
    kinds::CALLER.of(hook.home, call).record().store(Noted {
        session: Some(hook.id.clone()),
        transcript: hook.transcript.clone(),
        is_subagent: hook.event.is_subagent(),
    })
}

/// A JSON-RPC error.
#[derive(Serialize)]
struct Fault {
    code: i32,
    message: String,
}

const PARSE_ERROR: i32 = -32700;
const INVALID_REQUEST: i32 = -32600;
const METHOD_NOT_FOUND: i32 = -32601;
const INVALID_PARAMS: i32 = -32602;

pub fn serve(home: &Home) -> Result<()> {
    for line in octet_cli::input::items(b'\n') {
        if let Some(reply) = reply_to_line(home, &line?) {
            cli::print_json(&reply)?;
        }
    }
    Ok(())
}

/// A line holds one message or, since protocol 2025-03-26, a batch of them.
fn reply_to_line(home: &Home, line: &[u8]) -> Option<Value> {
    match octet_common::json::parse(line) {
        Ok(Value::Array(batch)) if !batch.is_empty() => {
            let replies: Vec<_> = batch.iter().filter_map(|message| reply(home, message)).collect();
            (!replies.is_empty()).then(|| replies.into())
        }
        Ok(message) => reply(home, &message),
        Err(_) if line.trim_ascii().is_empty() => None,
        Err(_) => Some(response(
            &Value::Null,
            Err(Fault { code: PARSE_ERROR, message: "Parse error".into() }),
        )),
    }
}

/// A notification, and a client's own response, get none.
fn reply(home: &Home, message: &Value) -> Option<Value> {
    let id = &message["id"];
    let is_response = message.get("result").is_some() || message.get("error").is_some();
    match message["method"].as_str() {
        Some(_) if id.is_null() => None,
        Some(method) => Some(response(id, answer(home, method, &message["params"]))),
        None if is_response => None,
        None => Some(response(
            id,
            Err(Fault { code: INVALID_REQUEST, message: "Invalid request".into() }),
        )),
    }
}

fn response(id: &Value, outcome: Result<Value, Fault>) -> Value {
    match outcome {
        Ok(result) => json!({"jsonrpc": "2.0", "id": id, "result": result}),
        Err(fault) => json!({"jsonrpc": "2.0", "id": id, "error": fault}),
    }
}

fn answer(home: &Home, method: &str, params: &Value) -> Result<Value, Fault> {
    match method {
        "initialize" => {
            let asked_for = PROTOCOLS.iter().find(|it| params["protocolVersion"] == **it);
            Ok(json!({
                "protocolVersion": asked_for.unwrap_or(&PROTOCOLS[0]),
                "capabilities": {"tools": {}},
                "serverInfo": {"name": NAME, "version": env!("CARGO_PKG_VERSION")},
            }))
        }
        "ping" => Ok(json!({})),
        "tools/list" => Ok(json!({"tools": tools()})),
        "tools/call" => {
            let tool = Tool::deserialize(&params["name"]).map_err(|_| Fault {
                code: INVALID_PARAMS,
                message: format!("Unknown tool: {}", params["name"]),
            })?;
            // Any other failure is a result, so that the model can read it and do better.
            let outcome = call(home, tool, params);
            let is_error = outcome.is_err();
            let text = outcome.unwrap_or_else(|error| format!("Not done: {error:#}."));
            Ok(json!({"content": [{"type": "text", "text": text}], "isError": is_error}))
        }
        _ => Err(Fault { code: METHOD_NOT_FOUND, message: "Method not found".into() }),
    }
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
enum Tool {
    #[serde(rename = "queue_compaction")]
    Queue,
    #[serde(rename = "cancel_compaction")]
    Cancel,
    #[serde(rename = "compaction_status")]
    Status,
}

/// Every request pays for these words.
fn tools() -> [Value; 3] {
    let tool = |name, description, properties: Value| {
        json!({
            "name": name,
            "description": description,
            "inputSchema": {"type": "object", "properties": properties},
            // Codex asks for approval without these.
            "annotations": {"readOnlyHint": name == Tool::Status, "destructiveHint": false, "openWorldHint": false},
        })
    };
    [
        tool(
            Tool::Queue,
            "Compact this session after your final answer. Call it when asked, or once long work is finished, verified and saved; not after questions or mere reading. focus: what to keep.",
            json!({"focus": {"type": "string"}, "min_context_tokens": {"type": "integer"}}),
        ),
        tool(Tool::Cancel, "Cancel the queued compaction.", json!({})),
        tool(Tool::Status, "Show the queued compaction.", json!({})),
    ]
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
struct Arguments {
    focus: Option<String>,
    min_context_tokens: Option<u64>,
}

fn call(home: &Home, tool: Tool, params: &Value) -> Result<String> {
    let arguments: Option<Arguments> = serde_json::from_value(params["arguments"].clone())?;
    let Arguments { focus, min_context_tokens: min_tokens } = arguments.unwrap_or_default();
    let settings = Settings::load(home);
    ensure!(!settings.is_off(NAME), "compact-queue is switched off");
    let session = session(home, &settings, &params["_meta"])?;
    let status = match tool {
        Tool::Queue => commands::queue(&session, Wish { focus, min_tokens }, Asker::Model)?,
        Tool::Cancel => commands::cancel(&session)?,
        Tool::Status => commands::status(&session)?,
    };
    Ok(serde_json::to_string(&status)?)
}

/// The server's own environment is out of date after `/clear`, so it is never asked.
fn session<'a>(home: &'a Home, settings: &'a Settings, meta: &Value) -> Result<Session<'a>> {
    let caller_on = |host: Host| Some((host, host.control().caller(meta)?));
    match Host::ALL.into_iter().find_map(caller_on).context(UNKNOWN)? {
        (host, Caller::Session { id, is_subagent }) => {
            ensure!(!is_subagent, SUBAGENT);
            let selector =
                Selector { session: Some(id.parse()?), host: Some(host), transcript: None };
            queue::select(home, settings, &selector)
        }
        (host, Caller::Call(call)) => {
            let record = kinds::CALLER.of(home, call).record();
            let Noted { session, transcript, is_subagent } = record.load();
            let _ = fs_err::remove_file(record.path());
            ensure!(!is_subagent, SUBAGENT);
            Ok(Session::new(home, settings, host, Some(session.context(UNKNOWN)?), transcript))
        }
    }
}
