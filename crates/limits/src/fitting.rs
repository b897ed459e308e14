//! How much of a window a cost is, from an account's own readings.
//!
//! Between two readings a window has risen by some points, and the logs have calls of some cost. The
//! rate is the median of those ratios, so that use from elsewhere in a minority of them does not bend it.
//! A rate is good if, fitted on earlier windows alone, it has predicted later ones.

use std::collections::BTreeMap;

use octet_common::{Span, Timestamp};

use crate::{
    fit::Fit,
    spend::{Costs, Spend},
    windows::{Level, Window},
};

/// A rise that shows only after a longer pause may have come about elsewhere.
const PAUSE: Span = Span::minutes(5);
/// Readings are whole percentages, so a sample has to span a few.
const POINTS_IN_A_SAMPLE: f64 = 3.0;
/// A window with a smaller watched rise checks nothing.
const POINTS_IN_A_CHECK: f64 = 5.0;
const MIN_SAMPLES: usize = 2;
/// Vendors change their limits, so only the latest windows count.
const RECENT_WINDOWS: usize = 10;
/// As shares of the real rise: the median error of the checks, and the error of the newest.
const MAX_ERROR: f64 = 0.25;
const MAX_NEWEST_ERROR: f64 = 0.5;
/// A rise is unexplained if it is over so many times the predicted one, and so many points more.
const SURPRISE_FACTOR: f64 = 2.0;
const SURPRISE_POINTS: f64 = 2.0;
/// A rate from fewer samples is too loose to blame use elsewhere.
const SAMPLES_TO_BE_SURPRISED: usize = 5;

/// The fit for one length of window.
pub struct Fitted {
    pub fit: Fit,
    /// The error on each window that was predicted from those before it, the newest last.
    pub errors: Vec<f64>,
    /// The same under every plan so far.
    pub record: Vec<Check>,
}

/// A window that was predicted from those before it.
#[derive(Clone, Copy, serde::Serialize)]
pub struct Check {
    pub error: f64,
    /// The fit was good by then, so hooks would have spoken in the limit.
    pub was_trusted: bool,
}

impl Fitted {
    fn add(&mut self, unit: &str, rate: f64, errors: Vec<f64>) {
        if is_good(&errors) {
            self.fit.rates.insert(unit.to_owned(), rate);
        }
        let check = |(index, error): (usize, &f64)| Check {
            error: *error,
            was_trusted: is_good(&errors[..index]),
        };
        self.record.extend(errors.iter().enumerate().map(check));
        self.errors.extend(errors);
    }

    pub fn median_error(&self) -> Option<f64> {
        recent_median(&self.errors)
    }
}

/// From one reading of a window to the next.
struct Rise {
    /// How many changes of plan came before it.
    plan: usize,
    points: f64,
    /// What the calls in between cost.
    costs: Costs,
    /// Calls were going on when it showed.
    is_watched: bool,
}

/// Some watched rises in a row, of calls in one unit.
#[derive(Clone, Copy, Default)]
struct Sample {
    points: f64,
    cost: f64,
}

/// `windows` are of one allowance, in order. Notes in each what no log explains. `None` without
/// readings, or if the allowance is not a plain one.
pub fn run(spends: &[Spend], windows: &mut [Window], plan_changes: &[Timestamp]) -> Option<Fitted> {
    let minutes = windows.iter().find(|window| !window.is_inferred())?.allowance.plain_minutes()?;
    let rises = Vec::from_iter(windows.iter().map(|window| rises(spends, window, plan_changes)));
    let empty = Fit { minutes, ..Fit::default() };
    let mut fitted = Fitted { fit: empty.clone(), errors: Vec::new(), record: Vec::new() };

    // Each plan starts afresh, and the last is the one that counts.
    for plan in 0..=plan_changes.len() {
        fitted = Fitted { fit: empty.clone(), errors: Vec::new(), ..fitted };
        let mut rough = empty.clone();
        for (unit, by_window) in samples_by_window(&rises, plan) {
            let Some(rate) = rate(&by_window) else { continue };
            if by_window.iter().flatten().count() >= SAMPLES_TO_BE_SURPRISED {
                rough.rates.insert(unit.to_owned(), rate);
            }
            fitted.add(unit, rate, checks(&by_window));
        }
        for (window, rises) in windows.iter_mut().zip(&rises) {
            for rise in rises.iter().filter(|rise| rise.plan == plan) {
                window.unexplained += unexplained(rise, &rough);
            }
        }
    }
    fitted.fit.subagent_percent = subagent_percent(spends, windows, &fitted.fit);
    Some(fitted)
}

/// For each unit, the samples of each window that has any.
fn samples_by_window(rises: &[Vec<Rise>], plan: usize) -> BTreeMap<&str, Vec<Vec<Sample>>> {
    let mut samples = BTreeMap::<_, Vec<_>>::new();
    for of_a_window in rises {
        for (unit, found) in sampled(of_a_window.iter().filter(|rise| rise.plan == plan)) {
            samples.entry(unit).or_default().push(found);
        }
    }
    samples
}

fn rises(spends: &[Spend], window: &Window, plan_changes: &[Timestamp]) -> Vec<Rise> {
    let (mut before, mut rest, mut rises) = (0.0, &window.spends[..], Vec::new());
    for &Level { at, percent } in &window.levels {
        let (calls, later) = rest.split_at(rest.partition_point(|call| spends[*call].at <= at));
        let is_watched = match window.spends[..window.spends.len() - later.len()] {
            [.., earlier, last] => {
                at - spends[last].at <= PAUSE && spends[last].at - spends[earlier].at <= PAUSE
            }
            _ => false,
        };
        let plan = plan_changes.partition_point(|change| *change <= at);
        let is_same_plan = rises.last().is_some_and(|last: &Rise| last.plan == plan);
        rises.push(Rise {
            plan,
            points: percent - before,
            costs: Costs::of(calls.iter().map(|call| spends[*call])),
            // What came before a plan's first reading in a window is not known.
            is_watched: is_watched && is_same_plan,
        });
        (before, rest) = (percent, later);
    }
    rises
}

/// A window's samples, for each unit.
fn sampled<'a>(rises: impl Iterator<Item = &'a Rise>) -> BTreeMap<&'a str, Vec<Sample>> {
    let mut samples = BTreeMap::<&str, Vec<Sample>>::new();
    for rise in rises.filter(|rise| rise.is_watched && rise.costs.0.len() == 1) {
        for (unit, cost) in &rise.costs.0 {
            let own = samples.entry(unit).or_default();
            if own.last().is_none_or(|last| last.points >= POINTS_IN_A_SAMPLE) {
                own.push(Sample::default());
            }
            let last = own.len() - 1;
            own[last].points += rise.points;
            own[last].cost += cost;
        }
    }
    samples
}

/// Points for one of the unit, from the latest of these windows.
fn rate(by_window: &[Vec<Sample>]) -> Option<f64> {
    let samples = by_window.iter().rev().take(RECENT_WINDOWS).flatten();
    let whole = samples.filter(|it| it.points >= POINTS_IN_A_SAMPLE && it.cost > 0.0);
    let ratios =
        Vec::from_iter(whole.map(|it| Weighted { value: it.points / it.cost, weight: it.cost }));
    (ratios.len() >= MIN_SAMPLES).then(|| median(ratios))?
}

/// The error on each window, with the rate of those before it.
fn checks(by_window: &[Vec<Sample>]) -> Vec<f64> {
    let check = |index: usize| {
        let points: f64 = by_window[index].iter().map(|it| it.points).sum();
        let cost: f64 = by_window[index].iter().map(|it| it.cost).sum();
        let predicted = rate(&by_window[..index])? * cost;
        (points >= POINTS_IN_A_CHECK).then(|| (predicted - points).abs() / points)
    };
    (0..by_window.len()).filter_map(check).collect()
}

fn is_good(errors: &[f64]) -> bool {
    recent_median(errors).is_some_and(|it| it <= MAX_ERROR)
        && errors.last().is_some_and(|it| *it <= MAX_NEWEST_ERROR)
}

fn recent_median(errors: &[f64]) -> Option<f64> {
    median(
        errors
            .iter()
            .rev()
            .take(RECENT_WINDOWS)
            .map(|&value| Weighted { value, weight: 1.0 })
            .collect(),
    )
}

struct Weighted {
    value: f64,
    weight: f64,
}

/// Of two in the middle it is the higher.
fn median(mut values: Vec<Weighted>) -> Option<f64> {
    values.sort_by(|a, b| a.value.total_cmp(&b.value));
    let mut left = values.iter().map(|it| it.weight).sum::<f64>() / 2.0;
    let is_middle = |it: &&Weighted| {
        left -= it.weight;
        left < 0.0
    };
    values.iter().find(is_middle).map(|it| it.value)
}

/// Without a rate, only a rise with no call at all is known to be from elsewhere.
fn unexplained(rise: &Rise, rates: &Fit) -> f64 {
    let predicted = rise.costs.percent(rates);
    predicted
        .filter(|it| rise.points > it * SURPRISE_FACTOR + SURPRISE_POINTS)
        .map_or(0.0, |it| rise.points - it)
}

/// The median over the subagents of the latest windows.
fn subagent_percent(spends: &[Spend], windows: &[Window], fit: &Fit) -> Option<f64> {
    let mut by_subagent = BTreeMap::<usize, Vec<Spend>>::new();
    let latest = windows.iter().rev().take(3 * RECENT_WINDOWS);
    for spend in latest.flat_map(|window| &window.spends).map(|call| spends[*call]) {
        if let Some(subagent) = spend.subagent {
            by_subagent.entry(subagent).or_default().push(spend);
        }
    }
    let percents = by_subagent.into_values().filter_map(|own| Costs::of(own).percent(fit));
    median(percents.map(|value| Weighted { value, weight: 1.0 }).collect())
}
