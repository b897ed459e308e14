//! Bare `octet`: one screen with how things stand, and the one next step.

mod health;
mod week;

use std::mem::ManuallyDrop;

use anyhow::Result;
use octet_cli::{Format, Output};
use octet_common::{Home, Timestamp, settings::Settings};
use octet_ledger::{Period, Query};
use octet_replay::{Own, tune::Prospect};
use serde::Serialize;

use self::{health::Health, week::Week};
use crate::{advice, tune};

#[derive(Serialize)]
struct Overview {
    health: Health,
    week: Option<Week>,
    next: String,
    /// Why there is no week.
    #[serde(skip)]
    failure: String,
    /// How the user runs `octet`.
    #[serde(skip)]
    octet: String,
}

pub fn run(home: &Home, as_json: bool) -> Result<()> {
    let (health, octet) = (health::check(home)?, advice::front_door(home));
    let own = Own { home, settings: &Settings::load(home) };
    let query = Query { period: Period::last_week(Timestamp::now())?, ..Query::default() };
    let loaded = tune::load_history(own, &query).and_then(|it| Ok((Week::of(own, &it)?, it)));
    let failure = loaded.as_ref().err().map(|error| format!("{error:#}")).unwrap_or_default();
    let (week, history) = loaded.ok().unzip();
    // The program ends next, which frees a history faster than dropping its many small parts.
    let mut history = history.map(ManuallyDrop::new);
    let prospect = || {
        let history = history.as_deref_mut()?;
        history.set_period(Period::default());
        Prospect::saving(&Prospect::all(history, own).ok()?)
    };
    let next = next_step(&octet, &health, week.as_ref(), prospect);
    let format = if as_json { Format::Json } else { Format::Text };
    octet_cli::show(&Overview { health, week, next, failure, octet }, format)
}

impl Output for Overview {
    fn text(&self) -> String {
        let Overview { health, week, next, failure, octet } = self;
        let week = week.as_ref().map_or(format!("There are no figures: {failure}.\n"), Week::text);
        format!("{}\n\n{week}\nNext: {next}\nAll commands: {octet} --help", heading(health))
    }
}

fn heading(Health { hosts, problem }: &Health) -> String {
    let hosts = Vec::from_iter(hosts.iter().map(ToString::to_string)).join(" and ");
    match problem {
        None => format!("Octet is working in {hosts}."),
        Some(problem) => format!("Octet needs a look. {}", problem.text),
    }
}

fn next_step(
    octet: &str,
    health: &Health,
    week: Option<&Week>,
    prospect: impl FnOnce() -> Option<String>,
) -> String {
    if let Some(problem) = &health.problem {
        return problem.remedy.clone();
    }
    if week.is_some_and(|week| week.should_undo_tune) {
        return format!("{octet} tune --undo, since the tuned settings have not paid.");
    }
    if let Some(saving) = prospect() {
        return format!("{octet} tune, since other settings would have saved about {saving}.");
    }
    match week {
        Some(week) if week.limit_hits > 0 => {
            format!("{octet} limits, to see what used your limit.")
        }
        Some(week) if week.calls > 0 => format!("{octet} causes, to see where it went."),
        _ => "Work as usual, and look again after a day.".into(),
    }
}
