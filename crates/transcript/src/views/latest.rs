//! The meter on as little of a log's end as a question needs.

use std::ops::ControlFlow;

use anyhow::Result;

use super::{
    meter::{Meter, PACE_TURNS, Reading},
    warmth::kept_warm_since,
};
use crate::{
    log::Transcript,
    record::{Record, Response},
};

/// How much history a [`Reading`] rests on. Size, model and cache are right at every depth.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Depth {
    /// The newest response. The cost does not grow with the log.
    Latest,
    /// Enough turns for the pace.
    Recent,
    /// The whole log, for the number of turns and the peak.
    Whole,
}

impl Transcript {
    pub fn read(&self, depth: Depth) -> Result<Reading> {
        self.read_with_model(depth, None)
    }

    /// Where the host has just named the model. A log may have it only at the start of a long turn.
    pub fn read_with_model(&self, depth: Depth, model: Option<&str>) -> Result<Reading> {
        let mut meter = Meter::new(self.host());
        if depth == Depth::Whole {
            self.follow(&mut self.cursor(0), Meter::KINDS, |record| meter.take(record))?;
        } else {
            // A decoder needs its rows in order, so those that count are read a second time.
            let mut decoder = self.decoder(false);
            for line in self.last_rows(depth, model.is_some())?.iter().rev() {
                decoder.decode(line, Meter::KINDS, &mut |record| meter.take(record));
            }
        }
        let mut reading = meter.reading().clone();
        reading.model = model.map(str::to_owned).or(reading.model);
        reading.kept_warm_at =
            reading.at.and_then(|at| kept_warm_since(self.path(), self.host(), at));
        Ok(reading)
    }

    /// The rows that bear on the meter, newest first, as far back as it needs them.
    fn last_rows(&self, depth: Depth, knows_model: bool) -> Result<Vec<Vec<u8>>> {
        let mut rows = Vec::new();
        let mut seen = Seen {
            knows_cache_life: !crate::format(self.host()).has_cache_life(),
            knows_model,
            ..Seen::default()
        };
        self.lines_back(self.length(), |_, line| {
            let mut counts = false;
            self.decoder(false)
                .decode(line, Meter::KINDS, &mut |record| counts |= seen.note(&record));
            rows.extend(counts.then(|| line.to_vec()));
            if seen.is_enough(depth) { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        })?;
        Ok(rows)
    }
}

/// What a backward reading has come across so far.
#[derive(Default)]
struct Seen {
    /// How many different responses have an id, and how many are known only by running totals.
    recorded: Distinct,
    counted: Distinct,
    /// The request of the newest response, until its row is found.
    awaited_request: Option<u64>,
    knows_cache_life: bool,
    knows_model: bool,
    has_compaction: bool,
}

#[derive(Default)]
struct Distinct {
    count: usize,
    last: Option<u64>,
}

impl Seen {
    /// Returns whether the meter has a use for the record.
    fn note(&mut self, record: &Record) -> bool {
        match record {
            Record::Response(response) if response.context.is_some() => {
                self.note_response(response)
            }
            Record::Request(key) => drop(self.awaited_request.take_if(|awaited| awaited == key)),
            Record::Compaction(_) => self.has_compaction = true,
            Record::Model(_) => self.knows_model = true,
            Record::ContextSize(_) | Record::Window(_) => {}
            _ => return false,
        }
        true
    }

    fn note_response(&mut self, response: &Response) {
        let distinct =
            if response.counters.is_some() { &mut self.counted } else { &mut self.recorded };
        distinct.count += usize::from(distinct.last.replace(response.key) != Some(response.key));
        self.awaited_request = response.request.filter(|_| distinct.count == 1);
        // A response that only read the cache does not say how long it lasts.
        self.knows_cache_life |=
            response.usage.cache_life().is_some() || response.usage.cache_read == 0;
        self.knows_model |= !response.model.is_empty();
    }

    fn is_enough(&self, depth: Depth) -> bool {
        let turns = self.recorded.count.max(self.counted.count);
        // Only an earlier total shows that a count was a response and not a repeat.
        let has_newest = self.recorded.count > 0 || self.counted.count > 1;
        let has_latest = has_newest
            && self.awaited_request.is_none()
            && self.knows_model
            && (self.knows_cache_life || turns > PACE_TURNS);
        has_latest && (depth == Depth::Latest || self.has_compaction || turns > PACE_TURNS + 1)
    }
}
