//! The ways to start a compaction in a live session.
//!
//! Claude Code's mod asks by itself. For [`codex`] and [`tmux`] a hook detaches a worker. The sidecar
//! starts the worker for Codex on its own.

mod codex;
mod outcome;
pub mod race;
mod rpc;
mod tmux;

use std::process::{Command, Stdio};

use anyhow::{Result, bail};
use octet_common::{env, process, settings::catalog};
use octet_host::Host;
use octet_session::{
    compaction::{Queue, Route},
    hook::Invocation,
};

use crate::{live_session::LiveSession, machine::Input};

pub fn from_environment(hook: &Invocation) -> Option<Route> {
    match hook.host {
        Host::Codex => env("OCTET_SIDECAR").map(|_| Route::Sidecar),
        Host::Claude if hook.settings.get(&catalog::QUEUE_TMUX) && hook.is_attended() => {
            Some(Route::Tmux { server: env("TMUX")?, pane: env("TMUX_PANE")? })
        }
        Host::Claude => None,
    }
}

/// Quicker than [`check`], and right when it says no.
pub fn may_exist(session: &LiveSession, queue: &Queue) -> bool {
    queue.route.is_some()
        || (session.host == Host::Codex && rpc::socket().is_ok_and(|it| it.exists()))
}

/// Fails, with the reason, if nothing could deliver a compaction.
pub fn check(session: &LiveSession, queue: &Queue) -> Result<()> {
    match (&queue.route, session.host) {
        (Some(_), _) => Ok(()),
        (None, Host::Codex) => codex::check(session),
        (None, Host::Claude) => bail!(
            "nothing can compact this session: it is a one-shot run, or Octet's mod is off and compact-queue.tmux not set. The user can type /compact"
        ),
    }
}

/// Has a request that is due carried out.
pub fn dispatch(session: &LiveSession, queue: &Queue) -> Result<()> {
    match queue.route {
        Some(Route::Mod | Route::Sidecar) => Ok(()),
        _ => detach(session, "deliver"),
    }
}

/// Fails if the session has been closed.
pub fn is_idle(session: &LiveSession, queue: &Queue) -> Result<bool> {
    match &queue.route {
        Some(Route::Tmux { server, pane }) => tmux::is_idle(server, pane),
        _ => codex::is_idle(session),
    }
}

pub fn detach(session: &LiveSession, job: &str) -> Result<()> {
    let mut command = Command::new(std::env::current_exe()?);
    command.arg("--home").arg(session.home.path()).args([job, "--host", session.host.id()]);
    command.args(["--session", session.id.as_str(), "--transcript"]).arg(&session.path);
    process::detach(command.stdout(Stdio::null()).stderr(Stdio::null()))
}

/// The body of a detached process.
pub fn work(job: &str, session: &LiveSession) -> Result<()> {
    let outcome = match (job, session.record().load().route, session.host) {
        ("relay", ..) => codex::deliver(session, &mut rpc::Rpc::through_sidecar()),
        (_, Some(Route::Tmux { server, pane }), _) => tmux::deliver(session, &server, &pane),
        (.., Host::Codex) => {
            rpc::Rpc::to_daemon().and_then(|mut rpc| codex::deliver(session, &mut rpc))
        }
        _ => check(session, &Queue::default()),
    };
    outcome.or_else(|error| session.apply(Input::Fault(format!("{error:#}"))).map(drop))
}
