//! The levers that lose no detail, which every preset has. One short session is history enough.

use std::collections::BTreeSet;

use octet_common::settings::catalog;
use octet_host::{Host, Lever};
use octet_ledger::Log;
use octet_transcript::record::PartKind;

use super::trial::{Days, Trial};
use crate::{
    lean,
    overhead::{self, Part},
    setting::Setting,
};

/// These cost no detail, so far less is enough than for the other levers.
const WORTH_SHORTENING: f64 = 0.001;
/// A tool is rare if at most one in so many sessions has called it.
const RARE: usize = 20;

/// `standing` is what earlier tunes have left in force. The logs since then no longer show what it saves.
pub fn settings(trial: &Trial, parts: &[Part], standing: &[Setting]) -> Vec<Setting> {
    let stands = |setting: &Setting| standing.iter().any(|old| old.is_a_rival_of(setting));
    let pays = |setting: &Setting| {
        trial.score(std::slice::from_ref(setting)).shares(Days::All).list >= WORTH_SHORTENING
    };
    let has_own_list = trial.reach.own.settings.given(catalog::DEFERRED_TOOLS.spec.key).is_some();
    let is_advised = |setting: &Setting| match setting {
        Setting::NameOnly(names) | Setting::DeferTools(names) if names.is_empty() => false,
        Setting::DeferTools(_) if has_own_list => stands(setting),
        // Whoever gets none gives up nothing, and a history may be too short to have any.
        Setting::NoSuggestions => trial.reach.has_a_way(Lever::NoSuggestions),
        Setting::NoPersonality if !trial.reach.has_a_way(Lever::NoPersonality) => false,
        _ => stands(setting) || pays(setting),
    };
    let candidates = [
        Setting::DeferTools(rare_tools(trial)),
        Setting::NameOnly(unused_skills(trial, parts, standing)),
        Setting::NoSuggestions,
        Setting::NoPersonality,
    ];
    candidates.into_iter().filter(|it| trial.reach.allows(it) && is_advised(it)).collect()
}

/// To ask what keeps a lever from acting.
pub fn one_of_each(host: Host) -> Vec<Setting> {
    let mut all = vec![Setting::NoSuggestions];
    all.extend((!host.rare_tools().is_empty()).then(|| Setting::DeferTools(Vec::new())));
    all
}

fn sessions<'a>(trial: &'a Trial) -> impl Iterator<Item = &'a Log> {
    trial.history.logs.iter().filter(|log| log.host == trial.host && !log.is_subagent)
}

fn rare_tools(trial: &Trial) -> Vec<String> {
    let most = sessions(trial).count() / RARE;
    let uses = |tool: &str| overhead::logs_using(trial.history, trial.host, PartKind::Tools, tool);
    let tools = trial.host.rare_tools().iter().map(|tool| tool.name);
    tools.filter(|tool| uses(tool) <= most).map(str::to_owned).collect()
}

/// The user's own skills get time to be used. Those that come with the host were not the user's choice.
fn unused_skills(trial: &Trial, parts: &[Part], standing: &[Setting]) -> Vec<String> {
    let is_listed = |skill: &&str| sessions(trial).any(|log| lean::may_list(log, skill));
    let bundled = trial.host.bundled_skills().iter().map(|skill| skill.name);
    let mut skills = BTreeSet::from_iter(bundled.filter(is_listed));
    for setting in standing {
        if let Setting::NameOnly(old) = setting {
            skills.extend(old.iter().map(String::as_str));
        }
    }
    skills.retain(|it| overhead::logs_using(trial.history, trial.host, PartKind::Skill, it) == 0);
    skills.extend(overhead::unused_skills(parts, trial.host));
    skills.retain(|skill| trial.reach.has_a_way(Lever::NameOnly(skill)));
    skills.into_iter().map(str::to_owned).collect()
}
