//! `step`: Claude Code's mod passes on the account's limits, and is told what to say or to ask.

use std::{thread::sleep, time::Duration};

use anyhow::Result;
use octet_cli as cli;
use octet_cli::input;
use octet_common::{Home, SessionId, Timestamp, json, settings::Settings};
use octet_host::Host;
use octet_session::{
    ensure_from_mod,
    limits::{Limit, Report},
    prices,
};
use octet_transcript::record;
use serde::Deserialize;

use super::{
    Watch, burst,
    cheaper::{self, Agent, Setup},
};
use crate::NAME;

const MAX_INPUT: u64 = 1 << 20;
const WAIT: Duration = Duration::from_secs(10);

#[derive(Deserialize)]
struct Message {
    session: SessionId,
    #[serde(flatten)]
    event: Event,
}

#[derive(Deserialize)]
#[serde(tag = "event", rename_all = "snake_case")]
enum Event {
    /// A response has brought new figures.
    Reading { limits: Vec<Reading>, is_interactive: bool },
    /// So many subagents have been asked for in this turn, and these have not started yet.
    Subagents { count: u32, waiting: Vec<Agent>, setup: Setup },
    /// The user has chosen a cheaper model, and this subagent is about to start.
    Cheaper { agent: Agent, setup: Setup },
    /// A subagent waits for the user's answer. The host gives a mod's hook ten seconds and then goes
    /// on without it, but does not count the time in which the hook waits for a program.
    Wait,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Reading {
    kind: String,
    percent_used: f64,
    resets_at: Option<Timestamp>,
}

impl Reading {
    fn limit(&self) -> Option<Limit> {
        let minutes = match self.kind.as_str() {
            "five_hour" => record::Limit::FIVE_HOURS,
            "seven_day" => record::Limit::WEEK,
            _ => return None,
        };
        Limit::new(minutes, self.percent_used, self.resets_at?.unix())
    }
}

pub fn step(home: &Home, settings: &Settings) -> Result<()> {
    let Message { session, event } = json::parse(&input::from_host(MAX_INPUT, 1024)?)?;
    ensure_from_mod(&session)?;
    if settings.is_off(NAME) && !matches!(event, Event::Wait) {
        return cli::print("null");
    }
    let watch = |own: &Report| Watch::new(home, settings, Host::Claude, own);
    match event {
        Event::Reading { limits, is_interactive } => {
            let watch = watch(&Report {
                at: Some(Timestamp::now().unix()),
                session: Some(session),
                plan: None,
                limits: limits.iter().filter_map(Reading::limit).collect(),
            })?;
            let limit = watch.nearly_used_up().filter(|_| is_interactive);
            cli::print_json(&limit.map(|limit| watch.warning(limit)).transpose()?.flatten())
        }
        Event::Subagents { count, waiting, setup } => {
            cli::print_json(&burst::question(&watch(&Report::default())?, count, &waiting, &setup))
        }
        Event::Cheaper { agent, setup } => {
            cli::print_json(&cheaper::find(&agent, &setup, &prices(settings)).map(|model| model.id))
        }
        Event::Wait => {
            sleep(WAIT);
            cli::print("null")
        }
    }
}
