//! The rule for an account's present limits. Hooks apply it to each reading as it comes, and reports
//! to those in the ledger, so they agree.
//!
//! - The newest whole reading counts, even if it is lower or has other windows than the one before.
//! - A refusal, or a reading of one model's own limits, counts only for the limits that it names.
//! - A model's limit stays until it resets, or until the account or its week is another one.
//! - A reading from the future was taken by a wrong clock, and yields to any other.

use octet_common::{SessionId, Timestamp};
use octet_transcript::record::{self, Limits};
use serde::{Deserialize, Serialize};

use crate::{
    allowance::{SAME_RESET_SECONDS, has_fallen},
    habit::Habit,
    limit::{Limit, identify},
};

/// A time so many milliseconds ahead is not yet the work of a wrong clock.
const CLOCK_SLACK: i64 = 60_000;
/// So many limits of other accounts are remembered.
const MAX_SET_ASIDE: usize = 8;

/// What one response said of an account's limits, or the sum of many such reports.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Report {
    /// Of the newest whole reading, in milliseconds since 1970.
    millis: Option<i64>,
    session: Option<SessionId>,
    #[serde(skip_serializing_if = "Option::is_none")]
    plan: Option<String>,
    limits: Vec<Limit>,
    /// When the account or its week last became another one. What was read before is void.
    #[serde(skip_serializing_if = "Option::is_none")]
    changed: Option<i64>,
    /// Windows that gave way before their reset. Whoever switches back is not warned again.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    set_aside: Vec<Limit>,
    /// A report learns it. It is kept here, since hooks and the status line read this anyway.
    #[serde(skip_serializing_if = "Option::is_none")]
    habit: Option<Habit>,
}

/// The greater is the newer.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
struct Recency {
    is_past: bool,
    millis: Option<i64>,
}

impl Recency {
    fn of(millis: Option<i64>, now: Timestamp) -> Recency {
        Recency { is_past: millis <= Some(now.millis() + CLOCK_SLACK), millis }
    }
}

pub fn is_from_the_future(time: Timestamp, now: Timestamp) -> bool {
    !Recency::of(Some(time.millis()), now).is_past
}

impl Report {
    /// A whole reading, from the response that came `at` this time.
    pub fn new<'a>(
        at: Option<Timestamp>,
        session: Option<&SessionId>,
        limits: impl IntoIterator<Item = &'a record::Limit>,
    ) -> Report {
        Report {
            millis: at.map(Timestamp::millis),
            session: session.cloned(),
            limits: limits.into_iter().filter_map(Limit::of).collect(),
            ..Report::default()
        }
    }

    pub fn of(session: Option<&SessionId>, logged: &Limits) -> Report {
        let mut report = Report::new(Some(logged.last_seen()), session, &logged.windows);
        report.plan = logged.plan.clone();
        if !Report::is_whole_reading(logged) {
            report.limits.iter_mut().for_each(|limit| limit.read_apart = report.millis);
        }
        report
    }

    pub(crate) fn is_whole_reading(logged: &Limits) -> bool {
        !logged.is_refusal && logged.windows.iter().any(|limit| limit.scope.is_account())
    }

    pub fn set_habit(&mut self, habit: Habit) {
        self.habit = Some(habit);
    }

    /// Whether it tells of all the account's own limits.
    pub fn is_whole(&self) -> bool {
        self.whole().next().is_some()
    }

    pub fn is_empty(&self) -> bool {
        self.limits.is_empty()
    }

    /// The limits that hold `now`: the account's own first, and among them the shortest.
    pub fn present(&self, now: Timestamp) -> Vec<Limit> {
        // Codex reports a model's allowance also to those who have never used that model.
        let is_in_use = |limit: &Limit| limit.allowance.scope.is_account() || limit.percent > 0.0;
        let present = self.limits.iter().filter(|it| self.holds(it, now) && is_in_use(it));
        let mut present = Vec::from_iter(present.cloned());
        present.iter_mut().for_each(|limit| limit.habit = self.habit);
        present.sort_by(|a, b| a.allowance.cmp(&b.allowance));
        present
    }

    fn holds(&self, limit: &Limit, now: Timestamp) -> bool {
        const DAY: i64 = 86_400;
        let length = limit.allowance.minutes.unwrap_or(record::Limit::WEEK) as i64 * 60;
        let read = limit.read_apart.or(self.millis).map_or(now, Timestamp::from_millis);
        // A refusal that names no reset is never followed by word of one, so it is soon forgotten.
        let is_refusal = limit.read_apart.is_some() && limit.percent >= 100.0;
        let believed_for = if is_refusal { length.min(5 * 3600) } else { length };
        let end = limit.resets_at.unwrap_or(read.unix() + believed_for);
        // Some resets are reckoned by the same wrong clock.
        let is_far_off = is_from_the_future(read, now) && end > now.unix() + length + DAY;
        end > now.unix() && !is_far_off
    }

    /// Those of the newest whole reading.
    fn whole(&self) -> impl Iterator<Item = &Limit> {
        self.limits.iter().filter(|limit| limit.read_apart.is_none())
    }

    /// That of the whole reading. If one of its windows had reset by then, it is an old one said again.
    fn recency(&self, now: Timestamp) -> Recency {
        let first_reset = self.whole().filter_map(|limit| Some(limit.resets_at? * 1000)).min();
        let millis = self.millis.map(|at| at.min(first_reset.unwrap_or(at)));
        Recency { millis, ..Recency::of(self.millis, now) }
    }

    /// Takes in what is newer in the other report, and keeps what is known of the pace.
    pub fn take(&mut self, new: &Report, now: Timestamp) {
        let mut new = new.clone();
        identify(&mut new.limits, self.limits.iter());
        if !new.is_whole() {
            new.limits.iter().for_each(|limit| self.take_apart(limit, now));
        } else if new.is_newer_than(self, now) {
            self.take_whole(&new, now);
        }
    }

    fn is_newer_than(&self, old: &Report, now: Timestamp) -> bool {
        let (own, theirs) = (self.recency(now), old.recency(now));
        let is_same_session = self.session == old.session;
        if own == theirs {
            let has_risen = |limit: &Limit| {
                old.limits.iter().any(|it| it.is_same_window(limit) && it.percent < limit.percent)
            };
            return is_same_session || !old.is_whole() || self.limits.iter().any(has_risen);
        }
        let is_undated = !own.is_past || own.millis.is_none();
        // A session knows the order of its own responses, whatever the clock says.
        own > theirs
            || (is_same_session && self.session.is_some())
            || (is_undated && !old.limits.iter().any(|limit| old.holds(limit, now)))
    }

    fn take_whole(&mut self, new: &Report, now: Timestamp) {
        let at = new.millis.unwrap_or(now.millis());
        let has_changed = new.has_other_week_than(self);
        let stays = |limit: &Limit| {
            let is_beside = !limit.allowance.scope.is_account()
                && !has_changed
                && new.limits.iter().all(|it| it.allowance != limit.allowance);
            limit.read_apart.is_some()
                && (is_beside || Recency::of(limit.read_apart, now) > new.recency(now))
        };
        let (apart, replaced): (Vec<_>, _) = self.limits.drain(..).partition(stays);
        self.limits = apart;
        self.set_aside.extend(replaced);
        for limit in &new.limits {
            if self.limits.iter().all(|kept| kept.allowance != limit.allowance) {
                self.put(limit, at);
            }
        }
        self.forget(at);
        // A status line dates a refusal's figures by the session's last answer, which came earlier.
        let was_dated_later = self.session == new.session
            && Recency::of(self.millis, now) > Recency::of(new.millis, now)
            && !has_changed;
        if !was_dated_later {
            self.millis = new.millis;
        }
        (self.session, self.plan) = (new.session.clone(), new.plan.clone());
        if has_changed {
            self.changed = new.millis;
        }
    }

    fn take_apart(&mut self, new: &Limit, now: Timestamp) {
        let known = self.limits.iter().position(|limit| limit.allowance == new.allowance);
        let last_word = match known.map(|index| &self.limits[index]) {
            Some(limit) => limit.read_apart.or(self.millis),
            None if new.allowance.scope.is_account() => self.millis,
            None => self.changed,
        };
        let is_older = Recency::of(new.read_apart, now) < Recency::of(last_word, now);
        if last_word.is_some() && is_older {
            return;
        }
        let at = new.read_apart.unwrap_or(now.millis());
        self.set_aside.extend(known.map(|index| self.limits.remove(index)));
        self.put(new, at);
        self.forget(at);
    }

    /// Adds a limit that was read at these milliseconds, with what is known of its window.
    fn put(&mut self, new: &Limit, at: i64) {
        let mut limit = new.clone();
        if let Some(index) = self.set_aside.iter().rposition(|it| it.is_same_window(new)) {
            limit.succeed(&self.set_aside.remove(index), at / 1000);
        }
        limit.add_sample(at / 1000);
        let place = self.limits.partition_point(|it| it.allowance < limit.allowance);
        self.limits.insert(place, limit);
    }

    fn forget(&mut self, at: i64) {
        self.set_aside.retain(|limit| limit.percent > 0.0 && limit.resets_at > Some(at / 1000));
        self.set_aside.drain(..self.set_aside.len().saturating_sub(MAX_SET_ASIDE));
    }

    /// The account's longest plain limit, if that lasts a day or more.
    fn week(&self) -> Option<&Limit> {
        let long = self.limits.iter().filter(|it| it.allowance.plain_minutes() >= Some(1440));
        long.max_by_key(|limit| limit.allowance.minutes)
    }

    fn has_other_plan_name_than(&self, earlier: &Report) -> bool {
        self.plan.as_ref().zip(earlier.plan.as_ref()).is_some_and(|(new, old)| new != old)
    }

    /// Whether the earlier week has gone before its time, to a reset or to another account.
    fn has_other_week_than(&self, earlier: &Report) -> bool {
        let has_gone = |(new, old): (&Limit, &Limit)| {
            // Until its first use a window has no reset of its own. No clock is asked, as it may be wrong.
            let overlaps = new.opened().zip(old.resets_at).is_some_and(|(opened, old_reset)| {
                old.percent > 0.0 && opened + SAME_RESET_SECONDS < old_reset
            });
            if new.is_same_window(old) { has_fallen(old.percent, new.percent) } else { overlaps }
        };
        self.has_other_plan_name_than(earlier)
            || self.week().zip(earlier.week()).is_some_and(has_gone)
    }

    /// Whether this later report is of another plan or account. Octet reads no login, so it goes by
    /// the plan's name and by a week that has gone before its time.
    pub fn is_other_plan_than(&self, earlier: &Report) -> bool {
        // A vendor may reset everyone's week. The new one then starts after the earlier reading.
        let is_reset = |(new, old): (&Limit, &Limit)| {
            new.is_same_window(old) || new.opened() >= earlier.millis.map(|at| at / 1000)
        };
        let is_same_name = self.plan.is_some() && self.plan == earlier.plan;
        self.has_other_week_than(earlier)
            && !(is_same_name && self.week().zip(earlier.week()).is_some_and(is_reset))
    }

    /// Whether the whole reading says anything that the older report did not.
    pub fn has_news_since(&self, old: &Report) -> bool {
        let is_known = |limit: &Limit| {
            old.limits.iter().any(|it| it.is_same_window(limit) && it.percent == limit.percent)
        };
        let is_kept = |limit: &Limit| self.limits.iter().any(|it| it.allowance == limit.allowance);
        self.plan != old.plan || !self.whole().all(is_known) || !old.limits.iter().all(is_kept)
    }

    /// True the first time that it is asked about this window.
    pub fn claim_warning(&mut self, limit: &Limit) -> bool {
        let window = self.limits.iter_mut().find(|it| it.is_same_window(limit));
        window.is_some_and(|it| !std::mem::replace(&mut it.has_warned, true))
    }

    /// For the ledger: the whole reading, as later refusals have changed it.
    pub fn reading(&self, now: Timestamp) -> Limits {
        // A status line knows when a request was sent, and its response has come since.
        const LONGEST_RESPONSE: i64 = 600_000;
        let stale = self.millis.filter(|at| now.millis() - at > LONGEST_RESPONSE);
        let is_whole = |it: &&Limit| it.read_apart.is_none() || it.allowance.scope.is_account();
        let windows = self.limits.iter().filter(is_whole).map(Limit::logged).collect();
        Limits {
            held_until: self.millis.filter(|_| stale.is_none()).map(Timestamp::from_millis),
            session: self.session.clone(),
            plan: self.plan.clone(),
            ..Limits::new(stale.map_or(now, Timestamp::from_millis), windows)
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
            let at = Timestamp::from_unix(minute * 60);
            let limit = octet_transcript::named_limit("five_hour", percent, Some(18_000));
            report.take(&Report::new(Some(at), None, [&limit]), at);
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
