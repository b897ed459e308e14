//! An account's limits. Each window repeats what its own last response said, so the newest is shared.

use anyhow::Result;
use octet_common::{Home, Host, SessionId, Timestamp, text::fingerprint};
use octet_session::state::Record;
use serde::{Deserialize, Serialize};

use crate::{
    NAME,
    pace::{Sampling, Series},
};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Limit {
    pub minutes: u64,
    pub percent: f64,
    /// In seconds since 1970.
    pub resets_at: i64,
    samples: Series,
}

impl Limit {
    /// Use can run a little past 100%. A host has also been seen to give a time as the percentage.
    pub fn new(minutes: u64, percent: f64, resets_at: i64) -> Option<Limit> {
        (percent < 1000.0).then(|| Limit {
            minutes: minutes.min(525_600),
            percent: percent.clamp(0.0, 100.0),
            resets_at: Timestamp::from_unix(resets_at).unix(),
            samples: Series::default(),
        })
    }

    /// By its length, which Codex may report a minute short.
    pub fn label(&self) -> String {
        match self.minutes {
            minutes @ ..55 => format!("{minutes}m"),
            minutes @ ..1410 => format!("{}h", (minutes + 30) / 60),
            minutes => format!("{}d", (minutes + 720) / 1440),
        }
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
    pub limits: Vec<Limit>,
}

impl Report {
    /// Within one second, only a session itself can tell which of its responses is the newer.
    fn take(&mut self, new: &Report, now: i64) {
        let is_void =
            self.at > Some(now + 60) || self.limits.iter().all(|limit| limit.resets_at <= now);
        if new.limits.is_empty() || !(new.at > self.at || new.session == self.session || is_void) {
            return;
        }
        let old = std::mem::replace(self, new.clone());
        for limit in &mut self.limits {
            let is_same = |old: &&Limit| {
                old.minutes.abs_diff(limit.minutes) < 5
                    && (old.resets_at - limit.resets_at).abs() < 300
            };
            limit.samples =
                old.limits.iter().find(is_same).map(|old| old.samples.clone()).unwrap_or_default();
            limit.samples.add(
                Sampling::of_window(limit.minutes),
                new.at.unwrap_or(now),
                limit.percent,
            );
        }
    }
}

/// The account's newest limits that have not reset yet. A host's folder stands for its account.
pub fn share(home: &Home, host: Host, own: &Report, now: Timestamp) -> Result<Vec<Limit>> {
    let account = fingerprint(host.folder()?.as_os_str().as_encoded_bytes());
    let record = Record::<Report>::at(home, &format!("{NAME}/limits-{account}"));
    let stored = record.load();
    let mut newest = stored.clone();
    newest.take(own, now.unix());
    if newest != stored {
        // The next drawing tries again.
        let _ = record.update(|report| {
            report.take(own, now.unix());
            Ok(())
        });
    }
    newest.limits.retain(|limit| limit.resets_at > now.unix());
    newest.limits.sort_by_key(|limit| limit.minutes);
    Ok(newest.limits)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Minutes to the cap, after these samples of minutes into a 5-hour window and percent.
    fn eta(samples: &[(i64, f64)]) -> Option<i64> {
        let mut report = Report::default();
        for &(minute, percent) in samples {
            let limits = Vec::from_iter(Limit::new(300, percent, 18_000));
            report.take(&Report { at: Some(minute * 60), session: None, limits }, minute * 60);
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
