//! The gate before an automatic compaction, on a host that compacts before it shows a hook the prompt.
//!
//! To hold the compaction back ends the turn. The prompt's hook still runs after that, and it then has
//! to stop the prompt, which stores it.

use anyhow::Result;
use octet_host::hook::Reply;
use octet_policy::gate::Verdict;
use octet_session::{hook::Invocation, learn_cache_lifetime};

use crate::{
    memory::{HeldCompaction, Memory},
    rule,
};

const REASON: &str =
    "Octet has held back an automatic compaction, which would re-read the whole context.";

pub fn hold_if_cold(hook: &Invocation) -> Result<Reply> {
    let event = &hook.event;
    let applies = event.is_an_automatic_compaction() && !event.is_subagent();
    let (Some(turn), Some(log)) = (event.turn().filter(|_| applies), hook.log()?) else {
        return Ok(Reply::default());
    };
    let mut gauge = hook.priced_gauge()?;
    hook.tolerate(learn_cache_lifetime(hook.home, &mut gauge.reading));
    if rule::judge(&rule::users(hook), &gauge, hook.now) != Verdict::Stop {
        return Ok(Reply::default());
    }
    let so_far = log.turn_so_far()?;
    let is_before_a_typed_prompt =
        so_far.is_the_users && !so_far.has_response && so_far.latest_message.is_none();
    if !is_before_a_typed_prompt || hook.header()?.origin.is_subagent {
        return Ok(Reply::default());
    }

    let after = gauge.reading.at;
    hook.update(|memory: &mut Memory| {
        // Once, even if the prompt's hook does not run, or fails.
        let was_held = memory.compaction.as_ref().is_some_and(|held| held.after == after);
        if was_held || !memory.may_stop(&gauge.reading) {
            return Ok(Reply::default());
        }
        memory.compaction = Some(HeldCompaction { turn: turn.to_owned(), after });
        Ok(Reply::hold_compaction(REASON))
    })
}

/// Whether the compaction of this very turn was held back.
pub fn was_held(hook: &Invocation, memory: &Memory) -> bool {
    memory.compaction.as_ref().is_some_and(|held| Some(held.turn.as_str()) == hook.event.turn())
}

/// For a command that Octet answers itself. The user has not been asked yet, so the next prompt is.
pub fn hold_the_next_too(hook: &Invocation) -> Result<()> {
    hook.update(|memory: &mut Memory| {
        memory.compaction = None;
        Ok(())
    })
}
