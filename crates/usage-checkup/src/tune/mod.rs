//! The few settings that would have saved this user most.
//!
//! A [`trial::Trial`] replays the history under some [`setting::Setting`]s, at each of the price weights.
//! [`search`] picks the settings, once on all days and once on the earlier half alone, so that the later
//! half can show whether such advice holds. Its [`reach`] says where each would really act.
//! [`review`] looks back at a tune that has been applied.

pub mod reach;
pub mod review;
mod search;
pub mod setting;
mod trial;

use std::{
    cmp::Reverse,
    collections::{BTreeMap, BTreeSet, HashSet},
    mem::discriminant,
};

use anyhow::Result;
use octet_common::Timestamp;
use octet_host::{Host, Lever};
use octet_session::tuning::Levers;
use octet_transcript::Payer;

pub use self::reach::Own;
use self::{
    reach::{Hindrance, Reach},
    setting::Setting,
    trial::{Days, Trial},
};
use crate::{
    calls::Call,
    history::History,
    limits, overhead,
    replay::{simulation::Outcome, thread::Period},
};

/// A host's latest sessions are taken until they have so many calls. Older habits say little, and take time.
const ENOUGH_CALLS: usize = 25_000;
const MIN_CALLS: usize = 100;
/// Advice that loses more than this on days that it has not seen is withheld.
const MAX_HELD_OUT_LOSS: f64 = 0.01;

/// What was never used costs no detail, so far less is enough.
const WORTH_SHORTENING: f64 = 0.001;
/// A smaller share rounds to no saving.
const NOTHING: f64 = 0.0005;

pub struct Advice {
    pub host: Host,
    pub levers: Levers,
    /// Each setting, with the share that it saves on top of those before it.
    pub steps: Vec<Advised>,
    /// Of all together: at list prices, at the newest model's, by the guess at a limit, and in the wary case.
    pub shares: [f64; 4],
    /// What the settings that the earlier days suggest save on the later days.
    pub held_out: Option<f64>,
    /// Why nothing is saved.
    pub reason: Option<String>,
    /// What keeps a lever from acting, whether or not it is advised.
    pub exceptions: Vec<Exception>,
    pub calls: usize,
    pub days: usize,
    /// At list price. A model that has none is counted at the newest model's.
    pub usd: f64,
    pub is_priced: bool,
    /// What the calls count for, in the units of a limit's fit.
    pub costs: BTreeMap<String, f64>,
}

pub struct Exception {
    pub setting: Setting,
    pub hindrance: Hindrance,
}

pub struct Advised {
    pub setting: Setting,
    pub share: f64,
    /// The replay without this setting, and with it.
    pub before: Outcome,
    pub after: Outcome,
}

/// For each host that has any calls. With `given`, it judges those settings and chooses none.
pub fn advise(history: &History, own: Own, given: Option<&Levers>) -> Result<Vec<Advice>> {
    let parts = overhead::parts(history);
    let with_calls =
        Host::ALL.into_iter().filter_map(|host| Some((host, latest_calls(history, host)?)));
    let (calls, trials): (Vec<_>, Vec<_>) = with_calls
        .map(|(host, calls)| {
            let logs = HashSet::from_iter(calls.iter().map(|call| call.log));
            let period = Period { start: None, middle: Some(middle_of(&calls)), logs: Some(&logs) };
            let trial = Trial::new(history, host, Reach::new(history, own, host)?, period);
            Ok((calls, trial))
        })
        .collect::<Result<_>>()?;
    // One switch serves both hosts.
    let automatic_suits_all =
        trials.iter().all(|trial| trial.score(&[Setting::Automatic]).worst(Days::All) >= 0.0);

    let advise = |(calls, trial): (&Vec<&Call>, &Trial)| {
        let mut advice = Advice::none(trial, calls);
        if let Some(levers) = given {
            advice.fill(trial, &Setting::all_in(levers, history));
        } else if calls.len() < MIN_CALLS || (advice.days < 2 && calls.len() < ENOUGH_CALLS) {
            advice.reason = Some(format!(
                "That is too little history. Advice needs {MIN_CALLS} calls on 2 days, so that it can be checked on a day that it was not chosen on."
            ));
        } else {
            let mut unused = overhead::unused_skills(&parts, trial.host);
            unused.retain(|skill| trial.reach.has_a_way(Lever::NameOnly(skill)));
            advice.choose(
                trial,
                automatic_suits_all,
                unused.into_iter().map(str::to_owned).collect(),
            );
        }
        advice
    };
    Ok(calls.iter().zip(&trials).map(advise).collect())
}

/// The calls of a host's latest logs, oldest first.
fn latest_calls(history: &History, host: Host) -> Option<Vec<&Call>> {
    let all = Vec::from_iter(history.calls().filter(|call| history.log(call).host == host));
    let mut logs = Vec::from_iter(all.chunk_by(|one, next| one.log == next.log));
    logs.sort_by_key(|calls| Reverse(calls[calls.len() - 1].at));
    let mut calls: Vec<&Call> = Vec::new();
    for log in logs {
        if calls.len() < ENOUGH_CALLS {
            calls.extend(log);
        }
    }
    calls.sort_by_key(|call| call.at);
    calls.iter().any(|call| call.payer == Payer::Main).then_some(calls)
}

/// The later half starts with a whole day, unless all calls are of one.
fn middle_of(calls: &[&Call]) -> Timestamp {
    let median = calls.len() / 2;
    let day = calls[median..].iter().map(|call| call.day).find(|day| *day > calls[0].day);
    calls.iter().find(|call| Some(call.day) == day).unwrap_or(&calls[median]).at
}

impl Advice {
    fn none(trial: &Trial, calls: &[&Call]) -> Advice {
        Advice {
            host: trial.host,
            levers: Levers::default(),
            steps: Vec::new(),
            shares: [0.0; 4],
            held_out: None,
            reason: None,
            exceptions: Vec::new(),
            calls: calls.len(),
            days: BTreeSet::from_iter(calls.iter().map(|call| call.day)).len(),
            usd: trial.paid(),
            is_priced: calls.iter().all(|call| call.usd.is_some()),
            costs: limits::fit::costs(trial.history, calls.iter().copied()),
        }
    }

    fn choose(&mut self, trial: &Trial, may_be_automatic: bool, unused: Vec<String>) {
        let from_earlier = search::best(trial, Days::Earlier, may_be_automatic);
        let promises = trial.score(&from_earlier).at_list_prices(Days::Earlier) >= NOTHING;
        self.held_out = promises.then(|| trial.score(&from_earlier).at_list_prices(Days::Later));
        let has_held = self.held_out.is_none_or(|share| share >= -MAX_HELD_OUT_LOSS);
        let mut settings =
            if has_held { search::best(trial, Days::All, may_be_automatic) } else { Vec::new() };
        let name_only = [Setting::NameOnly(unused)];
        if trial.score(&name_only).at_list_prices(Days::All) >= WORTH_SHORTENING {
            settings.extend(name_only);
        }
        self.fill(trial, &settings);
        for lever in search::one_of_each(trial.host) {
            if !settings.iter().any(|chosen| discriminant(chosen) == discriminant(&lever)) {
                self.note_exceptions(trial, &lever);
            }
        }
        self.reason = (self.shares[0] < NOTHING).then(|| why_not(trial, has_held));
    }

    fn note_exceptions(&mut self, trial: &Trial, setting: &Setting) {
        let exception = |hindrance| Exception { setting: setting.clone(), hindrance };
        self.exceptions.extend(trial.hindrances(setting).into_iter().map(exception));
    }

    fn fill(&mut self, trial: &Trial, settings: &[Setting]) {
        let mut before = trial.score(&[]);
        for (index, setting) in settings.iter().enumerate() {
            let after = trial.score(&settings[..=index]);
            setting.put_into(&mut self.levers, trial.history, after.usual());
            self.steps.push(Advised {
                setting: setting.clone(),
                share: after.at_list_prices(Days::All) - before.at_list_prices(Days::All),
                before: before.usual().clone(),
                after: after.usual().clone(),
            });
            self.note_exceptions(trial, setting);
            before = after;
        }
        self.shares = before.shares(Days::All);
    }
}

fn why_not(trial: &Trial, has_held: bool) -> String {
    if !has_held {
        return "What would have saved on your earlier days would have lost on the later ones, so nothing is advised.".into();
    }
    let largest = octet_common::Tokens(trial.largest_context());
    format!(
        "There is nothing to gain so far: no setting saves enough under every price weight and in both halves of that time. Your largest context was {largest} tokens."
    )
}
