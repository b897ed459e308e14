//! The files that belong to a Claude Code session.

use std::path::{Path, PathBuf};

use octet_common::SessionId;

/// Starts the name of a subagent's log.
pub(crate) const AGENT: &str = "agent-";
/// It ends a loop of links.
const MAX_DEPTH: u8 = 9;

/// Where a subagent's own log is, given its session's. One of a workflow lies in the folder of its run.
pub fn agent_log(session_log: &Path, agent: &SessionId) -> PathBuf {
    let name = format!("{AGENT}{agent}.jsonl");
    let usual = agents_folder(session_log).join(&name);
    if usual.exists() {
        return usual;
    }
    agent_logs(session_log).into_iter().find(|log| log.ends_with(&name)).unwrap_or(usual)
}

/// At any depth, in order.
pub fn agent_logs(session_log: &Path) -> Vec<PathBuf> {
    let mut logs = Vec::new();
    collect(&agents_folder(session_log), MAX_DEPTH, &mut logs);
    let side_log = side_log(session_log);
    logs.retain(|log| *log != side_log);
    logs.sort();
    logs
}

fn collect(folder: &Path, depth: u8, logs: &mut Vec<PathBuf>) {
    for entry in std::fs::read_dir(folder).into_iter().flatten().flatten() {
        let name = entry.file_name();
        let ends_with = |ending: &str| name.as_encoded_bytes().ends_with(ending.as_bytes());
        if ends_with(".jsonl") || ends_with(".jsonl.record") {
            logs.push(entry.path());
        } else if depth > 0 && entry.file_type().is_ok_and(|kind| !kind.is_file()) {
            collect(&entry.path(), depth - 1, logs);
        }
    }
}

/// Where a session's calls outside the conversation are, such as its compactions.
pub fn side_log(session_log: &Path) -> PathBuf {
    agents_folder(session_log).join("model-calls/calls.jsonl.record")
}

fn agents_folder(session_log: &Path) -> PathBuf {
    session_log.with_extension("").join("subagents")
}

/// The subagent whose own log this is.
pub fn agent_of(path: &Path) -> Option<&str> {
    path.file_stem()?.to_str()?.strip_prefix(AGENT)
}
