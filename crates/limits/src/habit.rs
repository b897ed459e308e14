//! When in the week a user works.
//!
//! A habit is a weight for each hour of the day and one for each day of the week. Its days begin in the
//! user's quietest hours, so a night's work stays in one day, and no hook has to look up a time zone.

use std::{array, ops::Range};

use octet_common::{Span, Timestamp};
use serde::{Deserialize, Serialize};

use crate::{spend::Spend, windows::Window};

const HOUR: i64 = 3600;
const LEARNT_FROM: Span = Span::days(28);
/// With less, some day of the week has not been seen.
const LEAST_HISTORY: Span = Span::days(7);
/// A rise of so many points, first seen after such a pause, has come about on the web or another machine.
const LEAP: f64 = 3.0;
const PAUSE: Span = Span::minutes(60);
/// The calls of the moment of a reading do not end the pause before it.
const MOMENT: Span = Span::minutes(2);
/// This share of a day's use is spread over all its hours, since anyone may work at an odd one.
const AT_ANY_HOUR: f64 = 0.1;
/// Each weekday counts as if it had also been seen on so many average days, so that one day off is no habit.
const AVERAGE_DAYS: f64 = 1.0;
/// A day begins in the middle of the quietest stretch of this many hours.
const NIGHT_HOURS: usize = 6;
/// The weight of the busiest hour and of the busiest day. Two digits keep the stored habit small.
const HEAVIEST: f64 = 99.0;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Habit {
    /// The hour in UTC at which the user's day begins.
    dawn: u8,
    /// From that hour on.
    hours: [u8; 24],
    /// From Thursday on, as the first day of 1970 was one.
    days: [u8; 7],
}

/// The same use at every hour, with which a forecast is a straight line.
impl Default for Habit {
    fn default() -> Habit {
        Habit { dawn: 0, hours: [1; 24], days: [1; 7] }
    }
}

impl Habit {
    /// From an account's calls, in order, and the windows of its own weekly limit. It goes by the number
    /// of calls. `None` with less than a week of them, or where most use is in no log.
    pub fn learn(calls: &[Spend], weeks: &[&Window], now: Timestamp) -> Option<Habit> {
        let calls = between(calls, now - LEARNT_FROM..now);
        let first = calls.first()?.at;
        if now - first < LEAST_HISTORY || is_mostly_elsewhere(calls, weeks, first..now) {
            return None;
        }
        let busy_hours =
            Vec::from_iter(calls.chunk_by(|a, b| a.at.unix() / HOUR == b.at.unix() / HOUR));

        let mut by_hour = [0.0; 24];
        for busy in &busy_hours {
            by_hour[Place::of(busy[0].at, 0).hour] += busy.len() as f64 / calls.len() as f64;
        }
        let dawn = quietest(&by_hour);
        let hours: [f64; 24] = array::from_fn(|hour| {
            by_hour[(dawn + hour) % 24] * (1.0 - AT_ANY_HOUR) + AT_ANY_HOUR / 24.0
        });

        let (mut calls_by_day, mut days_seen) = ([0.0; 7], [0.0; 7]);
        for busy in &busy_hours {
            calls_by_day[Place::of(busy[0].at, dawn).day] += busy.len() as f64;
        }
        // While the limit has stopped the user, the lack of calls says nothing of their habit.
        let stops = Vec::from_iter(weeks.iter().filter_map(|week| Some(week.hit_at?..week.end)));
        for time in (first.unix()..=now.unix()).step_by(HOUR as usize).map(Timestamp::from_unix) {
            if !stops.iter().any(|stop| stop.contains(&time)) {
                let Place { day, hour, .. } = Place::of(time, dawn);
                days_seen[day] += hours[hour];
            }
        }
        let average = calls.len() as f64 / days_seen.iter().sum::<f64>().max(1.0);
        let days = array::from_fn(|day| {
            (calls_by_day[day] + AVERAGE_DAYS * average) / (days_seen[day] + AVERAGE_DAYS)
        });
        Some(Habit { dawn: dawn as u8, hours: weights(hours), days: weights(days) })
    }

    /// The share of a usual week's use that falls in this time.
    pub fn share(&self, time: Range<Timestamp>) -> f64 {
        (self.weeks_until(time.end) - self.weeks_until(time.start)).max(0.0)
    }

    /// The share of a usual week that a working day has: a seventh for one who works daily, and about
    /// a fifth for one who takes weekends off.
    pub fn share_of_a_day(&self) -> f64 {
        let working = Vec::from_iter(self.days.into_iter().filter(|day| !self.is_day_off(*day)));
        sum(&working) / working.len() as f64 / sum(&self.days)
    }

    pub fn has_days_off(&self) -> bool {
        self.days.into_iter().any(|day| self.is_day_off(day))
    }

    /// It has less than two thirds of an average day's use.
    fn is_day_off(&self, day: u8) -> bool {
        sum(&[day]) < sum(&self.days) / 7.0 * 2.0 / 3.0
    }

    /// How many usual weeks' use lies between 1970 and this time.
    fn weeks_until(&self, time: Timestamp) -> f64 {
        let Place { week, day, hour, share_of_hour } = Place::of(time, self.dawn.into());
        let part = |weights: &[u8], whole: usize, share_of_next: f64| {
            (sum(&weights[..whole]) + sum(&weights[whole..=whole]) * share_of_next) / sum(weights)
        };
        week as f64 + part(&self.days, day, part(&self.hours, hour, share_of_hour))
    }
}

/// A time, in days that begin at the user's dawn.
struct Place {
    week: i64,
    day: usize,
    hour: usize,
    share_of_hour: f64,
}

impl Place {
    fn of(time: Timestamp, dawn: usize) -> Place {
        let hours = time.unix() / HOUR - dawn as i64;
        Place {
            week: hours.div_euclid(7 * 24),
            day: hours.div_euclid(24).rem_euclid(7) as usize,
            hour: hours.rem_euclid(24) as usize,
            share_of_hour: (time.unix() % HOUR) as f64 / HOUR as f64,
        }
    }
}

fn between<'s, 'a>(calls: &'s [Spend<'a>], time: Range<Timestamp>) -> &'s [Spend<'a>] {
    let position = |time: Timestamp| calls.partition_point(|call| call.at < time);
    &calls[position(time.start)..position(time.end)]
}

/// Whether over half of what the readings rose in this time came while no calls were logged.
fn is_mostly_elsewhere(calls: &[Spend], weeks: &[&Window], time: Range<Timestamp>) -> bool {
    let (mut all, mut elsewhere) = (0.0, 0.0);
    let steps = weeks.iter().flat_map(|week| week.levels.windows(2));
    for step in steps.filter(|step| time.contains(&step[1].at)) {
        let (at, rise) = (step[1].at, step[1].percent - step[0].percent);
        all += rise;
        if rise >= LEAP && between(calls, at - PAUSE..at - MOMENT).is_empty() {
            elsewhere += rise;
        }
    }
    elsewhere > all / 2.0
}

fn quietest(by_hour: &[f64; 24]) -> usize {
    let night = |start: usize| (start..start + NIGHT_HOURS).map(|it| by_hour[it % 24]).sum::<f64>();
    let start = (0..24).min_by(|a, b| night(*a).total_cmp(&night(*b))).unwrap_or_default();
    (start + NIGHT_HOURS / 2) % 24
}

fn weights<const N: usize>(amounts: [f64; N]) -> [u8; N] {
    let most = amounts.into_iter().fold(f64::MIN_POSITIVE, f64::max);
    amounts.map(|amount| (amount / most * HEAVIEST).round() as u8)
}

/// No weight counts as less than one, so no time is without use and no sum is zero.
fn sum(weights: &[u8]) -> f64 {
    weights.iter().map(|weight| u32::from(*weight).max(1)).sum::<u32>().into()
}

#[cfg(test)]
pub(crate) mod tests {
    use super::*;
    use crate::{Allowance, Level};

    /// So many days and hours after the start of a Monday, in UTC.
    pub fn at(day: i64, hour: i64) -> Timestamp {
        Timestamp::from_unix(1_767_571_200 + (day * 24 + hour) * HOUR)
    }

    /// A call in each of these hours, on the first five days of four weeks.
    fn weekdays(hours: Range<i64>) -> Vec<Spend<'static>> {
        let days = (0..28).filter(|day| day % 7 < 5);
        days.flat_map(|day| hours.clone().map(move |hour| Spend::unweighed(at(day, hour))))
            .collect()
    }

    fn week(monday: i64) -> Window {
        Window::new(Allowance::WEEK, at(monday, 0), at(monday + 7, 0))
    }

    pub fn office() -> Habit {
        Habit::learn(&weekdays(9..17), &[], at(28, 0)).unwrap()
    }

    #[test]
    fn nights_and_weekends_count_for_little() {
        let habit = office();
        assert!(habit.share(at(28, 9)..at(28, 17)) > 0.16);
        assert!(habit.share(at(28, 17)..at(29, 9)) < 0.02);
        assert!(habit.share(at(33, 0)..at(35, 0)) < 0.07);
        assert!(habit.has_days_off() && !Habit::default().has_days_off());
    }

    #[test]
    fn any_seven_days_are_one_week() {
        for start in (0..168).map(|hour| at(30, hour) + Span::minutes(17)) {
            assert!((office().share(start..start + Span::days(7)) - 1.0).abs() < 1e-9);
        }
    }

    #[test]
    fn a_friday_night_that_runs_past_midnight_is_no_weekend() {
        let habit = Habit::learn(&weekdays(21..27), &[], at(28, 0)).unwrap();
        assert!(habit.share(at(33, 0)..at(33, 3)) > 0.08);
        assert!(habit.share(at(35, 0)..at(35, 3)) < 0.02);
    }

    #[test]
    fn days_that_a_limit_took_are_not_days_off() {
        let weeks = [0, 7, 14, 21].map(|it| Window { hit_at: Some(at(it + 5, 0)), ..week(it) });
        let habit = Habit::learn(&weekdays(9..17), &weeks.each_ref(), at(28, 0));
        assert!(!habit.unwrap().has_days_off());
    }

    #[test]
    fn the_logs_show_no_habit_of_one_who_mostly_works_elsewhere() {
        let with_a_leap_at = |hour| {
            let level = |at, percent| Level { at, percent };
            let levels =
                vec![level(at(21, 9), 1.0), level(at(21, 16), 9.0), level(at(22, hour), 30.0)];
            Habit::learn(&weekdays(9..17), &[&Window { levels, ..week(21) }], at(28, 0))
        };
        assert!(with_a_leap_at(9).is_none() && with_a_leap_at(12).is_some());
    }

    #[test]
    fn it_takes_a_week_of_recent_calls() {
        for now in [at(-1, 0), at(6, 0), at(90, 0)] {
            assert_eq!(Habit::learn(&weekdays(9..17), &[], now), None);
        }
    }
}
