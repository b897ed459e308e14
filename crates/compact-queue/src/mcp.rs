//! The three tools, as JSON-RPC lines on standard input and output.

use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use octet_common::{Home, Host, SessionId, cli, hook::Call, settings::Settings, text::fingerprint};
use octet_session::{Selector, compaction::Asker, state::Record};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::{
    NAME,
    commands::{self, Wish},
    subject::Subject,
};

const PROTOCOLS: [&str; 4] = ["2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"];
const SUBAGENT: &str = "a subagent is never compacted, and may not compact its parent";

/// Claude Code gives a server the call's id, and only a hook the session that made it.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
struct Caller {
    session: Option<SessionId>,
    transcript: PathBuf,
    is_subagent: bool,
}

fn caller<'a>(home: &'a Home, call: &str) -> Record<'a, Caller> {
    Record::at(home, &format!("{NAME}/call-{}", fingerprint(call.as_bytes())))
}

pub fn note_caller(call: &Call) -> Result<()> {
    let event = &call.event;
    caller(call.home, event.tool_use_id.as_deref().context("the call has no id")?).store(Caller {
        session: Some(event.session_id.clone()),
        transcript: event.transcript_path.clone().unwrap_or_default(),
        is_subagent: event.is_subagent(),
    })
}

pub fn serve(home: &Home) -> Result<()> {
    for line in octet_common::input::items(b'\n') {
        let line = line?;
        let (id, outcome) = match serde_json::from_slice::<Value>(&line) {
            Ok(message) if message["id"].is_null() || message["method"].is_null() => continue,
            Ok(message) => {
                (message["id"].clone(), answer(home, &message).ok_or((-32601, "Method not found")))
            }
            Err(_) if line.trim_ascii().is_empty() => continue,
            Err(_) => (Value::Null, Err((-32700, "Parse error"))),
        };
        cli::print_json(&match outcome {
            Ok(result) => json!({"jsonrpc": "2.0", "id": id, "result": result}),
            Err((code, message)) => {
                json!({"jsonrpc": "2.0", "id": id, "error": {"code": code, "message": message}})
            }
        })?;
    }
    Ok(())
}

fn answer(home: &Home, message: &Value) -> Option<Value> {
    let params = &message["params"];
    Some(match message["method"].as_str()? {
        "initialize" => json!({
            "protocolVersion": PROTOCOLS.iter().find(|it| params["protocolVersion"] == **it).unwrap_or(&PROTOCOLS[0]),
            "capabilities": {"tools": {}},
            "serverInfo": {"name": NAME, "version": env!("CARGO_PKG_VERSION")},
        }),
        "ping" => json!({}),
        "tools/list" => json!({"tools": tools()}),
        "tools/call" => {
            let outcome = call(home, params);
            let is_error = outcome.is_err();
            let text = outcome.unwrap_or_else(|error| format!("Not done: {error:#}."));
            json!({"content": [{"type": "text", "text": text}], "isError": is_error})
        }
        _ => return None,
    })
}

/// Every request pays for these words.
fn tools() -> [Value; 3] {
    let tool = |name, description, properties: Value| {
        json!({
            "name": name,
            "description": description,
            "inputSchema": {"type": "object", "properties": properties},
            // Codex asks for approval without these.
            "annotations": {"readOnlyHint": name == "compaction_status", "destructiveHint": false, "openWorldHint": false},
        })
    };
    [
        tool(
            "queue_compaction",
            "Compact this session after your final answer. Call it when asked, or once long work is finished, verified and saved; not after questions or mere reading. focus: what to keep.",
            json!({"focus": {"type": "string"}, "min_context_tokens": {"type": "integer"}}),
        ),
        tool("cancel_compaction", "Cancel the queued compaction.", json!({})),
        tool("compaction_status", "Show the queued compaction.", json!({})),
    ]
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
struct Arguments {
    focus: Option<String>,
    min_context_tokens: Option<u64>,
}

fn call(home: &Home, params: &Value) -> Result<String> {
    let arguments: Option<Arguments> = serde_json::from_value(params["arguments"].clone())?;
    let Arguments { focus, min_context_tokens: min_tokens } = arguments.unwrap_or_default();
    let settings = Settings::load(home);
    ensure!(!settings.is_off(NAME), "compact-queue is switched off");
    let subject = subject(home, &settings, &params["_meta"])?;
    let answer = match params["name"].as_str().unwrap_or_default() {
        "queue_compaction" => commands::queue(&subject, Wish { focus, min_tokens }, Asker::Model)?,
        "cancel_compaction" => commands::cancel(&subject)?,
        "compaction_status" => commands::status(&subject)?,
        other => bail!("there is no tool {other:?}"),
    };
    Ok(answer.json.to_string())
}

/// The server's own environment is out of date after `/clear`, so it is never asked.
fn subject<'a>(home: &'a Home, settings: &'a Settings, meta: &Value) -> Result<Subject<'a>> {
    if let Some(thread) = meta["threadId"].as_str() {
        ensure!(meta["sessionId"].as_str().is_none_or(|root| root == thread), SUBAGENT);
        let selector =
            Selector { session: Some(thread.parse()?), host: Some(Host::Codex), transcript: None };
        return Subject::select(home, settings, &selector);
    }
    let record = caller(home, meta["claudecode/toolUseId"].as_str().unwrap_or_default());
    let Caller { session, transcript, is_subagent } = record.load();
    let _ = fs_err::remove_file(record.path());
    let id =
        session.context("the calling session is unknown, because Octet's hooks are not running")?;
    ensure!(!is_subagent, SUBAGENT);
    Ok(Subject { home, settings, host: Host::Claude, id, path: transcript })
}
