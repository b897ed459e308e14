//! The ways to start a compaction in a live session. Its host says which of them it has.
//!
//! The mod asks by itself. For [`tmux`], and for the [`app_server`] behind a daemon, a hook detaches a
//! job. The sidecar starts the job for its own app-server.

mod app_server;
mod outcome;
pub mod race;
mod tmux;

use anyhow::{Result, ensure};
use octet_common::{env, settings::catalog};
use octet_host::control::RouteKind;
use octet_rpc::{Rpc, Terms};
use octet_session::{
    Session,
    compaction::{Queue, Route},
    hook::Invocation,
};

use crate::{job::Job, machine::Input, queue};

pub fn from_environment(hook: &Invocation) -> Option<Route> {
    hook.host.control().routes().iter().find_map(|kind| match kind {
        RouteKind::Sidecar => env("OCTET_SIDECAR").map(|_| Route::Sidecar),
        RouteKind::Tmux if hook.settings.get(&catalog::QUEUE_TMUX) && hook.is_attended() => {
            Some(Route::Tmux { server: env("TMUX")?, pane: env("TMUX_PANE")? })
        }
        RouteKind::Tmux | RouteKind::Mod | RouteKind::Daemon => None,
    })
}

/// Quicker than [`check`], and right when it says no.
pub fn may_exist(session: &Session) -> bool {
    session.load::<Queue>().route.is_some()
        || session.host.control().daemon_socket().is_some_and(|it| it.exists())
}

/// Fails, with the reason, if nothing could deliver a compaction.
pub fn check(session: &Session) -> Result<()> {
    ensure!(
        session.load::<Queue>().route.is_some() || is_idle(session).is_ok(),
        "nothing can compact this session: {}. The user can type /compact",
        session.host.control().why_unreachable()
    );
    Ok(())
}

/// The mod and the sidecar see for themselves what is due.
pub fn needs_a_job(session: &Session) -> bool {
    !matches!(session.load::<Queue>().route, Some(Route::Mod | Route::Sidecar))
}

/// Has a request that is due carried out.
pub fn dispatch(session: &Session) -> Result<()> {
    if needs_a_job(session) { Job::Deliver.detach(session) } else { Ok(()) }
}

/// Fails if the session has been closed.
pub fn is_idle(session: &Session) -> Result<bool> {
    match session.load::<Queue>().route {
        Some(Route::Tmux { server, pane }) => tmux::is_idle(&server, &pane),
        _ => app_server::is_quiet(
            &mut Rpc::to_daemon(session.host, Terms::default())?,
            session.id.as_str(),
        ),
    }
}

pub fn deliver(session: &Session) -> Result<()> {
    let outcome = match session.load::<Queue>().route {
        Some(Route::Tmux { server, pane }) => tmux::deliver(session, &server, &pane),
        _ if session.host.control().has_daemon() => Rpc::to_daemon(session.host, Terms::default())
            .and_then(|mut rpc| app_server::deliver(session, &mut rpc)),
        _ => check(session),
    };
    note_failure(session, outcome)
}

pub fn relay(session: &Session) -> Result<()> {
    note_failure(session, app_server::deliver(session, &mut Rpc::through_sidecar()))
}

fn note_failure(session: &Session, outcome: Result<()>) -> Result<()> {
    let Err(error) = outcome else { return Ok(()) };
    queue::apply(&session.afresh(), Input::Fault(format!("{error:#}"))).map(drop)
}
