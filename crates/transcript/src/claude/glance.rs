//! What can be told of a row without parsing it. Most of a log's bytes are passed over this way.
//!
//! These rely on the host's compact JSON and its order of keys. A row that is written otherwise is
//! parsed like any other.

use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use crate::{
    json::{self, after, has, place, until_quote},
    record::{Kinds, Record, Sink},
};

const HEAD: usize = 600;
/// The host's own fields follow a row's message, and lie within so many bytes of its end.
const TAIL: usize = 1200;

pub fn head(line: &[u8]) -> &[u8] {
    json::head(line, HEAD)
}

pub enum Glance<'a> {
    Request {
        id: &'a str,
        timestamp: &'a str,
    },
    ToolResult,
    /// It may repeat a subagent's response.
    Progress,
    /// The system prompt and the tools.
    Shape,
    Bookkeeping,
    Other,
}

pub fn at(line: &[u8]) -> Glance<'_> {
    let head = json::head(line, HEAD);
    if let Some(rest) = head.strip_prefix(br#"{"type":"api-request"#) {
        return if rest.starts_with(b"-shape") {
            Glance::Shape
        } else if rest.starts_with(b"-") {
            Glance::Bookkeeping
        } else {
            request(head).unwrap_or(Glance::Other)
        };
    }
    if has!(head, r#""type":"progress""#) {
        let is_noise =
            has!(head, r#""data":{"type":"hook_progress""#, r#""data":{"type":"bash_progress""#);
        return if is_noise { Glance::Bookkeeping } else { Glance::Progress };
    }
    let has_result = has!(head, r#"[{"tool_use_id":"#, r#""type":"tool_result""#);
    if has_result && !has!(head, r#""role":"assistant""#) {
        Glance::ToolResult
    } else {
        Glance::Other
    }
}

fn request(head: &[u8]) -> Option<Glance<'_>> {
    let id = until_quote(after!(head, r#""id":""#)?)?;
    let timestamp = until_quote(after!(head, r#""timestamp":""#)?)?;
    Some(Glance::Request { id, timestamp })
}

/// Whether a row may give a record that is `wanted`, other than a response.
pub fn may_hold(line: &[u8], wanted: Kinds) -> bool {
    let head = json::head(line, HEAD);
    let wants = |kinds| wanted.has_any(kinds);
    wants(Kinds::STEPS.and(Kinds::ORIGIN))
        || (wants(Kinds::RESPONSES) && has!(head, "\"model_call\"", "\"api-request\""))
        || (wants(Kinds::TURNS)
            && has!(head, "\"user\"", "\"queue-operation\"", "scheduled_task_fire"))
        || (wants(Kinds::TITLES) && has!(json::head(line, 40), "-title\""))
        || (wants(Kinds::COMPACTIONS) && has!(line, "compact_boundary"))
        || (wants(Kinds::ADDED) && has!(line, "\"hook_additional_context\""))
}

pub fn is_sidechain(line: &[u8]) -> bool {
    has!(json::head(line, HEAD), r#""isSidechain":true"#)
}

/// A shed writes the rows that it keeps a second time.
pub fn is_copy(line: &[u8]) -> bool {
    has!(&line[line.len().saturating_sub(TAIL)..], r#","copyOf":""#)
}

pub fn is_error(line: &[u8]) -> bool {
    has!(line, r#""is_error":true"#)
}

/// What follows the key of a row's usage, if it has one.
pub fn usage(line: &[u8]) -> Option<&[u8]> {
    after!(line, "\"usage\"")
}

/// The same for the rows of one response, which has one for each block, as long as its usage stays.
pub fn likeness(line: &[u8], usage: &[u8]) -> Option<u64> {
    let id = until_quote(after!(json::head(line, HEAD), r#""id":"msg_"#)?)?;
    let rest = after!(usage, r#""output_tokens":"#)?;
    let digits = rest.iter().take_while(|byte| byte.is_ascii_digit()).count();
    let counts = &usage[..usage.len() - rest.len() + digits];
    let seed = xxh3_64(id.as_bytes()) ^ u64::from(is_sidechain(line));
    (digits > 0).then(|| xxh3_64_with_seed(counts, seed))
}

pub fn tool_calls(mut line: &[u8], emit: Sink) {
    while let Some(rest) = after!(line, r#""type":"tool_use","id":""#) {
        let tool = after!(rest, r#""name":""#).and_then(until_quote);
        if let Some((id, tool)) = until_quote(rest).zip(tool) {
            let input = after!(rest, r#""input":"#).unwrap_or_default();
            emit(Record::ToolCall { id, tool, input });
        }
        line = rest;
    }
}

/// These rows are half of a log, so the result is cut out. Its size is an estimate anyway.
pub fn tool_result(line: &[u8]) -> Option<Record<'_>> {
    let call = until_quote(after!(line, r#""tool_use_id":""#)?)?;
    let content = after!(after!(line, r#""content":["#)?, r#""content":"#)?;
    let content = &content[..place!(content, r#"},"uuid":""#).unwrap_or(content.len())];
    let content = &content[..place!(content, r#","toolUseResult":"#).unwrap_or(content.len())];
    Some(Record::ToolResult { call, content })
}
