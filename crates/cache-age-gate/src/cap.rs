//! The cap on keeping a cache warm: what the user is told, and whether one more request fits in it.

use octet_common::{Dollars, text::count};
use octet_host::Slash;
use octet_policy::warm;
use octet_pricing::Usage;
use octet_session::{Pricing, warmth::Cap};
use octet_transcript::Reading;

/// The price of a miss is stated for a context this much larger, so that a short look-in does not end a wish.
const ROOM_TO_GROW: f64 = 1.25;
/// A sum of equal prices may pass their product by a rounding error.
const ROUNDING: f64 = 1.0 + 1e-9;

/// A cached context, and what a request that renews it would cost now.
pub struct Cache<'a> {
    pub reading: &'a Reading,
    pub pricing: Pricing<'a>,
}

impl Cache<'_> {
    pub fn tokens(&self) -> u64 {
        self.reading.tokens.unwrap_or_default()
    }

    /// Of a request that finds so many tokens in the cache, and writes the rest to it.
    pub fn cost(&self, cache_read: u64) -> f64 {
        let (Cache { reading, pricing }, tokens) = (self, self.tokens());
        // Rates can depend on the size of the whole request, so these are shares of its price.
        let share = cache_read.min(tokens) as f64 / tokens.max(1) as f64;
        share * pricing.warm(reading, tokens) + (1.0 - share) * pricing.cold(reading, tokens)
    }

    /// Of an answer of so many tokens.
    pub fn answer(&self, output: u64) -> f64 {
        let usage = Usage { output, ..self.reading.usage.emptied() };
        self.pricing.model().cost_of_several(&usage, self.tokens()).unwrap_or_default()
    }

    /// A daemon takes no limit on an answer's length.
    fn room_for_answer(&self, output: u64) -> f64 {
        if self.reading.host.control().has_daemon() { self.answer(output) } else { 0.0 }
    }

    /// The last answer is not in the cache yet.
    pub fn hit(&self) -> f64 {
        let cached = self.tokens().saturating_sub(self.reading.usage.output);
        self.cost(cached) + self.room_for_answer(warm::ANSWER_TOKENS)
    }

    fn miss(&self) -> f64 {
        self.cost(0)
    }

    /// As many of the requests as are worth their cost.
    pub fn most_requests(&self, wanted: u32) -> u32 {
        let answer = self.room_for_answer(warm::ANSWER_TOKENS);
        let each = self.pricing.warm(self.reading, self.tokens()) + answer;
        warm::most_requests(wanted, each, self.miss())
    }
}

pub fn new(requests: u32, cache: &Cache) -> Cap {
    let cost = f64::from(requests) * cache.hit();
    let longest_answer = cache.room_for_answer(warm::LONGEST_ANSWER_TOKENS);
    Cap {
        requests,
        cost,
        cost_with_miss: cost + cache.miss() * ROOM_TO_GROW + longest_answer,
        is_in_dollars: cache.pricing.price.is_some(),
        sent: 0,
        spent: 0.0,
    }
}

/// Why one more request, be it a hit or a miss, would not keep to the cap.
pub fn refusal(cap: &Cap, cache: &Cache) -> Option<String> {
    if cap.sent >= cap.requests {
        return Some(format!(
            "it has reached its cap of {}",
            count(cap.requests.into(), "request")
        ));
    }
    let worst = cache.miss() + cache.room_for_answer(warm::LONGEST_ANSWER_TOKENS);
    let fits = cap.is_in_dollars == cache.pricing.price.is_some()
        && cap.spent + cache.hit() <= cap.cost * ROUNDING
        && cap.spent + worst <= cap.cost_with_miss;
    (!fits).then(|| "another request could cost more than you were told".to_owned())
}

pub fn statement(cap: &Cap, cache: &Cache) -> String {
    let amount = |cost| match cap.is_in_dollars {
        true => Dollars(cost).to_string(),
        false => cache.pricing.show(cost),
    };
    format!(
        "at most {}, about {} in all. Coming back cold costs {}. If a request misses the cache, it is the last, and the total stays under {}. To stop: {} off",
        count(cap.requests.into(), "request"),
        amount(cap.cost),
        cache.pricing.show(cache.miss()),
        amount(cap.cost_with_miss),
        Slash::Warm.on(cache.reading.host),
    )
}
