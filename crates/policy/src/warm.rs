//! When a request is sent only to keep a cache warm, and how many of them a pause may take.

use octet_common::Span;

/// Unasked, a smaller context is left to expire.
pub const MIN_TOKENS: u64 = 100_000;
/// No pause gets more requests than this, whoever asks.
pub const MAX_REQUESTS: u32 = 30;
/// The room that a cap leaves for each answer, where the host cannot hold that to one token.
pub const ANSWER_TOKENS: u64 = 300;
/// Such an answer is cut off after this long.
pub const ANSWER_SECONDS: u64 = 60;
/// The room for one that has run on until then, at 200 tokens a second.
pub const LONGEST_ANSWER_TOKENS: u64 = ANSWER_SECONDS * 200;
/// From this share of a usage limit on, what is left is for the user's own work.
pub const NEAR_THE_LIMIT: f64 = 85.0;

/// How long after the cache's last use the next request goes out. It leaves time for a slow answer.
pub fn interval(lifetime: Span) -> Span {
    Span::seconds((lifetime.whole_seconds() * 5 / 6) as u32)
}

/// The most requests in one pause. Together they never cost more than the cold start that they prevent.
pub fn most_requests(wanted: u32, warm_cost: f64, cold_cost: f64) -> u32 {
    let affordable = ((cold_cost - warm_cost) / warm_cost) as u32;
    wanted.min(affordable).min(MAX_REQUESTS)
}

/// A hit reads nearly all of the context from the cache. The last answer is always new to it.
pub fn was_hit(cache_read: u64, last_prompt: u64) -> bool {
    cache_read >= last_prompt / 10 * 9
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_request_goes_out_with_a_sixth_of_the_lifetime_left() {
        assert_eq!([60, 5].map(Span::minutes).map(interval), [3000, 250].map(Span::seconds));
    }

    #[test]
    fn the_wish_the_price_and_the_hard_cap_each_limit_a_pause() {
        assert_eq!(most_requests(2, 0.1, 1.25), 2);
        assert_eq!(most_requests(99, 0.1, 1.25), 11);
        assert_eq!(most_requests(99, 0.025, 2.0), 30);
    }

    #[test]
    fn a_cached_system_prompt_alone_is_no_hit() {
        assert_eq!(
            [200_000, 180_000, 20_000].map(|read| was_hit(read, 200_000)),
            [true, true, false]
        );
    }
}
