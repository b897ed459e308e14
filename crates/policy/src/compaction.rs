//! When a compaction pays. The automatic mode and the replay of history both ask here.

use octet_pricing::{CacheLife, Model, Usage};

/// The most that the carry-over adds to a context after a compaction.
pub const CARRY_BYTES: usize = 6000;

/// What cannot be known beforehand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Guess {
    pub summary: u64,
    /// The tokens of files that the model has to read again.
    pub reread: u64,
    /// The calls that the session will yet make.
    pub calls: u64,
}

impl Guess {
    pub const USUAL: Guess = Guess { summary: 5000, reread: 15_000, calls: 30 };
}

/// A session at the end of a turn.
#[derive(Clone, Copy, Debug)]
pub struct Context {
    pub tokens: u64,
    /// What no compaction removes: the system prompt, the tools, memory files.
    pub floor: u64,
    pub life: CacheLife,
    /// Gives the speed and place of requests.
    pub like: Usage,
}

/// From a session's first request, and its first since a recent compaction.
pub fn floor(first: Option<u64>, restarted: Option<u64>) -> u64 {
    // A larger first request holds a long paste or a fork's history, which a compaction does remove.
    let first = first.unwrap_or_default().clamp(10_000, 50_000);
    // If a compaction has just left much, so would the next.
    first.max(restarted.unwrap_or_default().saturating_sub(Guess::USUAL.summary))
}

/// The lowest size at which a session with this floor may be made to compact. Any lower, and what a
/// compaction leaves would soon reach it again.
pub fn lowest_threshold(floor: u64) -> u64 {
    const LEFT_BY_A_COMPACTION: u64 = 26_000;
    const ROOM_TO_WORK: u64 = 40_000;
    floor + LEFT_BY_A_COMPACTION + ROOM_TO_WORK
}

/// In the model's unit, which is dollars if it has a price.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Balance {
    /// The warm read and the summary.
    pub request: f64,
    /// Writing the new context to the cache, with the files that are read again.
    pub restart: f64,
    /// On the calls to come.
    pub saving: f64,
}

impl Balance {
    pub fn cost(&self) -> f64 {
        self.request + self.restart
    }

    pub fn pays(&self) -> bool {
        self.saving > self.cost()
    }
}

/// `None` if a price is missing.
pub fn balance(model: &Model, context: &Context, guess: &Guess) -> Option<Balance> {
    let Context { tokens, floor, life, like } = *context;
    let after = floor.saturating_add(guess.summary).saturating_add(guess.reread);
    let request = Usage { cache_read: tokens, output: guess.summary, ..like.emptied() };
    Some(Balance {
        request: model.cost(&request)?,
        restart: model.cold_cost(after, life, &like)?,
        saving: guess.calls as f64
            * (model.warm_cost(tokens, &like)? - model.warm_cost(after, &like)?),
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use octet_pricing::Prices;

    fn at(model: &str, tokens: u64, floor: u64) -> Balance {
        let context = Context { tokens, floor, life: CacheLife::Long, like: Usage::default() };
        let guess = Guess { summary: 5000, reread: 15_000, calls: 20 };
        balance(&Prices::default().find(model).unwrap(), &context, &guess).unwrap()
    }

    #[test]
    fn every_part_is_charged() {
        let Balance { request, restart, saving } = at("claude-opus-5", 200_000, 20_000);
        assert_eq!(
            [request, restart, saving].map(|usd| (usd * 1000.0).round()),
            [225.0, 400.0, 1600.0]
        );
    }

    #[test]
    fn cheap_cache_reads_and_a_high_floor_put_it_off() {
        assert!(at("claude-opus-5", 120_000, 20_000).pays());
        assert!(!at("claude-opus-5-6", 120_000, 20_000).pays());
        assert!(!at("claude-opus-5", 120_000, 90_000).pays());
    }
}
