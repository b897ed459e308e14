//! Claude Code's rows.

pub(crate) mod beats;
pub(crate) mod charges;
pub(crate) mod spend;
pub mod thread;

use std::path::{Path, PathBuf};

use octet_common::SessionId;
use octet_pricing::{Speed, Usage};
use serde::Deserialize;

use crate::{
    Event, Header, Response,
    lines::{has, row},
};

/// Where a subagent's own log is, given its session's.
pub fn agent_log(session_log: &Path, agent: &SessionId) -> PathBuf {
    session_log.with_extension("").join("subagents").join(format!("agent-{agent}.jsonl"))
}

/// Where a session's calls outside the conversation are, such as its compactions.
pub fn side_log(session_log: &Path) -> PathBuf {
    session_log.with_extension("").join("subagents/model-calls/calls.jsonl.record")
}

pub fn is_agent_log(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"agent-"))
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Row<'a> {
    r#type: &'a str,
    subtype: Option<&'a str>,
    is_sidechain: Option<bool>,
    timestamp: Option<&'a str>,
    request_id: Option<&'a str>,
    requested_model: Option<String>,
    message: Option<Message>,
    compact_metadata: Option<CompactMetadata>,
}

#[derive(Deserialize)]
struct Message {
    id: Option<String>,
    model: Option<String>,
    stop_reason: Option<String>,
    usage: Option<Counts>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct CompactMetadata {
    post_tokens: Option<u64>,
}

#[derive(Deserialize)]
struct Counts {
    r#type: Option<String>,
    input_tokens: Option<u64>,
    output_tokens: Option<u64>,
    cache_read_input_tokens: Option<u64>,
    cache_creation_input_tokens: Option<u64>,
    cache_creation: Option<Writes>,
    speed: Option<String>,
    inference_geo: Option<String>,
    iterations: Option<Vec<Counts>>,
    /// Of an advisor's pass.
    model: Option<String>,
    server_tool_use: Option<ServerTools>,
}

#[derive(Deserialize)]
struct ServerTools {
    web_search_requests: Option<u64>,
    web_fetch_requests: Option<u64>,
}

#[derive(Deserialize)]
struct Writes {
    ephemeral_5m_input_tokens: Option<u64>,
    ephemeral_1h_input_tokens: Option<u64>,
}

impl Counts {
    /// With server-side tools the top-level figures add up several passes over one context.
    fn last_pass(&self) -> Usage {
        let mut passes = self.iterations.iter().flatten();
        self.usage(passes.rfind(|pass| pass.r#type.as_deref() == Some("message")).unwrap_or(self))
    }

    /// The tokens of one pass, or of all, at this request's speed and place.
    fn usage(&self, pass: &Counts) -> Usage {
        let split = pass.cache_creation.as_ref().or(self.cache_creation.as_ref());
        let long = split.and_then(|writes| writes.ephemeral_1h_input_tokens).unwrap_or(0);
        let short = split.and_then(|writes| writes.ephemeral_5m_input_tokens).unwrap_or(0);
        let written = pass.cache_creation_input_tokens.unwrap_or(short.saturating_add(long));
        Usage {
            input: pass.input_tokens.unwrap_or(0),
            output: pass.output_tokens.unwrap_or(0),
            cache_read: pass.cache_read_input_tokens.unwrap_or(0),
            write_short: written.saturating_sub(long),
            write_long: long.min(written),
            speed: if self.speed.as_deref() == Some("fast") {
                Speed::Fast
            } else {
                Speed::Standard
            },
            us_only: self.inference_geo.as_deref() == Some("us"),
        }
    }
}

/// `agent` says that this is a subagent's own log, where every row is a sidechain's.
pub(crate) fn event(line: &[u8], agent: bool) -> Option<Event> {
    if !has!(line, "\"usage\"") && !has!(line, "compact_boundary") {
        return None;
    }
    let row: Row = row(line).filter(|row: &Row| agent || row.is_sidechain != Some(true))?;
    if (row.r#type, row.subtype) == ("system", Some("compact_boundary")) {
        return Some(Event::Compaction {
            estimate: row.compact_metadata.and_then(|meta| meta.post_tokens),
        });
    }
    let message = row.message.filter(|_| row.r#type == "assistant")?;
    let usage = message.usage?.last_pass();
    if usage.total() == 0 || message.model.as_deref() == Some("<synthetic>") {
        return None;
    }
    // The request keeps the suffix, but after a fallback it names a model that did not answer.
    let long = row.requested_model.is_some_and(|model| crate::window::has_long_suffix(&model));
    let model = message.model.map(|model| match long && !crate::window::has_long_suffix(&model) {
        true => model + "[1m]",
        false => model,
    });
    Some(Event::Response(Response {
        id: message.id,
        id_is_unique: row.request_id.is_some(),
        at: row.timestamp.and_then(|text| text.parse().ok()),
        model,
        usage,
    }))
}

pub(crate) fn header(line: &[u8], agent: bool) -> Option<Header> {
    #[derive(Deserialize)]
    struct Row {
        cwd: PathBuf,
    }
    Some(Header { project: Some(row::<Row>(line)?.cwd), is_subagent: agent, ..Header::default() })
}
