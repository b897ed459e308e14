//! The user's first prompt after a stop. It always passes, and the stopped one arrives at most once.

use anyhow::Result;
use octet_common::{
    files,
    hook::{Invocation, MAX_CONTEXT, Reply},
    settings::catalog,
};
use octet_notes::{Change, Store};
use octet_session::journal::{self, Action};

use crate::memory::Held;

const WORD: &str = "continue";

pub fn is_continue(prompt: &str) -> bool {
    prompt.trim().eq_ignore_ascii_case(WORD)
}

pub fn reply(hook: &Invocation, held: &Held, prompt: &str) -> Result<Reply> {
    hook.tolerate(journal::record(hook, Action::WentOn { note: held.note.to_string() }));
    // The handoff is out of date from here on, unless another session has taken it up.
    let store = Store(hook.home);
    if !store.is_woken(&held.note) {
        hook.tolerate(store.change(&Change::Archive { id: held.note.clone() }));
    }

    let file = held.file(hook.home)?;
    let Some(stopped) = files::read_text(&file)?.filter(|text| !is_continue(text)) else {
        return Ok(Reply::default());
    };
    if prompt.trim().strip_prefix(stopped.trim()).is_some_and(is_continue) {
        // Typed after the prompt that Claude Code had put back. A hook cannot take it off again.
        return Ok(Reply::add_context(
            "The word \"continue\" at the very end of the user's prompt only confirmed sending it, and is no part of it.",
        ));
    }
    if !is_continue(prompt) {
        return Ok(Reply::default());
    }
    let (age, file) = (hook.now - held.at, file.display());
    if age > hook.settings.get(&catalog::GATE_REPLAY_FOR) {
        return Ok(Reply::tell(&format!(
            "The prompt that was stopped {age} ago has expired and was not sent. It is in {file}"
        )));
    }
    let lead = "By \"continue\" the user means their last prompt, which was held back and is now their request.";
    let whole = format!("{lead} Here it is:\n\n{stopped}");
    Ok(Reply::add_context(&if whole.len() <= MAX_CONTEXT {
        whole
    } else {
        format!("{lead} It is too long to show here. Read all of it first, in {file}")
    }))
}
