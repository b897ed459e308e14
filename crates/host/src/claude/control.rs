//! Acting on a session of Claude Code.

use std::{path::PathBuf, process::Command};

use octet_common::SessionId;
use serde::Deserialize;
use serde_json::Value;

use super::{Claude, subagents::Agent};
use crate::{
    Adapter,
    control::{Caller, Control, OpenSession, ReadKey, RouteKind, SubagentModels, files_in},
};

/// What each of its processes writes to `sessions/`, and removes when it exits.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Process {
    pid: i32,
    session_id: SessionId,
}

impl Process {
    /// One that was killed has left its file behind.
    #[cfg(unix)]
    fn is_running(&self) -> bool {
        use rustix::process::{Pid, test_kill_process};
        self.pid > 0 && Pid::from_raw(self.pid).is_some_and(|pid| test_kill_process(pid).is_ok())
    }

    #[cfg(not(unix))]
    fn is_running(&self) -> bool {
        self.pid > 0
    }
}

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

    fn open_sessions(&self) -> Vec<OpenSession> {
        let Ok(folder) = self.folder() else { return Vec::new() };
        let open = |path: PathBuf| {
            let process: Process = serde_json::from_slice(&std::fs::read(path).ok()?).ok()?;
            let window = Some(process.pid.to_string());
            process.is_running().then_some(OpenSession { id: process.session_id, window })
        };
        files_in(&folder.join("sessions"), "json").into_iter().filter_map(open).collect()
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
