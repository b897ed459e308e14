//! The files that belong to a Claude Code session.

use std::path::{Path, PathBuf};

use octet_common::SessionId;

/// Starts the name of a subagent's log.
pub(crate) const AGENT: &str = "agent-";

/// Where a subagent's own log is, given its session's.
pub fn agent_log(session_log: &Path, agent: &SessionId) -> PathBuf {
    agents_folder(session_log).join(format!("{AGENT}{agent}.jsonl"))
}

/// Where a session's calls outside the conversation are, such as its compactions.
pub fn side_log(session_log: &Path) -> PathBuf {
    agents_folder(session_log).join("model-calls/calls.jsonl.record")
}

pub fn agents_folder(session_log: &Path) -> PathBuf {
    session_log.with_extension("").join("subagents")
}

/// The subagent whose own log this is.
pub fn agent_of(path: &Path) -> Option<&str> {
    path.file_stem()?.to_str()?.strip_prefix(AGENT)
}
