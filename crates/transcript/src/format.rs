//! What a host's logs are like, besides their rows.

use std::{
    collections::HashMap,
    fs::File,
    io,
    path::{Path, PathBuf},
};

use octet_common::{SessionId, Span, Timestamp};
use octet_pricing::{CacheLife, Usage};

use crate::presence::{Delivered, Presence, Question};

/// A folder of logs, in the host's own.
pub struct LogFolder {
    pub name: &'static str,
    /// How many folders deep a session's log lies.
    pub depth: u8,
}

/// A request that has kept a session's cache warm.
pub struct Renewal<'a> {
    pub session: &'a SessionId,
    pub folder: &'a Path,
    /// When it was sent.
    pub at: Timestamp,
    pub response_id: &'a str,
    pub model: &'a str,
    pub usage: Usage,
}

pub trait Format {
    fn folders(&self) -> &'static [LogFolder];

    /// The session that a log is of, going by the file's name without its ending.
    fn session_named<'a>(&self, name: &'a str) -> &'a str;

    /// The names of sessions that are not in their logs, by id. They are untrusted, and not masked.
    /// `path` is a log or the host's folder.
    fn session_names(&self, path: &Path) -> HashMap<String, String>;

    /// A subagent's own log, given the one that its events name.
    fn agent_log(&self, log: &Path, agent: &SessionId) -> PathBuf;

    /// The logs of this session's subagents, and of theirs in turn.
    fn agent_logs(&self, log: &Path) -> Vec<PathBuf>;

    /// The result of a Read, which was written at or after `offset`. A failed call has no lines.
    fn result_of(&self, log: &File, offset: u64, call: &str) -> io::Result<Option<Delivered>>;

    fn presence(&self, log: &File, question: &Question) -> io::Result<Presence>;

    /// A row reaches the log up to 100 ms after the hook that it belongs to has started.
    fn is_written_late(&self) -> bool;

    /// Subagents and compactions are logged in a folder of their session, not as sessions of their own.
    fn nests_logs(&self) -> bool;

    /// Where a session's calls outside the conversation are, if not in its own log.
    fn side_log(&self, session_log: &Path) -> Option<PathBuf>;

    /// What Octet has to log of such a request. `None` if the host logs it.
    fn rows_of(&self, renewal: &Renewal) -> Option<String>;

    /// The subagent whose log this is, if it lies in its session's folder.
    fn agent_of<'a>(&self, log: &'a Path) -> Option<&'a str>;

    fn starts_a_subagent(&self, tool: &str) -> bool;

    /// Where the host saves the large tool results of this log, which its model may read unasked.
    fn results_folder(&self, log: &Path) -> Option<PathBuf>;

    /// A word that the row of every compaction has, and that few other rows have.
    fn compaction_word(&self) -> &'static str;

    /// The same for a row that sets the service tier, if responses do not name theirs.
    fn speed_word(&self) -> Option<&'static str>;

    /// The log has a reading of the account's limits with each response.
    fn has_limits(&self) -> bool;

    /// The log says how long the cache lasts.
    fn has_cache_life(&self) -> bool;

    /// Where the log does not say, this is the least that the vendor promises.
    fn cache_lifetime(&self, life: CacheLife) -> Span;

    /// So many bytes of the user's latest messages outlast a compaction, at the least.
    fn kept_bytes(&self) -> usize;

    /// A model may have a longer window than usual, though neither its log nor the host's report says so.
    fn hides_long_windows(&self) -> bool;
}
