//! What a row says, in the same terms for both hosts.

use std::path::PathBuf;

use octet_common::{SessionId, Timestamp};
use octet_pricing::Usage;

/// Something that bears on the size of a log's own context. A subagent's rows in its parent's log
/// are not events.
#[derive(Clone, Debug, PartialEq)]
pub enum Event {
    Response(Response),
    Count(Count),
    Compaction {
        /// The host's figure for the size afterwards.
        estimate: Option<u64>,
    },
    /// The model that the following responses come from, where they do not say.
    Model(String),
    /// The context window, as the host reports it.
    Window(u64),
}

/// One row of a response. Claude Code writes a row for each of its content blocks.
#[derive(Clone, Debug, PartialEq)]
pub struct Response {
    pub id: Option<String>,
    /// Gateways reuse ids. Without this, only equal prompts show that two rows are one response.
    pub id_is_unique: bool,
    pub at: Option<Timestamp>,
    /// As it was asked for, with any `[1m]`.
    pub model: Option<String>,
    /// The last pass over the context, whose total is the context's size.
    pub usage: Usage,
}

/// Codex's running count. It is written after each response, and repeated at other times.
#[derive(Clone, Debug, PartialEq)]
pub struct Count {
    pub at: Option<Timestamp>,
    /// The tokens of all responses so far.
    pub running_total: u64,
    /// The latest response; with no prompt in it, an estimate of the context.
    pub last: Option<Usage>,
    pub size: Option<u64>,
    pub window: Option<u64>,
}

/// What the first rows say about a session.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Header {
    /// The folder that the session started in.
    pub project: Option<PathBuf>,
    pub is_subagent: bool,
    /// Started by `codex exec`.
    pub is_headless: bool,
    /// For a Codex fork or rewind: the log that holds the earlier history, and how much of it counts.
    pub base: Option<(SessionId, u64)>,
}
