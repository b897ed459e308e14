//! Acting on a session of Claude Code.

use std::{path::PathBuf, process::Command};

use serde::Deserialize;
use serde_json::Value;

use super::{Claude, subagents::Agent};
use crate::{
    Adapter,
    control::{Caller, Control, ReadKey, RouteKind, SubagentModels},
};

impl Control for Claude {
    fn routes(&self) -> &'static [RouteKind] {
        &[RouteKind::Mod, RouteKind::Tmux]
    }

    fn why_unreachable(&self) -> &'static str {
        "it is a one-shot run, or Octet's mod is off and compact-queue.tmux not set"
    }

    fn daemon_socket(&self) -> Option<PathBuf> {
        None
    }

    /// Only its command line tells a one-shot `claude -p` from a session that lives on.
    fn exits_after_the_answer(&self) -> bool {
        let Some(pid) = self.window().filter(|_| !self.is_attended()) else { return false };
        let line = if cfg!(target_os = "linux") {
            std::fs::read(format!("/proc/{pid}/cmdline"))
        } else {
            Command::new("ps").args(["-o", "args=", "-p", &pid]).output().map(|it| it.stdout)
        };
        let line = String::from_utf8_lossy(&line.unwrap_or_default()).into_owned();
        line.split(['\0', ' ', '\n']).any(|word| ["-p", "--print"].contains(&word))
            && !line.contains("--input-format")
    }

    fn caller<'a>(&self, meta: &'a Value) -> Option<Caller<'a>> {
        meta["claudecode/toolUseId"].as_str().map(Caller::Call)
    }

    fn subagent_models(&self, agent: &Value, read_key: ReadKey) -> Option<SubagentModels> {
        Agent::deserialize(agent).ok()?.models(&self.folder().ok()?, read_key)
    }
}
