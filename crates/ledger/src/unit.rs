//! What costs are counted in.

use octet_pricing::{Model, stand_in};

use crate::{calls::Call, history::History};

/// A guess at a subscription's limit. Only the vendors know how it weighs a cache read.
const LIMITS_READ_SHARE: f64 = 1.0 / 30.0;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Unit {
    /// For the calls that have a price.
    Dollars,
    /// For those that have none.
    Tokens,
    /// For all calls.
    Weighed(Weights),
}

/// What each kind of token counts for. Advice has to hold under all three.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Weights {
    ListPrices,
    NewestModel,
    Limit,
}

pub struct Pricer<'a> {
    history: &'a History,
    unit: Unit,
    newest: Model,
}

impl Pricer<'_> {
    pub fn new(history: &History, unit: Unit) -> Pricer<'_> {
        Pricer { history, unit, newest: stand_in() }
    }

    /// `None` for a call that is not counted in this unit.
    pub fn price(&self, call: &Call) -> Option<Model> {
        let listed = || call.usd.and(self.history.price(call));
        match self.unit {
            Unit::Dollars => listed(),
            Unit::Tokens => call.usd.is_none().then_some(Model::IN_TOKENS),
            Unit::Weighed(Weights::ListPrices) => listed().or(Some(self.newest)),
            Unit::Weighed(Weights::NewestModel) => Some(self.newest),
            Unit::Weighed(Weights::Limit) => {
                Some(listed().unwrap_or(self.newest).with_cache_weights(LIMITS_READ_SHARE))
            }
        }
    }

    pub fn cost(&self, call: &Call) -> Option<f64> {
        self.price(call)?.cost(&call.usage)
    }
}
