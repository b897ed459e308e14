//! Bare `octet`: one screen with how things stand, and the one next step.

mod health;
mod week;

use anyhow::Result;
use octet_cli as cli;
use octet_common::Home;
use serde_json::json;

use self::{health::Health, week::Week};
use crate::{advice, tune};

pub fn run(home: &Home, as_json: bool) -> Result<()> {
    let (health, week) = (health::check(home)?, Week::load(home));
    let octet = advice::front_door(home);
    let next = next_step(home, &octet, &health, week.as_ref().ok());
    if as_json {
        return cli::print_json(&json!({"health": health, "week": week.ok(), "next": next}));
    }
    let week =
        week.map_or_else(|error| format!("There are no figures: {error:#}.\n"), |week| week.text());
    cli::print_escaped(&format!(
        "{}\n\n{week}\nNext: {next}\nAll commands: {octet} --help",
        heading(&health)
    ))
}

fn heading(Health { hosts, problem }: &Health) -> String {
    let hosts = Vec::from_iter(hosts.iter().map(ToString::to_string)).join(" and ");
    match problem {
        None => format!("Octet is working in {hosts}."),
        Some(problem) => format!("Octet needs a look. {}", problem.text),
    }
}

fn next_step(home: &Home, octet: &str, health: &Health, week: Option<&Week>) -> String {
    if let Some(problem) = &health.problem {
        return problem.remedy.clone();
    }
    if week.is_some_and(|week| week.should_undo_tune) {
        return format!("{octet} tune --undo, since the tuned settings have not paid.");
    }
    if let Some(saving) = tune::prospect(home) {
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
