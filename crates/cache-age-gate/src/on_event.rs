//! The hook: before a prompt, and before an automatic compaction.

use std::time::Duration;

use anyhow::Result;
use octet_host::{
    Slash,
    hook::{EventName, Reply},
    slash::is_answered,
};
use octet_policy::gate::Verdict;
use octet_session::{Gauge, hook::Invocation, learn_cache_lifetime, state};
use octet_transcript::{Transcript, is_from_machine};

use crate::{after_stop, compaction, memory::Memory, rule, stop};

/// Claude Code writes the row that marks a scheduled prompt up to 100 ms after it starts the hook.
const FLUSH: Duration = Duration::from_millis(200);

pub fn run(hook: &Invocation) -> Result<Reply> {
    let event = &hook.event;
    if event.name == EventName::PreCompact {
        return compaction::hold_if_cold(hook);
    }
    state::expire_unmasked(hook.home, hook.now);
    if let (EventName::UserPromptExpansion, Some((Slash::Warm, _))) =
        (event.name, event.slash(hook.host))
    {
        return Ok(
            hook.show("Keeping the cache warm needs Octet's mod, which is not running here.")
        );
    }
    let applies = event.name == EventName::UserPromptSubmit && !event.is_subagent();
    let Some(prompt) = event.prompt.as_deref().filter(|_| applies) else {
        return Ok(Reply::default());
    };
    let memory = hook.load::<Memory>();
    match (is_answered(prompt, hook.host), compaction::was_held(hook, &memory)) {
        (true, true) => return compaction::hold_the_next_too(hook).map(|()| Reply::default()),
        (true, false) => return Ok(Reply::default()),
        (false, true) => return stop::make(hook, &hook.priced_gauge()?, prompt),
        (false, false) => {}
    }
    if event.has_passed && memory.held.is_none() {
        return Ok(Reply::default());
    }
    let Some(log) = hook.log()? else { return Ok(Reply::default()) };
    if let Some(held) = &memory.held {
        return match is_typed(hook, prompt, log)? {
            true => after_stop::reply(hook, held, prompt),
            false => Ok(Reply::default()),
        };
    }

    let (rule, reading) = (rule::users(hook), hook.reading()?);
    if rule::by_age(&rule, reading, hook.now) == Verdict::Pass || !memory.may_stop(reading) {
        return Ok(Reply::default());
    }
    let mut gauge = hook.priced_gauge()?;
    hook.tolerate(learn_cache_lifetime(hook.home, &mut gauge.reading));
    let is_due = || -> Result<bool> {
        // The row of a compaction that has just ended may come only while `is_typed` waits.
        Ok(is_typed(hook, prompt, log)?
            && rule::by_age(&rule, hook.afresh().reading()?, hook.now) != Verdict::Pass)
    };
    match rule::judge(&rule, &gauge, hook.now) {
        Verdict::Stop if hook.shows_reasons() && is_due()? => stop::make(hook, &gauge, prompt),
        Verdict::Mention if !memory.mentioned && is_due()? && hook.claim_advice()? => {
            hook.update(|memory: &mut Memory| {
                memory.mentioned = true;
                Ok(Reply::tell(&mention(hook, &gauge)?))
            })
        }
        _ => Ok(Reply::default()),
    }
}

/// Whether somebody sent this prompt who is there to send it again.
fn is_typed(hook: &Invocation, prompt: &str, log: &Transcript) -> Result<bool> {
    let is_marked = is_from_machine(prompt)
        || hook.event.source.as_deref().is_some_and(|source| source != "user");
    if is_marked || !hook.is_attended() {
        return Ok(false);
    }
    if hook.format().is_written_late() {
        std::thread::sleep(FLUSH);
    }
    Ok(!log.prompt_is_automatic(hook.now)?)
}

fn mention(hook: &Invocation, gauge: &Gauge) -> Result<String> {
    let (reading, now) = (&gauge.reading, hook.now);
    Ok(format!(
        "The cache lasts {} and probably expired {} ago. This prompt re-reads {}. Said once per session.",
        reading.cache_lifetime(),
        now - reading.cache_expires_at().unwrap_or(now),
        rule::price(&hook.pricing()?, gauge),
    ))
}
