//! When a percentage will reach 100, going by its samples.

use serde::{Deserialize, Serialize};

/// In seconds.
#[derive(Clone, Copy)]
pub struct Sampling {
    every: i64,
    history: i64,
    least_span: i64,
}

impl Sampling {
    pub const CONTEXT: Sampling = Sampling { every: 30, history: 900, least_span: 120 };

    pub fn of_window(minutes: u64) -> Sampling {
        match minutes {
            ..1440 => Sampling { every: 60, history: 1200, least_span: 180 },
            _ => Sampling { every: 3600, history: 48 * 3600, least_span: 7200 },
        }
    }

    /// Seconds to go, at the pace from `then` to `now`. `None` if that is too short or flat.
    pub fn eta(self, then: (i64, f64), now: (i64, f64)) -> Option<i64> {
        let (span, rise) = (now.0 - then.0, now.1 - then.1);
        (span >= self.least_span && rise > 0.0)
            .then(|| ((100.0 - now.1).max(0.0) * span as f64 / rise) as i64)
    }
}

/// Times in seconds since 1970, with their percentages.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Series(Vec<(i64, f64)>);

impl Series {
    pub fn add(&mut self, sampling: Sampling, time: i64, percent: f64) {
        // After a fall, such as a reset, the earlier samples say nothing.
        if self.0.last().is_some_and(|(at, last)| percent < *last || time < *at) {
            self.0.clear();
        }
        if self.0.last().is_none_or(|(at, _)| time - at >= sampling.every) {
            self.0.retain(|(at, _)| time - at <= sampling.history);
            self.0.push((time, percent));
        }
    }

    pub fn eta(&self, sampling: Sampling, time: i64, percent: f64) -> Option<i64> {
        let oldest = self.0.iter().find(|(at, _)| time - at <= sampling.history)?;
        sampling.eta(*oldest, (time, percent))
    }
}
