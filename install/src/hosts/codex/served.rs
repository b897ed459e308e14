//! A hook that calls Octet's MCP server in place of a command.

use serde_json::{Map, Value, json};

use super::server::NAME;

/// Codex fails the hook if a field is missing from the event, so these are the ones that never are.
const FIELDS: [&str; 4] = ["hook_event_name", "session_id", "transcript_path", "cwd"];

pub fn served_handler(binary: &str, event: &str, timeout_seconds: u32) -> Value {
    let own = if event == "PostModelRequest" { "status" } else { "turn_id" };
    let placeholder = |field: &str| (field.to_owned(), Value::from(format!("${{{field}}}")));
    let input = Map::from_iter(FIELDS.into_iter().chain([own]).map(placeholder));
    json!({
        "type": "mcp_tool",
        "server": NAME,
        "tool": binary,
        "input": input,
        "timeout": timeout_seconds,
    })
}

/// The name of the binary that such a handler is for.
pub fn served_binary(handler: &Value) -> Option<&str> {
    handler["tool"].as_str().filter(|_| handler["server"] == NAME)
}
