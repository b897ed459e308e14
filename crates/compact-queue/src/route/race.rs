//! Between a Codex user's next prompt and the worker.
//!
//! The prompt's hook cancels a due request under the lock that the worker holds while it starts one.
//! A turn can still begin after the worker's last look and before its hook runs. So the hook first
//! puts the prompt on disk, and the user is told if the turn was aborted.

use std::{fs::File, path::PathBuf, time::Duration};

use anyhow::Result;
use octet_common::files;
use octet_session::{
    compaction::{Queue, Request, State},
    hook::Invocation,
};

use crate::{live_session::LiveSession, machine::Input};

pub fn lock(session: &LiveSession) -> Result<File> {
    session.lock("turn", Duration::from_secs(12))
}

fn kept_prompt(session: &LiveSession, request: &Request) -> Result<PathBuf> {
    session.home.prompt(&format!("{}-{}", session.id, request.mark))
}

/// Returns a warning about an earlier prompt, if there is one.
pub fn prompt(hook: &Invocation, session: &LiveSession, queue: &Queue) -> Result<Option<String>> {
    let Some(request) = queue.request.as_ref().filter(|request| !request.seen) else {
        return Ok(None);
    };
    let warning = warning(session)?;
    if warning.is_none() && matches!(request.state, State::Queued { due: true } | State::Compacting)
    {
        let prompt = hook.event.prompt.as_deref().unwrap_or_default();
        let file = hook.tolerate(kept_prompt(session, request));
        if let Some(file) = &file {
            hook.tolerate(files::replace(file, prompt.as_bytes()));
        }
        let _turnstile = lock(session)?;
        session.apply(Input::Prompted)?;
        if session.settled()?.state() != Some(&State::Compacting) {
            let _ = file.map(fs_err::remove_file);
        }
    }
    Ok(warning)
}

/// Says once that our compaction has aborted a turn.
pub fn warning(session: &LiveSession) -> Result<Option<String>> {
    let (Some(request), Some(log)) = (session.record().load().request, session.log()?) else {
        return Ok(None);
    };
    let has_started =
        matches!(request.state, State::Compacting | State::Compacted { .. } | State::Failed { .. });
    if request.seen || !has_started {
        return Ok(None);
    }
    let was_aborted = log.replaced_a_turn_since(session.mark(&request))?;
    if was_aborted || matches!(request.state, State::Compacted { .. }) {
        session.edit(|queue| queue.request.iter_mut().for_each(|request| request.seen = true))?;
    }
    let file = kept_prompt(session, &request).ok().filter(|file| file.exists());
    let copy = file.map(|file| format!(" A copy is in {}", file.display())).unwrap_or_default();
    Ok(was_aborted.then(|| {
        format!("Sorry: the compaction began together with your last prompt, which was not answered. Press Up to send it again.{copy}")
    }))
}
