//! The few settings that would have saved this user most, under each [`Preset`].
//!
//! A trial replays the history under some settings, at each of the price weights. The search picks the
//! settings, once on all days and once on the earlier half alone, so that the later half can show
//! whether such advice holds. A setting counts only where it would really act.

mod advice;
mod choice;
mod light;
mod period;
mod prospect;
mod search;
mod standing;
mod trial;
mod wish;
mod words;

use std::collections::HashSet;

use anyhow::Result;
use octet_host::{Host, InForce};
use octet_ledger::{Call, History};
use octet_session::tuning::Tunes;

pub use self::{
    advice::{Advice, Explained, Offer, Share, Tuning},
    prospect::{Help, Means, Prospect},
    wish::{FLAGS, Wish},
};
use self::{
    search::Goal,
    standing::Standing,
    trial::{Days, Trial},
    wish::Aim,
};
use crate::{
    overhead::{self, Part},
    reach::{Own, Reach},
    setting::Setting,
    thread::Extent,
};

/// Some of one host's calls, ready to be replayed.
struct Case<'a> {
    aim: Aim,
    calls: Vec<&'a Call>,
    trial: Trial<'a>,
    standing: Standing,
}

/// For each host that has any calls.
pub fn advise(history: &History, own: Own, wish: &Wish) -> Result<Vec<Advice>> {
    let (parts, tunes) = (overhead::parts(history), Tunes::load(own.home)?);
    let mut cases = Vec::new();
    for host in Host::ALL {
        if let Some(calls) = period::latest(history, host) {
            cases.push(Case::new(history, own, &tunes, wish.aim_for(host, &tunes)?, calls)?);
        }
    }
    if let Some(levers) = &wish.tried {
        return Ok(cases
            .iter()
            .map(|case| case.judge(&Setting::all_in(levers, history)))
            .collect());
    }

    // One switch serves both hosts, so both have to be tuned alike, and neither may lose by it.
    let has_all_hosts = history.own_source.as_ref().is_none_or(|source| source.host.is_none());
    let suits = |case: &Case| {
        let saving = case.trial.score(&[Setting::Automatic]).shares(Days::All);
        case.aim.preset == cases[0].aim.preset && saving.worst() >= 0.0
    };
    let may_be_automatic = has_all_hosts && cases.iter().all(suits);

    // Tuned sessions already have their saving and their summaries, and would water down every figure.
    // They are heard only when they call for a change.
    let advise = |case: &Case| match period::untuned(history, case.aim.host, &tunes) {
        Some(calls) if !case.calls_for_a_change(may_be_automatic) => {
            let untuned = Case::new(history, own, &tunes, case.aim, calls)?;
            untuned.advise(&parts, may_be_automatic, true)
        }
        _ => case.advise(&parts, may_be_automatic, false),
    };
    cases.iter().map(advise).collect()
}

/// The settings on which a tune builds: the user's own, and none that an earlier tune has written.
pub fn basis(tunes: &Tunes, host: Host, present: &InForce, is_own_threshold: bool) -> InForce {
    let untuned = tunes.untuned(host, present);
    if is_own_threshold { untuned.open_to_any_threshold() } else { untuned }
}

impl<'a> Case<'a> {
    fn new(
        history: &'a History,
        own: Own<'a>,
        tunes: &Tunes,
        aim: Aim,
        calls: Vec<&'a Call>,
    ) -> Result<Case<'a>> {
        let Aim { host, own_threshold, .. } = aim;
        let reach = Reach::untuned(history, own, tunes, host, own_threshold.is_some())?;
        let logs = HashSet::from_iter(calls.iter().map(|call| call.log));
        let extent =
            Extent { start: None, middle: Some(period::middle_of(&calls)), logs: Some(&logs) };
        let trial = Trial::new(history, host, reach, extent);
        Ok(Case { aim, calls, standing: Standing::of(&trial, tunes)?, trial })
    }

    fn goal(&self, may_be_automatic: bool) -> Goal<'_> {
        let Aim { preset, own_threshold, .. } = self.aim;
        Goal { preset, own_threshold, may_be_automatic, standing: &self.standing }
    }

    /// Whether the preset that is in force would now have another setting.
    fn calls_for_a_change(&self, may_be_automatic: bool) -> bool {
        let is_new = |setting: &Setting| !self.standing.settings.contains(setting);
        self.standing.preset == Some(self.aim.preset)
            && self.aim.own_threshold.is_none()
            && search::best(&self.trial, Days::All, self.goal(may_be_automatic)).iter().any(is_new)
    }

    fn judge(&self, settings: &[Setting]) -> Advice {
        let mut advice = Advice::none(&self.trial, &self.calls);
        advice.fill(&self.trial, settings, &[]);
        advice
    }

    fn advise(
        &self,
        parts: &[Part],
        may_be_automatic: bool,
        is_before_tune: bool,
    ) -> Result<Advice> {
        let mut light = light::settings(&self.trial, parts, &self.standing.settings);
        light.retain(|it| !(self.standing.wants_suggestions && *it == Setting::NoSuggestions));
        let mut advice = Advice { is_before_tune, ..Advice::none(&self.trial, &self.calls) };
        advice.choose(&self.trial, self.goal(may_be_automatic), &light)?;
        Ok(advice)
    }
}
