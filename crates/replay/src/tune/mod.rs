//! The few settings that would have saved this user most.
//!
//! A trial replays the history under some settings, at each of the price weights. The search picks the
//! settings, once on all days and once on the earlier half alone, so that the later half can show
//! whether such advice holds. A setting counts only where it would really act.

mod advice;
mod search;
mod trial;
mod words;

use std::{
    cmp::Reverse,
    collections::{BTreeSet, HashSet},
    mem::discriminant,
};

use anyhow::Result;
use octet_common::Timestamp;
use octet_host::{Host, Lever};
use octet_ledger::{Call, History};
use octet_limits::Costs;
use octet_session::tuning::Levers;
use octet_transcript::Payer;

pub use self::advice::{Advice, Explained, Tuning};
use self::{
    advice::Share,
    trial::{Days, Trial},
};
use crate::{
    overhead,
    reach::{Own, Reach},
    setting::Setting,
    thread::Extent,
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

/// For each host that has any calls. With `given`, it judges those settings and chooses none.
pub fn advise(history: &History, own: Own, given: Option<&Levers>) -> Result<Vec<Advice>> {
    let parts = overhead::parts(history);
    let with_calls =
        Host::ALL.into_iter().filter_map(|host| Some((host, latest_calls(history, host)?)));
    let (calls, trials): (Vec<_>, Vec<_>) = with_calls
        .map(|(host, calls)| {
            let logs = HashSet::from_iter(calls.iter().map(|call| call.log));
            let extent = Extent { start: None, middle: Some(middle_of(&calls)), logs: Some(&logs) };
            let trial = Trial::new(history, host, Reach::new(history, own, host)?, extent);
            Ok((calls, trial))
        })
        .collect::<Result<_>>()?;
    // One switch serves both hosts.
    let automatic_suits_all = trials
        .iter()
        .all(|trial| trial.score(&[Setting::Automatic]).shares(Days::All).worst() >= 0.0);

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
            calls: calls.len(),
            days: BTreeSet::from_iter(calls.iter().map(|call| call.day)).len(),
            usd: trial.paid(),
            is_priced: calls.iter().all(|call| call.usd.is_some()),
            costs: Costs::of(calls.iter().map(|call| trial.history.spend(call))),
            ..Advice::default()
        }
    }

    fn choose(&mut self, trial: &Trial, may_be_automatic: bool, unused: Vec<String>) {
        let from_earlier = search::best(trial, Days::Earlier, may_be_automatic);
        let promises = trial.score(&from_earlier).shares(Days::Earlier).list >= NOTHING;
        self.held_out =
            promises.then(|| Share(trial.score(&from_earlier).shares(Days::Later).list));
        let has_held = self.held_out.is_none_or(|share| share.0 >= -MAX_HELD_OUT_LOSS);
        let mut settings =
            if has_held { search::best(trial, Days::All, may_be_automatic) } else { Vec::new() };
        let name_only = [Setting::NameOnly(unused)];
        if trial.score(&name_only).shares(Days::All).list >= WORTH_SHORTENING {
            settings.extend(name_only);
        }
        self.fill(trial, &settings);
        for lever in search::one_of_each(trial.host) {
            if !settings.iter().any(|chosen| discriminant(chosen) == discriminant(&lever)) {
                self.note_exceptions(trial, &lever);
            }
        }
        self.reason = (self.saving.0 < NOTHING).then(|| why_not(trial, has_held));
    }

    fn note_exceptions(&mut self, trial: &Trial, setting: &Setting) {
        let exception = |hindrance| words::exception(trial.host, setting, &hindrance);
        self.exceptions.extend(trial.hindrances(setting).into_iter().map(exception));
    }

    fn fill(&mut self, trial: &Trial, settings: &[Setting]) {
        let mut before = trial.score(&[]);
        for (index, setting) in settings.iter().enumerate() {
            let after = trial.score(&settings[..=index]);
            setting.put_into(&mut self.levers, trial.history, after.usual());
            self.settings.push(words::describe(trial.history, self.days, setting, &before, &after));
            self.note_exceptions(trial, setting);
            before = after;
        }
        self.cases = before.shares(Days::All).map(Share);
        self.saving = self.cases.list;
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
