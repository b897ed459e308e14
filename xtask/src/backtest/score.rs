//! Each week again, reading by reading, with only what was known by then.

use octet_common::{Span, Timestamp};
use octet_limits::{Forecast, Habit, Level, Week, Window};

use super::{PastWeek, Person};

/// As often as a hook has it learnt.
const LEARN_EVERY: Span = Span::minutes(5 * 60);
/// A forecast of the next hours is easy, and would flatter every method.
const LEAST_AHEAD: Span = Span::days(1);
/// The default of `saturation-check.limit_warn_at`.
const NEARLY_USED_UP: f64 = 85.0;

#[derive(Clone, Copy, Default)]
pub enum Method {
    #[default]
    Habit,
    Line,
    /// No forecast, and a warning in every week that gets this far.
    Threshold,
}

impl Method {
    pub const ALL: [Method; 3] = [Method::Habit, Method::Line, Method::Threshold];

    fn name(self) -> &'static str {
        match self {
            Method::Habit => "habit",
            Method::Line => "straight line",
            Method::Threshold => "at 85%",
        }
    }

    fn warns(self, moment: &Moment) -> bool {
        let is_nearly_used_up = moment.reading.percent >= NEARLY_USED_UP;
        match self.forecast(moment) {
            Some(it) => it.is_likely_to_run_out || (is_nearly_used_up && it.runs_out_at.is_some()),
            None => is_nearly_used_up,
        }
    }

    fn forecast(self, moment: &Moment) -> Option<Forecast> {
        match self {
            Method::Habit => moment.by_habit,
            Method::Line => moment.by_line,
            Method::Threshold => None,
        }
    }
}

/// A reading before the limit, and what was forecast at it.
struct Moment {
    reading: Level,
    by_habit: Option<Forecast>,
    by_line: Option<Forecast>,
}

fn moments(person: &Person, week: &Window) -> Vec<Moment> {
    let weeks = Vec::from_iter(person.weeks.iter().map(|it| &it.window));
    let (mut habit, mut learnt_at) = (Habit::default(), Timestamp::from_unix(0));
    let moment = |&reading: &Level| {
        let Level { at: now, percent: used_percent } = reading;
        if now - learnt_at > LEARN_EVERY {
            habit = Habit::learn(&person.calls, &weeks, now).unwrap_or_default();
            learnt_at = now;
        }
        let week = Week { used_percent, began_at: week.start, resets_at: week.end, now, habit };
        let by_line = Week { habit: Habit::default(), ..week }.forecast();
        Moment { reading, by_habit: week.forecast(), by_line }
    };
    week.levels.iter().filter(|reading| reading.percent < 100.0).map(moment).collect()
}

#[derive(Default)]
pub struct Score {
    method: Method,
    weeks: usize,
    /// Each week's mean, so that a week with many readings counts no more than another.
    errors_in_points: Vec<f64>,
    errors_in_hours: Vec<f64>,
    /// For each right warning.
    hours_early: Vec<f64>,
    percent_left: Vec<f64>,
    false_warnings: usize,
    missed: usize,
    unknown: usize,
}

impl Score {
    pub const HEADS: [&str; 11] = [
        "WEEKS OF", "METHOD", "WEEKS", "USED OFF", "TIME OFF", "RIGHT", "FALSE", "MISSED",
        "UNKNOWN", "EARLY", "LEFT",
    ];

    pub fn new(method: Method) -> Score {
        Score { method, ..Score::default() }
    }

    /// For each method.
    pub(super) fn all(people: &[Person]) -> [Score; 3] {
        let mut scores = Method::ALL.map(Score::new);
        for person in people {
            for week in &person.weeks {
                let moments = moments(person, &week.window);
                for score in &mut scores {
                    score.weeks += 1;
                    score.add_errors(&week.window, &moments);
                    score.add_warning(week, &moments);
                }
            }
        }
        scores
    }

    /// Against the week's last reading. Only moments at which both methods have a forecast count.
    fn add_errors(&mut self, week: &Window, moments: &[Moment]) {
        let (method, Some(last)) = (self.method, week.levels.last()) else { return };
        let counts = |it: &&Moment| {
            it.by_habit.is_some() && it.by_line.is_some() && last.at - it.reading.at >= LEAST_AHEAD
        };
        let forecasts = || moments.iter().filter(counts).filter_map(|it| method.forecast(it));
        let in_points = |it: Forecast| (it.percent_at(last.at).min(100.0) - last.percent).abs();
        self.errors_in_points.extend(mean(&Vec::from_iter(forecasts().map(in_points))));
        if let Some(at) = week.hit_at {
            let in_hours = |it: Forecast| hours_apart(it.runs_out_at.unwrap_or(week.end), at);
            self.errors_in_hours.extend(mean(&Vec::from_iter(forecasts().map(in_hours))));
        }
    }

    fn add_warning(&mut self, week: &PastWeek, moments: &[Moment]) {
        match (week.window.hit_at, moments.iter().find(|it| self.method.warns(it))) {
            (Some(hit), Some(Moment { reading, .. })) if reading.at < hit => {
                self.hours_early.push(hours_apart(reading.at, hit));
                self.percent_left.push(100.0 - reading.percent);
            }
            (Some(_), _) => self.missed += 1,
            (None, Some(_)) if week.is_seen_to_its_end => self.false_warnings += 1,
            (None, Some(_)) => self.unknown += 1,
            (None, None) => {}
        }
    }

    pub fn add(&mut self, other: Score) {
        self.weeks += other.weeks;
        self.errors_in_points.extend(other.errors_in_points);
        self.errors_in_hours.extend(other.errors_in_hours);
        self.hours_early.extend(other.hours_early);
        self.percent_left.extend(other.percent_left);
        self.false_warnings += other.false_warnings;
        self.missed += other.missed;
        self.unknown += other.unknown;
    }

    pub fn row(&self, name: &str) -> Vec<String> {
        let whole = |figure: Option<f64>, unit| figure.map(|it| format!("{it:.0}{unit}"));
        vec![
            name.to_owned(),
            self.method.name().to_owned(),
            self.weeks.to_string(),
            mean(&self.errors_in_points).map(|it| format!("{it:.1}")).unwrap_or_default(),
            whole(mean(&self.errors_in_hours), "h").unwrap_or_default(),
            self.hours_early.len().to_string(),
            self.false_warnings.to_string(),
            self.missed.to_string(),
            self.unknown.to_string(),
            whole(median(&self.hours_early), "h").unwrap_or_default(),
            whole(median(&self.percent_left), "%").unwrap_or_default(),
        ]
    }
}

fn hours_apart(one: Timestamp, other: Timestamp) -> f64 {
    one.unix().abs_diff(other.unix()) as f64 / 3600.0
}

fn mean(values: &[f64]) -> Option<f64> {
    (!values.is_empty()).then(|| values.iter().sum::<f64>() / values.len() as f64)
}

fn median(values: &[f64]) -> Option<f64> {
    let mut sorted = values.to_vec();
    sorted.sort_by(f64::total_cmp);
    sorted.get(sorted.len() / 2).copied()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::backtest::made_up::{self, Kind};

    #[test]
    fn the_habit_beats_the_line_on_office_days_and_warns_long_before_the_threshold() {
        let people = made_up::people(Kind::Office, 20, &mut fastrand::Rng::with_seed(1));
        let [habit, line, threshold] = Score::all(&people);

        assert!(mean(&habit.errors_in_points) < mean(&line.errors_in_points));
        assert!(habit.false_warnings < line.false_warnings);
        assert!(habit.missed * 10 < habit.hours_early.len());
        assert!(median(&habit.hours_early) > median(&threshold.hours_early).map(|it| it * 2.0));
    }
}
