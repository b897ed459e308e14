//! Acting on a thread of Codex.

use std::path::PathBuf;

use serde_json::Value;

use super::Codex;
use crate::{
    Adapter,
    control::{Caller, Control, ReadKey, RouteKind, SubagentModels},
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
