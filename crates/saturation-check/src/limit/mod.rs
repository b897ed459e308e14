//! The end of a usage limit: one warning for each window, in whichever session sees it first.

mod burst;
mod cheaper;
mod heaviest;
pub mod step;
mod watch;

use anyhow::Result;
use octet_session::{hook::Invocation, limits::Report};
use octet_transcript::Transcript;

use self::watch::Watch;

/// At the end of a turn. Returns the warning, if this session is to give one.
pub fn check(hook: &Invocation, log: &Transcript) -> Result<Option<String>> {
    let own = match hook.format().has_limits() {
        true => match log.limits_with_newest_response()? {
            Some(limits) => Report::of(Some(&hook.event.session_id), &limits),
            None => return Ok(None),
        },
        false => Report::default(),
    };
    let watch = Watch::new(hook, &own)?;
    hook.tolerate(watch.keep_the_fit_fresh());

    let Some(limit) = watch.nearly_used_up() else { return Ok(None) };
    let is_watched = hook.is_attended() && !hook.header()?.origin.is_headless;
    if is_watched && hook.claim_advice()? { watch.warning(limit) } else { Ok(None) }
}
