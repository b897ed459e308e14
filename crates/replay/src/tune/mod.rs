//! The few settings that would have saved this user most, under each [`Preset`].
//!
//! A trial replays the history under some settings, at each of the price weights. The search picks the
//! settings, once on all days and once on the earlier half alone, so that the later half can show
//! whether such advice holds. A setting counts only where it would really act.

mod advice;
mod light;
mod prospect;
mod search;
mod standing;
mod trial;
mod wish;
mod words;

use std::{
    cmp::Reverse,
    collections::{BTreeSet, HashSet},
};

use anyhow::Result;
use octet_common::{Timestamp, Tokens};
use octet_host::{Compaction, Host, InForce, Model};
use octet_ledger::{Call, History};
use octet_limits::Costs;
use octet_session::tuning::{Preset, Tunes};
use octet_transcript::Payer;

use self::{
    advice::Share,
    search::Goal,
    standing::Standing,
    trial::{Days, Trial},
};
pub use self::{
    advice::{Advice, Explained, Offer, Tuning},
    prospect::{Help, Means, Prospect},
    wish::{FLAGS, Wish},
};
use crate::{
    overhead,
    places::Places,
    reach::{Own, Reach},
    setting::Setting,
    thread::Extent,
};

/// A host's latest sessions are taken until they have so many calls. Older habits say little, and take time.
const ENOUGH_CALLS: usize = 25_000;
const MIN_CALLS: usize = 100;
/// Advice that loses more than this on days that it has not seen is withheld.
const MAX_HELD_OUT_LOSS: f64 = 0.01;

/// A smaller share rounds to no saving.
const NOTHING: f64 = 0.0005;

/// A preset's settings.
struct Choice {
    settings: Vec<Setting>,
    held_out: Option<Share>,
    /// Why no search was made, or its result is withheld.
    doubt: Option<String>,
}

/// For each host that has any calls.
pub fn advise(history: &History, own: Own, wish: &Wish) -> Result<Vec<Advice>> {
    let (parts, tunes) = (overhead::parts(history), Tunes::load(own.home)?);
    let last_tune = |host| tunes.standing(host).first().copied();
    let (mut calls, mut trials) = (Vec::new(), Vec::new());
    for host in Host::ALL {
        let Some(latest) = latest_calls(history, host) else { continue };
        let is_own_threshold = wish.own_threshold_after(last_tune(host)).is_some();
        let places = Places::as_if(history, host, |it| basis(&tunes, host, &it, is_own_threshold))?;
        let logs = HashSet::from_iter(latest.iter().map(|call| call.log));
        let extent = Extent { start: None, middle: Some(middle_of(&latest)), logs: Some(&logs) };
        trials.push(Trial::new(history, host, Reach::among(history, own, host, places), extent));
        calls.push(latest);
    }
    // One switch serves both hosts.
    let may_be_automatic = trials
        .iter()
        .all(|trial| trial.score(&[Setting::Automatic]).shares(Days::All).worst() >= 0.0);

    let advise = |(calls, trial): (&Vec<&Call>, &Trial)| {
        let mut advice = Advice::none(trial, calls);
        if let Some(levers) = &wish.tried {
            advice.fill(trial, &Setting::all_in(levers, history), &[]);
            return Ok(advice);
        }
        let goal = Goal {
            preset: wish.preset_after(last_tune(trial.host)),
            own_threshold: wish.own_threshold_after(last_tune(trial.host)),
            may_be_automatic,
            standing: &Standing::of(trial, &tunes)?,
        };
        advice.choose(trial, goal, &light::settings(trial, &parts, &goal.standing.settings))?;
        Ok(advice)
    };
    calls.iter().zip(&trials).map(advise).collect()
}

/// The settings on which a tune builds: the user's own, and none that an earlier tune has written.
pub fn basis(tunes: &Tunes, host: Host, present: &InForce, is_own_threshold: bool) -> InForce {
    let untuned = tunes.untuned(host, present);
    if is_own_threshold { untuned.open_to_any_threshold() } else { untuned }
}

/// Of the settings that are not in force, and that save on top of those before them.
fn new_means(trial: &Trial, settings: &[Setting], standing: &Standing) -> Vec<Means> {
    let saving = |count: usize| trial.score(&settings[..count]).shares(Days::All).list;
    let helps = |&(index, setting): &(usize, &Setting)| {
        standing.lacks(setting, trial) && saving(index + 1) - saving(index) >= NOTHING
    };
    settings.iter().enumerate().filter(helps).map(|(_, setting)| Means::of(setting)).collect()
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

    /// Weighs every preset, and describes the goal's.
    fn choose(&mut self, trial: &Trial, goal: Goal, light: &[Setting]) -> Result<()> {
        for preset in Preset::ALL {
            let Choice { settings, held_out, doubt } = self.search(trial, Goal { preset, ..goal });
            let new_means =
                [light, &settings].map(|it| new_means(trial, it, goal.standing)).concat();
            let settings = [light, &settings].concat();
            self.presets.push(Offer::of(trial, preset, &settings, new_means, self.days));
            if preset != goal.preset {
                continue;
            }
            self.preset = Some(preset);
            self.is_own_threshold = goal.own_threshold.is_some() && preset != Preset::Light;
            self.held_out = held_out;
            self.fill(trial, &settings, &goal.standing.settings);
            self.note_what_is_missing(trial, preset, &settings)?;
            if self.saving.0.abs() >= NOTHING || self.is_own_threshold {
                self.exceptions.extend(doubt);
            } else if goal.standing.preset.is_none() || settings.is_empty() {
                self.reason = Some(doubt.unwrap_or_else(|| why_not(trial, preset)));
            }
        }
        Ok(())
    }

    fn search(&self, trial: &Trial, goal: Goal) -> Choice {
        let only_given = |held_out, doubt: String| {
            let is_needed = goal.preset == Preset::Max || goal.own_threshold.is_none();
            let doubt = Some(doubt).filter(|_| goal.preset != Preset::Light && is_needed);
            Choice { settings: goal.given(), held_out, doubt }
        };
        if self.calls < MIN_CALLS || (self.days < 2 && self.calls < ENOUGH_CALLS) {
            return only_given(
                None,
                format!(
                    "That is too little history to choose a threshold. It needs {MIN_CALLS} calls on 2 days, so that it can be checked on a day that it was not chosen on."
                ),
            );
        }
        let from_earlier = trial.score(&search::best(trial, Days::Earlier, goal));
        let promises = from_earlier.shares(Days::Earlier).list >= NOTHING;
        let held_out = promises.then(|| Share(from_earlier.shares(Days::Later).list));
        if held_out.is_some_and(|share| share.0 < -MAX_HELD_OUT_LOSS) {
            return only_given(held_out, "What would have saved on your earlier days would have lost on the later ones, so it is not advised.".into());
        }
        Choice { settings: search::best(trial, Days::All, goal), held_out, doubt: None }
    }

    /// What keeps a lever of this preset out of the advice, and what the history cannot show.
    fn note_what_is_missing(
        &mut self,
        trial: &Trial,
        preset: Preset,
        settings: &[Setting],
    ) -> Result<()> {
        for lever in
            [light::one_of_each(trial.host), search::one_of_each(trial.host, preset)].concat()
        {
            if !settings.iter().any(|chosen| chosen.is_a_rival_of(&lever)) {
                self.note_exceptions(trial, &lever);
            }
        }
        let Compaction { at, is_chosen, .. } =
            InForce::general(trial.host, None)?.compaction(&Model::largest(None));
        let raised = at.filter(|at| is_chosen && self.levers.compact_at > Some(at + 1));
        self.exceptions.extend(raised.filter(|_| !self.levers.automatic).map(|at| {
            format!(
                "{} compacts at {} now. Sessions that ran under that cannot show what a higher threshold costs.",
                trial.host,
                Tokens(at)
            )
        }));
        Ok(())
    }

    fn note_exceptions(&mut self, trial: &Trial, setting: &Setting) {
        let exception = |hindrance| words::exception(trial.host, setting, &hindrance);
        self.exceptions.extend(trial.hindrances(setting).into_iter().map(exception));
    }

    fn fill(&mut self, trial: &Trial, settings: &[Setting], standing: &[Setting]) {
        let mut before = trial.score(&[]);
        for (index, setting) in settings.iter().enumerate() {
            let after = trial.score(&settings[..=index]);
            setting.put_into(&mut self.levers, trial.history, after.usual());
            let mut advised = words::describe(trial.history, self.days, setting, &before, &after);
            advised.is_in_force = standing.contains(setting);
            self.settings.push(advised);
            self.note_exceptions(trial, setting);
            before = after;
        }
        self.cases = before.shares(Days::All).map(Share);
        self.saving = self.cases.list;
        self.added_compactions = before.usual().compactions.len();
    }
}

fn why_not(trial: &Trial, preset: Preset) -> String {
    if preset == Preset::Light {
        return "There is nothing to gain so far without losing detail.".into();
    }
    format!(
        "There is nothing to gain so far: no setting of this preset saves enough under every price weight and in both halves of that time. Your largest context was {} tokens.",
        Tokens(trial.largest_context())
    )
}
