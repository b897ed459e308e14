//! Whether a weekly limit will last until its reset.
//!
//! The newest reading says how much has been used, and the user's [`Habit`] how much of their usual week
//! that took. The rest of the week is taken to go on at that pace. `cargo xtask backtest` scores this.

use octet_common::{Span, Timestamp};
use serde::{Serialize, Serializer};

use crate::habit::Habit;

/// A pace says little until this share of a usual week has passed, or this much of the limit is used.
const LEAST_SHARE: f64 = 0.2;
const LEAST_PERCENT: f64 = 33.0;
/// Whatever was used in a week's first minutes counts as an hour's use.
const AN_HOUR: f64 = 1.0 / 168.0;
/// A week is likely to run out if it does so even at this share of its pace.
const SLOWER: f64 = 0.75;

/// A weekly limit as it stands `now`.
#[derive(Clone, Copy)]
pub struct Week {
    pub used_percent: f64,
    /// Seven days before its reset, unless it has been reset since and kept that date.
    pub began_at: Timestamp,
    pub resets_at: Timestamp,
    pub now: Timestamp,
    pub habit: Habit,
}

#[derive(Clone, Copy, Serialize)]
pub struct Forecast {
    #[serde(skip)]
    week: Week,
    /// What a whole usual week takes at this pace, in percent.
    #[serde(skip)]
    pace: f64,
    /// It is over 100 by as much as the limit is too small.
    #[serde(serialize_with = "to_a_tenth")]
    pub percent_at_reset: f64,
    /// `None` if it lasts.
    pub runs_out_at: Option<Timestamp>,
    pub is_likely_to_run_out: bool,
    /// What a working day takes at this pace, and what it may take for the week to last.
    #[serde(serialize_with = "to_a_tenth")]
    pub percent_a_day: f64,
    #[serde(serialize_with = "to_a_tenth")]
    pub lasting_percent_a_day: f64,
}

fn to_a_tenth<S: Serializer>(percent: &f64, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_f64((percent * 10.0).round() / 10.0)
}

impl Week {
    pub const LENGTH: Span = Span::days(7);

    /// `None` while it is too early to tell, and once the limit is used up or has reset.
    pub fn forecast(self) -> Option<Forecast> {
        let Week { used_percent, began_at, resets_at, now, habit } = self;
        let (passed, ahead) = (habit.share(began_at..now), habit.share(now..resets_at));
        let is_too_early = passed < LEAST_SHARE && used_percent < LEAST_PERCENT;
        if is_too_early || used_percent >= 100.0 || now >= resets_at {
            return None;
        }
        let (pace, left) = (used_percent / passed.max(AN_HOUR), 100.0 - used_percent);
        let (wanted, day) = (pace * ahead, habit.share_of_a_day());
        Some(Forecast {
            week: self,
            pace,
            percent_at_reset: used_percent + wanted,
            runs_out_at: (wanted > left).then(|| self.time_after(left / pace)),
            is_likely_to_run_out: wanted * SLOWER > left,
            percent_a_day: pace * day,
            lasting_percent_a_day: left / (ahead / day).max(1.0),
        })
    }

    /// When this share of a usual week will have passed from now, to the minute.
    fn time_after(&self, share: f64) -> Timestamp {
        let (mut early, mut late) = (self.now, self.resets_at);
        while late - early > Span::minutes(1) {
            let middle = Timestamp::from_unix(early.unix().midpoint(late.unix()));
            match self.habit.share(self.now..middle) < share {
                true => early = middle,
                false => late = middle,
            }
        }
        late
    }
}

impl Forecast {
    /// What will be used by then, if the limit did not stop it.
    pub fn percent_at(&self, time: Timestamp) -> f64 {
        self.week.used_percent + self.pace * self.week.habit.share(self.week.now..time)
    }

    /// The share of the use that is still to come which does not fit into the limit.
    pub fn gap(&self) -> Option<f64> {
        let wanted = self.percent_at_reset - self.week.used_percent;
        self.runs_out_at.map(|_| (self.percent_at_reset - 100.0) / wanted)
    }

    /// `runs out around Thu 14:00, 2d 3h before its reset`, to follow the limit's name.
    pub fn course_in_words(&self) -> String {
        let Week { now, resets_at, .. } = self.week;
        let Some(time) = self.runs_out_at else {
            return format!("lasts, and is about {:.0}% used at its reset", self.percent_at_reset);
        };
        let hour = Timestamp::from_unix(time.unix() / 3600 * 3600);
        let time = if time - now > Span::minutes(180) { hour } else { time };
        let verb = if self.is_likely_to_run_out { "runs out" } else { "may run out" };
        format!("{verb} around {}, {} before its reset", time.clock(now), resets_at - time)
    }

    /// How much a day makes it last, as a sentence.
    pub fn budget_in_words(&self) -> String {
        let day = if self.week.habit.has_days_off() { "a working day" } else { "a day" };
        let (budget, pace) = (self.budget(), self.percent_a_day);
        match self.runs_out_at {
            None => format!("You can use up to {budget}% {day}."),
            // The pace of one burst is no figure for a day.
            Some(_) if pace > 100.0 => format!("To make it last, use at most {budget}% {day}."),
            Some(_) => format!(
                "To make it last, use at most {budget}% {day}. Your pace is {}%.",
                pace.round().max(budget.floor() + 1.0)
            ),
        }
    }

    /// [`Self::lasting_percent_a_day`] as it is shown. It is rounded down, so that keeping to it is enough.
    pub fn budget(&self) -> f64 {
        let steps = if self.lasting_percent_a_day < 3.0 { 10.0 } else { 1.0 };
        // Sums of shares are off in their last digits, which must not cost a whole step.
        (self.lasting_percent_a_day * steps + 1e-6).floor() / steps
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::habit::tests::{at, office};

    /// Of the week from one Monday to the next.
    fn forecast(used_percent: f64, now: Timestamp, habit: Habit) -> Option<Forecast> {
        Week { used_percent, began_at: at(0, 0), resets_at: at(7, 0), now, habit }.forecast()
    }

    #[test]
    fn without_a_habit_it_is_a_straight_line() {
        let forecast = forecast(50.0, at(2, 0), Habit::default()).unwrap();
        assert_eq!(forecast.percent_at_reset.round(), 175.0);
        assert!(forecast.runs_out_at.unwrap().unix().abs_diff(at(4, 0).unix()) <= 60);
        assert_eq!((forecast.percent_a_day.round(), forecast.budget()), (25.0, 10.0));
        assert!((forecast.gap().unwrap() - 0.6).abs() < 1e-6);
        assert!(forecast.is_likely_to_run_out);
    }

    #[test]
    fn a_week_lasts_if_only_the_weekend_is_left() {
        let friday = at(4, 17);
        assert!(forecast(85.0, friday, Habit::default()).unwrap().is_likely_to_run_out);
        assert_eq!(forecast(85.0, friday, office()).unwrap().runs_out_at, None);
    }

    #[test]
    fn a_near_thing_is_not_called_likely() {
        let forecast = forecast(45.0, at(3, 0), Habit::default()).unwrap();
        assert!(forecast.runs_out_at.is_some() && !forecast.is_likely_to_run_out);
    }

    #[test]
    fn it_waits_for_a_fifth_of_the_week_or_a_third_of_the_limit() {
        let has_one = |percent, now| forecast(percent, now, Habit::default()).is_some();
        assert!(!has_one(30.0, at(1, 0)) && has_one(30.0, at(1, 12)) && has_one(35.0, at(0, 0)));
        assert!(!has_one(100.0, at(3, 0)) && !has_one(50.0, at(7, 0)));
    }

    #[test]
    fn the_figures_agree_with_each_other_at_any_time() {
        for (hour, used) in (-3..168).flat_map(|hour| [0.0, 34.0, 70.0, 99.9].map(|it| (hour, it)))
        {
            let Some(it) = forecast(used, at(0, hour), office()) else { continue };
            assert!(it.percent_at_reset >= used && it.budget() <= 100.0 - used + 1e-3);
            assert_eq!(it.runs_out_at.is_some(), it.percent_at_reset > 100.0);
            if let Some(time) = it.runs_out_at {
                assert!(at(0, hour) < time && time <= at(7, 0));
                assert!(it.percent_at(time) > 99.999);
                assert!(it.percent_at(time - Span::minutes(1)) < 100.001);
                assert!(it.lasting_percent_a_day < it.percent_a_day);
            }
        }
    }
}
