//! Acting on a thread of Codex.

use std::{
    fs::{File, TryLockError},
    path::PathBuf,
};

use serde_json::Value;

use super::Codex;
use crate::{
    Adapter,
    control::{Caller, Control, OpenSession, ReadKey, RouteKind, SubagentModels, files_in},
};

impl Control for Codex {
    fn routes(&self) -> &'static [RouteKind] {
        &[RouteKind::Daemon, RouteKind::Sidecar]
    }

    fn why_unreachable(&self) -> &'static str {
        "it is not on Codex's daemon (codex exec, --no-daemon, -c and -p leave it)"
    }

    fn daemon_socket(&self) -> Option<PathBuf> {
        Some(self.folder().ok()?.join("app-server-control/app-server-control.sock"))
    }

    /// It holds a lock for each thread that it may write to. A crash leaves the file, but not the lock.
    fn open_sessions(&self) -> Vec<OpenSession> {
        let Ok(folder) = self.folder() else { return Vec::new() };
        let open = |path: PathBuf| {
            let id = path.file_stem()?.to_str()?.parse().ok()?;
            let attempt = File::open(&path).ok()?.try_lock_shared();
            let is_held = matches!(attempt, Err(TryLockError::WouldBlock));
            is_held.then_some(OpenSession { id, window: None })
        };
        files_in(&folder.join("thread-writer-locks"), "lock").into_iter().filter_map(open).collect()
    }

    /// Such a run is not on the daemon, which says so when it is asked.
    fn exits_after_the_answer(&self) -> bool {
        false
    }

    fn caller<'a>(&self, meta: &'a Value) -> Option<Caller<'a>> {
        let id = meta["threadId"].as_str()?;
        let is_subagent = meta["sessionId"].as_str().is_some_and(|root| root != id);
        Some(Caller::Session { id, is_subagent })
    }

    fn subagent_models(&self, _agent: &Value, _read_key: ReadKey) -> Option<SubagentModels> {
        None
    }
}
