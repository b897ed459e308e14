//! `octet tune`: applies what `usage-checkup tune` advises, and takes it back.
//!
//! [`wanted`] turns the advice into keys of the hosts' files and of ours. [`apply`] and [`undo`] plan
//! the changes to those [`file`]s, and keep the record that an undo needs.

mod apply;
mod file;
mod undo;
mod wanted;

use std::{
    collections::BTreeMap,
    process::{Command, Stdio},
};

use anyhow::{Context, Result, ensure};
use octet_common::{Home, Host, cli};
use octet_session::tuning::{Levers, Tunes};
use serde::Deserialize;

use crate::{binaries, options::Options};

const ADVISER: &str = "usage-checkup";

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
        return cli::print_escaped(&format!("\n{}", shown.account(&[])));
    }
    cli::print_escaped(&format!("\nThe changes:\n{}", shown.account(&[])))?;
    if request.dry_run || cli::confirm("", request.yes).is_err() {
        return cli::print("\nNothing was written. To apply this: octet tune --yes");
    }
    let as_shown = || {
        let plan = apply::plan(home, &advice)?;
        ensure!(plan.done == shown.done, "the settings have just changed; try again");
        Ok(plan)
    };
    crate::apply(home, as_shown)?;
    cli::print(
        "\nDone. Sessions that start from now on have these settings.\nAfter a day's work, usage-checkup savings shows what they saved. To undo: octet tune --undo",
    )
}

/// For the end of an install. Without advice an install has still succeeded.
pub fn suggest(home: &Home) -> Result<()> {
    if !home.has(ADVISER) {
        return Ok(());
    }
    let has_logs = |host: Host| {
        let folders = host.traits().log_folders.iter();
        host.folder().is_ok_and(|own| folders.map(|(name, _)| own.join(name)).any(|it| it.is_dir()))
    };
    let has_history = Host::ALL.into_iter().any(has_logs);
    let mut advice =
        if has_history { advice(home, None).unwrap_or_default() } else { BTreeMap::new() };
    advice.retain(|_, advice| advice.saving_percent > 0.0);
    if advice.is_empty() {
        return cli::print(
            "\nYour history shows no setting worth changing yet. To look again after a few days: octet tune",
        );
    }
    if apply::plan(home, &advice).is_ok_and(|plan| plan.changes.is_empty()) {
        return Ok(());
    }
    let figures =
        advice.iter().map(|(host, advice)| format!("{:.0}% on {host}", advice.saving_percent));
    let figures = Vec::from_iter(figures).join(" and ");
    cli::print(&format!(
        "\nOn your own history, other settings would have saved about {figures}. To see and apply them: octet tune"
    ))
}

pub fn undo_before_uninstall(home: &Home, options: &Options) -> Result<()> {
    let is_affected = |host| options.hosts.is_empty() || options.hosts.contains(&host);
    match Tunes::load(home)?.tunes.iter().any(|tune| is_affected(tune.host)) {
        true => take_back(home, &options.hosts, options.dry_run),
        false => Ok(()),
    }
}

fn take_back(home: &Home, hosts: &[Host], is_dry_run: bool) -> Result<()> {
    let make_plan = || undo::plan(home, hosts);
    if is_dry_run {
        return cli::print_escaped(&make_plan()?.preview());
    }
    let (plan, _) = crate::apply(home, make_plan)?;
    cli::print_escaped(&plan.account(&[]))
}

/// For each host that has a history.
fn advice(home: &Home, host: Option<Host>) -> Result<BTreeMap<Host, Advice>> {
    let program = binaries::this_program()?.with_file_name("");
    let mut adviser = Command::new(binaries::path(&program, ADVISER));
    adviser.arg("--home").arg(home.path()).args(["tune", "--json"]);
    adviser.args(host.iter().flat_map(|host| ["--host", host.id()]));
    let output = adviser.stdin(Stdio::null()).stderr(Stdio::inherit()).output();
    let output =
        output.with_context(|| format!("tune needs {ADVISER} beside octet; install it too"))?;
    ensure!(output.status.success(), "{ADVISER} could not read your history");
    let by_host: BTreeMap<Host, Option<Advice>> = serde_json::from_slice(&output.stdout)?;
    Ok(by_host.into_iter().filter_map(|(host, advice)| Some((host, advice?))).collect())
}
