//! Bare `octet`: one screen with how things stand, and the one next step.

mod health;
mod saving;
mod week;

use std::{mem::ManuallyDrop, thread};

use anyhow::Result;
use octet_cli::{Format, Output};
use octet_common::{Home, Timestamp, settings::Settings};
use octet_ledger::{History, Period, Query, allowances};
use octet_replay::{Own, savings::Saved, tune::Prospect};
use serde::Serialize;

use self::{health::Health, saving::Saving, week::Week};
use crate::{advice, tune};

#[derive(Serialize)]
struct Overview {
    health: Health,
    week: Option<Week>,
    saved: Option<Saving>,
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
    let last_week = Period::last_week(Timestamp::now())?;
    let loaded = tune::load_history(own, &Query::default()).and_then(|history| {
        // The program ends next, which frees a history faster than dropping its many small parts.
        let history = ManuallyDrop::new(history);
        Ok((figures(own, &history, last_week)?, history))
    });
    let failure = loaded.as_ref().err().map(|error| format!("{error:#}")).unwrap_or_default();
    let (figures, history) = loaded.ok().unzip();
    let (mut week, saved) = figures.unzip();
    let prospect = || Prospect::saving(&Prospect::all(history.as_deref()?, own).ok()?);
    let next = next_step(&octet, &health, week.as_ref(), prospect);
    if let (true, Some(week), Some(mut history)) = (as_json, &mut week, history) {
        history.set_period(last_week);
        week.saved_usd = Saved::of(own, &history)?.net_usd();
    }
    let format = if as_json { Format::Json } else { Format::Text };
    octet_cli::show(&Overview { health, week, saved, next, failure, octet }, format)
}

/// The limits and the savings each go through all calls, so they do so side by side.
fn figures(own: Own, history: &History, last_week: Period) -> Result<(Week, Saving)> {
    let home = own.home;
    thread::scope(|scope| {
        // Settings cannot be shared between threads.
        let saved =
            scope.spawn(|| Saved::of(Own { home, settings: &Settings::load(home) }, history));
        let allowances = allowances::of(history);
        let mut week = Week::of(own, history, &allowances, last_week);
        let saved = saved.join().expect("a panic ends the program")?;
        week.should_undo_tune = saved.should_undo_a_tune();
        Ok((week, Saving::of(&saved, history, &allowances)))
    })
}

impl Output for Overview {
    fn text(&self) -> String {
        let Overview { health, week, saved, next, failure, octet } = self;
        let week = match week.as_ref().zip(saved.as_ref()) {
            Some((week, saved)) => week.text(saved),
            None => format!("There are no figures: {failure}.\n"),
        };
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
