//! Prices for a message to the user.

use octet_common::{Dollars, Tokens, settings::Settings};
use octet_pricing::Model;
use octet_transcript::Reading;

use crate::prices;

/// A model's price. Without one, costs are counted in input tokens.
#[derive(Clone, Copy)]
pub struct Pricing(pub Option<Model>);

impl Pricing {
    pub fn of(settings: &Settings, reading: &Reading) -> Pricing {
        Pricing(reading.model.as_deref().and_then(|model| prices(settings).find(model)))
    }

    pub fn model(self) -> Model {
        self.0.unwrap_or(Model::IN_TOKENS)
    }

    /// Of sending so many tokens from the cache, with a request like this session's.
    pub fn warm(self, reading: &Reading, tokens: u64) -> f64 {
        self.model().warm_cost(tokens, &reading.usage).unwrap_or_default()
    }

    /// Of sending them after the cache has expired.
    pub fn cold(self, reading: &Reading, tokens: u64) -> f64 {
        let life = reading.cache_life.unwrap_or_default();
        self.model().cold_cost(tokens, life, &reading.usage).unwrap_or_default()
    }

    pub fn show(self, cost: f64) -> String {
        match self.0 {
            Some(_) => Dollars(cost).to_string(),
            None => format!("{} input tokens' worth", Tokens(cost as u64)),
        }
    }
}
