//! The limit that has refused a request: whom it stops, and how they can go on.

use anyhow::Result;
use octet_common::{Timestamp, Tokens};
use octet_notes::{NoteId, handoff};
use octet_session::{
    Session,
    limits::{Account, Limit, Report},
};
use octet_transcript::{
    Refusal,
    record::{self, Limits},
};
use serde::{Deserialize, Serialize};

use crate::notebook::wake_prompt;

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Hit {
    /// `None` where nothing says which it was.
    limit: Option<Limit>,
    /// The model that the refused session was last seen on.
    model: Option<String>,
}

/// The lines that say how a session can go on.
pub struct Advice {
    pub lines: Vec<String>,
    /// To go on as it is, after the reset, would be costly.
    pub is_cold_at_the_reset: bool,
}

impl Hit {
    pub fn of(session: &Session, refusal: &Refusal) -> Result<Hit> {
        Ok(Hit { limit: limit_hit(session, refusal), model: session.reading()?.model.clone() })
    }

    pub fn reset(&self) -> Option<Timestamp> {
        self.limit.as_ref()?.reset()
    }

    pub fn is_over(&self, now: Timestamp) -> bool {
        self.reset().is_some_and(|reset| reset <= now)
    }

    /// Whether it also stops a session of the same account that is on this model.
    pub fn stops(&self, model: Option<&str>) -> bool {
        // The session may have switched to the refused model since its last response.
        let both = self.limit.as_ref().zip(model);
        if both.is_some_and(|(limit, model)| limit.allowance.spares(model)) {
            return false;
        }
        !self.is_one_models() || model == self.model.as_deref() || self.is_named_after(model)
    }

    fn is_one_models(&self) -> bool {
        self.limit.as_ref().is_some_and(|limit| !limit.allowance.scope.is_account())
            || self.is_named_after(self.model.as_deref())
    }

    fn is_named_after(&self, model: Option<&str>) -> bool {
        let both = self.limit.as_ref().zip(model);
        both.is_some_and(|(limit, model)| limit.allowance.is_named_after(model))
    }

    /// A sentence.
    pub fn cause(&self, now: Timestamp) -> String {
        match (self.limit.as_ref().map(|it| &it.allowance), self.reset()) {
            (Some(name), Some(reset)) if reset > now => {
                format!("Your {name} limit resets at {}.", reset.clock(now))
            }
            (Some(name), Some(_)) => format!("Your {name} limit has reset."),
            (Some(name), None) => format!("You have hit your {name} limit."),
            (None, _) => "You have hit a usage limit.".into(),
        }
    }

    pub fn advice(&self, session: &Session, note: &NoteId) -> Result<Advice> {
        let (host, reading) = (session.host, session.reading()?);
        let tokens = reading.tokens.unwrap_or_default();
        let mut lines = Vec::new();
        if self.is_one_models() {
            lines.push("To go on now: choose another model with /model".into());
            if tokens >= handoff::WORTH_IT_FROM {
                lines.push(format!("It would re-read {} tokens on a cold cache.", Tokens(tokens)));
                lines.push(format!("To spare that: /clear, then {}", wake_prompt(host, note)));
            }
            return Ok(Advice { lines, is_cold_at_the_reset: false });
        }
        for other in host.others() {
            let wake = wake_prompt(other, note);
            lines.push(format!("To go on now: start {other} in this folder, and send {wake}"));
        }

        let stays_warm = self.reset().is_some_and(|reset| Some(reset) < reading.cache_expires_at());
        if stays_warm || tokens < handoff::WORTH_IT_FROM {
            lines.push("After the reset: go on here as usual.".into());
            return Ok(Advice { lines, is_cold_at_the_reset: false });
        }
        let pricing = session.pricing()?;
        lines.push(format!("After the reset: /clear, then {}", wake_prompt(host, note)));
        lines.push(format!(
            "Going on without that would re-read {} tokens on a cold cache, for about {}.",
            Tokens(tokens),
            pricing.show(pricing.cold(reading, tokens))
        ));
        Ok(Advice { lines, is_cold_at_the_reset: true })
    }
}

/// By the log, which the account's other sessions then learn. Else it is the account's fullest.
fn limit_hit(session: &Session, refusal: &Refusal) -> Option<Limit> {
    let account = Account::of(session.home, session.host).ok()?;
    let at = refusal.at.unwrap_or(session.now);
    let Some(named) = &refusal.window else {
        let mut limits = account.share(&Report::default(), at);
        limits.retain(|it| {
            it.allowance.scope.is_account() && it.percent >= record::Limit::NEARLY_FULL
        });
        return limits.into_iter().max_by(|a, b| a.percent.total_cmp(&b.percent));
    };
    if named.used_percent >= 100.0 {
        let reading = Limits { is_refusal: true, ..Limits::new(at, vec![named.clone()]) };
        account.share(&Report::of(None, &reading), session.now);
    }
    Limit::of(named)
}
