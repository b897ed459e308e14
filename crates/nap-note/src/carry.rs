//! `carry`, and the hook that gives the model the carry-over after a compaction.

use std::{
    thread::sleep,
    time::{Duration, Instant},
};

use anyhow::Result;
use octet_cli::Output;
use octet_common::settings::catalog;
use octet_host::hook::{MAX_CONTEXT, Reply};
use octet_notes::{
    Store,
    carry::{Carry, MARK},
    handoff,
};
use octet_session::{Session, hook::Invocation, journal::Action};
use octet_transcript::{Transcript, story::Story};
use serde::Serialize;

/// A host that writes its log late does so within this time.
const PATIENCE: Duration = Duration::from_millis(250);
const PAUSE: Duration = Duration::from_millis(20);

#[derive(Serialize)]
pub struct Printed {
    #[serde(flatten)]
    carry: Carry,
    bytes: usize,
}

impl Output for Printed {
    fn text(&self) -> String {
        self.carry.text.clone()
    }
}

pub fn run(session: &Session) -> Result<Printed> {
    let carry = of(session)?;
    Ok(Printed { bytes: carry.text.len(), carry })
}

/// For the start of a context that a compaction or a resume has made.
pub fn at_a_start(hook: &Invocation) -> Result<Reply> {
    if !hook.settings.get(&catalog::CARRY) || !is_missing(hook)? {
        return Ok(Reply::default());
    }
    let carry = of(hook)?;
    if carry.is_empty() {
        return Ok(Reply::default());
    }
    let text = octet_common::text::first_lines(&carry.text, MAX_CONTEXT);
    hook.tolerate(hook.record(Action::Carried { bytes: text.len() as u64 }));
    Ok(Reply::add_context(text))
}

fn of(session: &Session) -> Result<Carry> {
    let log = session.log_file()?;
    let story = Story::with_activity(&log.parts()?)?;
    let inherited = handoff::inherited_words(Store(session.home), &log);
    let search = format!("{} search", session.own_command()?);
    Ok(Carry::of(&story, inherited, &search, session.folder()))
}

/// Whether a summary has replaced the user's conversation, and no carry-over follows it yet.
fn is_missing(hook: &Invocation) -> Result<bool> {
    // A shed leaves the user's words and the last carry-over in place, and a handoff has the words itself.
    if hook.event.shrunk.is_some() || hook.event.is_subagent() {
        return Ok(false);
    }
    let Some(log) = hook.log()? else { return Ok(false) };
    let is_a_compaction = hook.event.source.as_deref() == Some("compact");
    if hook.format().is_written_late() {
        // Such a host tells of a compaction once, before it has logged it.
        if is_a_compaction {
            wait_for_the_prompt(hook, log)?;
        }
        return Ok(is_a_compaction);
    }
    // Another may tell of it twice, or only with the next prompt, which a resume can come before.
    let is_compacted = is_a_compaction || hook.reading()?.compacted;
    Ok(is_compacted && !hook.header()?.origin.is_subagent && !log.still_has_added(MARK)?)
}

fn wait_for_the_prompt(hook: &Invocation, log: &Transcript) -> Result<()> {
    let Some(turn) = hook.event.turn() else { return Ok(()) };
    let (started, mut is_logged) = (Instant::now(), log.has_reached(turn)?);
    while !is_logged && started.elapsed() < PATIENCE {
        sleep(PAUSE);
        is_logged = log.reopen()?.has_reached(turn)?;
    }
    Ok(())
}
