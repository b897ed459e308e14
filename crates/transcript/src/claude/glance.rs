//! What can be told of a row without parsing it. Most of a log's bytes are passed over this way.
//!
//! These rely on the host's compact JSON and its order of keys. A row that is written otherwise is
//! parsed like any other.

use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use crate::{
    json::{self, after, has, place, until_quote},
    record::{Kinds, Record},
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
    // A tool's input may look like any row.
    let is_rows_own = |place: &usize| !has!(&head[..*place], r#""input":"#);
    let is_noise = |place: &usize| {
        let data = &head[place + r#""data":{"type":""#.len()..];
        data.starts_with(b"hook_progress\"") || data.starts_with(b"bash_progress\"")
    };
    if place!(head, r#""data":{"type":""#).filter(is_noise).filter(is_rows_own).is_some() {
        return Glance::Bookkeeping;
    }
    if place!(head, r#""type":"progress""#).filter(is_rows_own).is_some() {
        return Glance::Progress;
    }
    let result =
        place!(head, r#"[{"tool_use_id":"#).or_else(|| place!(head, r#""type":"tool_result""#));
    if result.filter(is_rows_own).is_some() && !has!(head, r#""role":"assistant""#) {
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
    wants(Kinds::ORIGIN)
        || (wants(Kinds::STEPS) && !has_no_step(line))
        || (wants(Kinds::RESPONSES) && has!(head, "\"model_call\"", "\"api-request\""))
        || (wants(Kinds::TURNS)
            && has!(head, "\"user\"", "\"queue-operation\"", "scheduled_task_fire"))
        || (wants(Kinds::TITLES) && has!(json::head(line, 40), "-title\""))
        || (wants(Kinds::COMPACTIONS) && has!(line, "compact_boundary"))
        || (wants(Kinds::ADDED) && has!(line, "\"hook_additional_context\""))
}

/// True for most attachments, and for a response's row that has only its thinking.
fn has_no_step(line: &[u8]) -> bool {
    let head = head(line);
    if has!(head, r#""message":"#) {
        return has!(head, r#""content":[{"type":"thinking""#)
            && !has!(line, r#""text":"#, r#""name":"#, r#""role":"user""#);
    }
    let attached = after!(head, r#""attachment":{"type":""#).and_then(until_quote);
    attached.is_some_and(|kind| !["queued_command", "hook_additional_context"].contains(&kind))
}

pub fn is_sidechain(line: &[u8]) -> bool {
    has!(json::head(line, HEAD), r#""isSidechain":true"#)
}

/// A shed writes the rows that it keeps a second time.
pub fn is_copy(line: &[u8]) -> bool {
    has!(&line[line.len().saturating_sub(TAIL)..], r#","copyOf":""#)
}

/// The user may then have typed some words too.
pub fn is_allowed_by_user(line: &[u8]) -> bool {
    has!(&line[line.len().saturating_sub(TAIL)..], r#""source":"user_"#)
}

pub fn is_error(line: &[u8]) -> bool {
    has!(line, r#""is_error":true"#)
}

/// What follows the key of a row's usage, if it has one.
pub fn usage(line: &[u8]) -> Option<&[u8]> {
    after!(line, "\"usage\"")
}

/// A row of a response, which has one for each block.
pub struct ResponseRow<'a> {
    /// The same for the rows of one response, as long as its usage stays.
    pub likeness: u64,
    pub is_sidechain: bool,
    /// From its blocks to the end of the line.
    pub content: &'a [u8],
}

/// `None` where a tool's input, or the response in a `progress` row, could be taken for the row's own.
pub fn response_row<'a>(line: &'a [u8], usage: &[u8]) -> Option<ResponseRow<'a>> {
    let (start, content) = line.split_at(place!(head(line), r#""content":"#)?);
    if has!(start, r#""data":"#) {
        return None;
    }
    let id = until_quote(after!(start, r#""id":"msg_"#)?)?;
    let is_sidechain = after!(start, r#""isSidechain":"#)?.starts_with(b"true");
    let counts = first_object(usage).filter(|_| self::usage(usage).is_none())?;
    let seed = xxh3_64(id.as_bytes()) ^ u64::from(is_sidechain);
    let content = &content[r#""content":"#.len()..];
    Some(ResponseRow { likeness: xxh3_64_with_seed(counts, seed), is_sidechain, content })
}

/// Up to the end of the first object, whose strings have no braces.
fn first_object(text: &[u8]) -> Option<&[u8]> {
    let mut depth = 0;
    let end = memchr::memchr2_iter(b'{', b'}', text).find(|brace| {
        depth += if text[*brace] == b'{' { 1 } else { -1 };
        depth == 0
    })?;
    Some(&text[..end])
}

pub fn may_call_a_tool(content: &[u8]) -> bool {
    has!(content, r#""name""#)
}

/// For content that is surely a single call. Its input goes on to the end of `content`.
pub fn only_tool_call(content: &[u8]) -> Option<Record<'_>> {
    let rest = content.strip_prefix(br#"[{"type":"tool_use","id":""#)?;
    let id = until_quote(rest)?;
    let rest = rest[id.len()..].strip_prefix(br#"","name":""#)?;
    let tool = until_quote(rest)?;
    let input = rest[tool.len()..].strip_prefix(br#"","input":"#)?;
    (!may_call_a_tool(input)).then_some(Record::ToolCall { id, tool, input })
}

/// These rows are half of a log, so the result is cut out. Its size is an estimate anyway.
pub fn tool_result(line: &[u8]) -> Option<Record<'_>> {
    let call = until_quote(after!(line, r#""tool_use_id":""#)?)?;
    let content = after!(after!(line, r#""content":["#)?, r#""content":"#)?;
    let content = &content[..place!(content, r#"},"uuid":""#).unwrap_or(content.len())];
    let content = &content[..place!(content, r#","toolUseResult":"#).unwrap_or(content.len())];
    Some(Record::ToolResult { call, content })
}
