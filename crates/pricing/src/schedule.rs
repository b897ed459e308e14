//! A model's prices on all days, for those who price many calls.

use octet_common::Timestamp;

use crate::Model;

/// It is empty for a model that has no price.
#[derive(Debug)]
pub struct Schedule {
    /// The oldest comes first, and has no date.
    pub(crate) prices: Vec<Dated>,
}

#[derive(Debug)]
pub(crate) struct Dated {
    pub since: Option<Timestamp>,
    pub model: Model,
}

impl Schedule {
    pub fn at(&self, time: Timestamp) -> Option<&Model> {
        self.prices.iter().rfind(|it| it.since <= Some(time)).map(|it| &it.model)
    }

    /// When a new price began.
    pub fn changes(&self) -> impl Iterator<Item = Timestamp> {
        self.prices.iter().filter_map(|it| it.since)
    }

    /// See [`Model::with_cache_weights`].
    pub fn with_cache_weights(&self, read_share: f64) -> Schedule {
        let weighed =
            |it: &Dated| Dated { since: it.since, model: it.model.with_cache_weights(read_share) };
        Schedule { prices: self.prices.iter().map(weighed).collect() }
    }
}
