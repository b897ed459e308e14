//! What Codex sends with every request, and which of its skills and servers get used.

use super::rows::{Event, Instructions, Namespace};
use crate::{
    json::{self, Lazy, after, place},
    listing,
    record::{Part, PartKind, Record, Sink},
};

pub const KINDS_WITH_PARTS: [&str; 3] = ["session_meta", "additional_tools", "message"];

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Overhead {
    /// The size of the base instructions. Newer logs repeat them as a message.
    base_bytes: usize,
}

impl Overhead {
    pub fn parts(&mut self, Event { kind, payload, .. }: &Event, emit: Sink) {
        match *kind {
            "session_meta" if self.base_bytes == 0 => {
                let base = json::owned::<Instructions>(payload.base_instructions);
                let text = base.map(|base| base.text).unwrap_or_default();
                let personality = personality_in(&text).len();
                self.base_bytes = text.len();
                emit(Record::overhead(PartKind::SystemPrompt, "", text.len() - personality));
                if personality > 0 {
                    emit(Record::overhead(PartKind::SystemPrompt, Part::PERSONALITY, personality));
                }
            }
            "additional_tools" => {
                let namespaces = json::part::<Vec<Lazy>>(payload.tools).unwrap_or_default();
                namespaces.into_iter().for_each(|namespace| tools(namespace, emit));
            }
            "message" => {
                for text in json::texts(payload.content) {
                    self.message(&text, payload.role == Some("developer"), emit);
                }
            }
            _ => {}
        }
    }

    fn message(&self, text: &str, is_hosts: bool, emit: Sink) {
        if let Some(rest) = text.strip_prefix("# AGENTS.md instructions") {
            let folder = rest.lines().next().unwrap_or_default().strip_prefix(" for ");
            let name =
                folder.map_or("AGENTS.md".to_owned(), |folder| format!("{folder}/AGENTS.md"));
            emit(Record::overhead(PartKind::Instructions, &name, text.len()));
        } else if let Some((lead, rest)) =
            text.split_once("### Available skills").filter(|_| is_hosts)
        {
            let list = rest.split("\n#").next().unwrap_or_default();
            listing::skills(list, emit);
            emit(Record::overhead(
                PartKind::SystemPrompt,
                "",
                lead.len() + rest.len() - list.len(),
            ));
        } else if is_hosts && text.starts_with("<tools>") {
            listing::entries(text)
                .into_iter()
                .for_each(|(name, bytes)| emit(listing::tool(name, bytes)));
        } else if is_hosts && text.len() != self.base_bytes {
            emit(Record::overhead(PartKind::SystemPrompt, "", text.len()));
        }
    }
}

/// The section that `personality = "none"` takes out, with its subsections.
fn personality_in(instructions: &str) -> &str {
    let mut sections = instructions.split("\n# ");
    sections.find(|section| section.starts_with("Personality\n")).unwrap_or_default()
}

/// In code mode, a server's tools are sections in the description of the tool that runs code.
fn tools(namespace: Lazy, emit: Sink) {
    let name = json::part::<Namespace>(namespace).map_or("", |namespace| namespace.name);
    let mut sections = namespace.map_or("", |namespace| namespace.get()).split(r"\n##");
    emit(listing::tool(name, sections.next().unwrap_or_default().len()));
    for section in sections {
        let heading = section.split('\\').next().unwrap_or_default();
        emit(listing::tool(heading.trim_matches(['#', ' ', '`']), section.len()));
    }
}

/// A skill is used by reading its file, which the host also does for the user's `$name`.
/// A server is named by a call, or by the code that a call runs.
pub fn used(line: &[u8], emit: Sink) {
    let is_in_name = |byte: &&u8| byte.is_ascii_alphanumeric() || b"-_".contains(byte);
    let mut rest = line;
    while let Some(end) = place!(rest, "SKILL.md") {
        let folder = rest[..end].iter().rposition(|byte| !b"/\\".contains(byte));
        let folder = &rest[..folder.map_or(0, |last| last + 1)];
        let start = folder.len() - folder.iter().rev().take_while(is_in_name).count();
        emit(Record::Used(PartKind::Skill, str::from_utf8(&folder[start..]).unwrap_or_default()));
        rest = &rest[end + 1..];
    }
    if let Some(name) = after!(line, r"<skill>\n<name>") {
        let name = name.split(|byte| *byte == b'<').next().unwrap_or_default();
        emit(Record::Used(PartKind::Skill, str::from_utf8(name).unwrap_or_default()));
    }
    let mut rest = line;
    while let Some(call) = after!(rest, "_mcp_resource") {
        listing::server_of_resources(call, emit);
        rest = call;
    }
    let mut rest = line;
    while let Some(start) = place!(rest, "mcp__") {
        let (tool, after) =
            rest[start..].split_at(rest[start..].iter().take_while(is_in_name).count());
        let server = str::from_utf8(tool).ok().and_then(listing::server_of);
        emit(Record::Used(PartKind::McpServer, server.unwrap_or_default()));
        rest = after;
    }
}
