//! `shed`: takes old tool output out of a context, with no request to the model.
//!
//! The mod sends the [`conversation`]. The [`plan`] says which rows to rebuild and which to drop, and the
//! mod hands the result to the host as the outcome of a compaction.

mod conversation;
mod plan;

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use octet_cli as cli;
use octet_cli::input;
use octet_common::{Home, SessionId, Timestamp, Tokens, files, json, settings::Settings};
use octet_host::Host;
use octet_policy::shed::MIN_TOKENS;
use octet_session::{
    ensure_from_mod,
    journal::{self, Action, Entry},
};
use octet_transcript::{Depth, Reading, claude};
use serde::{Deserialize, Serialize};

use self::{conversation::Conversation, plan::Plan};
use crate::{NAME, live_session::LiveSession};

const MAX_INPUT: u64 = 64 << 20;

#[derive(Deserialize)]
struct Request {
    session: SessionId,
    transcript: PathBuf,
    /// Otherwise it only asks what a shed would do.
    apply: bool,
    #[serde(flatten)]
    conversation: Conversation,
}

#[derive(Serialize)]
struct Answer {
    /// About how many a shed takes out. 0 if it is not worth doing.
    tokens: u64,
    /// What it will do and cost, or what it has done.
    text: String,
    /// The user has to agree first.
    is_warm: bool,
    #[serde(flatten)]
    plan: Plan,
}

pub fn run(home: &Home, settings: &Settings) -> Result<()> {
    let input = input::from_host(MAX_INPUT, 1 << 20)?;
    ensure!(input.len() as u64 <= MAX_INPUT, "the conversation is larger than 64 MB");
    let Request { session: id, transcript: path, apply, conversation } = json::parse(&input)?;
    ensure_from_mod(&id)?;
    ensure!(!settings.is_off(NAME), "{NAME} is switched off");
    let session = LiveSession { home, settings, host: Host::Claude, id, path };
    let reading = session.read(Depth::Latest)?;
    let is_warm = reading.cache_expires_at().is_some_and(|expiry| Timestamp::now() <= expiry);

    let folder = claude::results_folder(&session.path);
    let mut plan = Plan::of(&conversation, &folder);
    let tokens = Tokens::in_bytes(plan.bytes_removed).0.min(reading.tokens.unwrap_or(u64::MAX));
    if tokens < MIN_TOKENS {
        let text = "There is too little old tool output to shed.".into();
        return cli::print_json(&Answer { tokens: 0, text, is_warm, plan: Plan::default() });
    }
    let text = if apply {
        keep_originals(&plan, &folder)?;
        let action = Action::Shed {
            tokens: reading.tokens.unwrap_or_default(),
            removed: tokens,
            warm: is_warm,
        };
        session.tolerate(journal::append(
            home,
            &Entry::now(Host::Claude, &session.id, reading.model, action),
        ));
        format!(
            "Shed about {} tokens of old tool output. The model can read any of it again.",
            Tokens(tokens)
        )
    } else {
        plan = Plan::default();
        forecast(&session, &reading, tokens, is_warm)
    };
    cli::print_json(&Answer { tokens, text, is_warm, plan })
}

/// Beside the host's own saved outputs, where the model may read without asking, and where they go with the session.
fn keep_originals(plan: &Plan, folder: &Path) -> Result<()> {
    files::create_private_folder(folder)?;
    plan.originals.iter().try_for_each(|(path, text)| files::replace(path, text.as_bytes()))
}

fn forecast(session: &LiveSession, reading: &Reading, removed: u64, is_warm: bool) -> String {
    let (pricing, size) = (session.pricing(reading), reading.tokens.unwrap_or_default());
    let start = format!(
        "A shed takes about {} of {} tokens out, and the model's earlier thinking.",
        Tokens(removed),
        Tokens(size)
    );
    let after = pricing.cold(reading, size.saturating_sub(removed));
    if !is_warm {
        return format!(
            "{start} The next prompt then costs about {} in place of {}.",
            pricing.show(after),
            pricing.show(pricing.cold(reading, size))
        );
    }
    let now = pricing.warm(reading, size);
    let calls = ((after - now) / pricing.warm(reading, removed)).ceil().max(0.0) as u64;
    format!(
        "{start} The cache is warm, and the rest would be written to it again: the next prompt costs about {} in place of {}. That pays off after about {}.",
        pricing.show(after),
        pricing.show(now),
        octet_common::text::count(calls, "more call"),
    )
}
