//! Prices for a message to the user.

use octet_common::{Dollars, Home, Tokens, settings::Settings};
use octet_host::Host;
use octet_pricing::{Model, Prices};
use octet_transcript::Reading;

use crate::limits::{Account, unit_of};

/// What a session's tokens cost. Without a price, costs are counted in input tokens.
#[derive(Clone)]
pub struct Pricing<'a> {
    pub price: Option<Model>,
    home: &'a Home,
    host: Host,
    model: String,
}

impl<'a> Pricing<'a> {
    pub(crate) fn new(home: &'a Home, price: Option<Model>, reading: &Reading) -> Pricing<'a> {
        let model = reading.model.clone().unwrap_or_default();
        Pricing { price, home, host: reading.host, model }
    }

    pub fn model(&self) -> Model {
        self.price.unwrap_or(Model::IN_TOKENS)
    }

    /// Of sending so many tokens from the cache, with a request like this session's.
    pub fn warm(&self, reading: &Reading, tokens: u64) -> f64 {
        self.model().warm_cost(tokens, &reading.usage).unwrap_or_default()
    }

    /// Of sending them after the cache has expired.
    pub fn cold(&self, reading: &Reading, tokens: u64) -> f64 {
        let life = reading.cache_life.unwrap_or_default();
        self.model().cold_cost(tokens, life, &reading.usage).unwrap_or_default()
    }

    /// `9% of your 5-hour limit`, if the account has a good fit.
    pub fn share_of_limit(&self, cost: f64) -> Option<String> {
        let fit = Account::of(self.home, self.host).ok()?.fit().load();
        fit.words(&unit_of(&self.model, self.price.is_some()), cost)
    }

    /// In the user's limit where that can be told, and in dollars.
    pub fn show(&self, cost: f64) -> String {
        match (self.share_of_limit(cost), self.price) {
            (Some(share), Some(_)) => format!("{share} ({})", Dollars(cost)),
            (Some(share), None) => share,
            (None, Some(_)) => Dollars(cost).to_string(),
            (None, None) => format!("{} input tokens' worth", Tokens(cost as u64)),
        }
    }
}

/// The price table with the user's overrides. Overrides that cannot be read are a settings problem.
pub fn prices(settings: &Settings) -> Prices {
    let overridden = settings.section("prices").map(Prices::with_overrides).transpose();
    let complain =
        |error| settings.complain(format!("In config.json, {error:#}. Using the list prices."));
    overridden.map_err(complain).ok().flatten().unwrap_or_default()
}
