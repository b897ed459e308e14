//! The worker that compacts a Codex thread. Started during a turn, a compaction aborts that turn.

use std::{thread::sleep, time::Duration};

use anyhow::{Context, Result, bail, ensure};
use octet_common::{Span, Timestamp};
use octet_session::compaction::State;
use serde_json::{Value, json};

use super::{outcome::await_record, race, rpc::Rpc};
use crate::{live_session::LiveSession, machine::Input, words};

const PAUSE: Duration = Duration::from_millis(100);
/// A prompt that waits in the window is sent the moment a turn ends, so that moment is let pass.
const QUIET_LOOKS: u32 = 6;
const PATIENCE: Span = Span::minutes(30);

const OFF_THE_DAEMON: &str = "nothing can compact this session: it is not on Codex's daemon (codex exec, --no-daemon, -c and -p leave it). The user can type /compact";

pub fn check(session: &LiveSession) -> Result<()> {
    is_idle(session).map(drop).ok().context(OFF_THE_DAEMON)
}

pub fn is_idle(session: &LiveSession) -> Result<bool> {
    is_quiet(&mut Rpc::to_daemon()?, session.id.as_str())
}

fn read(rpc: &mut Rpc, thread: &str) -> Result<Value> {
    Ok(rpc.call("thread/read", json!({"threadId": thread}))?["thread"].take())
}

fn is_active(rpc: &mut Rpc, thread: &str) -> Result<bool> {
    match read(rpc, thread)?["status"]["type"].as_str() {
        Some("active") => Ok(true),
        Some("idle" | "systemError") => Ok(false),
        _ => bail!("the session is no longer open"),
    }
}

/// Neither the thread nor any of its subagents is at work.
fn is_quiet(rpc: &mut Rpc, thread: &str) -> Result<bool> {
    let loaded = rpc.call("thread/loaded/list", json!({}))?;
    for other in loaded["data"].as_array().into_iter().flatten().filter_map(Value::as_str) {
        // It may have closed since.
        let found =
            if other == thread { Value::Null } else { read(rpc, other).unwrap_or_default() };
        let is_child = found["parentThreadId"].is_string()
            && (found["sessionId"] == thread || found["parentThreadId"] == thread);
        if is_child && found["status"]["type"] == "active" {
            return Ok(false);
        }
    }
    Ok(!is_active(rpc, thread)?)
}

pub fn deliver(session: &LiveSession, rpc: &mut Rpc) -> Result<()> {
    let (thread, started, mut quiet) = (session.id.as_str(), Timestamp::now(), 0);
    while quiet < QUIET_LOOKS {
        if session.record().load().state() != Some(&State::Queued { due: true }) {
            return Ok(());
        }
        ensure!(Timestamp::now() - started < PATIENCE, "the session did not come to rest");
        quiet = if is_quiet(rpc, thread)? { quiet + 1 } else { 0 };
        sleep(PAUSE);
    }

    let turnstile = race::lock(session)?;
    if is_active(rpc, thread)? {
        return session.apply(Input::Prompted).map(drop);
    }
    let Some(request) = session.start()? else { return Ok(()) };
    if let Some(text) = words::instructions(&request) {
        let note = json!({"type": "message", "role": "developer", "content": [{"type": "input_text", "text": text}]});
        rpc.call("thread/inject_items", json!({"threadId": thread, "items": [note]}))?;
    }
    // Only a turn that begins between this answer and the next call can be harmed.
    if is_active(rpc, thread)?
        || rpc.call("thread/compact/start", json!({"threadId": thread}))?["refused"] == true
    {
        session.apply(Input::Refused)?;
        session.apply(Input::Answered)?;
        return session.apply(Input::Prompted).map(drop);
    }
    drop(turnstile);
    await_record(session, || Ok(!is_active(rpc, thread)?))
}
