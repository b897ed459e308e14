//! Weighing the three presets on one host's calls, and filling in the advice for one of them.

use anyhow::Result;
use octet_common::Tokens;
use octet_host::{Compaction, InForce, Model};
use octet_ledger::Call;
use octet_limits::Costs;
use octet_session::tuning::Preset;

use super::{
    advice::{Advice, Offer, Share},
    light,
    period::{self, MIN_CALLS},
    prospect::Means,
    search::{self, Goal},
    standing::Standing,
    trial::{Days, Trial},
    words,
};
use crate::setting::Setting;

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

impl Advice {
    pub(super) fn none(trial: &Trial, calls: &[&Call]) -> Advice {
        Advice {
            host: trial.host,
            calls: calls.len(),
            days: period::days(calls),
            usd: trial.paid(),
            is_priced: calls.iter().all(|call| call.usd.is_some()),
            costs: Costs::of(calls.iter().map(|call| trial.history.spend(call))),
            ..Advice::default()
        }
    }

    /// Weighs every preset, and describes the goal's.
    pub(super) fn choose(&mut self, trial: &Trial, goal: Goal, light: &[Setting]) -> Result<()> {
        for preset in Preset::ALL {
            // To name another preset is to leave the threshold to it.
            let own_threshold = goal.own_threshold.filter(|_| preset == goal.preset);
            let Choice { settings, held_out, doubt } =
                self.search(trial, Goal { preset, own_threshold, ..goal });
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
        if !period::is_enough(self.calls, self.days) {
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
        let default = self.is_own_threshold.then(|| trial.host.default_threshold().0);
        let present = if is_chosen && !self.is_before_tune { at } else { default };
        let raised = present.filter(|at| self.levers.compact_at > Some(at + 1));
        self.exceptions.extend(raised.filter(|_| !self.levers.automatic).map(|at| {
            format!(
                "{} has been compacting at {}. These sessions cannot show what a higher threshold would add to their cost.",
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

    pub(super) fn fill(&mut self, trial: &Trial, settings: &[Setting], standing: &[Setting]) {
        let mut before = trial.score(&[]);
        for (index, setting) in settings.iter().enumerate() {
            let after = trial.score(&settings[..=index]);
            setting.put_into(&mut self.levers, trial.history, after.usual());
            let mut advised = words::describe(trial.history, self.days, setting, &before, &after);
            if let (Setting::CompactAt(size), true) = (setting, self.is_own_threshold) {
                words::as_users_own(&mut advised, *size, after.usual());
            }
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

/// Of the settings that are not in force, and that save on top of those before them.
fn new_means(trial: &Trial, settings: &[Setting], standing: &Standing) -> Vec<Means> {
    let saving = |count: usize| trial.score(&settings[..count]).shares(Days::All).list;
    let helps = |&(index, setting): &(usize, &Setting)| {
        standing.lacks(setting, trial) && saving(index + 1) - saving(index) >= NOTHING
    };
    settings.iter().enumerate().filter(helps).map(|(_, setting)| Means::of(setting)).collect()
}
