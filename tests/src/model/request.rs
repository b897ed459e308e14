//! What the model received.

use std::collections::BTreeMap;

use serde_json::Value;

use super::{anthropic, http, openai};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Api {
    Anthropic,
    OpenAi,
}

/// Why a host made a request.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// A turn of the user's own conversation.
    Main,
    Subagent,
    Compaction,
    /// It asks Claude Code for a single token, or Codex for a sample.
    KeepWarm,
    /// Claude Code asks what the user may type next. No transcript records it.
    Suggestion,
    /// A chore of the host's, such as finding a title for the session.
    Side,
}

#[derive(Clone, Debug)]
pub struct Request {
    pub kind: Kind,
    /// The size of the body as it was sent.
    pub bytes: usize,
    /// Names are in lower case.
    pub headers: BTreeMap<String, String>,
    pub body: Value,
    pub(super) api: Api,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ToolResult {
    pub text: String,
    /// Always false on Codex, whose API has no such flag.
    pub is_error: bool,
}

impl Request {
    pub(super) fn new(api: Api, request: http::Request) -> Self {
        let http::Request { headers, body, .. } = request;
        let bytes = body.len();
        let body = serde_json::from_slice(&body).expect("a request's body is JSON");
        let kind = match api {
            Api::Anthropic => anthropic::kind(&headers, &body),
            Api::OpenAi => openai::kind(&body),
        };
        Self { kind, bytes, headers, body, api }
    }

    /// Every string in the request, unescaped: instructions and tool descriptions too.
    pub fn text(&self) -> String {
        strings(&self.body).join("\n")
    }

    /// As [`Request::text`], but only the messages, tool calls and tool results.
    pub fn conversation(&self) -> String {
        let key = match self.api {
            Api::Anthropic => "messages",
            Api::OpenAi => "input",
        };
        strings(&self.body[key]).join("\n")
    }

    pub fn contains(&self, text: &str) -> bool {
        self.count(text) > 0
    }

    /// How often `text` occurs in the request.
    pub fn count(&self, text: &str) -> usize {
        self.text().matches(text).count()
    }

    /// The tool results that are in the model's context, in the order of their calls.
    pub fn tool_results(&self) -> Vec<ToolResult> {
        match self.api {
            Api::Anthropic => anthropic::tool_results(&self.body),
            Api::OpenAi => openai::tool_results(&self.body),
        }
    }
}

fn strings(value: &Value) -> Vec<&str> {
    match value {
        Value::String(text) => vec![text],
        Value::Array(items) => items.iter().flat_map(strings).collect(),
        Value::Object(fields) => fields.values().flat_map(strings).collect(),
        _ => Vec::new(),
    }
}

pub(super) fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// Both APIs take content as either a string or a list of blocks.
pub(super) fn content_text(content: &Value) -> String {
    let blocks = items(content).iter().filter_map(|block| block["text"].as_str());
    content.as_str().into_iter().chain(blocks).collect::<Vec<_>>().join("\n")
}
