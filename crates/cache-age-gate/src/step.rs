//! `step`: the mod says what has happened, and is told what to ask or to send.

use anyhow::Result;
use octet_session::{
    Session,
    envelope::{Choice, Orders},
};
use serde::Deserialize;

use crate::{dialog, warm};

#[derive(Deserialize)]
#[serde(tag = "event", rename_all = "snake_case")]
pub enum Event {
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
        choice: Choice,
    },
    Warm(warm::Situation),
}

pub fn orders(session: &Session, event: Event) -> Result<Orders> {
    match event {
        Event::Prompt => dialog::judge(session),
        Event::Cold { shed_tokens, prompt } => dialog::question(session, shed_tokens, &prompt),
        Event::Chosen { choice } => dialog::carry_out(session, choice),
        Event::Warm(situation) => warm::orders(session, &situation),
    }
}
