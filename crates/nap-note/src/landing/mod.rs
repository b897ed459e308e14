//! The handoff of a session that is asked for one or that a usage limit has cut off, and how to go on.
//!
//! Claude Code has an event for a failed turn. Codex has one for a failed request, but it logs the
//! reason only after that hook has ended, and shows nothing of what the hook says. So there the hook
//! leaves the work to a process of its own, which has the prompt's hook show the result.

mod limit;
pub mod stopped;

use std::{
    thread::sleep,
    time::{Duration, Instant},
};

use anyhow::Result;
use octet_common::text::count;
use octet_host::Slash;
use octet_notes::{Note, NoteId, Store, handoff};
use octet_rpc::{Rpc, Terms, thread::Status};
use octet_session::{LogFile, Session, hook::Invocation};
use octet_transcript::{Refusal, story::Story};

use self::{limit::Hit, stopped::Cause};
use crate::notebook::wake_prompt;

/// The hidden command that runs [`after_a_failed_request`].
pub const COMMAND: &str = "land";
/// With this argument, `oct-handoff` says how to go on from the handoff that a limit has caused.
pub const AT_THE_LIMIT: &str = "--at-the-limit";

/// Both hosts write the refusal's row after they have started the hook.
const PATIENCE_OF_A_HOOK: Duration = Duration::from_secs(1);
const PATIENCE_IN_THE_BACKGROUND: Duration = Duration::from_secs(10);
const PAUSE: Duration = Duration::from_millis(20);

/// What has been saved at a limit.
struct Landing {
    hit: Hit,
    note: NoteId,
    /// The other open sessions that the limit stops.
    others: u64,
}

/// `/oct-handoff`.
pub fn hand_off(hook: &Invocation) -> Result<String> {
    let log = hook.log_file()?;
    let mut note = extract(hook, &log, &log.story()?, hook.host.window())?;
    Store(hook.home).save(&mut note)?;

    let wake = |host| wake_prompt(host, &note.id);
    let mut lines = vec![
        format!("Saved handoff {}: {}", note.id, note.path.display()),
        format!("  To go on here: /clear, then {}", wake(hook.host)),
    ];
    for other in hook.host.others() {
        let wake = wake(other);
        lines.push(format!("  To go on in {other}: start it in this folder, and send {wake}"));
    }
    Ok(lines.join("\n"))
}

fn extract(
    session: &Session,
    log: &LogFile,
    story: &Story,
    window: Option<String>,
) -> Result<Note> {
    let (store, folder) = (Store(session.home), session.told.folder.as_deref());
    Ok(Note { window, ..handoff::extract(store, store.new_id(), log, folder, story, None)? })
}

/// For a turn that has just failed. Returns what to tell the user, if a usage limit was the cause.
pub fn after_a_failure(session: &Session) -> Result<Option<String>> {
    let Some(refusal) = await_refusal(session, PATIENCE_OF_A_HOOK)? else { return Ok(None) };
    let session = &session.afresh();
    land(session, Hit::of(session, &refusal)?)?.message(session).map(Some)
}

/// For a request that has just failed, which the host may yet try again.
pub fn after_a_failed_request(session: &Session) -> Result<()> {
    let origin = &session.header()?.origin;
    // A script may start run after run at a limit, and none of them has any work to hand off.
    let is_empty_run = origin.is_headless && session.reading()?.at.is_none();
    if origin.is_subagent
        || is_empty_run
        || await_refusal(session, PATIENCE_IN_THE_BACKGROUND)?.is_none()
    {
        return Ok(());
    }
    let session = &session.afresh();
    // Only once: the message's own turn may start with a compaction, which is refused in turn.
    let is_news = stopped::saved(session, Cause::OwnRefusal)?.is_none();
    if let Some(hit) = present_hit(session)?.filter(|_| is_news) {
        let landing = land(session, hit)?;
        // Off the daemon, the user's next prompt shows it.
        let _ = show_through_the_daemon(session, &landing.note);
    }
    Ok(())
}

/// The prompt's hook stops this message, so it costs no request, and the host shows only the reason.
fn show_through_the_daemon(session: &Session, note: &NoteId) -> Result<()> {
    let terms = Terms { is_experimental: true, ..Terms::default() };
    let (mut daemon, thread) = (Rpc::to_daemon(session.host, terms)?, session.id.as_str());
    if daemon.thread(thread)?.status != Status::NotLoaded {
        let message = format!("{} {AT_THE_LIMIT}", Slash::Handoff.on(session.host));
        daemon.queue_message(thread, note.as_str(), &message)?;
    }
    Ok(())
}

/// How to go on, if the session stands at a limit.
pub fn tell(session: &Session) -> Result<Option<String>> {
    let Some(hit) = present_hit(session)? else { return Ok(None) };
    let message = land(session, hit)?.message(session)?;
    stopped::record(session.home, &session.id).update(|stopped| {
        stopped.iter_mut().for_each(|it| it.is_told = true);
        Ok(Some(message))
    })
}

/// For a prompt in a session that Octet could not reach when it hit the limit.
pub fn tell_if_untold(session: &Session) -> Result<Option<String>> {
    let is_untold = refusal(session)?.is_some()
        && stopped::saved(session, Cause::OwnRefusal)?.is_none_or(|it| !it.is_told);
    if is_untold { tell(session) } else { Ok(None) }
}

/// `None` unless the refusal is for a usage limit.
fn await_refusal(session: &Session, patience: Duration) -> Result<Option<Refusal>> {
    let started = Instant::now();
    loop {
        if let Some(refusal) = refusal(&session.afresh())? {
            return Ok(refusal.is_usage_limit.then_some(refusal));
        }
        if session.transcript.is_none() || started.elapsed() > patience {
            return Ok(None);
        }
        sleep(PAUSE);
    }
}

fn refusal(session: &Session) -> Result<Option<Refusal>> {
    session.log()?.map_or(Ok(None), |log| log.refusal())
}

/// The limit that the log ends on, unless it has reset since.
fn present_hit(session: &Session) -> Result<Option<Hit>> {
    let Some(refusal) = refusal(session)?.filter(|it| it.is_usage_limit) else { return Ok(None) };
    Ok(Some(Hit::of(session, &refusal)?).filter(|hit| !hit.is_over(session.now)))
}

fn land(session: &Session, hit: Hit) -> Result<Landing> {
    let note = stopped::save(session, &hit, Cause::OwnRefusal, session.host.window())?;
    let others = session.tolerate(stopped::save_the_others(session, &hit)).unwrap_or_default();
    Ok(Landing { hit, note, others })
}

impl Landing {
    fn message(&self, session: &Session) -> Result<String> {
        let (Landing { hit, note, others }, host) = (self, session.host);
        let mut advice = hit.advice(session, note)?;
        if advice.is_cold_at_the_reset && host.resumes_after_a_limit() {
            advice.lines.push(format!("If {host} offers to continue by itself, Esc cancels that."));
        }
        let mut text = format!(
            "{} Octet has saved handoff {note}, without the model.\n  {}",
            hit.cause(session.now),
            advice.lines.join("\n  ")
        );
        if *others > 0 {
            text += &format!(
                "\nIt has also saved one for {} that this limit stops. To list them all: {} --list stopped",
                count(*others, "other open session"),
                Slash::Wake.on(host)
            );
        }
        Ok(text)
    }
}
