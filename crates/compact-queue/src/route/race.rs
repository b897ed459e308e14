//! Between a Codex user's next prompt and the worker.
//!
//! The prompt's hook cancels a due request under the lock that the worker holds while it starts one.
//! A turn can still begin after the worker's last look and before its hook runs. So the hook first
//! puts the prompt on disk, and the user is told if the turn was aborted.

use std::{fs::File, path::PathBuf, time::Duration};

use anyhow::Result;
use octet_common::{files, hook::Call};
use octet_session::compaction::{Queue, Request, State};

use crate::{machine::Input, subject::Subject};

pub fn lock(subject: &Subject) -> Result<File> {
    super::lock(subject, "turn", Duration::from_secs(12))
}

fn kept_prompt(subject: &Subject, request: &Request) -> PathBuf {
    subject.home.prompts().join(format!("{}-{}.txt", subject.id, request.mark))
}

/// Returns a warning about an earlier prompt, if there is one.
pub fn prompt(call: &Call, subject: &Subject, queue: &Queue) -> Result<Option<String>> {
    let Some(request) = queue.request.as_ref().filter(|request| !request.seen) else {
        return Ok(None);
    };
    let warning = warning(subject)?;
    if warning.is_none() && matches!(request.state, State::Queued { due: true } | State::Compacting)
    {
        let file = kept_prompt(subject, request);
        call.tolerate(files::replace(
            &file,
            call.event.prompt.as_deref().unwrap_or_default().as_bytes(),
        ));
        let _turnstile = lock(subject)?;
        subject.apply(Input::Prompted)?;
        if subject.settled()?.state() != Some(&State::Compacting) {
            let _ = fs_err::remove_file(file);
        }
    }
    Ok(warning)
}

/// Says once that our compaction has aborted a turn.
pub fn warning(subject: &Subject) -> Result<Option<String>> {
    let (Some(request), Some(log)) = (subject.record().load().request, subject.log()?) else {
        return Ok(None);
    };
    let has_started =
        matches!(request.state, State::Compacting | State::Compacted { .. } | State::Failed { .. });
    if request.seen || !has_started {
        return Ok(None);
    }
    let was_aborted = log.replaced_a_turn_since(subject.mark(&request))?;
    if was_aborted || matches!(request.state, State::Compacted { .. }) {
        subject.edit(|queue| queue.request.iter_mut().for_each(|request| request.seen = true))?;
    }
    let file = Some(kept_prompt(subject, &request)).filter(|file| file.exists());
    let copy = file.map(|file| format!(" A copy is in {}", file.display())).unwrap_or_default();
    Ok(was_aborted.then(|| {
        format!("Sorry: the compaction began together with your last prompt, which was not answered. Press Up to send it again.{copy}")
    }))
}
