//! The ways to start a compaction in a live session.
//!
//! [`claude_mod`] asks by itself. For [`codex`] and [`tmux`] a hook detaches a worker, and a watcher for
//! the idle offer. The sidecar starts the worker for Codex on its own.

pub mod claude_mod;
mod codex;
pub mod race;
mod rpc;
mod tmux;

use std::{
    fs::File,
    process::{Command, Stdio},
    thread::sleep,
    time::Duration,
};

use anyhow::{Result, bail};
use octet_common::{
    Host, Timestamp, env, files,
    hook::Call,
    process,
    settings::{Settings, catalog},
};
use octet_session::compaction::{Queue, Route, State};
use octet_transcript::Depth;

use crate::{
    NAME,
    machine::Input,
    notify,
    offer::{self, Next},
    subject::{LOST_AFTER, Subject},
};

/// How often a watcher looks at the clock. A long sleep would not count the time in suspend.
const GLANCE: Duration = Duration::from_secs(2);

pub fn from_environment(call: &Call) -> Option<Route> {
    match call.host {
        Host::Codex => env("OCTET_SIDECAR").map(|_| Route::Sidecar),
        Host::Claude if call.settings.get(&catalog::QUEUE_TMUX) && call.is_attended() => {
            Some(Route::Tmux { server: env("TMUX")?, pane: env("TMUX_PANE")? })
        }
        Host::Claude => None,
    }
}

/// Quicker than [`check`], and right when it says no.
pub fn may_exist(subject: &Subject, queue: &Queue) -> bool {
    queue.route.is_some()
        || (subject.host == Host::Codex && rpc::socket().is_ok_and(|it| it.exists()))
}

/// Fails, with the reason, if nothing could deliver a compaction.
pub fn check(subject: &Subject, queue: &Queue) -> Result<()> {
    match (&queue.route, subject.host) {
        (Some(_), _) => Ok(()),
        (None, Host::Codex) => codex::check(subject),
        (None, Host::Claude) => bail!(
            "nothing can compact this session: it is a one-shot run, or Octet's mod is off and compact-queue.tmux not set. The user can type /compact"
        ),
    }
}

/// Has a request that is due carried out.
pub fn dispatch(subject: &Subject, queue: &Queue) -> Result<()> {
    match queue.route {
        Some(Route::Mod | Route::Sidecar) => Ok(()),
        _ => detach(subject, "deliver"),
    }
}

/// Sees to it that the session has a watcher.
pub fn watch(subject: &Subject, queue: &Queue) -> Result<()> {
    let is_needed = match queue.route {
        Some(Route::Mod | Route::Sidecar) => false,
        _ => may_exist(subject, queue) && lock(subject, "watch", Duration::ZERO).is_ok(),
    };
    if is_needed { detach(subject, "watch") } else { Ok(()) }
}

fn lock(subject: &Subject, job: &str, patience: Duration) -> Result<File> {
    files::lock(&subject.home.state().join(format!("{NAME}/{}.{job}", subject.id)), patience)
}

fn detach(subject: &Subject, job: &str) -> Result<()> {
    let mut command = Command::new(std::env::current_exe()?);
    command.arg("--home").arg(subject.home.path()).args([job, "--host", subject.host.id()]);
    command.args(["--session", subject.id.as_str(), "--transcript"]).arg(&subject.path);
    process::detach(command.stdout(Stdio::null()).stderr(Stdio::null()))
}

/// The body of a detached process.
pub fn work(job: &str, subject: &Subject) -> Result<()> {
    if job == "watch" {
        subject.tolerate(watcher(subject));
        return Ok(());
    }
    let outcome = match (job, subject.record().load().route, subject.host) {
        ("relay", ..) => codex::deliver(subject, &mut rpc::Rpc::through_sidecar()),
        (_, Some(Route::Tmux { server, pane }), _) => tmux::deliver(subject, &server, &pane),
        (.., Host::Codex) => {
            rpc::Rpc::to_daemon().and_then(|mut rpc| codex::deliver(subject, &mut rpc))
        }
        _ => check(subject, &Queue::default()),
    };
    outcome.or_else(|error| subject.apply(Input::Fault(format!("{error:#}"))).map(drop))
}

/// Waits until the transcript says how the compaction ended, or `has_ended` says that it never will.
fn await_record(subject: &Subject, mut has_ended: impl FnMut() -> Result<bool>) -> Result<()> {
    let (started, mut ended) = (Timestamp::now(), 0);
    while ended < 5 && Timestamp::now() - started < LOST_AFTER {
        sleep(Duration::from_millis(200));
        // Codex writes the new size only after the record.
        ended = if has_ended()? { ended + 1 } else { 0 };
        if (ended > 0 || subject.host == Host::Claude)
            && subject.settled()?.state() != Some(&State::Compacting)
        {
            return Ok(());
        }
    }
    bail!("the host has recorded no compaction")
}

/// Ends with the offer, or as soon as there can be none: at the latest when the cache expires.
fn watcher(subject: &Subject) -> Result<()> {
    let Ok(_only_one) = lock(subject, "watch", Duration::from_millis(100)) else { return Ok(()) };
    loop {
        let settings = &Settings::load(subject.home);
        let subject =
            &Subject { settings, id: subject.id.clone(), path: subject.path.clone(), ..*subject };
        let (queue, reading, now) =
            (subject.record().load(), subject.read(Depth::Latest)?, Timestamp::now());
        let period = offer::period(settings, &queue, &reading).filter(|_| !settings.is_off(NAME));
        let Some((from, _)) =
            period.filter(|(_, until)| now < *until && *until - now <= reading.cache_lifetime())
        else {
            return Ok(());
        };
        if now < from {
            sleep(GLANCE);
            continue;
        }
        let is_idle = match &queue.route {
            Some(Route::Tmux { server, pane }) => tmux::is_idle(server, pane),
            _ => codex::is_idle(subject),
        };
        match is_idle {
            Ok(true) => {}
            Ok(false) => {
                sleep(GLANCE);
                continue;
            }
            // The session has been closed.
            Err(_) => return Ok(()),
        }
        if let Next::Show { text, is_new: true, .. } = offer::advance(subject)?
            && reading.cache_lifetime() >= offer::NOTIFY_FROM
        {
            let id = subject.id.short(subject.host);
            notify::show(
                settings,
                &format!(
                    "{}: {text}\nRun compact-queue now --session {id}; or always, or mute.",
                    title(subject)
                ),
            );
        }
        return Ok(());
    }
}

/// Which of many windows is meant.
fn title(subject: &Subject) -> String {
    let project = subject.log().ok().flatten().and_then(|log| log.header().ok()?.project);
    let name = project.as_ref().and_then(|it| it.file_name()).unwrap_or_default().to_string_lossy();
    format!("{} in {}", subject.host, octet_common::text::printable(&name))
}
