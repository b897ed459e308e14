//! A shed takes old tool output out of a context, with no request to the model.
//!
//! The mod sends the [`conversation`]. The [`plan`] says which rows to rebuild and which to drop, and the
//! mod hands the result to the host as the outcome of a compaction.

mod conversation;
mod plan;

use anyhow::{Context, Result, ensure};
use octet_common::{Tokens, files, text::count};
use octet_policy::shed::MIN_TOKENS;
use octet_session::{
    Session,
    envelope::{Answer, Choice, Orders, Question, Shrink, When},
    journal::Action,
};
use serde::Deserialize;

use self::{conversation::Conversation, plan::Plan};
use crate::NAME;

#[derive(Deserialize)]
pub struct Request {
    purpose: Purpose,
    #[serde(flatten)]
    conversation: Conversation,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Purpose {
    /// For the question on a cold cache.
    Measure,
    /// The user has sent `/oct-shed`.
    Command,
    /// A program has sent it, and nobody could agree to the price.
    Script,
    /// The host is waiting for the new rows.
    Apply,
}

pub fn orders(session: &Session, request: &Request) -> Result<Orders> {
    ensure!(!session.settings.is_off(NAME), "{NAME} is switched off");
    let reading = session.reading()?;
    let is_warm = reading.cache_expires_at().is_some_and(|expiry| session.now <= expiry);
    // Beside the host's own saved outputs, the originals go with the session.
    let folder = session.transcript.as_ref().and_then(|log| session.format().results_folder(log));
    let folder = folder.context("this session has no folder for tool output")?;
    let plan = Plan::of(&request.conversation, &folder);
    let removed = Tokens::in_bytes(plan.bytes_removed).0.min(reading.tokens.unwrap_or(u64::MAX));
    if removed < MIN_TOKENS {
        return Ok(Orders::saying("There is too little old tool output to shed.".to_owned()));
    }
    match request.purpose {
        Purpose::Measure => Ok(Orders { shed_tokens: Some(removed), ..Orders::default() }),
        Purpose::Script => forecast(session, removed, is_warm).map(Orders::saying),
        Purpose::Command => Ok(propose(forecast(session, removed, is_warm)?, is_warm)),
        Purpose::Apply => {
            files::create_private_folder(&folder)?;
            for original in &plan.originals {
                files::replace(&original.file, original.text.as_bytes())?;
            }
            let tokens = reading.tokens.unwrap_or_default();
            session.tolerate(session.record(Action::Shed { tokens, removed, warm: is_warm }));
            let text = format!(
                "Shed about {} tokens of old tool output. The model can read any of it again.",
                Tokens(removed)
            );
            Ok(Orders { rewrite: Some(plan.rewrite), ..Orders::saying(text) })
        }
    }
}

/// On a warm cache a shed costs something, so the user has to agree first.
fn propose(forecast: String, is_warm: bool) -> Orders {
    let question = is_warm.then(|| Question {
        text: format!("{forecast} Shed now?"),
        choices: vec![
            Answer::refusing("Cancel", "Nothing was shed."),
            Answer::new(Choice::Shed, "Shed anyway"),
        ],
    });
    let shrink = Some(Shrink { handoff: None, when: When::Idle });
    Orders { question, shrink, ..Orders::saying(forecast) }
}

fn forecast(session: &Session, removed: u64, is_warm: bool) -> Result<String> {
    let (reading, pricing) = (session.reading()?, session.pricing()?);
    let size = reading.tokens.unwrap_or_default();
    let start = format!(
        "A shed takes about {} of {} tokens out, and the model's earlier thinking.",
        Tokens(removed),
        Tokens(size)
    );
    let after = pricing.cold(reading, size.saturating_sub(removed));
    if !is_warm {
        return Ok(format!(
            "{start} The next prompt then costs about {} in place of {}.",
            pricing.show(after),
            pricing.show(pricing.cold(reading, size))
        ));
    }
    let now = pricing.warm(reading, size);
    let calls = ((after - now) / pricing.warm(reading, removed)).ceil().max(0.0) as u64;
    Ok(format!(
        "{start} The cache is warm, and the rest would be written to it again: the next prompt costs about {} in place of {}. That pays off after about {}.",
        pricing.show(after),
        pricing.show(now),
        count(calls, "more call"),
    ))
}
