//! What can be told of a row without parsing it. Most of a log's bytes are passed over this way.
//!
//! These rely on the host's compact JSON and its order of keys. A row that is written otherwise is
//! parsed like any other.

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
    Response,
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
    if let Some(usual) = by_first_object(head) {
        return usual;
    }
    // A tool's input may look like any row.
    let is_rows_own = |place: &usize| !has!(&head[..*place], r#""input":"#);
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

/// Nine rows in ten are told by the first object inside them, and by its key.
fn by_first_object(head: &[u8]) -> Option<Glance<'static>> {
    let (key, object) = head.split_at(1 + memchr::memchr(b'{', head.get(1..)?)?);
    if key.ends_with(br#","data":"#) {
        let kind = object.strip_prefix(br#"{"type":""#)?;
        let is_noise = kind.starts_with(b"hook_progress\"") || kind.starts_with(b"bash_progress\"");
        return is_noise.then_some(Glance::Bookkeeping);
    }
    if !key.ends_with(br#","message":"#) {
        return None;
    }
    if object.starts_with(br#"{"model":"#) || object.starts_with(br#"{"id":"msg_"#) {
        return Some(Glance::Response);
    }
    let is_result = object.starts_with(br#"{"role":"user","content":[{"tool_use_id":"#);
    is_result.then_some(Glance::ToolResult)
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
    after!(head(line), r#""isSidechain":"#).is_some_and(|value| value.starts_with(b"true"))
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

pub fn has_usage(line: &[u8]) -> bool {
    has!(line, "\"usage\"")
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
    let content = &content[..end_of_result(content)];
    Some(Record::ToolResult { call, content })
}

/// Where the host's own fields go on. Inside a text a quote is escaped, so `,"` is found quickly.
fn end_of_result(content: &[u8]) -> usize {
    let mut from = 0;
    while let Some(comma) = place!(&content[from..], r#",""#).map(|it| from + it) {
        let (before, rest) = content.split_at(comma);
        if rest.starts_with(br#","toolUseResult":"#) {
            return comma;
        }
        if rest.starts_with(br#","uuid":""#) && before.ends_with(b"}") {
            return comma - 1;
        }
        from = comma + 1;
    }
    content.len()
}
