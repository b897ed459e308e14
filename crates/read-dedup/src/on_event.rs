//! The hook: a Read's result after PostToolUse, and a clean slate after a compaction.

use std::path::Path;

use anyhow::Result;
use octet_common::settings::catalog;
use octet_host::hook::{EventName, FileRead, Reply};
use octet_session::{hook::Invocation, journal::Action};
use octet_transcript::{Depth, Transcript};

use crate::{
    decide, proof,
    sightings::{self, Sighting},
};

pub fn run(hook: &Invocation) -> Result<Reply> {
    let event = &hook.event;
    match event.name {
        EventName::PostToolUse if hook.host.can_replace_output() => {
            event.file_read().map_or(Ok(Reply::default()), |read| on_read(hook, &read))
        }
        // The transcript will show the compaction too, but not at once.
        EventName::SessionStart if event.source.as_deref() == Some("compact") => {
            sightings::note_compaction(hook).map(|()| Reply::default())
        }
        _ => Ok(Reply::default()),
    }
}

fn on_read(hook: &Invocation, read: &FileRead) -> Result<Reply> {
    let event = &hook.event;
    let (Some(id), Some(session_log)) = (&event.tool_use_id, &event.transcript_path) else {
        return Ok(Reply::default());
    };
    let agent_log =
        event.agent_id.as_ref().map(|agent| hook.format().agent_log(session_log, agent));
    let transcript = agent_log.as_ref().unwrap_or(session_log);
    let offset = transcript.metadata().map_or(0, |file| file.len());
    let present = Sighting::of(read, id, offset, hook.now);
    let earlier = sightings::note(hook, &present)?;

    let undone = decide::asked_again(&present, &earlier);
    if !undone.is_empty() {
        return note_asked_again(hook, transcript, &undone).map(|()| Reply::default());
    }
    let Some(witnesses) = decide::witnesses(&present, &earlier) else {
        return Ok(Reply::default());
    };
    let notice = notice(&present);
    let (bytes, notice_bytes) = (read.content.len() as u64, notice.len() as u64);
    if bytes < hook.settings.get(&catalog::DEDUP_MIN_BYTES).0
        || bytes <= notice_bytes
        || read.has_remarks()
        || !proof::holds(hook, transcript, read, &present, &witnesses)?
    {
        return Ok(Reply::default());
    }
    // Without this note, asking again might not return the file. So no note, no notice.
    sightings::note_withheld(hook, present, bytes)?;
    hook.tolerate(hook.record(Action::Withheld { bytes, notice_bytes }));
    Ok(Reply::instead_of(read, &notice))
}

fn notice(Sighting { lines, .. }: &Sighting) -> String {
    format!(
        "[read-dedup: lines {}-{} are left out, because your earlier Read of this file, above, shows them exactly as they are now. Ask again and you get them in full.]",
        lines.start,
        lines.end - 1
    )
}

/// One extra request was made, however many results it asks for.
fn note_asked_again(hook: &Invocation, transcript: &Path, undone: &[u64]) -> Result<()> {
    let reading =
        Transcript::open(transcript, Some(hook.host)).and_then(|log| log.read(Depth::Latest));
    let mut context_tokens = reading.ok().and_then(|reading| reading.tokens);
    undone.iter().try_for_each(|&bytes| {
        hook.record(Action::AskedAgain { bytes, context_tokens: context_tokens.take() })
    })
}
