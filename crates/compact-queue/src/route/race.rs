//! Between a Codex user's next prompt and the worker.
//!
//! The prompt's hook cancels a due request under the lock that the worker holds while it starts one.
//! A turn can still begin after the worker's last look and before its hook runs. So the hook first
//! puts the prompt on disk, and the user is told if the turn was aborted.

use std::{fs::File, path::PathBuf, time::Duration};

use anyhow::Result;
use octet_common::files;
use octet_session::{
    Session,
    compaction::{Queue, Request, State},
    hook::Invocation,
    state::kinds,
};

use crate::{machine::Input, queue};

pub fn lock(session: &Session) -> Result<File> {
    kinds::JOB_LOCK.of(session.home, &session.id).part("turn").lock(Duration::from_secs(12))
}

fn kept_prompt(session: &Session, request: &Request) -> Result<PathBuf> {
    session.home.prompt(&format!("{}-{}", session.id, request.mark))
}

/// Returns a warning about an earlier prompt, if there is one.
pub fn prompt(hook: &Invocation) -> Result<Option<String>> {
    let Some(request) = hook.load::<Queue>().request.filter(|request| !request.seen) else {
        return Ok(None);
    };
    let warning = warning(hook)?;
    if warning.is_none() && matches!(request.state, State::Queued { due: true } | State::Compacting)
    {
        let prompt = hook.event.prompt.as_deref().unwrap_or_default();
        let file = hook.tolerate(kept_prompt(hook, &request));
        if let Some(file) = &file {
            hook.tolerate(files::replace(file, prompt.as_bytes()));
        }
        let _turnstile = lock(hook)?;
        queue::apply(hook, Input::Prompted)?;
        // The log may have grown while this waited for the lock.
        if queue::settled(&hook.afresh())?.state() != Some(&State::Compacting) {
            let _ = file.map(fs_err::remove_file);
        }
    }
    Ok(warning)
}

/// Says once that our compaction has aborted a turn.
pub fn warning(session: &Session) -> Result<Option<String>> {
    let (Some(request), Some(log)) = (session.load::<Queue>().request, session.log()?) else {
        return Ok(None);
    };
    let has_started =
        matches!(request.state, State::Compacting | State::Compacted { .. } | State::Failed { .. });
    if request.seen || !has_started {
        return Ok(None);
    }
    let was_aborted = log.replaced_a_turn_since(queue::mark(session, &request))?;
    if was_aborted || matches!(request.state, State::Compacted { .. }) {
        queue::mark_seen(session)?;
    }
    let file = kept_prompt(session, &request).ok().filter(|file| file.exists());
    let copy = file.map(|file| format!(" A copy is in {}", file.display())).unwrap_or_default();
    Ok(was_aborted.then(|| {
        format!("Sorry: the compaction began together with your last prompt, which was not answered. Press Up to send it again.{copy}")
    }))
}
