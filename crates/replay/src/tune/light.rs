//! The levers that lose no detail, which every preset has.

use octet_host::Lever;

use super::trial::{Days, Trial};
use crate::{
    overhead::{self, Part},
    setting::Setting,
};

/// What was never used costs no detail, so far less is enough.
const WORTH_SHORTENING: f64 = 0.001;

pub fn settings(trial: &Trial, parts: &[Part]) -> Vec<Setting> {
    let mut unused = overhead::unused_skills(parts, trial.host);
    unused.retain(|skill| trial.reach.has_a_way(Lever::NameOnly(skill)));
    let name_only = vec![Setting::NameOnly(unused.into_iter().map(str::to_owned).collect())];
    let is_worthwhile = trial.score(&name_only).shares(Days::All).list >= WORTH_SHORTENING;
    if is_worthwhile { name_only } else { Vec::new() }
}
