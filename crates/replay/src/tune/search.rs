//! Choosing the settings, one lever after another.

use octet_host::{Compaction, Host, Model, Scope};
use octet_policy::compaction;
use octet_session::tuning::Preset;

use super::{
    standing::Standing,
    trial::{Days, Score, Trial},
    wish::LEAST_THRESHOLD,
};
use crate::setting::Setting;

/// The sizes that are tried, the gentlest first.
const THRESHOLDS: [u64; 9] =
    [330_000, 270_000, 230_000, 200_000, 170_000, 150_000, 135_000, 120_000, 100_000];
/// Where no threshold pays yet, one of these is advised to a user whose sessions have reached
/// [`GUARD_FROM`]. Such sessions grow to twice that on a model with a larger window.
const GUARDS: [u64; 3] = [170_000, 200_000, 270_000];
const GUARD_FROM: u64 = 120_000;
const OUTPUT_CAPS: [u64; 2] = [6000, 4000];
const IDLE_SIZES: [u64; 3] = [200_000, 150_000, 100_000];
const KEEP_WARM_REQUESTS: [u32; 3] = [1, 2, 4];

/// What a setting has to save at list prices, on top of those before it.
const WORTHWHILE: f64 = 0.015;
/// What it may lose in either half of the days, under any price weight.
const NOISE: f64 = 0.005;
/// A gentler value is taken unless a harsher one saves this much more.
const WORTH_MORE_DETAIL: f64 = 0.01;

/// The share of the best threshold's saving that the balanced preset has to get.
const MOST: f64 = 0.8;
/// It goes below this share of the host's default only for a user who can save this much. Such a threshold
/// adds few summaries to short sessions, but very many once they grow.
const GENTLE: f64 = 0.5;
const WORTH_MANY_SUMMARIES: f64 = 0.1;
/// A threshold that is in force stays while it has this share of it, or until another saves this much more.
const STILL_MOST: f64 = 0.6;
const REAL_GAIN: f64 = 0.03;
const FAR_BETTER: f64 = 0.05;

/// What a search is to find.
#[derive(Clone, Copy)]
pub struct Goal<'a> {
    pub preset: Preset,
    pub own_threshold: Option<u64>,
    pub may_be_automatic: bool,
    pub standing: &'a Standing,
}

impl Goal<'_> {
    /// What is settled without a search.
    pub fn given(&self) -> Vec<Setting> {
        if self.preset == Preset::Light {
            return Vec::new();
        }
        let is_a_threshold = |it: &Setting| {
            matches!(it, Setting::CompactAt(_) | Setting::ModelCompactsAt(..) | Setting::Automatic)
        };
        let kept = self.standing.under(self.preset).filter(|it| !it.is_light());
        let is_users_choice = self.own_threshold.is_some() || self.standing.is_own_threshold;
        let kept = kept.filter(|it| !(is_users_choice && is_a_threshold(it)));
        self.own_threshold.map(Setting::CompactAt).into_iter().chain(kept.cloned()).collect()
    }
}

/// The settings that do best on these days, besides the light ones.
pub fn best(trial: &Trial, days: Days, goal: Goal) -> Vec<Setting> {
    if goal.preset == Preset::Light {
        return Vec::new();
    }
    let mut search = Search { trial, days, goal, chosen: Vec::new() };
    if goal.own_threshold.is_none() {
        search.add_threshold();
    }
    for given in goal.given() {
        search.keep(given);
    }
    if goal.preset == Preset::Max {
        search.add_all_else();
    }
    search.chosen
}

/// The harshest value of each lever that this host and preset have, which no value of the user's own makes needless.
pub fn one_of_each(host: Host, preset: Preset) -> Vec<Setting> {
    let mut all =
        Vec::from_iter((preset > Preset::Light).then_some(Setting::CompactAt(LEAST_THRESHOLD)));
    if preset == Preset::Max {
        all.extend([Setting::OutputCap(OUTPUT_CAPS[1]), Setting::IdleCompactAt(IDLE_SIZES[2])]);
        all.extend(host.has_mods().then_some(Setting::KeepWarm(KEEP_WARM_REQUESTS[2])));
        all.extend(octet_transcript::format(host).has_cache_life().then_some(Setting::LongCache));
    }
    all
}

/// Where the user's own file has the host compact, if nothing else has a say in it.
fn own_threshold(trial: &Trial) -> Option<u64> {
    let Compaction { at, origins, .. } =
        trial.reach.places.general.compaction(&Model::largest(None));
    at.filter(|_| matches!(&origins[..], [only] if only.scope == Scope::User))
}

struct Search<'a, 'history> {
    trial: &'a Trial<'history>,
    days: Days,
    goal: Goal<'a>,
    chosen: Vec<Setting>,
}

impl Search<'_, '_> {
    fn is_sensible(&self) -> impl Fn(&u64) -> bool + use<> {
        let sizes =
            compaction::lowest_threshold(self.trial.high_floor())..self.trial.largest_context();
        move |size| sizes.contains(size)
    }

    /// The gentlest first.
    fn thresholds(&self) -> Vec<u64> {
        let mut sizes = Vec::from(THRESHOLDS);
        // A lower size than the user's own is all that can be had, besides that size itself.
        sizes.extend(own_threshold(self.trial).filter(|own| !THRESHOLDS.contains(own)));
        sizes.sort_unstable_by_key(|size| std::cmp::Reverse(*size));
        sizes.retain(self.is_sensible());
        sizes
    }

    fn add_threshold(&mut self) {
        let mut least_guard = compaction::lowest_threshold(self.trial.high_floor());
        if self.goal.preset == Preset::Balanced {
            self.add_gentle_threshold();
            least_guard = least_guard.max(self.least_gentle_threshold());
        } else {
            self.add_one_of(self.thresholds().into_iter().map(Setting::CompactAt));
            if self.goal.may_be_automatic && self.trial.is_open(&Setting::Automatic) {
                self.weigh_the_automatic_rule();
            }
        }
        if self.chosen.is_empty() && self.trial.largest_context() >= GUARD_FROM {
            self.add_guard(GUARDS.into_iter().filter(|size| *size >= least_guard));
        }
    }

    fn least_gentle_threshold(&self) -> u64 {
        (self.trial.host.default_threshold().0 as f64 * GENTLE) as u64
    }

    fn add_gentle_threshold(&mut self) {
        let mut sizes = self.thresholds();
        let saving =
            |size: &u64| self.trial.score(&[Setting::CompactAt(*size)]).shares(self.days).list;
        if sizes.iter().all(|size| saving(size) < WORTH_MANY_SUMMARIES) {
            sizes.retain(|size| *size >= self.least_gentle_threshold());
        }
        let enough = |most: f64| (most * MOST).min(most - WORTH_MORE_DETAIL);
        self.add_gentlest(sizes.into_iter().map(Setting::CompactAt), enough);
    }

    fn add_all_else(&mut self) {
        let trial = self.trial;
        if self.goal.own_threshold.is_none() && !self.chosen.contains(&Setting::Automatic) {
            let thresholds = self.thresholds();
            for model in trial.main_models() {
                self.add_one_of(
                    thresholds.iter().map(|size| Setting::ModelCompactsAt(model, *size)),
                );
            }
        }
        self.add_one_of(OUTPUT_CAPS.map(Setting::OutputCap));
        if octet_transcript::format(trial.host).has_cache_life() && trial.buys_short_cache() {
            self.add_one_of([Setting::LongCache]);
        }
        let keep_warm = KEEP_WARM_REQUESTS.into_iter().filter(|_| trial.host.has_mods());
        let idle = IDLE_SIZES.into_iter().filter(self.is_sensible());
        self.add_one_of(keep_warm.map(Setting::KeepWarm).chain(idle.map(Setting::IdleCompactAt)));
    }

    /// Takes a setting that is in force, unless a rival that has just been chosen is a real gain.
    fn keep(&mut self, setting: Setting) {
        match self.chosen.iter().position(|rival| rival.is_a_rival_of(&setting)) {
            Some(rival) if self.is_real_gain(&self.chosen[rival], &setting) => {}
            Some(rival) => self.chosen[rival] = setting,
            None => self.chosen.push(setting),
        }
    }

    fn is_real_gain(&self, new: &Setting, old: &Setting) -> bool {
        let Goal { preset, standing, .. } = self.goal;
        let [new, old] = [new, old].map(|it| self.trial.score(std::slice::from_ref(it)));
        let [new, old] = [new, old].map(|score| standing.saved + score.shares(self.days).list);
        match preset {
            _ if standing.preset != Some(preset) => new > old,
            Preset::Balanced => new - old >= REAL_GAIN && old < new / MOST * STILL_MOST,
            _ => new - old >= REAL_GAIN,
        }
    }

    /// Adds the best of some alternatives, which are given gentlest first, if any is worth it.
    fn add_one_of(&mut self, alternatives: impl IntoIterator<Item = Setting>) {
        self.add_gentlest(alternatives, |most| most - WORTH_MORE_DETAIL);
    }

    /// Adds the first that is worth it and has the merit which is `enough`, given that of the best.
    fn add_gentlest(
        &mut self,
        alternatives: impl IntoIterator<Item = Setting>,
        enough: fn(f64) -> f64,
    ) {
        let without = self.trial.score(&self.chosen);
        let is_open = |setting: &Setting| {
            self.trial.is_open(setting) && !self.chosen.iter().any(|it| it.is_a_rival_of(setting))
        };
        let judged = |setting: Setting| {
            let with =
                self.trial.score(&[&self.chosen[..], std::slice::from_ref(&setting)].concat());
            Some((setting, self.merit(&without, &with)?))
        };
        let good = Vec::from_iter(alternatives.into_iter().filter(is_open).filter_map(judged));
        let most = good.iter().map(|(_, merit)| *merit).fold(0.0, f64::max);
        let gentlest = good.into_iter().find(|(_, merit)| *merit >= enough(most));
        self.chosen.extend(gentlest.map(|(setting, _)| setting));
    }

    /// The host's threshold acts in every session. Octet's rule acts only where someone is watching and a
    /// route is open, so it takes the threshold's place only if it does far better.
    fn weigh_the_automatic_rule(&mut self) {
        let untuned = self.trial.score(&[]);
        let merit =
            |settings: &[Setting]| self.merit(&untuned, &self.trial.score(settings)).unwrap_or(0.0);
        if merit(&[Setting::Automatic]) >= merit(&self.chosen) + FAR_BETTER {
            self.chosen = vec![Setting::Automatic];
        }
    }

    /// Adds the first of these thresholds that would have lost nothing in any case.
    fn add_guard(&mut self, sizes: impl Iterator<Item = u64>) {
        let is_harmless = |guard: &Setting| {
            self.trial.score(std::slice::from_ref(guard)).shares(self.days).worst() >= -1e-9
        };
        let guard =
            sizes.map(Setting::CompactAt).filter(|it| self.trial.is_open(it)).find(is_harmless);
        self.chosen.extend(guard);
    }

    /// The mean of what a setting adds in the four cases. `None` if it adds too little, loses under
    /// some weight, or could lose more in the wary case than it usually gains.
    fn merit(&self, without: &Score, with: &Score) -> Option<f64> {
        let holds_on = |half| with.gains_over(without, half).worst_weight() >= -NOISE;
        let gains = with.gains_over(without, self.days);
        let is_good = gains.list >= WORTHWHILE
            && gains.worst_weight() >= 0.0
            && gains.wary >= -gains.list
            && (self.days != Days::All || (holds_on(Days::Earlier) && holds_on(Days::Later)));
        is_good.then(|| (gains.list + gains.newest_model + gains.limit + gains.wary) / 4.0)
    }
}
