//! How full a session is.

use std::path::Path;

use octet_common::Dollars;
use octet_host::InForce;
use octet_pricing::{Model, canonical_id};
use octet_transcript::Reading;

use crate::{
    known::{Known, Threshold},
    window::{self, Evidence, Source, Window},
};

#[derive(Clone, Debug)]
pub struct Gauge {
    pub reading: Reading,
    pub window: Window,
    /// About where the host compacts by itself; `None` if that is switched off.
    pub compact_at: Option<u64>,
    /// The user or a tune has set that size.
    pub is_threshold_chosen: bool,
    pub price: Option<Model>,
}

impl Gauge {
    /// `set` is the window that the user has chosen, and `reported` one that the host has just told.
    pub(crate) fn new(
        reading: Reading,
        price: Option<Model>,
        known: &Known,
        set: Option<u64>,
        reported: Option<u64>,
    ) -> Gauge {
        let model = canonical_id(reading.model.as_deref().unwrap_or_default());
        let limits = known.limits.as_ref().filter(|limits| {
            reported.is_none()
                && (limits.model == model || limits.model.is_empty() || model.is_empty())
        });
        let was_long = known.long_context.as_ref() == Some(&model);
        let window = window::choose(&Evidence {
            host: reading.host,
            set,
            reported: reported.or(reading.window).or(limits.map(|limits| limits.window)),
            model: reading.model.as_deref(),
            listed: price.and_then(|price| price.window()),
            prompt: reading.usage.prompt(),
            peak: if was_long { window::LONG } else { reading.peak },
        });
        Gauge { reading, window, compact_at: None, is_threshold_chosen: false, price }
    }

    /// The share of the model's whole window that is used, which scripts and `--threshold` go by.
    pub fn fill(&self) -> Option<f64> {
        Some(self.reading.tokens? as f64 / self.window.tokens as f64)
    }

    /// As far as the context can grow: to auto-compaction, or without it to the window.
    pub fn limit(&self) -> u64 {
        self.compact_at.unwrap_or(self.window.tokens)
    }

    /// What the host's own percentage is a share of.
    pub fn shown_window(&self) -> u64 {
        let buffer = self.reading.host.compaction_buffer();
        buffer.map_or(self.window.tokens, |buffer| (self.limit() + buffer).min(self.window.tokens))
    }

    /// The one percentage that a person is shown, which is also the host's own.
    pub fn percent(&self) -> Option<f64> {
        Some(self.reading.tokens? as f64 * 100.0 / self.shown_window() as f64)
    }

    /// The share of the way to [`Self::limit`].
    pub fn progress(&self) -> Option<f64> {
        Some(self.reading.tokens? as f64 / self.limit() as f64)
    }

    pub fn tokens_left(&self) -> Option<u64> {
        Some(self.limit().saturating_sub(self.reading.tokens?))
    }

    /// An estimate, at the recent pace.
    pub fn turns_left(&self) -> Option<u64> {
        Some(self.tokens_left()? / self.reading.pace()?)
    }

    /// The list price of sending the context again while it is cached.
    pub fn warm_cost(&self) -> Option<Dollars> {
        self.price?.warm_cost(self.reading.tokens?, &self.reading.usage).map(Dollars)
    }

    /// The list price of sending it once the cache has expired.
    pub fn cold_cost(&self) -> Option<Dollars> {
        let Reading { tokens, cache_life, usage, .. } = &self.reading;
        self.price?.cold_cost((*tokens)?, cache_life.unwrap_or_default(), usage).map(Dollars)
    }

    /// Whether the figures are firm enough to trouble the user with.
    pub fn is_firm(&self) -> bool {
        !self.reading.compacted && self.window.source != Source::Assumed
    }

    pub(crate) fn model(&self) -> String {
        canonical_id(self.reading.model.as_deref().unwrap_or_default())
    }

    /// Sets [`Self::compact_at`], from what was found earlier if that still holds.
    pub(crate) fn find_threshold(
        &mut self,
        earlier: Option<Threshold>,
        project: Option<&Path>,
    ) -> Option<Threshold> {
        let (model, window) = (self.model(), self.window.tokens);
        let holds = |it: &Threshold| {
            it.model == model && it.window == window && it.sources.have_the_same_files()
        };
        let threshold = earlier.filter(holds).or_else(|| {
            let settings = InForce::of_session(self.reading.host, project).ok()?;
            let listed_window = self.price.and_then(|price| price.window());
            let compaction =
                settings.compaction(&octet_host::Model { id: &model, window, listed_window });
            Some(Threshold {
                model,
                window,
                compact_at: compaction.at,
                is_chosen: compaction.is_chosen,
                sources: settings.sources(),
            })
        });
        self.compact_at = threshold.as_ref()?.compact_at;
        self.is_threshold_chosen = threshold.as_ref()?.is_chosen;
        threshold
    }
}
