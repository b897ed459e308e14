//! People who keep certain hours, more or less, and whose weeks differ in how much they do.

use std::f64::consts::TAU;

use fastrand::Rng;
use octet_common::{Span, Timestamp};
use octet_limits::{Allowance, Level, Spend, Week, Window};

use super::{PastWeek, Person};

/// The first of them has no history to learn a habit from.
const WEEKS: u32 = 6;
const HOURS_IN_A_WEEK: u32 = 168;
/// The start of a Monday.
const START: i64 = 1_767_571_200;
/// What the average person would use of the limit in the average week.
const USUAL_PERCENT: f64 = 85.0;
const CALLS_IN_AN_HOUR: f64 = 6.0;
const CHANCE_OF_A_DAY_OFF: f64 = 0.08;
const BURSTS_IN_A_WEEK: f64 = 4.0;

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Office,
    WeekendsOff,
    NightOwl,
    Bursts,
    Steady,
}

impl Kind {
    pub const ALL: [Kind; 5] =
        [Kind::Office, Kind::WeekendsOff, Kind::NightOwl, Kind::Bursts, Kind::Steady];

    pub fn name(self) -> &'static str {
        match self {
            Kind::Office => "office days",
            Kind::WeekendsOff => "weekends off",
            Kind::NightOwl => "night owls",
            Kind::Bursts => "bursts",
            Kind::Steady => "steady use",
        }
    }

    /// `hour` counts from the start of a Monday on the person's own clock. A burst may come at any.
    fn works_at(self, hour: u32) -> bool {
        let (is_weekday, hour) = (hour / 24 % 7 < 5, hour % 24);
        match self {
            Kind::Office => is_weekday && (9..18).contains(&hour),
            Kind::WeekendsOff => is_weekday && (7..23).contains(&hour),
            Kind::NightOwl => !(3..20).contains(&hour),
            Kind::Bursts | Kind::Steady => true,
        }
    }
}

pub(super) fn people(kind: Kind, count: usize, random: &mut Rng) -> Vec<Person> {
    (0..count).map(|_| person(kind, random)).collect()
}

fn person(kind: Kind, random: &mut Rng) -> Person {
    let (first_hour, time_zone) = (random.u32(..HOURS_IN_A_WEEK), random.u32(..24));
    let usual_percent = USUAL_PERCENT * factor(0.3, random);
    let mut person = Person { calls: Vec::new(), weeks: Vec::new() };
    for week in 0..WEEKS {
        let first_hour = first_hour + week * HOURS_IN_A_WEEK;
        let start = Timestamp::from_unix(START) + Span::minutes((first_hour + time_zone) * 60);
        let efforts = match kind {
            Kind::Bursts => bursts(random),
            _ => regular_hours(kind, first_hour, random),
        };
        person.work(start, &efforts, usual_percent * factor(0.25, random), random);
    }
    person
}

impl Person {
    /// Adds a week. Its hours' `efforts` add up to about one, which would take `percent` of the limit.
    fn work(&mut self, start: Timestamp, efforts: &[f64], percent: f64, random: &mut Rng) {
        let mut window = Window::new(Allowance::WEEK, start, start + Week::LENGTH);
        let mut used = 0.0;
        for (hour, effort) in (0..).zip(efforts).filter(|(_, effort)| **effort > 0.0) {
            // The number of calls says when somebody works, but not how much the calls take.
            let calls = (CALLS_IN_AN_HOUR * factor(0.5, random)).ceil() as u32;
            for call in 0..calls {
                if window.hit_at.is_some() {
                    break;
                }
                let at = start + Span::seconds(hour * 3600 + call * 3600 / calls);
                self.calls.push(Spend::unweighed(at));
                used += percent * effort / f64::from(calls);
                let percent = used.floor().min(100.0);
                if percent > window.levels.last().map_or(0.0, |last| last.percent) {
                    window.levels.push(Level { at, percent });
                }
                if percent == 100.0 {
                    window.hit_at = Some(at);
                }
            }
        }
        self.weeks.push(PastWeek { window, is_seen_to_its_end: true });
    }
}

fn regular_hours(kind: Kind, first_hour: u32, random: &mut Rng) -> Vec<f64> {
    let working_hours = (0..HOURS_IN_A_WEEK).filter(|hour| kind.works_at(*hour)).count() as f64;
    let (mut efforts, mut day) = (Vec::new(), 0.0);
    for hour in first_hour..first_hour + HOURS_IN_A_WEEK {
        if hour == first_hour || hour % 24 == 5 {
            day = match kind {
                Kind::Steady => factor(0.15, random),
                _ if random.f64() < CHANCE_OF_A_DAY_OFF => 0.0,
                _ => factor(0.4, random) / (1.0 - CHANCE_OF_A_DAY_OFF),
            };
        }
        let effort = day * factor(0.5, random) / working_hours;
        efforts.push(if kind.works_at(hour) { effort } else { 0.0 });
    }
    efforts
}

/// Each lasts three to nine hours.
fn bursts(random: &mut Rng) -> Vec<f64> {
    let mut efforts = Vec::new();
    while efforts.len() < HOURS_IN_A_WEEK as usize {
        if random.f64() >= BURSTS_IN_A_WEEK / f64::from(HOURS_IN_A_WEEK) {
            efforts.push(0.0);
            continue;
        }
        let size = factor(0.5, random) / (BURSTS_IN_A_WEEK * 6.0);
        efforts.extend((0..random.u32(3..=9)).map(|_| size * factor(0.4, random)));
    }
    efforts.truncate(HOURS_IN_A_WEEK as usize);
    efforts
}

/// A log-normal number whose mean is one.
fn factor(spread: f64, random: &mut Rng) -> f64 {
    let normal = (-2.0 * (1.0 - random.f64()).ln()).sqrt() * (TAU * random.f64()).cos();
    (normal * spread - spread * spread / 2.0).exp()
}
