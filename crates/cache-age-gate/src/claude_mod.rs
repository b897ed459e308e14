//! `step`: Claude Code's mod says what has happened, and is told what to ask or to send.

use std::path::PathBuf;

use anyhow::Result;
use octet_cli as cli;
use octet_cli::input;
use octet_common::{Home, SessionId, Timestamp, json, settings::Settings};
use octet_host::Host;
use octet_session::{Pricing, ensure_from_mod};
use octet_transcript::{Depth, Reading, Transcript};
use serde::Deserialize;

use crate::{NAME, dialog, warm};

const MAX_INPUT: u64 = 1 << 20;

#[derive(Deserialize)]
struct Message {
    session: SessionId,
    transcript: PathBuf,
    cwd: PathBuf,
    #[serde(flatten)]
    event: Event,
}

#[derive(Deserialize)]
#[serde(tag = "event", rename_all = "snake_case")]
enum Event {
    /// The user has sent a prompt.
    Prompt,
    /// Its cache is cold, and a shed would take out so many tokens.
    Cold {
        shed_tokens: u64,
        /// How the prompt starts.
        #[serde(default)]
        prompt: String,
    },
    Chosen {
        choice: dialog::Choice,
    },
    Warm(warm::Situation),
}

/// The session that the mod runs in.
pub struct LiveSession<'a> {
    pub home: &'a Home,
    pub settings: Settings,
    pub id: SessionId,
    pub transcript: PathBuf,
    pub cwd: PathBuf,
    pub reading: Reading,
    pub now: Timestamp,
}

impl LiveSession<'_> {
    pub fn pricing(&self) -> Pricing<'_> {
        Pricing::of(self.home, &self.settings, &self.reading)
    }

    pub fn tokens(&self) -> u64 {
        self.reading.tokens.unwrap_or_default()
    }

    pub fn is_off(&self) -> bool {
        self.settings.is_off(NAME)
    }
}

pub fn step(home: &Home) -> Result<()> {
    let Message { session: id, transcript, cwd, event } =
        json::parse(&input::from_host(MAX_INPUT, 1024)?)?;
    ensure_from_mod(&id)?;
    let log = Transcript::open_if_written(&transcript, Host::Claude)?;
    let reading = log.map(|log| log.read(Depth::Latest)).transpose()?.unwrap_or_default();
    let (settings, now) = (Settings::load(home), Timestamp::now());
    let session = LiveSession { home, settings, id, transcript, cwd, reading, now };
    match event {
        Event::Prompt => cli::print_json(&dialog::is_due(&session)),
        Event::Cold { shed_tokens, prompt } => {
            cli::print_json(&dialog::question(&session, shed_tokens, &prompt)?)
        }
        Event::Chosen { choice } => cli::print_json(&dialog::carry_out(&session, choice)?),
        Event::Warm(situation) => cli::print_json(&warm::orders(&session, &situation)?),
    }
}
