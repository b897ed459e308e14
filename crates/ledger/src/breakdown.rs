//! What used a window: its calls up to the hit, by session, project, model and cause.
//!
//! Calls are weighed by their list price. A model without one is weighed like Opus 5.6.

use std::collections::BTreeMap;

use octet_common::Timestamp;
use octet_limits::{Allowance, Window};
use octet_transcript::Payer;
use serde::{Serialize, Serializer};

use crate::{
    allowances::Allowances,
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
    #[serde(serialize_with = "as_text")]
    pub allowance: Allowance,
    pub minutes: Option<u64>,
    pub began_at: Timestamp,
    pub resets_at: Option<Timestamp>,
    /// The reset, or else the latest that it can be.
    #[serde(skip)]
    pub end: Timestamp,
    pub is_open: bool,
    pub inferred: bool,
    pub used_percent: Option<f64>,
    pub unexplained_percent: f64,
    pub hit_at: Option<Timestamp>,
    /// The calls that came after the hit. They are in neither the total nor the shares.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub after_hit: Option<Total>,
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

fn as_text<S: Serializer>(allowance: &Allowance, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(allowance)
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
    allowances: &[Allowances<'a>],
    period: Period,
    most: Option<usize>,
) -> Vec<Breakdown<'a>> {
    let mut all = Vec::new();
    for of_account in allowances {
        let windows = of_account.windows(period, most);
        let used = Vec::from_iter(windows.into_iter().map(|window| Used::of(of_account, window)));
        for (used, causes) in used.iter().zip(by_cause(history, &used)) {
            all.push(Breakdown::of(history, of_account.account, used, causes));
        }
    }
    all
}

/// A window with its calls.
struct Used<'w, 'a> {
    window: &'w Window,
    up_to_hit: Vec<&'a Call>,
    after_hit: Vec<&'a Call>,
}

impl<'w, 'a> Used<'w, 'a> {
    fn of(allowances: &Allowances<'a>, window: &'w Window) -> Self {
        let mut up_to_hit = allowances.calls_in(window);
        let count =
            up_to_hit.partition_point(|call| window.hit_at.is_none_or(|hit| call.at <= hit));
        Used { window, after_hit: up_to_hit.split_off(count), up_to_hit }
    }
}

/// For each of an account's `windows`, which are in the order of their allowances.
fn by_cause(history: &History, windows: &[Used]) -> Vec<ByCause> {
    // For each allowance, the window that each of the history's calls counts in.
    let mut owners: Vec<Vec<Option<u32>>> = Vec::new();
    let mut index = 0;
    for lane in windows.chunk_by(|a, b| a.window.allowance == b.window.allowance) {
        let mut owner = vec![None; history.calls_of_any_day().count()];
        for used in lane {
            used.up_to_hit.iter().for_each(|call| owner[history.position(call)] = Some(index));
            index += 1;
        }
        owners.push(owner);
    }
    let windows_of = |call: &Call| {
        let position = history.position(call);
        owners.iter().filter_map(move |owner| owner[position])
    };

    let mut by_cause = vec![ByCause::default(); windows.len()];
    let counts = |call: &Call| windows_of(call).next().is_some();
    causes::split_each(history, WEIGHT, &counts, &mut |call, cause, weight| {
        windows_of(call).for_each(|index| by_cause[index as usize].add(cause, weight));
    });
    by_cause
}

impl<'a> Breakdown<'a> {
    fn of(history: &'a History, account: &'a Account, used: &Used, causes: ByCause) -> Self {
        let Used { window, up_to_hit: calls, after_hit } = used;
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
        for (&position, &weight) in &by_log {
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
        let models = by_model.iter().map(|(&model, &weight)| (history.name(model), weight));
        // A window has the unlogged requests that go with its own calls.
        let last_call = calls.last().map(|call| call.at).filter(|_| window.hit_at.is_some());
        let is_for_all_models = window.allowance.scope.is_account();
        let unlogged = history.unlogged.iter().filter(|tally| {
            let at = Timestamp::from_millis(tally.last_millis);
            window.contains(at)
                && last_call.is_none_or(|last| at <= last)
                && by_log.contains_key(&tally.log)
                && (is_for_all_models || by_model.contains_key(&tally.model))
        });
        let total = |calls: &[&Call]| Total::new(window.start, Sum::of(calls.iter().copied()));
        Breakdown {
            total: total(calls),
            after_hit: (!after_hit.is_empty()).then(|| total(after_hit)),
            account,
            allowance: window.allowance.clone(),
            minutes: window.allowance.minutes,
            began_at: window.start,
            resets_at: window.reset(),
            end: window.end,
            is_open: window.is_open,
            inferred: window.is_inferred(),
            used_percent: window.percent,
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

    /// It is a 5-hour window of the whole account. Every call lies in exactly one such.
    pub fn is_block(&self) -> bool {
        self.allowance == Allowance::FIVE_HOURS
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
