//! From tokens to dollars.

use serde::{Deserialize, Serialize};

/// The tokens of one request. `input` excludes what was read from or written to the cache.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Usage {
    pub input: u64,
    pub output: u64,
    pub cache_read: u64,
    pub write_short: u64,
    pub write_long: u64,
    pub speed: Speed,
    pub us_only: bool,
}

impl Usage {
    /// All that the model was sent.
    pub fn prompt(&self) -> u64 {
        [self.cache_read, self.write_short, self.write_long]
            .into_iter()
            .fold(self.input, u64::saturating_add)
    }

    pub fn total(&self) -> u64 {
        self.prompt().saturating_add(self.output)
    }

    /// What its cache write bought: the shorter lifetime, if it bought both.
    pub fn cache_life(&self) -> Option<CacheLife> {
        match (self.write_short, self.write_long) {
            (0, 0) => None,
            (0, _) => Some(CacheLife::Long),
            _ => Some(CacheLife::Short),
        }
    }

    /// Input, cache reads, short and long cache writes, and output.
    pub fn counts(&self) -> [u64; 5] {
        [self.input, self.cache_read, self.write_short, self.write_long, self.output]
    }

    pub fn with_counts(
        &self,
        [input, cache_read, write_short, write_long, output]: [u64; 5],
    ) -> Usage {
        Usage { input, cache_read, write_short, write_long, output, ..*self }
    }

    pub fn plus(&self, other: &Usage) -> Usage {
        self.with_counts(std::array::from_fn(|kind| {
            self.counts()[kind].saturating_add(other.counts()[kind])
        }))
    }

    pub fn less(&self, other: &Usage) -> Usage {
        self.with_counts(std::array::from_fn(|kind| {
            self.counts()[kind].saturating_sub(other.counts()[kind])
        }))
    }

    /// A request of the same speed and place, with no tokens.
    pub fn emptied(&self) -> Usage {
        Usage { speed: self.speed, us_only: self.us_only, ..Usage::default() }
    }
}

/// The service tier of a request. Ledgers hold a variant's position.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Speed {
    #[default]
    Standard,
    Fast,
    Ultrafast,
    Flex,
    Batch,
}

impl Speed {
    pub fn is_standard(&self) -> bool {
        *self == Speed::Standard
    }
}

/// The two lifetimes that a cache write can buy.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum CacheLife {
    #[default]
    Short,
    Long,
}

/// Dollars per million tokens.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Rates {
    pub input: Option<f64>,
    pub output: Option<f64>,
    pub cache_read: Option<f64>,
    pub write_short: Option<f64>,
    pub write_long: Option<f64>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Model {
    pub(crate) window: Option<f64>,
    pub(crate) rates: Rates,
    pub(crate) fast: Option<f64>,
    pub(crate) ultrafast: Option<f64>,
    pub(crate) flex: Option<f64>,
    pub(crate) batch: Option<f64>,
    pub(crate) us_only: Option<f64>,
    pub(crate) tier_above: Option<f64>,
    pub(crate) tier: Rates,
    pub(crate) is_regional: bool,
    /// That of the requests which name no other.
    pub(crate) usual_speed: Speed,
}

/// What Bedrock's regional ids cost against its global ones.
const REGIONAL: f64 = 1.1;

impl Model {
    /// Stands in for a model that has no price. Its costs are not dollars but input tokens, and each
    /// other kind of token is weighed as most listed models weigh it.
    pub const IN_TOKENS: Model = {
        let rates = Rates {
            input: Some(1e6),
            output: Some(5e6),
            cache_read: Some(0.1e6),
            write_short: Some(1.25e6),
            write_long: Some(2e6),
        };
        Model {
            window: None,
            rates,
            fast: Some(1.0),
            ultrafast: Some(1.0),
            flex: Some(1.0),
            batch: Some(1.0),
            us_only: None,
            tier_above: None,
            tier: rates,
            is_regional: false,
            usual_speed: Speed::Standard,
        }
    };

    /// The same model, if a cache read cost this share of an input token and both kinds of write the same.
    pub fn with_cache_weights(mut self, read_share: f64) -> Model {
        for rates in [&mut self.rates, &mut self.tier] {
            rates.cache_read = rates.input.map(|input| input * read_share);
            rates.write_long = rates.write_short;
        }
        self
    }

    /// The same model in a session that is set to this speed. `None` if that has no price.
    pub fn set_to(self, speed: Speed) -> Option<Model> {
        self.multiplier(speed).map(|_| Model { usual_speed: speed, ..self })
    }

    fn multiplier(&self, speed: Speed) -> Option<f64> {
        match speed {
            Speed::Standard => Some(1.0),
            Speed::Fast => self.fast,
            Speed::Ultrafast => self.ultrafast,
            Speed::Flex => self.flex,
            Speed::Batch => self.batch,
        }
    }

    /// The largest prompt that the model takes.
    pub fn window(&self) -> Option<u64> {
        self.window.map(|tokens| tokens as u64).filter(|&tokens| tokens > 0)
    }

    pub fn cost(&self, usage: &Usage) -> Option<f64> {
        Some(self.costs(usage)?.iter().sum())
    }

    /// The cost of several requests together, whose prompts had about this size.
    pub fn cost_of_several(&self, usage: &Usage, prompt: u64) -> Option<f64> {
        Some(self.costs_at(usage, prompt)?.iter().sum())
    }

    /// The cost of each of [`Usage::counts`].
    pub fn costs(&self, usage: &Usage) -> Option<[f64; 5]> {
        self.costs_at(usage, usage.prompt())
    }

    fn costs_at(&self, usage: &Usage, prompt: u64) -> Option<[f64; 5]> {
        let Rates { input, output, cache_read, write_short, write_long } = *self.rates_for(prompt);
        let speed = if usage.speed.is_standard() { self.usual_speed } else { usage.speed };
        let speed = self.multiplier(speed)?;
        let place = match self.is_regional {
            true => REGIONAL,
            false => self.us_only.filter(|_| usage.us_only).unwrap_or(1.0),
        };
        let (rates, mut costs) = ([input, cache_read, write_short, write_long, output], [0.0; 5]);
        for (kind, tokens) in
            usage.counts().into_iter().enumerate().filter(|(_, tokens)| *tokens > 0)
        {
            costs[kind] = tokens as f64 * rates[kind]? * speed * place / 1e6;
        }
        Some(costs)
    }

    /// The price of sending a context of this size again while it is cached. `like` gives the
    /// speed and place of the request.
    pub fn warm_cost(&self, tokens: u64, like: &Usage) -> Option<f64> {
        self.cost(&Usage { cache_read: tokens, ..like.emptied() })
    }

    /// The price of sending it after the cache has expired.
    pub fn cold_cost(&self, tokens: u64, life: CacheLife, like: &Usage) -> Option<f64> {
        let mut usage = like.emptied();
        *match life {
            // Older GPT models cache for free.
            _ if self.rates.write_short.is_none() => &mut usage.input,
            CacheLife::Short => &mut usage.write_short,
            CacheLife::Long => &mut usage.write_long,
        } = tokens;
        self.cost(&usage)
    }

    fn rates_for(&self, prompt: u64) -> &Rates {
        if self.tier_above.is_some_and(|limit| prompt as f64 > limit) {
            &self.tier
        } else {
            &self.rates
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Prices;

    fn cents(model: &str, usage: Usage) -> Option<f64> {
        Some((Prices::default().find(model)?.cost(&usage)? * 1e6).round() / 1e4)
    }

    #[test]
    fn short_and_long_writes_are_priced_apart() {
        let usage = Usage { write_short: 600_000, write_long: 400_000, ..Usage::default() };
        assert_eq!(cents("claude-opus-5", usage), Some(775.0));
    }

    #[test]
    fn fast_mode_and_us_only_multiply() {
        let fast = Usage { output: 100_000, speed: Speed::Fast, ..Usage::default() };
        assert_eq!(cents("claude-opus-5", fast), Some(500.0));
        assert_eq!(cents("claude-opus-5", Usage { us_only: true, ..fast }), Some(550.0));
    }

    #[test]
    fn a_long_prompt_reprices_the_whole_request() {
        let at = |cache_read| Usage { cache_read, output: 1_000_000, ..Usage::default() };
        assert_eq!(cents("claude-haiku-5-5", at(100_000)), Some(50.1));
        assert_eq!(cents("claude-haiku-5-5", at(200_000)), Some(251.0));
    }

    #[test]
    fn a_price_that_is_not_listed_is_not_zero() {
        assert_eq!(cents("gpt-5-pro", Usage { cache_read: 1000, ..Usage::default() }), None);
        assert_eq!(
            cents("claude-haiku-4-5", Usage { speed: Speed::Fast, ..Usage::default() }),
            None
        );
    }

    #[test]
    fn a_cold_context_is_written_again_where_writes_are_charged() {
        let cold = |model| {
            Prices::default().find(model)?.cold_cost(200_000, CacheLife::Long, &Usage::default())
        };
        assert_eq!(cold("claude-opus-5"), Some(2.0));
        assert_eq!(cold("gpt-5.5"), Some(1.0));
    }
}
