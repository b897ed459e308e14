//! The user's first prompt after a stop. The stopped one arrives at most once.
//!
//! It passes, unless it is a `continue` that would send something else than the stopped prompt.

use std::path::Path;

use anyhow::Result;
use octet_common::{files, settings::catalog};
use octet_host::hook::{MAX_CONTEXT, Reply};
use octet_notes::{Change, Store};
use octet_session::{hook::Invocation, journal::Action};
use octet_transcript::{HELD_FILE, HELD_LEAD, HELD_TEXT};

use crate::{
    memory::{Held, Memory},
    obstacle::Obstacle,
    queue::Queue,
};

const WORD: &str = "continue";

pub fn is_continue(prompt: &str) -> bool {
    prompt.trim().eq_ignore_ascii_case(WORD)
}

/// A sentence for a `continue` that meets a cold cache with no stopped prompt behind it.
pub fn only_the_word(prompt: &str) -> &'static str {
    match is_continue(prompt) {
        true => {
            "Octet holds no earlier prompt, so the model would get only the word \"continue\". "
        }
        false => "",
    }
}

pub fn reply(hook: &Invocation, held: &Held, prompt: &str) -> Result<Reply> {
    let file = held.file(hook.home)?;
    let stopped = hook.tolerate(files::read_text(&file)).flatten();
    let queue = is_continue(prompt).then(|| Queue::of(hook)).flatten();
    let is_long = queue.is_none() && stopped.as_deref().is_some_and(|text| in_full(text).is_none());
    let obstacle =
        is_continue(prompt).then(|| obstacle(hook, held, stopped.as_deref(), is_long)).flatten();
    if let Some(obstacle) = obstacle.filter(|it| held.explained != Some(*it)) {
        hook.update(|memory: &mut Memory| {
            memory.held = Some(Held { explained: Some(obstacle), ..held.clone() });
            Ok(())
        })?;
        return Ok(Reply::stop_prompt(&obstacle.explain(hook.host, &file, is_long)));
    }
    // The hook may be registered twice.
    if hook.update(|memory: &mut Memory| Ok(memory.held.take()))?.is_none() {
        return Ok(Reply::default());
    }
    go_on(hook, held);

    let Some(stopped) = stopped.filter(|text| !is_continue(text)) else {
        return Ok(Reply::default());
    };
    if prompt.trim().strip_prefix(stopped.trim()).is_some_and(is_continue) {
        // Typed after the prompt that Claude Code had put back. A hook cannot take it off again.
        return Ok(Reply::add_context(
            "The word \"continue\" at the very end of the user's prompt only confirmed sending it, and is no part of it.",
        ));
    }
    if !is_continue(prompt) || obstacle == Some(Obstacle::Expired) {
        return Ok(Reply::default());
    }
    if let Some(mut queue) = queue
        && hook.tolerate(queue.add(held.note.as_str(), &stopped)).is_some()
    {
        return Ok(Reply::stop_prompt("Octet is sending your stopped prompt in its place."));
    }
    Ok(Reply::add_context(
        &in_full(&stopped).unwrap_or_else(|| format!("{HELD_LEAD}{HELD_FILE}{}", file.display())),
    ))
}

fn obstacle(
    hook: &Invocation,
    held: &Held,
    stopped: Option<&str>,
    is_long: bool,
) -> Option<Obstacle> {
    let Some(stopped) = stopped else { return Some(Obstacle::Gone) };
    if is_continue(stopped) {
        return None;
    }
    if hook.now - held.at > hook.settings.get(&catalog::GATE_REPLAY_FOR) {
        return Some(Obstacle::Expired);
    }
    let folder = hook.event.cwd.as_deref().unwrap_or(Path::new("."));
    Obstacle::attachment(stopped, hook.host, folder).or(is_long.then_some(Obstacle::TooLong))
}

/// What gives the model a stopped prompt, if a hook may add that much.
fn in_full(stopped: &str) -> Option<String> {
    Some(format!("{HELD_LEAD}{HELD_TEXT}{stopped}")).filter(|text| text.len() <= MAX_CONTEXT)
}

fn go_on(hook: &Invocation, held: &Held) {
    hook.tolerate(hook.record(Action::WentOn { note: held.note.to_string() }));
    // The handoff is out of date from here on, unless another session has taken it up.
    let store = Store(hook.home);
    if !store.is_woken(&held.note) {
        hook.tolerate(store.change(&Change::Archive { id: held.note.clone() }));
    }
}
