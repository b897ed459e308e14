//! `octet tune`: applies what `usage-checkup tune` advises, and takes it back.
//!
//! [`wanted`] turns the advice into keys of the hosts' files and of ours. [`apply`] and [`undo`] plan
//! the changes to those files, and keep the record that an undo needs.

mod apply;
mod undo;
mod wanted;

use std::collections::BTreeMap;

use anyhow::{Result, ensure};
use octet_cli as cli;
use octet_common::Home;
use octet_host::Host;
use octet_session::tuning::{Levers, Tunes};
use serde::Deserialize;

pub use self::undo::{Extent, plan as plan_undo};
use crate::{
    forward,
    plan::{self, Plan},
    record::Record,
};

pub struct Request {
    pub host: Option<Host>,
    pub yes: bool,
    pub dry_run: bool,
    pub undo: bool,
}

#[derive(Deserialize)]
struct Advice {
    #[serde(flatten)]
    levers: Levers,
    saving_percent: f64,
    text: String,
}

pub fn run(home: &Home, request: &Request) -> Result<()> {
    if request.undo {
        return take_back(home, &Vec::from_iter(request.host), request.dry_run);
    }
    let advice = advice(home, request.host)?;
    if advice.is_empty() {
        return cli::print("No calls were found, so there is nothing to tune on yet.");
    }
    for advice in advice.values() {
        cli::print_escaped(&advice.text)?;
    }
    let shown = apply::plan(home, &advice)?;
    if shown.changes.is_empty() {
        return cli::print_escaped(&format!("\n{}", shown.account()));
    }
    cli::print_escaped(&format!("\nThe changes:\n{}", shown.account()))?;
    if request.dry_run || cli::confirm("", request.yes).is_err() {
        return cli::print("\nNothing was written. To apply this: octet tune --yes");
    }
    let as_shown = || {
        let plan = apply::plan(home, &advice)?;
        ensure!(plan.done == shown.done, "the settings have just changed; try again");
        Ok(plan)
    };
    plan::apply(home, as_shown)?;
    cli::print(
        "\nDone. Sessions that start from now on have these settings.\nAfter a day's work, octet savings shows what they saved. To undo: octet tune --undo",
    )
}

/// What a tune would save, as `31% on Claude Code`. `None` if there is nothing to gain or to change.
pub fn prospect(home: &Home) -> Option<String> {
    let has_logs = |host: Host| {
        let folders = octet_transcript::format(host).folders().iter();
        host.folder()
            .is_ok_and(|own| folders.map(|folder| own.join(folder.name)).any(|it| it.is_dir()))
    };
    Host::ALL.into_iter().find(|host| has_logs(*host))?;
    let mut advice = advice(home, None).ok()?;
    advice.retain(|_, advice| advice.saving_percent > 0.0);
    if advice.is_empty() || apply::plan(home, &advice).is_ok_and(|plan| plan.changes.is_empty()) {
        return None;
    }
    let figures =
        advice.iter().map(|(host, advice)| format!("{:.0}% on {host}", advice.saving_percent));
    Some(Vec::from_iter(figures).join(" and "))
}

fn take_back(home: &Home, hosts: &[Host], is_dry_run: bool) -> Result<()> {
    let make_plan = || {
        let mut plan = Plan::default();
        let had_tunes = Tunes::load(home)?.tunes.iter().any(|tune| is_among(hosts, tune.host));
        undo::plan(home, hosts, Extent::All, &mut Record::load(home)?, &mut plan)?;
        plan.idle = match had_tunes {
            false => "There is no tune to undo.",
            true if plan.todo.is_empty() => "The tuned settings were gone already.",
            true => "",
        };
        Ok(plan)
    };
    if is_dry_run {
        return cli::print_escaped(&make_plan()?.preview());
    }
    let plan = Plan { backups: Vec::new(), ..plan::apply(home, make_plan)? };
    cli::print_escaped(&plan.account())?;
    ensure!(plan.todo.is_empty(), "the tune is still in force where it says above");
    Ok(())
}

/// No hosts means all.
fn is_among(hosts: &[Host], host: Host) -> bool {
    hosts.is_empty() || hosts.contains(&host)
}

/// For each host that has a history.
fn advice(home: &Home, host: Option<Host>) -> Result<BTreeMap<Host, Advice>> {
    let mut arguments = vec!["tune"];
    arguments.extend(host.iter().flat_map(|host| ["--host", host.id()]));
    let by_host: BTreeMap<Host, Option<Advice>> = forward::report(home, &arguments)?;
    Ok(by_host.into_iter().filter_map(|(host, advice)| Some((host, advice?))).collect())
}
