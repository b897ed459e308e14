//! What an install says: what will now happen, and what to try.

use std::collections::BTreeSet;

use anyhow::Result;
use octet_common::Home;
use octet_host::Slash;

use crate::{
    advice, forward,
    found::Found,
    plan::{Detail, Outcome, Plan},
    record::Record,
    skills::RULES,
    target::Target,
    tune,
};

/// With [`what_to_try`]. Only what is left for the user may go beyond it.
const MAX_LINES: usize = 12;
const LINES_TO_TRY: usize = 2;

/// What a user will notice of a binary, the most important first.
const PROMISES: [(&str, &str); 3] = [
    (
        "cache-age-gate",
        "ask before a prompt meets an expired cache, and say what each choice costs",
    ),
    ("saturation-check", "warn you as the context fills up, and once before you hit a usage limit"),
    ("nap-note", "save a handoff at a limit, so that you can go on in a clean session"),
];

pub fn of_install(home: &Home, targets: &[Target], plan: &Plan) -> Result<String> {
    let mut facts = Vec::from_iter(allowed(home, targets)?);
    let restored = plan.done.iter().filter(|it| matches!(it, Outcome::AbilitiesRestored(_)));
    facts.extend(restored.flat_map(|outcome| outcome.lines(Detail::Full)));
    if !plan.todo.is_empty() {
        facts.push("Left for you:".into());
        facts.extend(plan.todo.iter().map(|item| format!("  - {}", item.replace('\n', "\n    "))));
    }

    let installed = BTreeSet::from_iter(targets.iter().flat_map(|target| target.registered(plan)));
    let room = (MAX_LINES - LINES_TO_TRY - 1).saturating_sub(facts.join("\n").lines().count());
    let promises = PROMISES.iter().filter(|(binary, _)| installed.contains(binary)).take(room);
    let promises = Vec::from_iter(promises.map(|(_, promise)| format!("  - {promise}")));

    let set_up = targets.iter().filter(|target| !target.registered(plan).is_empty());
    let hosts = Vec::from_iter(set_up.map(|target| target.host.to_string())).join(" and ");
    let heading = match (hosts.is_empty(), promises.is_empty()) {
        (true, _) => format!("Octet is in {}, and no host runs it yet.", home.bin().display()),
        (false, true) => format!("Octet is installed for {hosts}. New sessions have it."),
        (false, false) => format!("Octet is installed for {hosts}. In new sessions it will:"),
    };
    Ok([vec![heading], promises, facts].concat().join("\n") + "\n")
}

/// The allow rules, by their commands.
fn allowed(home: &Home, targets: &[Target]) -> Result<Option<String>> {
    let record = Record::load(home)?;
    let mut found = targets.iter().filter_map(|target| record.files.get(&target.path));
    let Some(Found { host, rules: added, .. }) = found.find(|it| !it.rules.is_empty()) else {
        return Ok(None);
    };
    let binaries = BTreeSet::from_iter(added.values().map(String::as_str));
    let commands = |binary: &&str| {
        let is_added = |words: &&str| {
            added.iter().any(|(rule, of)| of == *binary && rule.ends_with(&format!(" {words})")))
        };
        let own = RULES
            .iter()
            .filter(|rule| rule.binary == *binary)
            .map(|rule| rule.words)
            .filter(is_added);
        match Vec::from_iter(own.map(|words| words.trim_end_matches(" *"))).join(", ") {
            words if words.is_empty() => format!("{binary}'s tools"),
            words => format!("{binary} {words}"),
        }
    };
    let list = Vec::from_iter(binaries.iter().map(commands)).join("; ");
    Ok(Some(format!(
        "{host} may now run these commands for notes and findings without asking:\n  {list}"
    )))
}

/// It ends with this user's own figure, if their history has one.
pub fn what_to_try(home: &Home, targets: &[Target]) -> String {
    let octet = advice::front_door(home);
    let help = targets.first().filter(|_| home.has("nap-note"));
    let help = help.map(|target| format!(", or {} in a session", Slash::Help.on(target.host)));
    let tip = format!("Try {octet} in a terminal{}.\n", help.unwrap_or_default());
    if !home.has(forward::REPORTER) {
        return tip;
    }
    tip + &match tune::prospect(home) {
        Some(saving) => format!(
            "On your own history, other settings would have saved about {saving}. To see and apply them: {octet} tune"
        ),
        None => format!(
            "Your history shows no setting to change now. To look again after a few days: {octet} tune"
        ),
    }
}
