//! The cap on keeping a cache warm: what the user is told, and whether one more request fits in it.

use octet_common::{Dollars, text::count};
use octet_session::warmth::Cap;

use crate::claude_mod::LiveSession;

/// The price of a miss is stated for a context this much larger, so that a short look-in does not end a wish.
const ROOM_TO_GROW: f64 = 1.25;
/// A sum of equal prices may pass their product by a rounding error.
const ROUNDING: f64 = 1.0 + 1e-9;

/// What one request would cost now.
pub struct Price {
    pub hit: f64,
    miss: f64,
    is_in_dollars: bool,
}

impl Price {
    pub fn of(session: &LiveSession) -> Price {
        // The last answer is not in the cache yet.
        let cached = session.tokens().saturating_sub(session.reading.usage.output);
        Price {
            hit: cost(session, cached),
            miss: cost(session, 0),
            is_in_dollars: session.pricing().price.is_some(),
        }
    }
}

/// Of a request that finds so many tokens in the cache, and writes the rest to it.
pub fn cost(session: &LiveSession, cache_read: u64) -> f64 {
    let (reading, tokens, pricing) = (&session.reading, session.tokens(), session.pricing());
    // Rates can depend on the size of the whole request, so these are shares of its price.
    let share = cache_read.min(tokens) as f64 / tokens.max(1) as f64;
    share * pricing.warm(reading, tokens) + (1.0 - share) * pricing.cold(reading, tokens)
}

pub fn new(requests: u32, price: &Price) -> Cap {
    let cost = f64::from(requests) * price.hit;
    Cap {
        requests,
        cost,
        cost_with_miss: cost + price.miss * ROOM_TO_GROW,
        is_in_dollars: price.is_in_dollars,
        sent: 0,
        spent: 0.0,
    }
}

/// Whether one more request keeps to the cap, be it a hit or a miss.
pub fn allows(cap: &Cap, price: &Price) -> bool {
    cap.sent < cap.requests
        && cap.is_in_dollars == price.is_in_dollars
        && cap.spent + price.hit <= cap.cost * ROUNDING
        && cap.spent + price.miss <= cap.cost_with_miss
}

pub fn statement(session: &LiveSession, cap: &Cap) -> String {
    let pricing = session.pricing();
    let amount = |cost| match cap.is_in_dollars {
        true => Dollars(cost).to_string(),
        false => pricing.show(cost),
    };
    format!(
        "at most {}, about {} in all. Coming back cold costs {}. If a request misses the cache, it is the last, and the total stays under {}. To stop: /oct-warm off",
        count(cap.requests.into(), "request"),
        amount(cap.cost),
        pricing.show(pricing.cold(&session.reading, session.tokens())),
        amount(cap.cost_with_miss),
    )
}

/// Why a cap allows no more.
pub fn refusal(cap: &Cap) -> String {
    match cap.sent < cap.requests {
        true => "another request could cost more than you were told".to_owned(),
        false => format!("it has reached its cap of {}", count(cap.requests.into(), "request")),
    }
}
