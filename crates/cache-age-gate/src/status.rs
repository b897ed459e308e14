//! `status`: what the gate would make of a typed prompt now.

use anyhow::Result;
use octet_cli as cli;
use octet_common::{Home, Timestamp, Tokens, settings::Settings};
use octet_policy::gate::Verdict;
use octet_session::{Gauging, Selector, learn_cache_lifetime};
use octet_transcript::Depth;
use serde_json::json;

use crate::{memory::Memory, rule};

pub fn run(home: &Home, selector: &Selector, as_json: bool) -> Result<u8> {
    let (settings, session, now) = (Settings::load(home), selector.resolve()?, Timestamp::now());
    let id = session.id.as_ref();
    let project = session.header()?.project;
    let gauging = Gauging {
        home,
        settings: &settings,
        session: id,
        project: project.as_deref(),
        window: None,
    };
    let mut gauge = gauging.gauge(session.open()?.read(Depth::Latest)?, None);
    learn_cache_lifetime(&mut gauge.reading)?;
    let reading = &gauge.reading;
    let memory = id.map(|id| Memory::of(home, id).load()).unwrap_or_default();
    let stops = rule::judge(&rule::users(&settings, session.host), &gauge, now) == Verdict::Stop
        && memory.stopped_after != reading.at
        && memory.held.is_none();

    let size = Tokens(reading.tokens.unwrap_or_default());
    let (state, text) = match reading.cache_expires_at() {
        _ if reading.compacted => (
            "compacted",
            "Compacted since the last response, so nothing large is waiting to be re-read.".into(),
        ),
        None => ("empty", "No response yet, so nothing is cached.".into()),
        Some(expiry) if expiry >= now => {
            let prices = gauge.warm_cost().zip(gauge.cold_cost());
            let prices = prices
                .map(|(warm, cold)| format!(": about {warm}, against {cold} cold, at list price"));
            let left = expiry - now;
            (
                "warm",
                format!(
                    "Cache is warm for {left} more (an estimate). A prompt re-reads {size} tokens{}.",
                    prices.unwrap_or_default()
                ),
            )
        }
        Some(expiry) => {
            let (since, price) = (
                now - expiry,
                rule::price(&octet_session::Pricing::of(home, &settings, reading), &gauge),
            );
            let state = match octet_transcript::format(session.host).has_cache_life() {
                true => format!("Cache has been cold for {since}"),
                false => format!("Cache may have expired {since} ago"),
            };
            ("cold", format!("{state} (an estimate). A prompt re-reads {price}."))
        }
    };
    if as_json {
        cli::print_json(&json!({
            "state": state,
            "would_stop": stops,
            "tokens": reading.tokens,
            "idle_seconds": reading.at.map(|at| (now - at).whole_seconds()),
            "cache_seconds": reading.cache_lifetime().whole_seconds(),
            "cache_expires_at": reading.cache_expires_at(),
            "cold_usd": gauge.cold_cost().map(|cost| cost.0),
            "warm_usd": gauge.warm_cost().map(|cost| cost.0),
            "model": reading.model,
            "host": session.host,
            "session": id,
        }))?;
    } else {
        cli::print(&format!(
            "{text}\nThe gate would {}.",
            if stops { "stop it" } else { "let it pass" }
        ))?;
    }
    cli::note(&settings.problems().join("\n"));
    Ok(stops.into())
}
