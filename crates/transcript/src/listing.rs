//! How both hosts list skills and name the tools of MCP servers.

use crate::{
    json::after,
    record::{PartKind, Record, Sink},
};

/// `github` for `mcp__github__create_issue` and for `mcp__github`.
pub fn server_of(tool: &str) -> Option<&str> {
    let rest = tool.strip_prefix("mcp__")?;
    Some(rest.split_once("__").map_or(rest, |(server, _)| server))
}

/// In its tools' names, a host writes `_` for most other signs of a server's name.
pub fn as_in_tools(server: &str) -> String {
    server.replace(|c: char| !c.is_ascii_alphanumeric() && c != '-', "_")
}

/// Notes the server that a call for resources names, in JSON or in code.
pub fn server_of_resources(call: &[u8], emit: Sink) {
    let arguments = call.split(|byte| *byte == b'}').next().unwrap_or_default();
    let Some(rest) = after!(arguments, "server") else { return };
    let start = rest.iter().take_while(|byte| b"\\\"': ".contains(byte)).count();
    let name = rest[start..].split(|byte| b"\\\"'".contains(byte)).next().unwrap_or_default();
    emit(Record::Used(PartKind::McpServer, &as_in_tools(&String::from_utf8_lossy(name))));
}

/// A tool's definition or its line in a list, as a part of its server or of the host's own tools.
pub fn tool(name: &str, bytes: usize) -> Record<'static> {
    match server_of(name) {
        Some(server) => Record::overhead(PartKind::McpServer, server, bytes),
        None => Record::overhead(PartKind::Tools, "", bytes),
    }
}

/// The name and the size of each `- name: description` in a list. A description may have more lines.
pub fn entries(list: &str) -> Vec<(&str, usize)> {
    let mut entries = Vec::new();
    for line in list.split_inclusive('\n') {
        let name = line.trim_end().strip_prefix("- ").and_then(|rest| rest.split(": ").next());
        match name.filter(|name| !name.contains(' ')) {
            Some(name) => entries.push((name.trim_end_matches(':'), line.len())),
            None => entries.last_mut().into_iter().for_each(|(_, bytes)| *bytes += line.len()),
        }
    }
    entries
}

pub fn skills(list: &str, emit: Sink) {
    for (name, bytes) in entries(list) {
        emit(Record::overhead(PartKind::Skill, name, bytes));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_entry_owns_the_lines_up_to_the_next() {
        let list = "Skills\n- pdf: Reads them\n- and more: of it\n- team:deploy: Ships\n- bare";
        assert_eq!(entries(list), [("pdf", 36), ("team:deploy", 21), ("bare", 6)]);
    }
}
