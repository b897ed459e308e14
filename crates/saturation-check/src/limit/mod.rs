//! The end of a usage limit: one warning for each window, in whichever session sees it first.

pub mod brake;
mod burst;
mod cheaper;
mod heaviest;
pub mod step;
mod watch;

use anyhow::Result;
use octet_host::hook::EventName;
use octet_session::{hook::Invocation, limits::Report};
use octet_transcript::Transcript;

use self::watch::Watch;

/// After a tool call, or at the end of a turn. Returns the warning, if this session is to give one.
pub fn check(hook: &Invocation, log: &Transcript) -> Result<Option<String>> {
    let Some(own) = own_report(hook, log)? else { return Ok(None) };
    let mut watch = Watch::new(hook, &own)?;
    hook.tolerate(watch.keep_the_fit_fresh());

    let nearly_used_up = watch.nearly_used_up();
    let Some(limit) = nearly_used_up.or_else(|| watch.off_course()) else { return Ok(None) };
    let origin = &hook.header()?.origin;
    let is_watched = hook.is_attended() && !origin.is_headless && !origin.is_subagent;
    // A running turn may use up what little is left, so that warning does not wait behind other advice.
    let is_urgent = nearly_used_up.is_some() && hook.event.name == EventName::PostToolUse;
    let may_speak = is_watched && (hook.claim_advice()? || is_urgent);
    if may_speak { watch.warning(limit) } else { Ok(None) }
}

/// `None` where the host logs its limits, and the newest response came with none.
fn own_report(hook: &Invocation, log: &Transcript) -> Result<Option<Report>> {
    if !hook.format().has_limits() {
        return Ok(Some(Report::default()));
    }
    let limits = log.limits_with_newest_response()?;
    Ok(limits.map(|limits| Report::of(Some(&hook.event.session_id), &limits)))
}
