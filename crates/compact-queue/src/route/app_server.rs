//! The worker that has an app-server compact a thread. Started during a turn, a compaction aborts that turn.

use std::{thread::sleep, time::Duration};

use anyhow::{Result, bail, ensure};
use octet_common::{Span, Timestamp};
use octet_rpc::{Rpc, thread::Status};
use octet_session::{
    Session,
    compaction::{Queue, State},
};
use serde_json::json;

use super::{outcome::await_record, race};
use crate::{machine::Input, queue, words};

const PAUSE: Duration = Duration::from_millis(100);
/// A prompt that waits in the window is sent the moment a turn ends, so that moment is let pass.
const QUIET_LOOKS: u32 = 6;
const PATIENCE: Span = Span::minutes(30);

fn is_active(rpc: &mut Rpc, thread: &str) -> Result<bool> {
    match rpc.thread(thread)?.status {
        Status::Active => Ok(true),
        Status::Idle => Ok(false),
        Status::NotLoaded => bail!("the session is no longer open"),
    }
}

/// Neither the thread nor any of its subagents is at work.
pub fn is_quiet(rpc: &mut Rpc, thread: &str) -> Result<bool> {
    for id in rpc.loaded_threads()?.iter().filter(|id| *id != thread) {
        // It may have closed since.
        let other = rpc.thread(id).unwrap_or_default();
        let is_child = other
            .parent_thread_id
            .is_some_and(|parent| parent == thread || other.session_id.as_deref() == Some(thread));
        if is_child && other.status == Status::Active {
            return Ok(false);
        }
    }
    Ok(!is_active(rpc, thread)?)
}

pub fn deliver(session: &Session, rpc: &mut Rpc) -> Result<()> {
    let (thread, started, mut quiet) = (session.id.as_str(), Timestamp::now(), 0);
    while quiet < QUIET_LOOKS {
        if session.afresh().load::<Queue>().state() != Some(&State::Queued { due: true }) {
            return Ok(());
        }
        ensure!(Timestamp::now() - started < PATIENCE, "the session did not come to rest");
        quiet = if is_quiet(rpc, thread)? { quiet + 1 } else { 0 };
        sleep(PAUSE);
    }

    let turnstile = race::lock(session)?;
    let session = &session.afresh();
    if is_active(rpc, thread)? {
        return queue::apply(session, Input::Prompted).map(drop);
    }
    let Some(request) = queue::start(session)? else { return Ok(()) };
    if let Some(text) = words::instructions(&request) {
        let note = json!({"type": "message", "role": "developer", "content": [{"type": "input_text", "text": text}]});
        rpc.call("thread/inject_items", json!({"threadId": thread, "items": [note]}))?;
    }
    // Only a turn that begins between this answer and the next call can be harmed.
    if is_active(rpc, thread)?
        || rpc.call("thread/compact/start", json!({"threadId": thread}))?["refused"] == true
    {
        queue::apply(session, Input::Refused)?;
        queue::apply(session, Input::Answered)?;
        return queue::apply(session, Input::Prompted).map(drop);
    }
    drop(turnstile);
    await_record(session, || Ok(!is_active(rpc, thread)?))
}
