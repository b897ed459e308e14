//! The hooks. They decide what is due, and leave the waiting to a route.

use anyhow::{Context, Result, bail};
use octet_common::{Timestamp, Tokens, settings::catalog};
use octet_host::{
    Slash,
    hook::{EventName, Reply},
};
use octet_policy::compaction::Guess;
use octet_session::{
    compaction::{Asker, Queue, Route, State},
    hook::Invocation,
};
use octet_transcript::{Depth, Reading};

use crate::{
    auto, claude_mod, commands,
    live_session::{LiveSession, Wish},
    machine::Input,
    mcp, offer,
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
    let Some(session) = LiveSession::in_hook(hook) else { return Ok(Reply::default()) };
    let message = match hook.event.name {
        EventName::PreToolUse => {
            mcp::note_caller(hook)?;
            noted(hook, &session)?;
            if claude_mod::exits_after_the_answer(hook) {
                session.edit(|queue| queue.route = None)?;
            }
            None
        }
        _ if hook.event.is_subagent() => None,
        EventName::Stop => stop(hook, &session)?,
        EventName::UserPromptSubmit => {
            let warning = race::prompt(hook, &session, &noted(hook, &session)?)?;
            warning.or(news(&session, &session.settled()?)?)
        }
        EventName::PostCompact => race::warning(&session)?,
        _ => None,
    };
    Ok(message.map_or(Reply::default(), |text| Reply::tell(&text)))
}

/// `/oct-compact`. Unlike the host's `/compact`, it names the price and spares a cold cache.
fn compact_on_request(hook: &Invocation, focus: &str) -> Result<String> {
    let session = LiveSession::in_hook(hook).context("this session keeps no log")?;
    let reading = session.read(Depth::Latest)?;
    let tokens = reading.tokens.context("there is nothing to compact yet")?;
    let pricing = session.pricing(&reading);
    if !reading.compacted && reading.cache_expires_at().is_some_and(|expiry| expiry < hook.now) {
        bail!(
            "the cache has probably expired, so a compaction would first re-read {} tokens, for about {}.\n{} goes on without that, and /compact compacts anyway",
            Tokens(tokens),
            pricing.show(pricing.cold(&reading, tokens)),
            Slash::Handoff.on(hook.host),
        );
    }
    noted(hook, &session)?;
    commands::now(&session, Wish { focus: Some(focus.to_owned()), min_tokens: Some(0) })?;
    let price = auto::balance(&session, &reading)?
        .map(|it| format!(", for about {} in all", pricing.show(it.cost())));
    Ok(format!(
        "Compacting {} tokens while the cache is warm{}.",
        Tokens(tokens),
        price.unwrap_or_default()
    ))
}

/// The queue, with what only a hook can know of the session.
fn noted(hook: &Invocation, session: &LiveSession) -> Result<Queue> {
    let queue = session.record().load();
    let route = match &queue.route {
        Some(Route::Mod) => Some(Route::Mod),
        _ => route::from_environment(hook),
    };
    let has_agents = hook.event.has_background_agents();
    // Only the mod has to be told where the transcript is.
    let transcript =
        if route.is_some() { Some(session.path.clone()) } else { queue.transcript.clone() };
    if (&route, has_agents, &transcript) == (&queue.route, queue.has_agents, &queue.transcript) {
        return Ok(queue);
    }
    session.edit(|queue| {
        (queue.route, queue.has_agents, queue.transcript) = (route, has_agents, transcript);
        queue.clone()
    })
}

fn stop(hook: &Invocation, session: &LiveSession) -> Result<Option<String>> {
    let mut queue = noted(hook, session)?;
    if queue.state().is_some_and(State::is_open) {
        queue = session.settled()?;
    }
    if queue.has_agents {
        return Ok(None);
    }
    if matches!(queue.state(), Some(State::Queued { .. })) {
        session.apply(Input::Answered)?;
        return route::dispatch(session, &queue).map(|()| None);
    }
    let news = news(session, &queue)?;
    if !hook.is_attended() {
        return Ok(news);
    }
    let reading = session.read(Depth::Latest)?;
    let advice = automatic(hook, session, &queue, &reading)?;
    if offer::period(session.settings, &queue, &reading)
        .is_some_and(|(_, until)| Timestamp::now() < until)
    {
        watcher::ensure(session, &queue)?;
    }
    Ok(news.into_iter().chain(advice).reduce(|first, second| format!("{first}\n{second}")))
}

fn automatic(
    hook: &Invocation,
    session: &LiveSession,
    queue: &Queue,
    reading: &Reading,
) -> Result<Option<String>> {
    let is_on = hook.settings.get(&catalog::QUEUE_AUTO);
    // What has just failed would fail again.
    let has_failed = matches!(queue.state(), Some(State::Failed { .. }));
    if (queue.hinted && !is_on) || has_failed || !route::may_exist(session, queue) {
        return Ok(None);
    }
    let margin = if is_on { 1.0 } else { HINT_MARGIN };
    let Some(balance) = auto::pays(session, queue, reading, margin)? else { return Ok(None) };
    if route::check(session, queue).is_err() {
        return session.edit(|queue| queue.hinted = true).map(|()| None);
    }
    let figures = format!(
        "costs about {} and saves about {} over the next {} calls",
        session.pricing(reading).show(balance.cost()),
        session.pricing(reading).show(balance.saving),
        Guess::USUAL.calls,
    );
    if is_on {
        hook.tolerate(hook.claim_advice());
        session.put(Wish::default(), Asker::Auto, true)?;
        route::dispatch(session, queue)?;
        return Ok(Some(format!("Compacting, which {figures} (an estimate).")));
    }
    if !hook.claim_advice()? {
        return Ok(None);
    }
    session.edit(|queue| queue.hinted = true)?;
    Ok(Some(format!(
        "Compacting now would pay: it {figures} (an estimate). Said once per session.\nTo have it done for you: octet config set compact-queue.auto true"
    )))
}

/// How the last request ended, if that was not as asked and no row has shown it.
fn news(session: &LiveSession, queue: &Queue) -> Result<Option<String>> {
    let has_row = session.host.has_mods() && queue.route == Some(Route::Mod);
    let request = queue.request.as_ref().filter(|request| {
        let is_news = matches!(
            request.state,
            State::Failed { .. } | State::BelowMinimum | State::Cancelled { by_prompt: true }
        );
        is_news && !request.seen && !has_row
    });
    let Some(request) = request else { return Ok(None) };
    session.edit(|queue| queue.request.iter_mut().for_each(|request| request.seen = true))?;
    Ok(Some(format!("{}.", words::describe(request))))
}
