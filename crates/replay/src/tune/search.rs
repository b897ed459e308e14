//! Choosing the settings, one lever after another.

use octet_host::{Compaction, Host, Model, Scope};
use octet_policy::compaction;

use super::trial::{Days, Score, Trial};
use crate::setting::Setting;

/// Not every host can be set below this.
const LEAST_THRESHOLD: u64 = 67_000;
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

const FAR_BETTER: f64 = 0.05;

/// The settings that do best on these days.
pub fn best(trial: &Trial, days: Days, may_be_automatic: bool) -> Vec<Setting> {
    let lowest = compaction::lowest_threshold(trial.high_floor());
    let largest = trial.largest_context();
    let is_sensible = |size: &u64| (lowest..largest).contains(size);
    let mut sizes = Vec::from(THRESHOLDS);
    // A lower size than the user's own is all that can be had, besides that size itself.
    sizes.extend(own_threshold(trial).filter(|own| !THRESHOLDS.contains(own)));
    sizes.sort_unstable_by_key(|size| std::cmp::Reverse(*size));
    let thresholds = || sizes.iter().copied().filter(is_sensible);
    let mut search = Search { trial, days, chosen: Vec::new() };

    search.add_one_of(thresholds().map(Setting::CompactAt));
    if may_be_automatic && trial.is_open(&Setting::Automatic) {
        search.weigh_the_automatic_rule();
    }
    if search.chosen.is_empty() && largest >= GUARD_FROM {
        search.add_guard(GUARDS.into_iter().filter(|size| *size >= lowest));
    }
    if !search.chosen.contains(&Setting::Automatic) {
        for model in trial.main_models() {
            search.add_one_of(thresholds().map(|size| Setting::ModelCompactsAt(model, size)));
        }
    }
    search.add_one_of(OUTPUT_CAPS.map(Setting::OutputCap));
    if octet_transcript::format(trial.host).has_cache_life() && trial.buys_short_cache() {
        search.add_one_of([Setting::LongCache]);
    }
    // A pause is either bridged or used for a compaction.
    let keep_warm =
        KEEP_WARM_REQUESTS.into_iter().filter(|_| trial.host.has_mods()).map(Setting::KeepWarm);
    search.add_one_of(
        keep_warm.chain(IDLE_SIZES.into_iter().filter(is_sensible).map(Setting::IdleCompactAt)),
    );
    search.chosen
}

/// The harshest value of each lever that this host has, which no value of the user's own makes needless.
pub fn one_of_each(host: Host) -> Vec<Setting> {
    let mut all = vec![
        Setting::CompactAt(LEAST_THRESHOLD),
        Setting::OutputCap(OUTPUT_CAPS[1]),
        Setting::IdleCompactAt(IDLE_SIZES[2]),
    ];
    all.extend(host.has_mods().then_some(Setting::KeepWarm(KEEP_WARM_REQUESTS[2])));
    all.extend(octet_transcript::format(host).has_cache_life().then_some(Setting::LongCache));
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
    chosen: Vec<Setting>,
}

impl Search<'_, '_> {
    /// Adds the best of some alternatives, which are given gentlest first, if any is worth it.
    fn add_one_of(&mut self, alternatives: impl IntoIterator<Item = Setting>) {
        let without = self.trial.score(&self.chosen);
        let judged = |setting: Setting| {
            let with =
                self.trial.score(&[&self.chosen[..], std::slice::from_ref(&setting)].concat());
            Some((setting, self.merit(&without, &with)?))
        };
        let good = Vec::from_iter(
            alternatives.into_iter().filter(|it| self.trial.is_open(it)).filter_map(judged),
        );
        let most = good.iter().map(|(_, merit)| *merit).fold(0.0, f64::max);
        let gentlest = good.into_iter().find(|(_, merit)| *merit >= most - WORTH_MORE_DETAIL);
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
