//! Which thresholds a session has passed since its context was last small.

use octet_common::Share;
use octet_session::journal::Scale;
use serde::{Deserialize, Serialize};

/// A context must fall below this share of a threshold to re-arm it without a compaction, as after
/// a rewind. Dropped thinking makes a context shrink a little between any two turns.
const REARM_BELOW: f64 = 0.8;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Threshold {
    pub share: Share,
    pub of: Scale,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Crossings {
    passed: Vec<Threshold>,
    /// The user has yet to hear of the latest crossing.
    pub unsaid: bool,
    /// How much of the log is known to hold no compaction since then.
    pub offset: u64,
}

impl Crossings {
    pub fn is_empty(&self) -> bool {
        self.passed.is_empty()
    }

    pub fn rearm(&mut self) {
        (self.passed, self.unsaid) = (Vec::new(), false);
    }

    /// Takes the context's share of each threshold's scale. Returns the thresholds that are newly
    /// passed, lowest first.
    pub fn advance(&mut self, levels: &[(Threshold, f64)]) -> Vec<Threshold> {
        let mut fresh = Vec::new();
        for &(threshold, level) in levels {
            if level < threshold.share.0 * REARM_BELOW {
                self.passed.retain(|passed| *passed != threshold);
            } else if level > threshold.share.0 && !self.passed.contains(&threshold) {
                self.passed.push(threshold);
                fresh.push(threshold);
            }
        }
        fresh.sort_by(|a, b| a.share.0.total_cmp(&b.share.0));
        self.unsaid = !fresh.is_empty() || (self.unsaid && !self.is_empty());
        fresh
    }
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(8), ..Default::default() })]

        #[test]
        fn a_context_that_grows_unevenly_crosses_each_threshold_once(
            shares in prop::collection::vec(1..100u8, 0..5),
            steps in prop::collection::vec((0.0..0.2, 0.85..1.0), 1..40),
        ) {
            let threshold = |share: &u8| Threshold { share: Share(f64::from(*share) / 100.0), of: Scale::Window };
            let thresholds: Vec<_> = shares.iter().map(threshold).collect();
            let (mut crossings, mut heard) = (Crossings::default(), Vec::new());
            let (mut trend, mut peak) = (0.0, 0f64);
            for (growth, dip) in steps {
                trend += growth;
                let level = trend * dip;
                peak = peak.max(level);
                heard.extend(crossings.advance(&Vec::from_iter(thresholds.iter().map(|t| (*t, level)))));
            }
            for threshold in &thresholds {
                let times = heard.iter().filter(|heard| *heard == threshold).count();
                prop_assert_eq!(times, usize::from(peak > threshold.share.0));
            }
        }
    }
}
