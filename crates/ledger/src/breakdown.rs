//! What used a window: its calls by session, project, model and cause.
//!
//! Calls are weighed by their list price. A model without one is weighed like Opus 5.6.

use std::collections::BTreeMap;

use octet_common::Timestamp;
use octet_limits::Window;
use octet_transcript::Payer;
use serde::Serialize;

use crate::{
    allowances::Allowance,
    calls::{Account, Call, Sum},
    causes::{self, ByCause, Cause},
    history::{Caption, History},
    period::Period,
    total::{Total, Unlogged},
    unit::{Pricer, Unit, Weights},
};

const WEIGHT: Unit = Unit::Weighed(Weights::ListPrices);

/// A window with what used it. Each list has shares of `weight`, the largest first.
#[derive(Serialize)]
pub struct Breakdown<'a> {
    #[serde(flatten)]
    pub total: Total,
    #[serde(flatten)]
    pub account: &'a Account,
    pub minutes: u64,
    pub began_at: Timestamp,
    pub resets_at: Timestamp,
    pub is_open: bool,
    pub inferred: bool,
    pub used_percent: Option<f64>,
    pub unexplained_percent: f64,
    pub hit_at: Option<Timestamp>,
    pub sessions: Vec<SessionShare<'a>>,
    pub projects: Vec<Share<&'a str>>,
    pub models: Vec<Share<&'a str>>,
    pub subagents_share: f64,
    pub causes: Vec<Share<Cause>>,
    /// It is in neither the total nor the shares.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unlogged: Option<Unlogged>,
    #[serde(skip)]
    pub weight: f64,
}

#[derive(Serialize)]
pub struct Share<T> {
    pub key: T,
    pub share: f64,
}

#[derive(Serialize)]
pub struct SessionShare<'a> {
    key: &'a str,
    title: Option<&'a str>,
    project: &'a str,
    pub share: f64,
    #[serde(skip)]
    pub caption: Caption<'a>,
}

/// For the `most` latest of each account's windows that reach into the period.
pub fn all<'a>(
    history: &'a History,
    allowances: &[Allowance<'a>],
    period: Period,
    most: Option<usize>,
) -> Vec<Breakdown<'a>> {
    let mut all = Vec::new();
    for allowance in allowances {
        let windows = allowance.windows(period, most);
        for (window, causes) in windows.iter().zip(by_cause(history, allowance.account, &windows)) {
            all.push(Breakdown::of(history, allowance, window, causes));
        }
    }
    all
}

/// For each of an account's `windows`, which are in the order of their lengths and times.
fn by_cause(history: &History, account: &Account, windows: &[&Window]) -> Vec<ByCause> {
    let lanes = Vec::from_iter(windows.chunk_by(|a, b| a.minutes == b.minutes));
    let is_own = Vec::from_iter(history.logs.iter().map(|log| log.account == *account));
    let earliest = windows.iter().map(|window| window.start).min();

    let mut by_cause = vec![ByCause::default(); windows.len()];
    let counts = |call: &Call| is_own[call.log] && Some(call.at) >= earliest;
    causes::split_each(history, WEIGHT, &counts, &mut |call, cause, weight| {
        let mut before = 0;
        for lane in &lanes {
            let position = lane.partition_point(|window| window.start <= call.at).checked_sub(1);
            if let Some(position) = position.filter(|position| call.at <= lane[*position].end) {
                by_cause[before + position].add(cause, weight);
            }
            before += lane.len();
        }
    });
    by_cause
}

impl<'a> Breakdown<'a> {
    fn of(
        history: &'a History,
        allowance: &Allowance<'a>,
        window: &Window,
        causes: ByCause,
    ) -> Self {
        let calls = allowance.calls_in(window);
        let pricer = Pricer::new(history, WEIGHT);
        let (mut by_log, mut by_model) = (BTreeMap::<usize, f64>::new(), BTreeMap::<_, f64>::new());
        let (mut all, mut subagents) = (0.0, 0.0);
        for call in calls {
            let weight = call.usd.or_else(|| pricer.cost(call)).unwrap_or_default();
            all += weight;
            *by_log.entry(call.log).or_default() += weight;
            *by_model.entry(call.model).or_default() += weight;
            if matches!(call.payer, Payer::Subagent | Payer::Advisor) {
                subagents += weight;
            }
        }

        let (mut by_session, mut projects) = (BTreeMap::new(), BTreeMap::new());
        for (position, weight) in by_log {
            let session = history.session_of(&history.logs[position]);
            by_session.entry(&session.session).or_insert((session, 0.0)).1 += weight;
            *projects.entry(session.project_folder()).or_insert(0.0) += weight;
        }
        let whole = all.max(f64::MIN_POSITIVE);
        let sessions = shares(by_session.into_values(), whole).into_iter();
        let sessions = sessions.map(|Share { key: log, share }| SessionShare {
            key: &log.session,
            title: history.title(log),
            project: &log.project,
            share,
            caption: history.caption(log),
        });
        let models = by_model.into_iter().map(|(model, weight)| (history.name(model), weight));
        let unlogged = history.unlogged.iter().filter(|tally| {
            window.contains(Timestamp::from_millis(tally.last_millis))
                && history.logs[tally.log].account == *allowance.account
        });
        Breakdown {
            total: Total::new(window.start, Sum::of(calls.iter().copied())),
            account: allowance.account,
            minutes: window.minutes,
            began_at: window.start,
            resets_at: window.end,
            is_open: window.contains(Timestamp::now()),
            inferred: window.is_inferred(),
            used_percent: window.percent(),
            unexplained_percent: window.unexplained,
            hit_at: window.hit_at,
            sessions: sessions.collect(),
            projects: shares(projects, whole),
            models: shares(models, whole),
            subagents_share: subagents / whole,
            causes: shares(causes.iter(), whole),
            unlogged: Unlogged::of(unlogged),
            weight: all,
        }
    }

    /// It lasts less than a day.
    pub fn is_short(&self) -> bool {
        self.minutes < 1440
    }

    /// The session that used most of it.
    pub fn heaviest(&self, width: usize) -> String {
        self.sessions.first().map(|session| session.caption.within(width)).unwrap_or_default()
    }
}

fn shares<T>(weights: impl IntoIterator<Item = (T, f64)>, whole: f64) -> Vec<Share<T>> {
    let used = weights.into_iter().filter(|(_, weight)| *weight > 0.0);
    let mut shares = Vec::from_iter(used.map(|(key, weight)| Share { key, share: weight / whole }));
    shares.sort_by(|a, b| b.share.total_cmp(&a.share));
    shares
}

/// The cause whose remedy would have helped most, with its share of these windows. Output is the work itself.
pub fn main_cause(windows: &[&Breakdown]) -> Option<Share<Cause>> {
    let (mut weights, mut whole) = (ByCause::default(), 0.0);
    for window in windows {
        whole += window.weight;
        window.causes.iter().for_each(|it| weights.add(it.key, it.share * window.weight));
    }
    shares(weights.iter(), whole).into_iter().find(|it| it.key != Cause::Output)
}
