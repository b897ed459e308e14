//! From events to the size of the context.

use std::collections::VecDeque;

use octet_common::{Host, Span, Timestamp};
use octet_pricing::{CacheLife, Usage};

use crate::{Count, Event, Response};

/// How many of the latest turns make the recent pace.
pub(crate) const PACE_TURNS: usize = 20;

/// How long the cache lasts. Codex records nothing about it, so there it is an assumption.
pub fn cache_lifetime(host: Host, life: CacheLife) -> Span {
    Span::minutes(match (host, life) {
        (Host::Codex, _) => 30,
        (Host::Claude, CacheLife::Long) => 60,
        (Host::Claude, CacheLife::Short) => 5,
    })
}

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
    /// What the latest cache write bought: the shorter lifetime, if it bought both.
    pub cache_life: Option<CacheLife>,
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
    pub fn cache_lifetime(&self) -> Span {
        cache_lifetime(self.host, self.cache_life.unwrap_or_default())
    }

    /// An estimate. A context that has just been compacted is not cached at all.
    pub fn cache_expires_at(&self) -> Option<Timestamp> {
        self.at.filter(|_| !self.compacted).map(|at| at + self.cache_lifetime())
    }

    /// The tokens that a recent turn added on average, if the context is growing.
    pub fn pace(&self) -> Option<u64> {
        let steps = self.sizes.iter().zip(self.sizes.iter().skip(1));
        let growth =
            steps.map(|(before, after)| after.saturating_sub(*before)).fold(0, u64::saturating_add);
        growth.checked_div(self.sizes.len().saturating_sub(1) as u64).filter(|&pace| pace > 0)
    }
}

/// Takes a log's events in order. Taking the newest one twice changes nothing.
#[derive(Clone, Debug, Default)]
pub struct Meter {
    reading: Reading,
    response_id: Option<String>,
    running_total: Option<u64>,
    /// Codex has recorded a response and not yet written its count.
    uncounted: bool,
}

impl Meter {
    pub fn new(host: Host) -> Meter {
        Meter { reading: Reading { host, ..Reading::default() }, ..Meter::default() }
    }

    pub fn reading(&self) -> &Reading {
        &self.reading
    }

    pub fn take(&mut self, event: Event) {
        match event {
            Event::Response(response) => self.respond(response),
            Event::Count(count) => self.count(count),
            Event::Compaction { estimate } => {
                let reading = &mut self.reading;
                // A record that no count follows was the compaction's own request.
                reading.turns -= u64::from(std::mem::take(&mut self.uncounted));
                (reading.tokens, reading.compacted) = (estimate, true);
                reading.sizes.clear();
            }
            Event::Model(model) => self.reading.model = Some(model),
            Event::Window(window) => self.reading.window = Some(window).filter(|&size| size > 0),
        }
    }

    fn respond(&mut self, Response { id, id_is_unique, at, model, usage }: Response) {
        let known = self.reading.usage;
        let repeated = id.is_some()
            && id == self.response_id
            && (id_is_unique || usage.prompt() == known.prompt());
        if repeated && (self.reading.compacted || usage.total() < known.total()) {
            return;
        }
        if repeated {
            self.reading.sizes.pop_back();
        } else {
            self.reading.turns += 1;
            self.uncounted = self.reading.host == Host::Codex;
        }
        self.response_id = id;
        self.reading.model = model.or(self.reading.model.take());
        self.measure(at, usage, usage.total());
    }

    fn count(&mut self, count: Count) {
        self.reading.window = count.window.filter(|&size| size > 0).or(self.reading.window);
        let before = self.running_total.replace(count.running_total);
        let size = count.size.unwrap_or(count.running_total.saturating_sub(before.unwrap_or(0)));
        if count.last.is_some_and(|last| last.prompt() == 0)
            && (self.reading.compacted || before == self.running_total)
        {
            self.reading.tokens = Some(size).filter(|&size| size > 0).or(self.reading.tokens);
        } else if before == self.running_total || size == 0 {
            // A repeat: the cache is no fresher for it.
        } else if std::mem::take(&mut self.uncounted) {
            self.reading.tokens = Some(size);
        } else {
            self.reading.turns += 1;
            self.measure(count.at, count.last.unwrap_or_default(), size);
        }
    }

    fn measure(&mut self, at: Option<Timestamp>, usage: Usage, size: u64) {
        let reading = &mut self.reading;
        if reading.compacted {
            reading.restarted_at = Some(usage.prompt());
        }
        (reading.tokens, reading.compacted, reading.at, reading.usage) =
            (Some(size), false, at, usage);
        reading.peak = reading.peak.max(usage.prompt());
        reading.cache_life = usage.cache_life().or(reading.cache_life);
        if reading.sizes.len() > PACE_TURNS {
            reading.sizes.pop_front();
        }
        reading.sizes.push_back(size);
    }
}
