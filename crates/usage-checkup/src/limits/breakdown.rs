//! What used a window: its calls by session, project, model and cause.
//!
//! Calls are weighed by their list price. A model without one is weighed like Opus 5.6.

use std::collections::BTreeMap;

use octet_transcript::Payer;

use super::windows::Window;
use crate::{
    calls::{Account, Call, Log},
    causes::{self, Cause},
    history::History,
    replay::unit::{Pricer, Unit, Weights},
    sum::Sum,
};

const WEIGHT: Unit = Unit::Weighed(Weights::ListPrices);

/// Each list has shares of `weight`, the largest first.
#[derive(Default)]
pub struct Breakdown<'a> {
    pub sum: Sum,
    pub weight: f64,
    pub sessions: Vec<(&'a Log, f64)>,
    pub projects: Vec<(&'a str, f64)>,
    pub models: Vec<(&'a str, f64)>,
    pub subagents: f64,
    pub causes: Vec<(Cause, f64)>,
}

/// One for each of an account's `windows`, which are in the order of their lengths and times.
pub fn of<'a>(history: &'a History, account: &Account, windows: &[&Window]) -> Vec<Breakdown<'a>> {
    let lanes = Vec::from_iter(windows.chunk_by(|a, b| a.minutes == b.minutes));
    let is_own = Vec::from_iter(history.logs.iter().map(|log| log.account == *account));
    let earliest = windows.iter().map(|window| window.start).min();

    let mut by_cause = vec![[0.0; Cause::ALL.len()]; windows.len()];
    let counts = |call: &Call| is_own[call.log] && Some(call.at) >= earliest;
    causes::split_each(history, WEIGHT, &counts, &mut |call, cause, weight| {
        let mut before = 0;
        for lane in &lanes {
            let position = lane.partition_point(|window| window.start <= call.at).checked_sub(1);
            if let Some(position) = position.filter(|position| call.at <= lane[*position].end) {
                by_cause[before + position][cause as usize] += weight;
            }
            before += lane.len();
        }
    });
    windows.iter().zip(by_cause).map(|(window, causes)| one(history, window, causes)).collect()
}

fn one<'a>(
    history: &'a History,
    window: &Window,
    by_cause: [f64; Cause::ALL.len()],
) -> Breakdown<'a> {
    let pricer = Pricer::new(history, WEIGHT);
    let (mut by_log, mut by_model) = (BTreeMap::<usize, f64>::new(), BTreeMap::<_, f64>::new());
    let (mut all, mut subagents) = (0.0, 0.0);
    for call in &window.calls {
        let weight = call.usd.or_else(|| pricer.cost(call)).unwrap_or_default();
        all += weight;
        *by_log.entry(call.log).or_default() += weight;
        *by_model.entry(call.model).or_default() += weight;
        if matches!(call.payer, Payer::Subagent | Payer::Advisor) {
            subagents += weight;
        }
    }

    let (mut sessions, mut projects) = (BTreeMap::new(), BTreeMap::new());
    for (position, weight) in by_log {
        let session = history.session_of(&history.logs[position]);
        sessions.entry(&session.session).or_insert((session, 0.0)).1 += weight;
        *projects.entry(session.project_folder()).or_insert(0.0) += weight;
    }
    let whole = all.max(f64::MIN_POSITIVE);
    Breakdown {
        sum: Sum::of(window.calls.iter().copied()),
        weight: all,
        sessions: shares(sessions.into_values(), whole),
        projects: shares(projects, whole),
        models: shares(
            by_model.into_iter().map(|(model, weight)| (history.name(model), weight)),
            whole,
        ),
        subagents: subagents / whole,
        causes: shares(Cause::ALL.into_iter().zip(by_cause), whole),
    }
}

fn shares<T>(weights: impl IntoIterator<Item = (T, f64)>, whole: f64) -> Vec<(T, f64)> {
    let used = weights.into_iter().filter(|(_, weight)| *weight > 0.0);
    let mut shares = Vec::from_iter(used.map(|(key, weight)| (key, weight / whole)));
    shares.sort_by(|a, b| b.1.total_cmp(&a.1));
    shares
}

/// The cause whose remedy would have helped most, with its share of these windows. Output is the work itself.
pub fn main_cause<'a, 'b: 'a>(
    breakdowns: impl Iterator<Item = &'a Breakdown<'b>>,
) -> Option<(Cause, f64)> {
    let (mut weights, mut whole) = ([0.0; Cause::ALL.len()], 0.0);
    for breakdown in breakdowns {
        whole += breakdown.weight;
        for (cause, share) in &breakdown.causes {
            weights[*cause as usize] += share * breakdown.weight;
        }
    }
    let causes = shares(Cause::ALL.into_iter().zip(weights), whole);
    causes.into_iter().find(|(cause, _)| *cause != Cause::Output)
}
