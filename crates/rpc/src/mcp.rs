//! A server of the Model Context Protocol, as JSON-RPC lines on standard input and output.

use anyhow::Result;
use octet_cli as cli;
use serde::Serialize;
use serde_json::{Value, json};

const PROTOCOLS: [&str; 4] = ["2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"];

/// What one of our servers answers, beyond what all of them do.
pub trait Server {
    const NAME: &'static str;

    fn tools(&self) -> Value;

    fn call_tool(&mut self, params: &Value) -> Result<Value, Fault>;

    /// With any that [`Server::answer`] adds.
    fn capabilities(&self) -> Value {
        json!({"tools": {}})
    }

    /// For any other method.
    fn answer(&mut self, _method: &str, _params: &Value) -> Result<Value, Fault> {
        Err(Fault::unknown_method())
    }
}

/// A JSON-RPC error.
#[derive(Serialize)]
pub struct Fault {
    code: i32,
    message: String,
}

impl Fault {
    pub fn unknown_method() -> Fault {
        Fault { code: -32601, message: "Method not found".into() }
    }

    pub fn invalid_params(message: String) -> Fault {
        Fault { code: -32602, message }
    }

    fn invalid_request() -> Fault {
        Fault { code: -32600, message: "Invalid request".into() }
    }

    fn not_json() -> Fault {
        Fault { code: -32700, message: "Parse error".into() }
    }
}

/// Until standard input ends.
pub fn serve(mut server: impl Server) -> Result<()> {
    for line in cli::input::items(b'\n') {
        if let Some(reply) = reply_to_line(&mut server, &line?) {
            cli::print_json(&reply)?;
        }
    }
    Ok(())
}

/// A line holds one message or, since protocol 2025-03-26, a batch of them.
fn reply_to_line(server: &mut impl Server, line: &[u8]) -> Option<Value> {
    match octet_common::json::parse(line) {
        Ok(Value::Array(batch)) if !batch.is_empty() => {
            let replies = Vec::from_iter(batch.iter().filter_map(|message| reply(server, message)));
            (!replies.is_empty()).then(|| replies.into())
        }
        Ok(message) => reply(server, &message),
        Err(_) if line.trim_ascii().is_empty() => None,
        Err(_) => Some(response(&Value::Null, Err(Fault::not_json()))),
    }
}

/// A notification, and a client's own response, get none.
fn reply(server: &mut impl Server, message: &Value) -> Option<Value> {
    let id = &message["id"];
    let is_response = message.get("result").is_some() || message.get("error").is_some();
    match message["method"].as_str() {
        Some(_) if id.is_null() => None,
        Some(method) => Some(response(id, answer(server, method, &message["params"]))),
        None if is_response => None,
        None => Some(response(id, Err(Fault::invalid_request()))),
    }
}

fn response(id: &Value, outcome: Result<Value, Fault>) -> Value {
    match outcome {
        Ok(result) => json!({"jsonrpc": "2.0", "id": id, "result": result}),
        Err(fault) => json!({"jsonrpc": "2.0", "id": id, "error": fault}),
    }
}

fn answer<S: Server>(server: &mut S, method: &str, params: &Value) -> Result<Value, Fault> {
    match method {
        "initialize" => {
            let asked_for = PROTOCOLS.iter().find(|it| params["protocolVersion"] == **it);
            Ok(json!({
                "protocolVersion": asked_for.unwrap_or(&PROTOCOLS[0]),
                "capabilities": server.capabilities(),
                "serverInfo": {"name": S::NAME, "version": env!("CARGO_PKG_VERSION")},
            }))
        }
        "ping" => Ok(json!({})),
        "tools/list" => Ok(json!({"tools": server.tools()})),
        "tools/call" => server.call_tool(params),
        _ => server.answer(method, params),
    }
}
