//! The hooks. They decide what is due, and leave the waiting to a route.

use anyhow::{Context, Result, bail};
use octet_common::{Tokens, settings::catalog};
use octet_host::{
    Slash,
    hook::{EventName, Reply},
};
use octet_policy::compaction::Guess;
use octet_session::{
    Session,
    compaction::{Asker, Queue, Route, State},
    hook::Invocation,
};

use crate::{
    auto, commands,
    machine::Input,
    mcp, offer,
    queue::{self, Wish},
    route::{self, race},
    watcher, words,
};

/// A compaction that barely pays is not worth the user's attention.
const HINT_MARGIN: f64 = 1.5;

pub fn run(hook: &Invocation) -> Result<Reply> {
    if let Some((Slash::Shed, _)) = hook.event.slash(hook.host) {
        return Ok(hook.show("A shed needs Octet's mod, which is not running here. /compact makes the context smaller with a summary."));
    }
    if let Some((Slash::Compact, focus)) = hook.event.slash(hook.host) {
        let text = compact_on_request(hook, focus)
            .unwrap_or_else(|error| format!("Not compacted: {error:#}."));
        return Ok(hook.show(&text));
    }
    if hook.transcript.is_none() {
        return Ok(Reply::default());
    }
    let message = match hook.event.name {
        EventName::PreToolUse => {
            mcp::note_caller(hook)?;
            note(hook)?;
            if hook.host.control().exits_after_the_answer() {
                queue::edit(hook, |queue| queue.route = None)?;
            }
            None
        }
        _ if hook.event.is_subagent() => None,
        EventName::Stop => stop(hook)?,
        EventName::UserPromptSubmit => {
            note(hook)?;
            race::prompt(hook)?.or(news(hook)?)
        }
        EventName::PostCompact => race::warning(hook)?,
        _ => None,
    };
    Ok(message.map_or(Reply::default(), |text| Reply::tell(&text)))
}

/// `/oct-compact`. Unlike the host's `/compact`, it names the price and spares a cold cache.
fn compact_on_request(hook: &Invocation, focus: &str) -> Result<String> {
    hook.transcript.as_ref().context("this session keeps no log")?;
    let (reading, pricing) = (hook.reading()?, hook.pricing()?);
    let tokens = reading.tokens.context("there is nothing to compact yet")?;
    if !reading.compacted && reading.cache_expires_at().is_some_and(|expiry| expiry < hook.now) {
        bail!(
            "the cache has probably expired, so a compaction would first re-read {} tokens, for about {}.\n{} goes on without that, and /compact compacts anyway",
            Tokens(tokens),
            pricing.show(pricing.cold(reading, tokens)),
            Slash::Handoff.on(hook.host),
        );
    }
    note(hook)?;
    commands::now(hook, Wish { focus: Some(focus.to_owned()), min_tokens: Some(0) })?;
    let price =
        auto::balance(hook)?.map(|it| format!(", for about {} in all", pricing.show(it.cost())));
    Ok(format!(
        "Compacting {} tokens while the cache is warm{}.",
        Tokens(tokens),
        price.unwrap_or_default()
    ))
}

/// Stores what only a hook can know of the session.
fn note(hook: &Invocation) -> Result<()> {
    let known = hook.load::<Queue>();
    let route = match known.route {
        Some(Route::Mod) => Some(Route::Mod),
        _ => route::from_environment(hook),
    };
    let has_agents = hook.event.has_background_agents();
    if route == known.route && has_agents == known.has_agents {
        return Ok(());
    }
    queue::edit(hook, |queue| (queue.route, queue.has_agents) = (route, has_agents))
}

fn stop(hook: &Invocation) -> Result<Option<String>> {
    note(hook)?;
    let queue = queue::settled(hook)?;
    if queue.has_agents {
        return Ok(None);
    }
    if matches!(queue.state(), Some(State::Queued { .. })) {
        queue::apply(hook, Input::Answered)?;
        return route::dispatch(hook).map(|()| None);
    }
    let news = news(hook)?;
    if !hook.is_attended() {
        return Ok(news);
    }
    let advice = automatic(hook, &queue)?;
    let period = offer::period(hook.settings, &queue, hook.reading()?);
    if period.is_some_and(|it| hook.now < it.end) || queue.has_banner {
        watcher::ensure(hook)?;
    }
    Ok(news.into_iter().chain(advice).reduce(|first, second| format!("{first}\n{second}")))
}

fn automatic(hook: &Invocation, queue: &Queue) -> Result<Option<String>> {
    let is_on = hook.settings.get(&catalog::QUEUE_AUTO);
    // What has just failed would fail again.
    let has_failed = matches!(queue.state(), Some(State::Failed { .. }));
    if (queue.hinted && !is_on) || has_failed || !route::may_exist(hook) {
        return Ok(None);
    }
    let margin = if is_on { 1.0 } else { HINT_MARGIN };
    let Some(balance) = auto::pays(hook, margin)? else { return Ok(None) };
    if route::check(hook).is_err() {
        return queue::edit(hook, |queue| queue.hinted = true).map(|()| None);
    }
    let pricing = hook.pricing()?;
    let figures = format!(
        "costs about {} and saves about {} over the next {} calls",
        pricing.show(balance.cost()),
        pricing.show(balance.saving),
        Guess::USUAL.calls,
    );
    if is_on {
        hook.tolerate(hook.claim_advice());
        queue::put(hook, Wish::default(), Asker::Auto, true)?;
        route::dispatch(hook)?;
        return Ok(Some(format!("Compacting, which {figures} (an estimate).")));
    }
    if !hook.claim_advice()? {
        return Ok(None);
    }
    queue::edit(hook, |queue| queue.hinted = true)?;
    Ok(Some(format!(
        "Compacting now would pay: it {figures} (an estimate). Said once per session.\nTo have it done for you: octet config set compact-queue.auto true"
    )))
}

/// How the last request ended, if that was not as asked and no row has shown it.
fn news(session: &Session) -> Result<Option<String>> {
    let queue = queue::settled(session)?;
    let has_row = queue.route == Some(Route::Mod);
    let request = queue.request.filter(|request| {
        let is_news = matches!(
            request.state,
            State::Failed { .. } | State::BelowMinimum | State::Cancelled { by_prompt: true }
        );
        is_news && !request.seen && !has_row
    });
    let Some(request) = request else { return Ok(None) };
    queue::mark_seen(session)?;
    Ok(Some(format!("{}.", words::describe(&request))))
}
