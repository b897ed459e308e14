//! How much of one allowance is used, and how soon all of it will be.

use octet_common::Timestamp;
use octet_transcript::record;
use serde::{Deserialize, Serialize};

use crate::{
    allowance::{Allowance, has_fallen, is_same_reset},
    forecast::{Forecast, Week},
    habit::Habit,
    pace::{Sampling, Series},
};

/// Use that falls below this percentage has been reset. A smaller fall comes from a larger plan.
const AFTER_A_RESET: f64 = 10.0;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Limit {
    #[serde(flatten)]
    pub allowance: Allowance,
    pub percent: f64,
    /// In seconds since 1970.
    pub resets_at: Option<i64>,
    /// When it was read, in milliseconds since 1970, if that was apart from the account's other
    /// limits: in a refusal, or in a reading of one model's own.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) read_apart: Option<i64>,
    /// A week has none, since its forecast takes their place.
    samples: Series,
    #[serde(skip_serializing_if = "Option::is_none")]
    restart: Option<Restart>,
    /// The account's, once a report has looked for it. It is stored once for all limits.
    #[serde(skip)]
    pub habit: Option<Habit>,
    /// The user has been told that it is nearly used up, or that it will not last.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) has_warned: bool,
}

/// A reset that has kept the window's date.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
struct Restart {
    /// In seconds since 1970.
    at: i64,
    percent_before: f64,
}

/// The whole number that is shown for a limit's use. Only a limit that has been reached has 100.
pub fn shown_percent(percent: f64) -> f64 {
    if percent < 100.0 { percent.round().min(99.0) } else { 100.0 }
}

/// A host may leave out a window's length in one reading, and not in others. Such a window is the
/// known one that has its reset.
pub fn identify<'a>(reading: &mut [Limit], known: impl Iterator<Item = &'a Limit> + Clone) {
    for index in 0..reading.len() {
        let own = &reading[index];
        let is_the_same = |it: &&Limit| {
            it.allowance.minutes.is_some()
                && it.allowance.scope == own.allowance.scope
                && it.resets_at.zip(own.resets_at).is_some_and(|(a, b)| is_same_reset(a, b))
                && reading.iter().all(|other| other.allowance != it.allowance)
        };
        if own.allowance.has_stand_in_name()
            && let Some(same) = known.clone().find(is_the_same)
        {
            reading[index].allowance = same.allowance.clone();
        }
    }
}

impl Limit {
    /// Use can run a little past 100%. A host has also been seen to give a time as the percentage.
    pub fn of(logged: &record::Limit) -> Option<Limit> {
        (logged.used_percent < 1000.0).then(|| Limit {
            allowance: Allowance::of(logged),
            percent: logged.used_percent.clamp(0.0, 100.0),
            resets_at: logged.resets_at.map(|reset| Timestamp::from_unix(reset).unix()),
            read_apart: None,
            samples: Series::default(),
            restart: None,
            habit: None,
            has_warned: false,
        })
    }

    pub(crate) fn logged(&self) -> record::Limit {
        let Allowance { scope, name, minutes } = self.allowance.clone();
        record::Limit {
            used_percent: self.percent,
            window_minutes: minutes,
            resets_at: self.resets_at,
            scope,
            name,
        }
    }

    pub fn reset(&self) -> Option<Timestamp> {
        self.resets_at.map(Timestamp::from_unix)
    }

    /// When its window began, in seconds since 1970.
    pub(crate) fn opened(&self) -> Option<i64> {
        Some(self.resets_at? - self.allowance.minutes? as i64 * 60)
    }

    /// Whether it leaves alone a session that is on this model, and had its last response then.
    pub fn spares(&self, model: &str, last_response: Option<Timestamp>) -> bool {
        match self.allowance.scope {
            record::Scope::UnnamedModel(_) => {
                self.read_apart.is_some() && last_response.map(Timestamp::millis) > self.read_apart
            }
            _ => self.allowance.spares(model),
        }
    }

    pub fn has_warned(&self) -> bool {
        self.has_warned
    }

    /// Where a reset is unknown, nothing says that it is another window.
    pub(crate) fn is_same_window(&self, other: &Limit) -> bool {
        self.allowance == other.allowance
            && self.resets_at.zip(other.resets_at).is_none_or(|(a, b)| is_same_reset(a, b))
    }

    /// Takes over what is known of its window from an earlier reading of it.
    pub(crate) fn succeed(&mut self, earlier: &Limit, at: i64) {
        if has_fallen(earlier.percent, self.percent) {
            let restart = Restart { at, percent_before: earlier.percent };
            self.restart = (self.percent < AFTER_A_RESET).then_some(restart);
        } else {
            let has_leapt = has_fallen(self.percent, earlier.percent);
            let is_taken_back = |it: &Restart| has_leapt && self.percent >= it.percent_before;
            *self = Limit {
                percent: self.percent,
                resets_at: self.resets_at.or(earlier.resets_at.filter(|reset| *reset > at)),
                read_apart: self.read_apart,
                restart: earlier.restart.filter(|it| !is_taken_back(it)),
                ..earlier.clone()
            };
        }
    }

    pub(crate) fn add_sample(&mut self, at: i64) {
        match self.allowance.is_weekly() {
            true => self.samples = Series::default(),
            false => self.samples.add(self.sampling(), at, self.percent),
        }
    }

    fn sampling(&self) -> Sampling {
        Sampling::of_window(self.allowance.minutes.unwrap_or(record::Limit::WEEK))
    }

    /// `None` for a limit of another length, or without a known reset.
    pub fn week(&self, now: Timestamp) -> Option<Week> {
        let resets_at = self.reset().filter(|_| self.allowance.is_weekly())?;
        Some(Week {
            used_percent: self.percent,
            began_at: self
                .restart
                .map_or(resets_at - Week::LENGTH, |it| Timestamp::from_unix(it.at)),
            resets_at,
            now,
            habit: self.habit.unwrap_or_default(),
        })
    }

    pub fn forecast(&self, now: Timestamp) -> Option<Forecast> {
        self.week(now)?.forecast()
    }

    /// Whether it is a week that is likely to run out before its reset.
    pub fn is_off_course(&self, now: Timestamp) -> bool {
        self.forecast(now).is_some_and(|it| it.is_likely_to_run_out)
    }

    /// Seconds until the cap, if that comes before the reset. A week goes by its forecast.
    pub fn eta(&self, now: i64) -> Option<i64> {
        if let Some(week) = self.week(Timestamp::from_unix(now)) {
            return Some(week.forecast()?.runs_out_at?.unix() - now);
        }
        let reset = self.resets_at?;
        self.seconds_left(now).filter(|seconds| self.percent < 100.0 && *seconds < reset - now)
    }

    /// Whether its pace is known, and takes it to its reset.
    pub fn lasts(&self, now: Timestamp) -> bool {
        let has_pace = match self.week(now) {
            Some(week) => week.forecast().is_some(),
            None => self.seconds_left(now.unix()).is_some(),
        };
        has_pace && self.eta(now.unix()).is_none()
    }

    /// At the slower of the recent pace and the window's average.
    fn seconds_left(&self, now: i64) -> Option<i64> {
        let sampling = self.sampling();
        let recent = self.samples.eta(sampling, now, self.percent);
        let average =
            self.opened().and_then(|opened| sampling.eta((opened, 0.0), (now, self.percent)));
        recent.max(average)
    }
}
