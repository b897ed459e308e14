//! What the daemon says of a session, and the request that it sends for us.

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use octet_common::Timestamp;
use octet_policy::warm::{ANSWER_SECONDS, ANSWER_TOKENS};
use octet_pricing::Usage;
use octet_rpc::{
    Rpc, Terms,
    thread::{Cutoff, Sample, Status, Thread},
};
use octet_session::{Session, limits::Report, renewals};
use octet_transcript::Renewal;

use crate::{
    NAME,
    warm::{News, Situation},
};

/// The daemon takes no limit on the answer, so the model is asked for the shortest.
const PROMPT: &str =
    "This message only keeps the cache warm. Do nothing, and reply with a full stop.";
/// A token has at least one byte.
const CUTOFF: Cutoff =
    Cutoff { bytes_of_text: ANSWER_TOKENS as usize, time: Duration::from_secs(ANSWER_SECONDS) };
const LEFT: &str = "you have left the session";

/// A short connection. The keeper holds none between visits, so that it never counts as a window.
pub struct Visit {
    pub rpc: Rpc,
    pub thread: Thread,
    /// As it was before the situation was judged. Codex refuses a request once another has begun.
    turn: Option<String>,
}

impl Visit {
    /// Fails unless the daemon has the session loaded.
    pub fn new(session: &Session, patience: Duration) -> Result<Visit> {
        let mut rpc = Rpc::to_daemon(session.host, Terms { patience, is_experimental: true })?;
        let thread = rpc.thread(session.id.as_str())?;
        ensure!(thread.status != Status::NotLoaded, LEFT);
        let turn = rpc.latest_turn(session.id.as_str())?;
        Ok(Visit { rpc, thread, turn })
    }

    /// An open session keeps its hooks, also when they have been taken out of the host's settings.
    pub fn ensure_installed(&mut self) -> Result<()> {
        ensure!(self.rpc.has_hook(&self.thread.cwd, NAME)?, "Octet's hook has been removed");
        Ok(())
    }

    pub fn situation(&self, session: &Session) -> Result<Situation> {
        let cached_for = session.log()?.map_or(Ok(None), |log| log.model_of_last_response())?;
        let models = cached_for.as_ref().zip(self.thread.model.as_ref());
        let is_in_turn = self.thread.status == Status::Active;
        // A turn that has had a response, and none for a whole pause, waits for a tool or the user.
        let is_waiting = session.log()?.map_or(Ok(false), |log| log.turn_has_response())?;
        Ok(Situation {
            is_in_turn,
            is_working: is_in_turn && !is_waiting,
            has_switched_model: models.is_some_and(|(cached, chosen)| cached != chosen),
            limit_percent: fullest_limit(session)?,
            ..Situation::default()
        })
    }

    /// Sends one request, and logs it.
    pub fn renew(&mut self, session: &Session) -> News {
        let sent_at = Timestamp::now();
        let sample = match session.tolerate(self.sample()) {
            Some(Some(sample)) => sample,
            Some(None) => return News::CutOff,
            None => return News::Answered { cache_read: None, output: 0 },
        };
        session.tolerate(self.log(session, &sample, sent_at));
        News::Answered {
            cache_read: Some(sample.cached_input_tokens.unwrap_or_default()),
            output: sample.output_tokens.unwrap_or_default(),
        }
    }

    fn sample(&mut self) -> Result<Option<Sample>> {
        let turn = self.turn.as_ref().context("the session has had no turn")?;
        self.rpc.sample(&self.thread.id, turn, PROMPT, &CUTOFF)
    }

    fn log(&self, session: &Session, sample: &Sample, at: Timestamp) -> Result<()> {
        let reading = session.reading()?;
        let cache_read = sample.cached_input_tokens.unwrap_or_default();
        let rest = sample.input_tokens.unwrap_or_default().saturating_sub(cache_read);
        let output = sample.output_tokens.unwrap_or_default();
        let known =
            Usage { cache_read, output, speed: session.speed()?, ..reading.usage.emptied() };
        // The daemon does not say whether the rest was written to the cache. The cap assumes so too.
        let written = Usage { write_short: rest, ..known };
        let has_a_price = session.pricing()?.model().cost(&written).is_some();
        let renewal = Renewal {
            session: &session.id,
            folder: &self.thread.cwd,
            at,
            response_id: &sample.response_id,
            model: reading.model.as_deref().unwrap_or_default(),
            usage: if has_a_price { written } else { Usage { input: rest, ..known } },
        };
        renewals::add(session, &renewal)
    }
}

/// By the newest reading in any of the account's sessions. A keep-warm request brings none.
fn fullest_limit(session: &Session) -> Result<Option<f64>> {
    let account = session.account()?;
    let mut present = account.share(&Report::default(), session.now);
    for logged in session.log()?.map_or(Ok(Vec::new()), |log| log.limits())?.iter().rev() {
        present = account.share(&Report::of(session.known_id(), logged), session.now);
    }
    let model = session.reading()?.model.as_deref().unwrap_or_default();
    let binding = present.iter().filter(|limit| !limit.allowance.spares(model));
    Ok(binding.map(|limit| limit.percent).reduce(f64::max))
}
