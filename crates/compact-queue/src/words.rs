//! A request, as the user, a script and the summarising model are told of it.

use octet_common::{Dollars, Tokens, text::clip};
use octet_session::compaction::{Asker, Request, State};
use serde::Serialize;

pub fn size(tokens: Option<u64>) -> String {
    tokens.map_or("?".into(), |count| Tokens(count).to_string())
}

pub fn describe(request: &Request) -> String {
    let (before, minimum) = (size(request.before), size(request.min_tokens));
    match &request.state {
        State::Queued { .. } => {
            let minimum =
                request.min_tokens.map(|_| format!(", if the context has {minimum} by then"));
            let focus = request.focus.as_ref().map(|text| format!(". Keeping: {}", clip(text, 60)));
            format!(
                "Compaction queued for after the answer{}{}",
                minimum.unwrap_or_default(),
                focus.unwrap_or_default()
            )
        }
        State::Compacting => format!("Compacting {before}"),
        State::Compacted { after, usd } => {
            let price = usd.map(|usd| format!(", for {}", Dollars(usd))).unwrap_or_default();
            format!("Compacted {before} → {}{price}", size(*after))
        }
        State::BelowMinimum => format!("Not compacted: {before} is below the minimum of {minimum}"),
        State::Superseded => "Not compacted again: another compaction came first".into(),
        State::Cancelled { by_prompt: true } => {
            "Compaction cancelled, because a new prompt came first".into()
        }
        State::Cancelled { by_prompt: false } => "Compaction cancelled".into(),
        State::Failed { reason } => format!("Compaction failed: {reason}"),
    }
}

/// What JSON has about a request that was carried out or has failed.
#[derive(Serialize)]
#[serde(untagged)]
pub enum Outcome {
    Compacted { before: Option<u64>, after: Option<u64>, usd: Option<f64> },
    Failed { reason: String },
}

impl Outcome {
    pub fn of(state: &State, before: Option<u64>) -> Option<Outcome> {
        match state.clone() {
            State::Compacted { after, usd } => Some(Outcome::Compacted { before, after, usd }),
            State::Failed { reason } => Some(Outcome::Failed { reason }),
            _ => None,
        }
    }
}

/// Without the frame, a summary takes the model's own wish for a standing order of the user's.
pub fn instructions(request: &Request) -> Option<String> {
    let who = if request.by == Asker::Model { "The assistant, not the user," } else { "The user" };
    let focus = request.focus.as_ref()?;
    Some(format!("{who} asks that the summary keep this: {focus} (It is no rule for later work.)"))
}
