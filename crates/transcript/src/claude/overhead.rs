//! What Claude Code sends with every request, and which of its skills and servers get used.

use octet_host::Host;

use super::rows::{Attachment, InstructionsFile, Named, Row, Shape};
use crate::{
    json::{self, Lazy, after, has, until_quote},
    listing,
    record::{Part, PartKind, Record, Sink},
};

/// Whether a row that starts like this may hold a part.
pub fn may_have_parts(head: &[u8]) -> bool {
    after!(head, r#""attachment":{"type":""#).and_then(until_quote).is_some_and(|kind| {
        matches!(kind, "instructions" | "skill_listing") || kind.ends_with("_delta")
    })
}

pub fn parts(row: &Row, emit: Sink) {
    if let Some(Shape { system, tools }) = json::part(row.shape) {
        emit(Record::overhead(PartKind::SystemPrompt, "", json::text(system).len()));
        for tool in tools {
            let name = json::part::<Named>(tool).map_or("", |tool| tool.name);
            let bytes = tool.map_or(0, |tool| tool.get().len());
            if name == Part::TOOL_SEARCH || is_rare(name) {
                emit(Record::overhead(PartKind::Tools, name, bytes));
            } else {
                emit(listing::tool(name, bytes));
            }
        }
    }
    row.attachment.iter().for_each(|attachment| attached(attachment, emit));
}

fn is_rare(tool: &str) -> bool {
    Host::Claude.rare_tools().iter().any(|rare| rare.name == tool)
}

fn attached(attachment: &Attachment, emit: Sink) {
    let named =
        |texts: Lazy| json::texts(attachment.added_names).into_iter().zip(json::texts(texts));
    match attachment.r#type.unwrap_or_default() {
        "skill_listing" => listing::skills(&json::text(attachment.content), emit),
        "instructions" => {
            for file in json::owned::<Vec<InstructionsFile>>(attachment.files).unwrap_or_default() {
                emit(Record::overhead(PartKind::Instructions, &file.path, file.content.len()));
            }
        }
        "deferred_tools_delta" => {
            named(attachment.added_lines)
                .for_each(|(name, line)| emit(listing::tool(&name, line.len())));
        }
        "mcp_instructions_delta" => {
            for (server, text) in named(attachment.added_blocks) {
                emit(Record::overhead(
                    PartKind::McpServer,
                    &listing::as_in_tools(&server),
                    text.len(),
                ));
            }
        }
        "agent_listing_delta" => emit(listing::tool("", json::text(attachment.added_lines).len())),
        _ => {}
    }
}

/// The skill that the user's command calls, or the server whose resource they mention.
pub fn used_by_user(line: &[u8], head: &[u8], emit: Sink) {
    if let Some(mention) = after!(head, r#""attachment":{"type":"mcp_resource""#) {
        return listing::server_of_resources(mention, emit);
    }
    if has!(head, r#""role":"user""#) {
        let command =
            after!(line, "<command-name>").and_then(|rest| rest.split(|byte| *byte == b'<').next());
        let name = command.and_then(|name| str::from_utf8(name).ok());
        name.into_iter()
            .for_each(|name| emit(Record::Used(PartKind::Skill, name.trim_start_matches('/'))));
    }
}

/// The skill that a tool's call starts, the server whose resources it reads, or the rare tool that it is.
pub fn used_by_model(tool: &str, input: &[u8], emit: Sink) {
    if tool == "Skill" {
        let name = after!(input, r#""skill":""#).and_then(until_quote);
        name.into_iter().for_each(|name| emit(Record::Used(PartKind::Skill, name)));
    } else if has!(tool.as_bytes(), "McpResource") {
        listing::server_of_resources(input, emit);
    } else if is_rare(tool) {
        emit(Record::Used(PartKind::Tools, tool));
    }
}
