//! What Claude Code's logs are like, besides their rows.

use std::{
    collections::HashMap,
    fs::File,
    io,
    path::{Path, PathBuf},
};

use octet_common::{SessionId, Span};
use octet_pricing::CacheLife;

use super::{files, thread};
use crate::{
    format::{Format, LogFolder, Renewal},
    presence::{Delivered, Presence, Question},
};

pub struct Logs;

impl Format for Logs {
    fn folders(&self) -> &'static [LogFolder] {
        &[LogFolder { name: "projects", depth: 1 }]
    }

    fn session_named<'a>(&self, name: &'a str) -> &'a str {
        name
    }

    fn session_names(&self, _path: &Path) -> HashMap<String, String> {
        HashMap::new()
    }

    fn agent_log(&self, log: &Path, agent: &SessionId) -> PathBuf {
        files::agent_log(log, agent)
    }

    fn agent_logs(&self, log: &Path) -> Vec<PathBuf> {
        files::agent_logs(log)
    }

    fn result_of(&self, log: &File, offset: u64, call: &str) -> io::Result<Option<Delivered>> {
        thread::result_of(log, offset, call)
    }

    fn presence(&self, log: &File, question: &Question) -> io::Result<Presence> {
        thread::presence(log, question)
    }

    fn is_written_late(&self) -> bool {
        true
    }

    fn nests_logs(&self) -> bool {
        true
    }

    fn side_log(&self, session_log: &Path) -> Option<PathBuf> {
        Some(files::side_log(session_log))
    }

    fn rows_of(&self, _renewal: &Renewal) -> Option<String> {
        None
    }

    fn agent_of<'a>(&self, log: &'a Path) -> Option<&'a str> {
        files::agent_of(log)
    }

    fn starts_a_subagent(&self, tool: &str) -> bool {
        ["Agent", "Task", "Workflow"].contains(&tool)
    }

    fn results_folder(&self, log: &Path) -> Option<PathBuf> {
        Some(log.with_extension("").join("tool-results"))
    }

    fn kept_bytes(&self) -> usize {
        0
    }

    fn compaction_word(&self) -> &'static str {
        "compact_boundary"
    }

    fn speed_word(&self) -> Option<&'static str> {
        None
    }

    fn has_limits(&self) -> bool {
        false
    }

    fn has_cache_life(&self) -> bool {
        true
    }

    fn cache_lifetime(&self, life: CacheLife) -> Span {
        match life {
            CacheLife::Short => Span::minutes(5),
            CacheLife::Long => Span::minutes(60),
        }
    }

    /// Older ones leave out the suffix `[1m]`.
    fn hides_long_windows(&self) -> bool {
        true
    }
}
