//! What Codex's logs are like, besides their rows.

use std::{
    collections::HashMap,
    fs::File,
    io,
    path::{Path, PathBuf},
};

use octet_common::{SessionId, Span};
use octet_pricing::CacheLife;

use crate::{
    format::{Format, LogFolder, Renewal},
    presence::{Delivered, Presence, Question},
};

pub struct Logs;

impl Format for Logs {
    fn folders(&self) -> &'static [LogFolder] {
        &[
            LogFolder { name: "sessions", depth: 3 },
            LogFolder { name: "archived_sessions", depth: 0 },
        ]
    }

    /// `rollout-<19 characters of time>-<thread>`, and after a rewind `_<another id>`.
    fn session_named<'a>(&self, name: &'a str) -> &'a str {
        let thread = |rest: &'a str| rest.get(20..)?.split('_').next();
        name.strip_prefix("rollout-").and_then(thread).unwrap_or(name)
    }

    fn session_names(&self, path: &Path) -> HashMap<String, String> {
        super::names::near(path)
    }

    fn agent_log(&self, log: &Path, _agent: &SessionId) -> PathBuf {
        log.to_owned()
    }

    fn agent_logs(&self, log: &Path) -> Vec<PathBuf> {
        super::agents::of(log)
    }

    /// It has no Read tool.
    fn result_of(&self, _log: &File, _offset: u64, _call: &str) -> io::Result<Option<Delivered>> {
        Ok(None)
    }

    fn presence(&self, _log: &File, _question: &Question) -> io::Result<Presence> {
        Ok(Presence::Doubtful)
    }

    fn is_written_late(&self) -> bool {
        false
    }

    fn nests_logs(&self) -> bool {
        false
    }

    fn side_log(&self, _session_log: &Path) -> Option<PathBuf> {
        None
    }

    fn rows_of(&self, renewal: &Renewal) -> Option<String> {
        Some(super::renewals::rows(renewal))
    }

    fn agent_of<'a>(&self, _log: &'a Path) -> Option<&'a str> {
        None
    }

    fn starts_a_subagent(&self, tool: &str) -> bool {
        tool == "spawn_agent"
    }

    fn results_folder(&self, _log: &Path) -> Option<PathBuf> {
        None
    }

    fn kept_bytes(&self) -> usize {
        80_000
    }

    fn compaction_word(&self) -> &'static str {
        r#""compacted""#
    }

    fn speed_word(&self) -> Option<&'static str> {
        Some(r#""thread_settings_applied""#)
    }

    fn has_limits(&self) -> bool {
        true
    }

    fn has_cache_life(&self) -> bool {
        false
    }

    fn cache_lifetime(&self, _life: CacheLife) -> Span {
        Span::minutes(30)
    }

    fn hides_long_windows(&self) -> bool {
        false
    }
}
