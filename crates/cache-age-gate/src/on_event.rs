//! The UserPromptSubmit hook.

use std::time::Duration;

use anyhow::Result;
use octet_common::{
    Timestamp, env,
    hook::{Call, EventName, Reply},
    settings::catalog,
};
use octet_policy::gate::Verdict;
use octet_session::{Gauge, claim_advice, learn_cache_lifetime, state};
use octet_transcript::{Depth, Transcript, is_from_machine};

use crate::{after_stop, memory::Memory, rule, stop};

/// Claude Code writes the row that marks a scheduled prompt up to 100 ms after it starts the hook.
const FLUSH: Duration = Duration::from_millis(200);

pub fn run(call: &Call) -> Result<Reply> {
    let event = &call.event;
    state::expire_unmasked(call.home, call.now);
    let applies = event.name == EventName::UserPromptSubmit && !event.is_subagent();
    let (Some(prompt), Some(path), true) = (&event.prompt, &event.transcript_path, applies) else {
        return Ok(Reply::default());
    };
    let Some(log) = Transcript::open_if_written(path, call.host)? else {
        return Ok(Reply::default());
    };
    let record = Memory::of(call.home, &event.session_id);
    let memory = record.load();
    if memory.held.is_some() {
        let held = is_typed(call, prompt, &log)?.then(|| record.update(|it| Ok(it.held.take())));
        return match held.transpose()?.flatten() {
            Some(held) => after_stop::reply(call, &held, prompt),
            None => Ok(Reply::default()),
        };
    }

    let rule = rule::users(&call.settings, call.host);
    let mut reading = log.read(Depth::Latest)?;
    if rule::by_age(&rule, &reading, call.now) == Verdict::Pass
        || memory.stopped_after == reading.at
    {
        return Ok(Reply::default());
    }
    call.tolerate(learn_cache_lifetime(&mut reading));
    let gauge = Gauge::in_hook(reading, call, None);
    let is_due = || -> Result<bool> {
        if !is_typed(call, prompt, &log)? {
            return Ok(false);
        }
        // The row of a compaction that has just ended may have come only during that wait.
        let newest = Transcript::open(path, Some(call.host))?.read(Depth::Latest)?;
        Ok(rule::by_age(&rule, &newest, call.now) != Verdict::Pass)
    };
    match rule::judge(&rule, &gauge, call.now) {
        Verdict::Stop if shows_reasons(call) && is_due()? => stop::make(call, path, &gauge, prompt),
        Verdict::Mention if !memory.mentioned && is_due()? && claim_advice(call)? => {
            record.update(|memory| {
                memory.mentioned = true;
                Ok(Reply::tell(&mention(&gauge, call.now)))
            })
        }
        _ => Ok(Reply::default()),
    }
}

/// Whether somebody sent this prompt who is there to send it again.
fn is_typed(call: &Call, prompt: &str, log: &Transcript) -> Result<bool> {
    let is_marked = is_from_machine(prompt)
        || call.event.source.as_deref().is_some_and(|source| source != "user");
    if is_marked || !call.is_attended() {
        return Ok(false);
    }
    if call.host.traits().writes_log_late {
        std::thread::sleep(FLUSH);
    }
    Ok(!log.prompt_is_automatic(call.now)?)
}

/// Claude Code's editor extensions and desktop app swallow a stopped prompt without a word.
fn shows_reasons(call: &Call) -> bool {
    let surface = call.host.traits().surface_variable.and_then(env);
    surface.is_none_or(|surface| {
        call.settings
            .get(&catalog::GATE_SURFACES)
            .iter()
            .any(|it| it.eq_ignore_ascii_case(&surface))
    })
}

fn mention(gauge: &Gauge, now: Timestamp) -> String {
    let reading = &gauge.reading;
    format!(
        "The cache lasts {} and probably expired {} ago. This prompt re-reads {}. Said once per session.",
        reading.cache_lifetime(),
        now - reading.cache_expires_at().unwrap_or(now),
        rule::price(gauge),
    )
}
