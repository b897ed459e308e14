//! From records to the size of the context.

use std::collections::VecDeque;

use octet_common::{Span, Timestamp};
use octet_host::Host;
use octet_pricing::{CacheLife, Usage, has_long_suffix};

use super::cache;
use crate::record::{Kinds, Record, Response};

/// How many of the latest turns make the recent pace.
pub(crate) const PACE_TURNS: usize = 20;

/// The state of a context. A *turn* is one response of the model, as a tool call is too.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Reading {
    pub host: Host,
    /// Unknown before the first response, and after a compaction that gave no estimate.
    pub tokens: Option<u64>,
    /// No response has come since a compaction, so `tokens` is at best the host's estimate.
    pub compacted: bool,
    pub model: Option<String>,
    /// When the newest response came, and what it used.
    pub at: Option<Timestamp>,
    pub usage: Usage,
    /// When its request was sent, if the log says.
    pub requested_at: Option<Timestamp>,
    /// When a request last renewed the cache, since that response.
    pub kept_warm_at: Option<Timestamp>,
    /// What the latest cache write bought: the shorter lifetime, if it bought both.
    pub cache_life: Option<CacheLife>,
    /// How long this user's cache has been seen to last, where the host does not say.
    pub learnt_lifetime: Option<Span>,
    /// The window that the log itself reports.
    pub window: Option<u64>,
    /// The number of turns and the largest prompt, within the part of the log that was read.
    pub turns: u64,
    pub peak: u64,
    /// The first prompt after the latest compaction, if that lies within the part that was read.
    pub restarted_at: Option<u64>,
    /// The context's size after each of the latest turns, since any compaction.
    sizes: VecDeque<u64>,
}

impl Reading {
    pub fn empty(host: Host) -> Reading {
        Reading { host, ..Reading::default() }
    }

    pub fn cache_lifetime(&self) -> Span {
        self.learnt_lifetime
            .unwrap_or(cache::lifetime(self.host, self.cache_life.unwrap_or_default()))
    }

    /// When the cache was last used.
    pub fn cached_at(&self) -> Option<Timestamp> {
        self.kept_warm_at.or(self.requested_at).or(self.at)
    }

    /// An estimate. A context that has just been compacted is not cached at all.
    pub fn cache_expires_at(&self) -> Option<Timestamp> {
        self.cached_at().filter(|_| !self.compacted).map(|at| at + self.cache_lifetime())
    }

    /// The tokens that a recent turn added on average, if the context is growing.
    pub fn pace(&self) -> Option<u64> {
        let steps = self.sizes.iter().zip(self.sizes.iter().skip(1));
        let growth =
            steps.map(|(before, after)| after.saturating_sub(*before)).fold(0, u64::saturating_add);
        growth.checked_div(self.sizes.len().saturating_sub(1) as u64).filter(|&pace| pace > 0)
    }
}

/// Takes a log's records in order. Taking the newest one twice changes nothing.
#[derive(Clone, Debug, Default)]
pub struct Meter {
    reading: Reading,
    /// The key of the newest response.
    newest: Option<u64>,
}

impl Meter {
    pub const KINDS: Kinds = Kinds::RESPONSES.and(Kinds::COMPACTIONS);

    pub fn new(host: Host) -> Meter {
        Meter { reading: Reading::empty(host), newest: None }
    }

    pub fn reading(&self) -> &Reading {
        &self.reading
    }

    pub fn take(&mut self, record: Record) {
        let reading = &mut self.reading;
        match record {
            Record::Response(response) => self.respond(response),
            Record::ContextSize(tokens) => reading.tokens = Some(tokens),
            Record::Compaction(compaction) => {
                reading.turns = reading.turns.saturating_sub(compaction.owns_last_response.into());
                reading.tokens = compaction.estimate;
                reading.compacted = true;
                reading.sizes.clear();
            }
            Record::Model(model) => reading.model = Some(model),
            Record::Window(window) if window > 0 => reading.window = Some(window),
            _ => {}
        }
    }

    fn respond(&mut self, response: Response) {
        let reading = &mut self.reading;
        let Some(context) = response.context.filter(|context| context.total() > 0) else { return };
        if self.newest.replace(response.key) != Some(response.key) {
            reading.turns += 1;
        } else if reading.compacted || context.total() < reading.usage.total() {
            return;
        } else {
            reading.sizes.pop_back();
        }

        if std::mem::take(&mut reading.compacted) {
            reading.restarted_at = Some(context.prompt());
        }
        reading.tokens = Some(context.total());
        reading.usage = context;
        reading.at = response.at;
        reading.requested_at = response.requested_at;
        reading.peak = reading.peak.max(context.prompt());
        reading.cache_life = context.cache_life().or(reading.cache_life);
        if reading.sizes.len() > PACE_TURNS {
            reading.sizes.pop_front();
        }
        reading.sizes.push_back(context.total());

        let mut model = response.model;
        if response.has_long_window && !has_long_suffix(&model) {
            model += "[1m]";
        }
        if !model.is_empty() {
            reading.model = Some(model);
        }
    }
}
