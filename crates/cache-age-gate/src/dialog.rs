//! The one question that the mod asks before a prompt meets a cold cache.

use anyhow::Result;
use octet_common::Tokens;
use octet_host::Host;
use octet_notes::{Change, Store, handoff};
use octet_policy::{compaction, gate::Verdict};
use octet_session::{
    Gauge, Gauging, LogFile,
    journal::{self, Action, Entry},
};
use octet_transcript::{HANDOFF_TAG, Transcript};
use serde::{Deserialize, Serialize};

use crate::{after_stop, claude_mod::LiveSession, memory::Memory, rule, stop};

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Choice {
    Send,
    Shed,
    Clean,
    Cancel,
}

#[derive(Serialize)]
pub struct Question {
    text: String,
    choices: Vec<(Choice, String)>,
    /// The mod can have the host compact just before the prompt, unless auto-compaction is off.
    can_compact_first: bool,
}

#[derive(Default, Serialize)]
pub struct Outcome {
    /// What takes the conversation's place after a clean start.
    handoff: Option<String>,
}

fn gauge(session: &LiveSession) -> Gauge {
    let LiveSession { home, settings, id, cwd, .. } = session;
    let gauging = Gauging { home, settings, session: Some(id), project: Some(cwd), window: None };
    gauging.gauge(session.reading.clone(), None)
}

/// By the same rule as the hook, and once in a break.
pub fn is_due(session: &LiveSession) -> bool {
    let rule = rule::users(&session.settings, Host::Claude);
    if session.is_off() || rule::by_age(&rule, &session.reading, session.now) == Verdict::Pass {
        return false;
    }
    let memory = Memory::of(session.home, &session.id).load();
    memory.held.is_none()
        && memory.stopped_after != session.reading.at
        && rule::judge(&rule, &gauge(session), session.now) == Verdict::Stop
}

pub fn question(session: &LiveSession, shed_tokens: u64, prompt: &str) -> Result<Question> {
    let (reading, tokens, pricing) = (&session.reading, session.tokens(), session.pricing());
    let price = |tokens| pricing.show(pricing.cold(reading, tokens));
    let first = Transcript::open(&session.transcript, Some(Host::Claude))?.first_prompt()?;
    let clean = compaction::floor(first, None) + Tokens::in_bytes(handoff::MAX_BYTES as u64).0;

    let mut choices = vec![(Choice::Send, format!("Send as it is: about {}", price(tokens)))];
    if shed_tokens > 0 {
        let label = format!(
            "Shed {} tokens of old tool output and send: about {}",
            Tokens(shed_tokens),
            price(tokens.saturating_sub(shed_tokens))
        );
        choices.push((Choice::Shed, label));
    }
    choices.push((
        Choice::Clean,
        format!("Start clean from a handoff note and send: about {}", price(clean.min(tokens))),
    ));
    choices.push((Choice::Cancel, "Cancel: no cost, and your prompt goes back in the box".into()));
    let text = format!(
        "{} {}This prompt would re-read {} tokens. What now?",
        stop::cache_state(reading, session.now),
        after_stop::only_the_word(prompt),
        Tokens(tokens)
    );
    Ok(Question { text, choices, can_compact_first: gauge(session).compact_at.is_some() })
}

/// Any choice but a cancel settles this break, so that the hook lets the prompt pass.
pub fn carry_out(session: &LiveSession, choice: Choice) -> Result<Outcome> {
    if choice == Choice::Cancel {
        return Ok(Outcome::default());
    }
    let handoff = (choice == Choice::Clean).then(|| start_clean(session)).transpose()?;
    Memory::of(session.home, &session.id).update(|memory| {
        memory.stopped_after = session.reading.at;
        Ok(Outcome { handoff })
    })
}

fn start_clean(live: &LiveSession) -> Result<String> {
    let store = Store(live.home);
    let session = LogFile {
        id: Some(live.id.clone()),
        ..LogFile::at(live.transcript.clone(), Host::Claude)?
    };
    let mut note = handoff::extract(
        store,
        store.new_id(),
        &session,
        Some(&live.cwd),
        &session.story()?,
        None,
    )?;
    store.save(&mut note)?;
    // It is in use already, so no other session is to be offered it.
    store.change(&Change::Archive { id: note.id.clone() })?;
    let action = Action::StartedClean { tokens: live.tokens() };
    journal::append(
        live.home,
        &Entry::now(Host::Claude, &live.id, live.reading.model.clone(), action),
    )?;
    let body = note.body.replace(&format!("</{HANDOFF_TAG}"), "</");
    Ok(format!(
        "<{HANDOFF_TAG}>\n{body}\n</{HANDOFF_TAG}>\nThe user has started clean. This handoff stands for the conversation so far, and their request follows."
    ))
}
