//! `step`: the mod passes on the account's limits, and is told what to say or to ask.

use std::{thread::sleep, time::Duration};

use anyhow::Result;
use octet_common::Timestamp;
use octet_session::{
    Session,
    envelope::{Choice, Orders},
    limits::Report,
};
use octet_transcript::{named_limit, record};
use serde::Deserialize;
use serde_json::Value;

use super::{burst, cheaper, watch::Watch};

const WAIT: Duration = Duration::from_secs(10);

#[derive(Deserialize)]
#[serde(tag = "event", rename_all = "snake_case")]
pub enum Event {
    /// A response has brought new figures.
    Reading { limits: Vec<Reading>, is_interactive: bool },
    /// So many subagents have been asked for in this turn, and these have not started yet.
    Subagents { count: u32, waiting: Vec<Value> },
    /// The user has answered the question, and this subagent is about to start.
    Chosen { choice: Choice, agent: Value },
    /// A subagent waits for the user's answer. The host gives a mod's hook ten seconds and then goes
    /// on without it, but does not count the time in which the hook waits for a program.
    Wait,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Reading {
    kind: String,
    percent_used: f64,
    resets_at: Option<Timestamp>,
}

impl Reading {
    fn limit(&self) -> record::Limit {
        named_limit(&self.kind, self.percent_used, self.resets_at.map(Timestamp::unix))
    }
}

pub fn orders(session: &Session, event: Event) -> Result<Orders> {
    let mut orders = Orders::default();
    match event {
        Event::Wait => sleep(WAIT),
        _ if session.settings.is_off(env!("CARGO_PKG_NAME")) => {}
        Event::Reading { limits, is_interactive } => {
            let limits = Vec::from_iter(limits.iter().map(Reading::limit));
            let own = Report::new(Some(session.now), Some(&session.id), &limits);
            let watch = Watch::new(session, &own)?;
            if let Some(limit) = watch.nearly_used_up().filter(|_| is_interactive) {
                orders.say = watch.warning(limit)?;
            }
        }
        Event::Subagents { count, waiting } => {
            orders.question =
                burst::question(&Watch::new(session, &Report::default())?, count, &waiting);
        }
        Event::Chosen { choice: Choice::Cheaper, agent } => {
            orders.model = cheaper::find(session.host, &agent, session.prices()).map(|it| it.id);
        }
        Event::Chosen { .. } => {}
    }
    Ok(orders)
}
