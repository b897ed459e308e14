//! The hook: one warning and one run of the user's command for each crossing.
//!
//! The installed one runs at Stop, and on Codex also watches the usage limit inside a turn. One with a
//! threshold of its own is the user's, and runs at any event.

use anyhow::Result;
use octet_common::{
    Share, Tokens,
    settings::{Window, catalog},
    text::{count, fingerprint},
};
use octet_host::hook::{EventName, Reply};
use octet_session::{
    Gauge,
    compaction::{Queue, State},
    hook::Invocation,
    journal::{Action, Scale},
    state::{Record, kinds},
};
use octet_transcript::{Depth, Reading, Transcript};

use crate::{
    crossings::{Crossings, Threshold},
    limit, on_exceed,
    report::{Report, limit_name},
};

pub fn run(hook: &Invocation) -> Result<Reply> {
    let event = &hook.event;
    let own_threshold = hook.option::<Share>("threshold")?;
    if event.is_subagent() {
        return Ok(Reply::default());
    }
    if own_threshold.is_none() && event.name != EventName::Stop {
        return inside_a_turn(hook);
    }
    let Some(log) = hook.log()? else { return Ok(Reply::default()) };
    if let (EventName::PreCompact | EventName::SessionEnd, Some(share)) =
        (event.name, own_threshold)
    {
        return at_the_end(hook, share).map(|()| Reply::default());
    }
    let is_installed_one = own_threshold.is_none();
    let limit =
        is_installed_one.then(|| hook.tolerate(limit::check(hook, log))).flatten().flatten();
    let reply = check_context(hook, log)?;
    Ok(match limit {
        Some(warning) => reply.and_tell(&warning),
        None => reply,
    })
}

fn inside_a_turn(hook: &Invocation) -> Result<Reply> {
    match (hook.event.name, hook.log()?) {
        (EventName::PreToolUse, Some(_)) => limit::brake::before_a_subagent(hook),
        (EventName::PostToolUse, Some(log)) => {
            Ok(limit::check(hook, log)?.map_or(Reply::default(), |warning| Reply::tell(&warning)))
        }
        _ => Ok(Reply::default()),
    }
}

/// The context is about to go, so there is nobody to warn, and the command runs every time.
fn at_the_end(hook: &Invocation, threshold: Share) -> Result<()> {
    let gauge = gauge_of(hook, hook.read(Depth::Recent)?)?;
    match gauge.fill() > Some(threshold.0) {
        true => run_users_command(hook, gauge, threshold),
        false => Ok(()),
    }
}

fn gauge_of(hook: &Invocation, reading: Reading) -> Result<Gauge> {
    Ok(hook.gauge_of(reading, hook.option::<Window>("window")?.map(|window| window.0)))
}

/// Each of the user's hooks has its own, or only the first of two with one threshold would run.
fn crossings<'a>(hook: &Invocation<'a>) -> Result<Record<'a, Crossings>> {
    let script = hook.option::<String>("on-exceed")?;
    let part = script.map(|script| format!(".{}", fingerprint(script.as_bytes())));
    Ok(kinds::CROSSINGS.of(hook.home, &hook.id).part(&part.unwrap_or_default()).record())
}

fn check_context(hook: &Invocation, log: &Transcript) -> Result<Reply> {
    let gauge = gauge_of(hook, hook.reading()?.clone())?;
    let levels = levels(hook, &gauge)?;

    let record = crossings(hook)?;
    let is_over = levels.iter().any(|(threshold, level)| *level > threshold.share.0);
    if !is_over && record.load().is_empty() {
        return Ok(Reply::default());
    }
    let is_wanted = wants_warnings(hook, &gauge)?;
    let (fresh, speak) = record.update(|crossings| {
        let mut checked = log.length();
        // After a rewind Codex starts a new, shorter log.
        if !crossings.is_empty() && crossings.offset < checked {
            let compacted;
            (compacted, checked) = log.compacted_since(crossings.offset)?;
            if compacted {
                crossings.rearm();
            }
        }
        crossings.offset = checked;
        let was_unsaid = crossings.unsaid;
        let fresh = crossings.advance(&levels);
        if !is_wanted {
            // A hook of the user's own shares this record, and may still owe a warning.
            crossings.unsaid &= was_unsaid;
            return Ok((fresh, false));
        }
        // If a compaction is queued or another hook has spoken, the warning waits for the next turn.
        let is_queued = || hook.load::<Queue>().state().is_some_and(State::is_open);
        let speak = crossings.unsaid && is_over && !is_queued() && hook.claim_advice()?;
        crossings.unsaid &= !speak;
        Ok((fresh, speak))
    })?;
    if fresh.is_empty() && !speak {
        return Ok(Reply::default());
    }

    let price = hook.pricing()?.price;
    let gauge = Gauge { price, ..gauge_of(hook, hook.read(Depth::Recent)?)? };
    let reply = if speak { Reply::tell(&warning(&gauge)) } else { Reply::default() };
    for Threshold { share, of } in &fresh {
        let tokens = gauge.reading.tokens.unwrap_or_default();
        hook.tolerate(hook.record(Action::Crossed { threshold: *share, of: *of, tokens }));
    }
    if let Some(highest) = fresh.last() {
        hook.tolerate(run_users_command(hook, gauge, highest.share));
    }
    Ok(reply)
}

/// Each threshold with the context's share of its scale. None while the figures are in doubt.
fn levels(hook: &Invocation, gauge: &Gauge) -> Result<Vec<(Threshold, f64)>> {
    let (shares, of, level) = match hook.option("threshold")? {
        Some(share) => (vec![share], Scale::Window, gauge.fill()),
        None => (hook.settings.get(&catalog::WARN_AT), Scale::AutoCompaction, gauge.progress()),
    };
    let level = level.filter(|_| gauge.is_firm());
    Ok(shares.into_iter().filter_map(|share| Some((Threshold { share, of }, level?))).collect())
}

/// Whoever has arranged when to compact has nothing left to decide, and hears only what they have asked for.
fn wants_warnings(hook: &Invocation, gauge: &Gauge) -> Result<bool> {
    let settings = hook.settings;
    let has_asked = hook.option::<Share>("threshold")?.is_some()
        || settings.given(catalog::WARN_AT.spec.key).is_some();
    let is_automatic = settings.get(&catalog::QUEUE_AUTO) && !settings.get(&catalog::QUEUE_OFF);
    let is_arranged = gauge.is_threshold_chosen || (is_automatic && gauge.compact_at.is_some());
    Ok(has_asked || !is_arranged)
}

fn warning(gauge: &Gauge) -> String {
    let tokens = Tokens(gauge.reading.tokens.unwrap_or_default());
    let (name, limit) = (limit_name(gauge), Tokens(gauge.limit()));
    let percent = gauge.percent().unwrap_or_default().round();
    let ahead = match gauge.turns_left() {
        _ if gauge.tokens_left() == Some(0) => {
            format!("and {name} comes now, since it is set to about {limit}")
        }
        None => format!("and {name} comes at about {limit}"),
        Some(left) => format!(
            "and {name} comes at about {limit} (about {} at this pace)",
            count(left.max(1), "call")
        ),
    };
    let price = gauge.warm_cost().map(|cost| format!(", for about {cost} at list price"));
    format!(
        "Context is {tokens} tokens, {percent}% full, {ahead}.\nEvery call re-reads it{}. At a good stopping point, /compact shrinks it.",
        price.unwrap_or_default()
    )
}

fn run_users_command(hook: &Invocation, gauge: Gauge, share: Share) -> Result<()> {
    let script = hook.option("on-exceed")?.or_else(|| hook.settings.get(&catalog::ON_EXCEED));
    let Some(script): Option<String> = script else { return Ok(()) };
    let report = Report::new(hook, gauge).without_turns();
    on_exceed::detach(on_exceed::command(&script, &report, share)?, hook.home)
}
