//! The three tools, as JSON-RPC lines on standard input and output. Codex also sends the events of the
//! [`served`] hooks this way.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use octet_common::{Home, SessionId, settings::Settings};
use octet_host::{Host, control::Caller};
use octet_rpc::mcp::{self, Fault, Server};
use octet_session::{
    Selector, Session,
    compaction::Asker,
    hook::{Invocation, served},
    state::kinds,
};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::{
    NAME, commands,
    queue::{self, Wish},
};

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

pub fn serve(home: &Home) -> Result<()> {
    mcp::serve(Tools { home })
}

struct Tools<'a> {
    home: &'a Home,
}

impl Server for Tools<'_> {
    const NAME: &'static str = NAME;

    fn tools(&self) -> Value {
        tools().into()
    }

    fn call_tool(&mut self, params: &Value) -> Result<Value, Fault> {
        if let Some(output) = served::answer(self.home, params) {
            return Ok(json!({"content": [{"type": "text", "text": output}]}));
        }
        let tool = Tool::deserialize(&params["name"])
            .map_err(|_| Fault::invalid_params(format!("Unknown tool: {}", params["name"])))?;
        // Any other failure is a result, so that the model can read it and do better.
        let outcome = call(self.home, tool, params);
        let is_error = outcome.is_err();
        let text = outcome.unwrap_or_else(|error| format!("Not done: {error:#}."));
        Ok(json!({"content": [{"type": "text", "text": text}], "isError": is_error}))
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
