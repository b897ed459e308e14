//! The newest word on an account's limits, and how soon each will be reached.

use octet_common::{SessionId, Timestamp};
use octet_transcript::record::{self, Limits};
use serde::{Deserialize, Serialize};

use crate::{
    allowance::{is_same_reset, whole_length},
    pace::{Sampling, Series},
};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Limit {
    pub minutes: u64,
    pub percent: f64,
    /// In seconds since 1970.
    pub resets_at: i64,
    samples: Series,
    /// The user has been told that it is nearly used up.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    has_warned: bool,
}

impl Limit {
    /// Use can run a little past 100%. A host has also been seen to give a time as the percentage.
    pub fn new(minutes: u64, percent: f64, resets_at: i64) -> Option<Limit> {
        (percent < 1000.0).then(|| Limit {
            minutes: minutes.min(525_600),
            percent: percent.clamp(0.0, 100.0),
            resets_at: Timestamp::from_unix(resets_at).unix(),
            samples: Series::default(),
            has_warned: false,
        })
    }

    /// `5h` or `7d`.
    pub fn label(&self) -> String {
        match whole_length(self.minutes) {
            minutes @ ..60 => format!("{minutes}m"),
            minutes @ ..1440 => format!("{}h", minutes / 60),
            minutes => format!("{}d", minutes / 1440),
        }
    }

    pub fn has_warned(&self) -> bool {
        self.has_warned
    }

    fn is_same_window(&self, other: &Limit) -> bool {
        whole_length(self.minutes) == whole_length(other.minutes)
            && is_same_reset(self.resets_at, other.resets_at)
    }

    /// Seconds until the cap, if that comes before the reset: the slower of the recent pace and the
    /// window's average.
    pub fn eta(&self, now: i64) -> Option<i64> {
        let (sampling, opened) =
            (Sampling::of_window(self.minutes), self.resets_at - self.minutes as i64 * 60);
        let recent = self.samples.eta(sampling, now, self.percent);
        let average = sampling.eta((opened, 0.0), (now, self.percent));
        recent
            .max(average)
            .filter(|seconds| self.percent < 100.0 && *seconds < self.resets_at - now)
    }
}

/// What one session's newest response said.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Report {
    /// In seconds since 1970.
    pub at: Option<i64>,
    pub session: Option<SessionId>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub plan: Option<String>,
    pub limits: Vec<Limit>,
}

impl Report {
    pub fn of(session: Option<&SessionId>, logged: Limits) -> Report {
        let limit =
            |it: &record::Limit| Limit::new(it.window_minutes, it.used_percent, it.resets_at);
        Report {
            at: Some(logged.at.unix()),
            session: session.cloned(),
            limits: logged.windows.iter().filter_map(limit).collect(),
            plan: logged.plan,
        }
    }

    /// Within one second, a session's own word counts, or else a rise.
    fn is_newer_than(&self, old: &Report) -> bool {
        let has_risen = |limit: &Limit| {
            old.limits.iter().any(|it| it.is_same_window(limit) && it.percent < limit.percent)
        };
        self.at > old.at
            || self.session == old.session
            || (self.at == old.at && self.limits.iter().any(has_risen))
    }

    /// Becomes the other report if that is newer, and keeps what is known of the pace.
    pub fn take(&mut self, new: &Report, now: i64) {
        let is_void =
            self.at > Some(now + 60) || self.limits.iter().all(|limit| limit.resets_at <= now);
        if new.limits.is_empty() || !(new.is_newer_than(self) || is_void) {
            return;
        }
        let old = std::mem::replace(self, new.clone());
        for limit in &mut self.limits {
            if let Some(old) = old.limits.iter().find(|old| old.is_same_window(limit)) {
                limit.samples = old.samples.clone();
                limit.has_warned = old.has_warned;
            }
            limit.samples.add(
                Sampling::of_window(limit.minutes),
                new.at.unwrap_or(now),
                limit.percent,
            );
        }
    }

    pub fn has_news_since(&self, old: &Report) -> bool {
        let is_known = |limit: &Limit| {
            old.limits.iter().any(|it| it.is_same_window(limit) && it.percent == limit.percent)
        };
        self.plan != old.plan || !self.limits.iter().all(is_known)
    }

    /// True the first time that it is asked about this window.
    pub fn claim_warning(&mut self, limit: &Limit) -> bool {
        let window = self.limits.iter_mut().find(|it| it.is_same_window(limit));
        window.is_some_and(|it| !std::mem::replace(&mut it.has_warned, true))
    }

    pub fn reading(&self, now: Timestamp) -> Limits {
        // A status line knows when a request was sent, and its response has come since.
        const LONGEST_RESPONSE: i64 = 600;
        let stale = self.at.filter(|at| now.unix() - at > LONGEST_RESPONSE);
        let window = |limit: &Limit| record::Limit {
            used_percent: limit.percent,
            window_minutes: limit.minutes,
            resets_at: limit.resets_at,
        };
        Limits {
            at: stale.map_or(now, Timestamp::from_unix),
            allowance: None,
            plan: self.plan.clone(),
            windows: self.limits.iter().map(window).collect(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Minutes to the cap, after these samples of minutes into a 5-hour window and percent.
    fn eta(samples: &[(i64, f64)]) -> Option<i64> {
        let mut report = Report::default();
        for &(minute, percent) in samples {
            let limits = Vec::from_iter(Limit::new(300, percent, 18_000));
            report
                .take(&Report { at: Some(minute * 60), limits, ..Report::default() }, minute * 60);
        }
        Some(report.limits[0].eta(samples.last()?.0 * 60)? / 60)
    }

    #[test]
    fn the_slower_pace_counts_and_only_if_it_beats_the_reset() {
        assert_eq!(eta(&[(100, 50.0)]), Some(100));
        assert_eq!(eta(&[(90, 30.0), (100, 50.0)]), Some(100));
        assert_eq!(eta(&[(90, 46.0), (100, 50.0)]), Some(125));
        assert_eq!(eta(&[(90, 49.0), (100, 50.0)]), None);
        assert_eq!(eta(&[(70, 49.0), (100, 50.0)]), Some(100));
        assert_eq!(eta(&[(200, 50.0)]), None);
        assert_eq!(eta(&[(1, 5.0)]), None);
    }
}
