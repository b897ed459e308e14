//! `status`: what the gate would make of a typed prompt now.

use anyhow::Result;
use octet_cli::Output;
use octet_common::{SessionId, Timestamp, Tokens};
use octet_host::Host;
use octet_policy::gate::Verdict;
use octet_session::{Gauge, Session, learn_cache_lifetime};
use serde::Serialize;

use crate::{memory::Memory, rule};

#[derive(Serialize)]
pub struct Status {
    state: State,
    pub would_stop: bool,
    tokens: Option<u64>,
    idle_seconds: Option<u64>,
    cache_seconds: u64,
    cache_expires_at: Option<Timestamp>,
    cold_usd: Option<f64>,
    warm_usd: Option<f64>,
    model: Option<String>,
    host: Host,
    session: Option<SessionId>,
    #[serde(skip)]
    description: String,
}

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "snake_case")]
enum State {
    Compacted,
    Empty,
    Warm,
    Cold,
}

impl Status {
    pub fn of(session: &Session) -> Result<Status> {
        let mut gauge = session.priced_gauge()?;
        learn_cache_lifetime(session.home, &mut gauge.reading)?;
        let (reading, now) = (&gauge.reading, session.now);
        let state = match reading.cache_expires_at() {
            _ if reading.compacted => State::Compacted,
            None => State::Empty,
            Some(expiry) if expiry >= now => State::Warm,
            Some(_) => State::Cold,
        };
        Ok(Status {
            state,
            would_stop: rule::judge(&rule::users(session), &gauge, now) == Verdict::Stop
                && session.load::<Memory>().may_stop(reading),
            tokens: reading.tokens,
            idle_seconds: reading.at.map(|at| (now - at).whole_seconds()),
            cache_seconds: reading.cache_lifetime().whole_seconds(),
            cache_expires_at: reading.cache_expires_at(),
            cold_usd: gauge.cold_cost().map(|cost| cost.0),
            warm_usd: gauge.warm_cost().map(|cost| cost.0),
            model: reading.model.clone(),
            host: session.host,
            session: session.known_id().cloned(),
            description: describe(session, &gauge, state)?,
        })
    }
}

impl Output for Status {
    fn text(&self) -> String {
        let verdict = if self.would_stop { "stop it" } else { "let it pass" };
        format!("{}\nThe gate would {verdict}.", self.description)
    }
}

fn describe(session: &Session, gauge: &Gauge, state: State) -> Result<String> {
    let (now, expiry) = (session.now, gauge.reading.cache_expires_at().unwrap_or(session.now));
    Ok(match state {
        State::Compacted => {
            "Compacted since the last response, so nothing large is waiting to be re-read.".into()
        }
        State::Empty => "No response yet, so nothing is cached.".into(),
        State::Warm => {
            let prices = gauge.warm_cost().zip(gauge.cold_cost());
            let prices = prices
                .map(|(warm, cold)| format!(": about {warm}, against {cold} cold, at list price"));
            format!(
                "Cache is warm for {} more (an estimate). A prompt re-reads {} tokens{}.",
                expiry - now,
                Tokens(gauge.reading.tokens.unwrap_or_default()),
                prices.unwrap_or_default()
            )
        }
        State::Cold => {
            let start = match session.format().has_cache_life() {
                true => format!("Cache has been cold for {}", now - expiry),
                false => format!("Cache may have expired {} ago", now - expiry),
            };
            let price = rule::price(&session.pricing()?, gauge);
            format!("{start} (an estimate). A prompt re-reads {price}.")
        }
    })
}
