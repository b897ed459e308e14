//! How long a cache lasts whose vendor promises only a minimum.

use octet_common::Span;

/// One or two late hits may be luck.
const HITS_NEEDED: usize = 3;

/// A request that came after a pause longer than the promised lifetime.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LateRequest {
    pub pause: Span,
    pub was_hit: bool,
}

/// The longest pause that the cache has outlasted three times, and that no miss came within.
pub fn learnt_lifetime(requests: &[LateRequest]) -> Option<Span> {
    let first_miss = requests.iter().filter(|it| !it.was_hit).map(|it| it.pause).min();
    let hits = requests.iter().filter(|it| it.was_hit).map(|it| it.pause);
    let mut pauses: Vec<Span> = hits.collect();
    pauses.sort();
    // A hit after a long pause also vouches for every shorter one.
    let vouched = &pauses[..pauses.len().saturating_sub(HITS_NEEDED - 1)];
    vouched.iter().copied().rfind(|pause| first_miss.is_none_or(|miss| *pause < miss))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn minutes(hits: &[u32], misses: &[u32]) -> Option<u64> {
        let request =
            |was_hit| move |minutes: &u32| LateRequest { pause: Span::minutes(*minutes), was_hit };
        let all = hits.iter().map(request(true)).chain(misses.iter().map(request(false)));
        Some(learnt_lifetime(&Vec::from_iter(all))?.whole_seconds() / 60)
    }

    #[test]
    fn three_hits_vouch_for_a_pause_and_one_miss_rules_it_out() {
        assert_eq!(minutes(&[600, 700], &[]), None);
        assert_eq!(minutes(&[45, 200, 90, 600], &[]), Some(90));
        assert_eq!(minutes(&[45, 200, 90, 600], &[80]), Some(45));
        assert_eq!(minutes(&[45, 200, 90, 600], &[40]), None);
    }
}
