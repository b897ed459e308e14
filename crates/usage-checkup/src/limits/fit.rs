//! How much of a window a cost is, from an account's own readings.
//!
//! Between two readings a window has risen by some points, and the logs have calls of some cost. The
//! rate is the median of those ratios, so that use from elsewhere in a minority of them does not bend it.
//! A rate is good if, fitted on earlier windows alone, it has predicted later ones.

use std::collections::BTreeMap;

use octet_common::{Span, Timestamp};
use octet_pricing::Model;
use octet_session::limits::{Fit, unit_of};
use octet_transcript::Payer;

use super::windows::Window;
use crate::{calls::Call, history::History};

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
const SURPRISE: (f64, f64) = (2.0, 2.0);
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
    /// What the calls in between cost, in each unit.
    costs: BTreeMap<String, f64>,
    /// Calls were going on when it showed.
    is_watched: bool,
}

/// Some watched rises in a row, of calls in one unit.
#[derive(Clone, Copy, Default)]
struct Sample {
    points: f64,
    cost: f64,
}

/// `windows` are of one length, in order. Notes in each what no log explains. `None` without readings.
pub fn run(
    history: &History,
    windows: &mut [Window],
    plan_changes: &[Timestamp],
) -> Option<Fitted> {
    windows.iter().find(|window| !window.is_inferred())?;
    let rises = Vec::from_iter(windows.iter().map(|window| rises(history, window, plan_changes)));
    let empty = Fit { minutes: windows[0].minutes, ..Fit::default() };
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
    fitted.fit.subagent_percent = subagent_percent(history, windows, &fitted.fit);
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

/// What a call counts for, by unit.
pub fn costs<'a>(
    history: &History,
    calls: impl IntoIterator<Item = &'a Call>,
) -> BTreeMap<String, f64> {
    let mut by_model = BTreeMap::new();
    for call in calls {
        let cost = call.usd.or_else(|| Model::IN_TOKENS.cost(&call.usage)).unwrap_or_default();
        *by_model.entry((call.model, call.usd.is_some())).or_insert(0.0) += cost;
    }
    let mut by_unit = BTreeMap::new();
    for ((model, is_priced), cost) in by_model {
        *by_unit.entry(unit_of(history.name(model), is_priced)).or_insert(0.0) += cost;
    }
    by_unit
}

/// `None` if one of the units has no rate.
pub fn percent(fit: &Fit, costs: &BTreeMap<String, f64>) -> Option<f64> {
    costs.iter().map(|(unit, cost)| fit.percent(unit, *cost)).sum()
}

fn rises(history: &History, window: &Window, plan_changes: &[Timestamp]) -> Vec<Rise> {
    let (mut before, mut rest, mut rises) = (0.0, &window.calls[..], Vec::new());
    for &(at, percent) in &window.levels {
        let (calls, later) = rest.split_at(rest.partition_point(|call| call.at <= at));
        let so_far = &window.calls[..window.calls.len() - later.len()];
        let is_watched = match so_far {
            [.., earlier, last] => at - last.at <= PAUSE && last.at - earlier.at <= PAUSE,
            _ => false,
        };
        let plan = plan_changes.partition_point(|change| *change <= at);
        let is_same_plan = rises.last().is_some_and(|last: &Rise| last.plan == plan);
        rises.push(Rise {
            plan,
            points: percent - before,
            costs: costs(history, calls.iter().copied()),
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
    for rise in rises.filter(|rise| rise.is_watched && rise.costs.len() == 1) {
        for (unit, cost) in &rise.costs {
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
    let ratios = Vec::from_iter(whole.map(|it| (it.points / it.cost, it.cost)));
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
    median(errors.iter().rev().take(RECENT_WINDOWS).map(|error| (*error, 1.0)).collect())
}

/// Of values with their weights. Of two in the middle it is the higher.
fn median(mut values: Vec<(f64, f64)>) -> Option<f64> {
    values.sort_by(|a, b| a.0.total_cmp(&b.0));
    let mut left = values.iter().map(|(_, weight)| weight).sum::<f64>() / 2.0;
    let is_middle = |(_, weight): &&(f64, f64)| {
        left -= weight;
        left < 0.0
    };
    values.iter().find(is_middle).map(|(value, _)| *value)
}

/// Without a rate, only a rise with no call at all is known to be from elsewhere.
fn unexplained(rise: &Rise, rates: &Fit) -> f64 {
    let predicted = percent(rates, &rise.costs);
    let (times, points) = SURPRISE;
    predicted.filter(|it| rise.points > it * times + points).map_or(0.0, |it| rise.points - it)
}

/// The median over the subagents of the latest windows.
fn subagent_percent(history: &History, windows: &[Window], fit: &Fit) -> Option<f64> {
    let mut by_log = BTreeMap::<usize, Vec<&Call>>::new();
    for &call in windows.iter().rev().take(3 * RECENT_WINDOWS).flat_map(|window| &window.calls) {
        if call.payer == Payer::Subagent && history.log(call).is_subagent {
            by_log.entry(call.log).or_default().push(call);
        }
    }
    let percents = by_log.into_values().filter_map(|calls| percent(fit, &costs(history, calls)));
    median(percents.map(|percent| (percent, 1.0)).collect())
}
