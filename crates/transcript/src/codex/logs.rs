//! What Codex's logs are like, besides their rows.

use std::path::{Path, PathBuf};

use octet_common::Span;
use octet_pricing::CacheLife;

use crate::format::{Format, LogFolder};

pub struct Logs;

impl Format for Logs {
    fn folders(&self) -> &'static [LogFolder] {
        &[
            LogFolder { name: "sessions", depth: 3 },
            LogFolder { name: "archived_sessions", depth: 0 },
        ]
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

    fn agent_of<'a>(&self, _log: &'a Path) -> Option<&'a str> {
        None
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
