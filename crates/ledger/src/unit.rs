//! What costs are counted in.

use std::sync::LazyLock;

use octet_pricing::{Model, Schedule, stand_in};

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

static NEWEST: LazyLock<Model> = LazyLock::new(stand_in);
static NEWEST_IN_LIMIT: LazyLock<Model> =
    LazyLock::new(|| NEWEST.with_cache_weights(LIMITS_READ_SHARE));

pub struct Pricer<'a> {
    history: &'a History,
    unit: Unit,
}

impl<'a> Pricer<'a> {
    pub fn new(history: &'a History, unit: Unit) -> Pricer<'a> {
        Pricer { history, unit }
    }

    /// `None` for a call that is not counted in this unit. A replay keeps one for each call, so it is lent.
    pub fn price(&self, call: &Call) -> Option<&'a Model> {
        let listed = |prices: &'a [Schedule]| call.usd.and(prices[call.model as usize].at(call.at));
        let prices = &self.history.prices;
        match self.unit {
            Unit::Dollars => listed(prices),
            Unit::Tokens => call.usd.is_none().then_some(&Model::IN_TOKENS),
            Unit::Weighed(Weights::ListPrices) => Some(listed(prices).unwrap_or(&NEWEST)),
            Unit::Weighed(Weights::NewestModel) => Some(&NEWEST),
            Unit::Weighed(Weights::Limit) => {
                Some(listed(self.limit_prices()).unwrap_or(&NEWEST_IN_LIMIT))
            }
        }
    }

    fn limit_prices(&self) -> &'a [Schedule] {
        let History { prices, limit_prices, .. } = self.history;
        let weighed = |it: &Schedule| it.with_cache_weights(LIMITS_READ_SHARE);
        limit_prices.get_or_init(|| prices.iter().map(weighed).collect())
    }

    pub fn cost(&self, call: &Call) -> Option<f64> {
        self.price(call)?.cost(&call.usage)
    }
}
