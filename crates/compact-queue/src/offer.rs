//! The offer to compact an idle session before its cache expires.

use std::ops::Range;

use anyhow::Result;
use octet_common::{
    Span, Timestamp,
    settings::{Settings, catalog},
};
use octet_host::Host;
use octet_policy::idle;
use octet_pricing::CacheLife;
use octet_session::{
    Session,
    compaction::{Asker, Offer, Queue, State, WhenIdle},
    envelope::Key,
    warmth::Warmth,
};
use octet_transcript::Reading;

use crate::{
    auto,
    machine::Input,
    queue::{self, Wish},
    route,
    words::size,
};

/// From when until when this break is worth an offer.
pub fn period(settings: &Settings, queue: &Queue, reading: &Reading) -> Option<Range<Timestamp>> {
    let is_wanted = queue.when_idle != WhenIdle::Mute
        && !queue.has_agents
        && (settings
            .get(&catalog::OFFER_MIN_TOKENS)
            .is_some_and(|least| reading.tokens >= Some(least.0))
            || is_accepted_unasked(settings, reading))
        && queue.offer.is_none_or(|offer| offer.is_open || Some(offer.after) != reading.at);
    let expiry = reading.cache_expires_at().filter(|_| is_wanted)?;
    Some(reading.cached_at()? + wait(settings, reading.cache_lifetime())..expiry)
}

/// Whatever turns may follow, there is no offer before this time.
pub fn earliest(session: &Session) -> Result<Timestamp> {
    let shortest = session.format().cache_lifetime(CacheLife::Short);
    Ok(session.reading()?.cached_at().unwrap_or(session.now) + wait(session.settings, shortest))
}

fn wait(settings: &Settings, lifetime: Span) -> Span {
    let usual = idle::offer_after(lifetime);
    settings.get(&catalog::OFFER_AFTER).map_or(usual, |own| own.min(usual))
}

fn is_accepted_unasked(settings: &Settings, reading: &Reading) -> bool {
    settings.get(reading.host.idle_at()).is_some_and(|least| reading.tokens >= Some(least.0))
}

pub enum Next {
    Nothing,
    WaitUntil(Timestamp),
    /// `is_new` only the first time.
    Show {
        text: String,
        until: Timestamp,
        is_new: bool,
    },
}

/// For a session that is idle now. Under "always" it queues the compaction instead.
pub fn advance(session: &Session) -> Result<Next> {
    let (queue, reading, now) = (session.load::<Queue>(), session.reading()?, session.now);
    let (Some(Range { start: from, end: until }), Some(after)) =
        (period(session.settings, &queue, reading), reading.at)
    else {
        return Ok(Next::Nothing);
    };
    // Past the expiry the machine has slept through it, and compacting would pay the cold read.
    if now >= until
        || matches!(queue.state(), Some(State::Queued { due: true } | State::Compacting))
    {
        return Ok(Next::Nothing);
    }
    if now < from {
        return Ok(Next::WaitUntil(from));
    }
    if let Some(time) = awaits_renewal_until(session) {
        return Ok(Next::WaitUntil(time));
    }
    let life = reading.cache_life.unwrap_or_default();
    let pricing = session.pricing()?;
    let cold =
        reading.tokens.and_then(|tokens| pricing.model().cold_cost(tokens, life, &reading.usage));
    let prices = auto::balance(session)?.map(|balance| balance.cost()).zip(cold);
    if prices.is_some_and(|(now, cold)| now >= cold) {
        return Ok(Next::Nothing);
    }
    let offer = Offer {
        after,
        is_open: queue.when_idle == WhenIdle::Ask
            && !is_accepted_unasked(session.settings, reading),
    };
    let is_new =
        queue::edit(session, |queue| queue.offer.replace(offer)).map(|old| old != Some(offer))?;
    if !offer.is_open {
        accept(session)?;
        return Ok(Next::Nothing);
    }
    let prices = prices.map(|(now, cold)| {
        format!(
            " Compact now: about {} in all. Come back cold: {}.",
            pricing.show(now),
            pricing.show(cold)
        )
    });
    let minutes = Span::minutes((until - now).whole_seconds().div_ceil(60) as u32);
    let expires = if session.format().has_cache_life() { "expires" } else { "may expire" };
    let text = format!(
        "The cache of {} tokens {expires} in about {minutes}.{}",
        size(reading.tokens),
        prices.unwrap_or_default()
    );
    Ok(Next::Show { text, until, is_new })
}

/// A cache that is about to be renewed is not about to expire.
pub fn awaits_renewal_until(session: &Session) -> Option<Timestamp> {
    let due = session.load::<Warmth>().next_at?;
    Some(due + grace(session.host)).filter(|time| session.now < *time)
}

/// How late a renewal may be. Through a daemon, it first waits until it is sure that the user has not
/// left, and then for a whole answer.
fn grace(host: Host) -> Span {
    if host.control().has_daemon() { Span::minutes(4) } else { Span::seconds(20) }
}

/// Queues a compaction for this very break. One that is waiting for an answer lends its focus.
fn accept(session: &Session) -> Result<()> {
    close(session)?;
    let waiting = queue::settled(session)?.request.filter(|request| request.state.is_open());
    let wish = Wish { focus: waiting.and_then(|request| request.focus), min_tokens: None };
    queue::put(session, wish, Asker::Idle, true)?;
    route::dispatch(session)
}

/// A button of the mod's row or of a notification.
pub fn press(session: &Session, key: Key) -> Result<()> {
    match key {
        Key::Now if matches!(advance(session)?, Next::Show { .. }) => accept(session),
        Key::Now => Ok(()),
        Key::Always => choose(session, WhenIdle::Always),
        Key::Mute => choose(session, WhenIdle::Mute),
        Key::Warm => close(session).map(drop),
        Key::Cancel if close(session)? => Ok(()),
        Key::Cancel => queue::apply(session, Input::Cancel).map(drop),
    }
}

pub fn is_open(session: &Session) -> bool {
    session.load::<Queue>().offer.is_some_and(|offer| offer.is_open)
}

/// Returns whether there was an open one.
pub fn close(session: &Session) -> Result<bool> {
    queue::edit(session, |queue| {
        queue.offer.as_mut().is_some_and(|offer| std::mem::take(&mut offer.is_open))
    })
}

/// "Always" also accepts an offer that still stands.
pub fn choose(session: &Session, choice: WhenIdle) -> Result<()> {
    let stands = choice == WhenIdle::Always
        && is_open(session)
        && matches!(advance(session)?, Next::Show { .. });
    queue::edit(session, |queue| queue.when_idle = choice)?;
    if stands { accept(session) } else { Ok(()) }
}

#[cfg(test)]
mod tests {
    use octet_policy::warm;

    use super::*;

    #[test]
    fn on_codex_it_waits_for_a_late_renewal_and_still_comes_before_the_expiry() {
        let host = "codex".parse::<Host>().unwrap();
        let lifetime = Reading::empty(host).cache_lifetime();
        let time_left = lifetime.whole_seconds() - warm::interval(lifetime).whole_seconds();
        let waited = grace(host).whole_seconds();
        assert!((3 * warm::ANSWER_SECONDS..time_left).contains(&waited), "{waited}");
    }

    #[test]
    fn it_comes_five_minutes_before_an_hour_and_at_three_fifths_of_less() {
        let minutes = |host: &str, life, tokens| {
            let (mut reading, at) =
                (Reading::empty(host.parse::<Host>().unwrap()), Timestamp::now());
            (reading.cache_life, reading.tokens, reading.at) = (Some(life), Some(tokens), Some(at));
            let period = period(&Settings::default(), &Queue::default(), &reading)?;
            Some([period.start, period.end].map(|time| (time - at).whole_seconds() / 60))
        };
        assert_eq!(minutes("claude", CacheLife::Long, 100_000), Some([55, 60]));
        assert_eq!(minutes("claude", CacheLife::Short, 100_000), Some([3, 5]));
        assert_eq!(minutes("codex", CacheLife::Short, 100_000), Some([18, 30]));
        assert_eq!(minutes("claude", CacheLife::Long, 99_999), None);
    }
}
