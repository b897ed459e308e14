//! Stopping a prompt. If any of it cannot be stored, the error lets the prompt pass.

use anyhow::Result;
use octet_common::{Span, Timestamp, files, text::printable};
use octet_host::{Slash, hook::Reply};
use octet_notes::{
    Note, Store,
    handoff::{self, Stopped},
};
use octet_session::{Gauge, Pricing, hook::Invocation, journal::Action};
use octet_transcript::Reading;

use crate::{
    after_stop,
    memory::{Held, Memory},
    rule,
};

pub fn make(hook: &Invocation, gauge: &Gauge, prompt: &str) -> Result<Reply> {
    let (store, reading) = (Store(hook.home), &gauge.reading);
    let pricing = hook.pricing()?;
    let held = Held { note: store.new_id(), at: hook.now, explained: None };
    let file = held.file(hook.home)?;
    let log = hook.log_file()?;
    let is_task =
        !octet_transcript::story::is_call_of_octet(prompt) && !after_stop::is_continue(prompt);
    let stopped = is_task.then_some(Stopped { text: prompt, file: &file });
    let folder = hook.event.cwd.as_deref();
    let mut note =
        handoff::extract(store, held.note.clone(), &log, folder, &log.story()?, stopped)?;
    note.window = hook.host.window();

    let is_first = hook.update(|memory: &mut Memory| {
        // The hook may be registered twice.
        if memory.stopped_after == reading.at {
            return Ok(false);
        }
        files::replace(&file, prompt.as_bytes())?;
        store.save(&mut note)?;
        (memory.stopped_after, memory.held) = (reading.at, Some(held));
        Ok(true)
    })?;
    if !is_first {
        return Ok(Reply::default());
    }
    let stopped = Action::Stopped {
        note: note.id.to_string(),
        tokens: reading.tokens.unwrap_or_default(),
        model: reading.model.clone(),
        long_cache: reading.cache_lifetime() == Span::minutes(60),
    };
    hook.tolerate(hook.record(stopped));
    Ok(Reply::stop_prompt(&reason(hook, gauge, &pricing, &note, is_task, prompt)))
}

pub fn cache_state(reading: &Reading, now: Timestamp) -> String {
    match reading.cache_expires_at().filter(|expiry| *expiry < now) {
        Some(expiry) if octet_transcript::format(reading.host).has_cache_life() => {
            format!("Cache expired {} ago (an estimate).", now - expiry)
        }
        _ => format!(
            "After {}, the cache may have expired (an estimate).",
            now - reading.cached_at().unwrap_or(now)
        ),
    }
}

fn reason(
    hook: &Invocation,
    gauge: &Gauge,
    pricing: &Pricing,
    note: &Note,
    is_task: bool,
    prompt: &str,
) -> String {
    let (state, id) = (cache_state(&gauge.reading, hook.now), &note.id);
    let wake = match hook.home.has("nap-note") {
        true => format!("{} {id}", Slash::Wake.on(hook.host)),
        false => "ask the model to read the handoff".to_owned(),
    };
    let (first, resend) = match hook.host.returns_stopped_prompt() {
        true => ("empty the box (Ctrl+C), ", "press Enter, or "),
        false => ("", ""),
    };
    let only_the_word = after_stop::only_the_word(prompt);
    format!(
        "{state} {only_the_word}This prompt would re-read {}.\n  Start clean:  {first}/clear, then {wake}\n  Send anyway:  {resend}send \"continue\"\nHandoff {id}{}: {}",
        rule::price(pricing, gauge),
        if is_task { " has your prompt, but attachments are not kept" } else { "" },
        printable(&note.path.to_string_lossy()),
    )
}
