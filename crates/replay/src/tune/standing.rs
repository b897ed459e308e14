//! What earlier tunes have left in force.
//!
//! On the days since, such a setting seems to save nothing, because the history already has its saving.
//! So it is not judged afresh: it stays until the user picks a gentler preset, or another is clearly better.

use anyhow::Result;
use octet_common::settings::catalog;
use octet_host::{InForce, Lever};
use octet_session::tuning::{Levers, Preset, Tunes};

use super::trial::Trial;
use crate::{
    savings::{self, Applied},
    setting::Setting,
    simulation::Outcome,
};

#[derive(Default)]
pub struct Standing {
    pub preset: Option<Preset>,
    /// The user has named its threshold, so no search has chosen that.
    pub is_own_threshold: bool,
    /// Without those that the user has changed by hand.
    pub settings: Vec<Setting>,
    /// The user has turned prompt suggestions on again by hand.
    pub wants_suggestions: bool,
    /// What they have saved so far, as a share of what the trial's calls cost.
    pub saved: f64,
}

impl Standing {
    pub fn of(trial: &Trial, tunes: &Tunes) -> Result<Standing> {
        let standing = tunes.standing(trial.host);
        let Some(last) = standing.first() else { return Ok(Standing::default()) };
        let present = InForce::general(trial.host, None)?;
        let applied = Applied::of(trial.history, tunes, trial.host);
        let mut settings = applied.at(last.at).to_vec();
        settings.retain(|setting| is_in_force(setting, trial, &present));
        let saved = savings::of_hosts_settings(trial.history, &trial.reach, &applied).max(0.0);
        let saved = saved / trial.paid().max(f64::MIN_POSITIVE);
        let had_none =
            tunes.tunes.iter().any(|it| it.host == trial.host && it.levers.no_suggestions);
        let mut off =
            trial.reach.places.general.entries(Lever::NoSuggestions).into_iter().flatten();
        let is_set_on =
            off.any(|it| present.users_value(&it.key).is_some_and(|own| *own != it.value));
        let wants_suggestions = had_none && is_set_on;
        Ok(Standing {
            preset: Some(last.preset()),
            is_own_threshold: last.is_own_threshold,
            settings,
            wants_suggestions,
            saved,
        })
    }

    /// Whether neither a tune nor the user has set it. No light setting is advised where the user has.
    pub fn lacks(&self, setting: &Setting, trial: &Trial) -> bool {
        let untuned = &trial.reach.places.general;
        !self.settings.contains(setting)
            && (setting.is_light() || !is_in_force(setting, trial, untuned))
    }

    /// Those that are candidates under this preset. Going to a gentler one gives up all that loses detail.
    pub fn under(&self, preset: Preset) -> impl Iterator<Item = &Setting> {
        let is_gentler = Some(preset) < self.preset;
        self.settings.iter().filter(move |setting| setting.is_light() || !is_gentler)
    }
}

fn is_in_force(setting: &Setting, trial: &Trial, present: &InForce) -> bool {
    let own = trial.reach.own.settings;
    match setting {
        Setting::Automatic => own.get(&catalog::QUEUE_AUTO),
        Setting::KeepWarm(requests) => own.get(&catalog::KEEP_WARM).0 == u64::from(*requests),
        Setting::IdleCompactAt(size) => {
            own.get(trial.host.idle_at()).is_some_and(|it| it.0 == *size)
        }
        Setting::DeferTools(tools) => own.get(&catalog::DEFERRED_TOOLS) == *tools,
        _ => {
            let mut levers = Levers::default();
            setting.put_into(&mut levers, trial.history, &Outcome::default());
            let untuned = &trial.reach.places.general;
            let entries = levers.of_host().into_iter().filter_map(|lever| untuned.entries(lever));
            let entries = Vec::from_iter(entries.flatten());
            entries.is_empty()
                || entries.iter().any(|it| present.users_value(&it.key) == Some(&it.value))
        }
    }
}
