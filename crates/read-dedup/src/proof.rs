//! Whether the transcript shows that an agent was given some lines and still has them.

use std::{
    fs::File,
    path::Path,
    thread::sleep,
    time::{Duration, Instant},
};

use anyhow::{Context, Result};
use octet_common::Span;
use octet_host::hook::FileRead;
use octet_session::hook::Invocation;
use octet_transcript::presence::{Delivered, Presence, Question};

use crate::sightings::Sighting;

/// Claude Code writes its rows about 100 ms late, so the proof of a Read that has only just run, as
/// a parallel twin has, is waited for.
const PATIENCE: Duration = Duration::from_millis(250);
const PAUSE: Duration = Duration::from_millis(10);
const JUST_NOW: Span = Span::seconds(1);

/// `witnesses` are as [`crate::decide::witnesses`] gives them.
pub fn holds(
    hook: &Invocation,
    transcript: &Path,
    read: &FileRead,
    present: &Sighting,
    witnesses: &[&Sighting],
) -> Result<bool> {
    let question = Question {
        file_path: &read.file_path,
        earlier_call: &witnesses[0].call,
        present_call: &present.call,
        turn: hook.event.turn(),
        agent: hook.event.is_subagent(),
    };
    let look = || {
        let Ok(log) = File::open(transcript) else { return Ok(missing(hook, witnesses[0])) };
        for witness in witnesses {
            match hook.format().result_of(&log, witness.offset, &witness.call)? {
                Some(delivered) if agrees(&delivered, witness, read, present) => {}
                Some(_) => return Ok(Presence::Doubtful),
                None => return Ok(missing(hook, witness)),
            }
        }
        hook.format().presence(&log, &question)
    };
    let started = Instant::now();
    loop {
        match look().with_context(|| format!("cannot read {}", transcript.display()))? {
            Presence::TooEarly if started.elapsed() < PATIENCE => sleep(PAUSE),
            presence => return Ok(presence == Presence::Certain),
        }
    }
}

fn missing(hook: &Invocation, witness: &Sighting) -> Presence {
    if hook.now - witness.at < JUST_NOW { Presence::TooEarly } else { Presence::Doubtful }
}

/// Whether the model got every line that both Reads hold, just as it is now. The host or another
/// hook may have changed a result after we saw it.
fn agrees(delivered: &Delivered, witness: &Sighting, read: &FileRead, present: &Sighting) -> bool {
    let shared = |(number, _): &(u64, &str)| {
        witness.lines.contains(number) && present.lines.contains(number)
    };
    let now = present.lines.clone().zip(read.content.split('\n'));
    let then = delivered.iter().map(|(number, text)| (*number, text.as_str()));
    then.filter(shared).eq(now.filter(shared))
}
