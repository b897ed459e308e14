//! Whether Octet is working, as far as files can tell. The doctor also starts the hooks and the hosts.

use anyhow::Result;
use octet_common::{
    Home, process,
    settings::{Settings, catalog},
};
use octet_host::Host;
use serde::Serialize;

use crate::{advice, doctor, hosts, plan::Plan, target::Target};

#[derive(Serialize)]
pub struct Health {
    /// Those that have Octet's hooks, for the user or for this project.
    pub hosts: Vec<Host>,
    pub problem: Option<Problem>,
}

#[derive(Serialize)]
pub struct Problem {
    pub text: String,
    /// What to do about it.
    pub remedy: String,
}

pub fn check(home: &Home) -> Result<Health> {
    let mut targets = Target::all_here()?;
    targets.retain(|target| !target.registered(&Plan::default()).is_empty());
    let mut hosts = Vec::from_iter(targets.iter().map(|target| target.host));
    hosts.dedup();
    Ok(Health { hosts, problem: first_problem(home, &targets) })
}

fn first_problem(home: &Home, targets: &[Target]) -> Option<Problem> {
    let problem = |text: String, remedy: String| Some(Problem { text, remedy });
    let (octet, plan) = (advice::front_door(home), Plan::default());
    if targets.is_empty() {
        return problem("It is not installed.".into(), "octet install".into());
    }
    if Settings::load(home).get(&catalog::OFF) {
        return problem("It is switched off.".into(), format!("{octet} on"));
    }
    let doctor = format!("{octet} doctor");
    for target in targets {
        let is_missing = |name: &&str| !home.has(name) && process::on_path(name).is_none();
        if let Some(name) = target.registered(&plan).into_iter().find(is_missing) {
            return problem(format!("{name} is missing."), doctor);
        }
        match advice::obstacles(target, &plan).map(|all| all.into_iter().next()) {
            Ok(None) => {}
            Ok(Some(obstacle)) => return problem(obstacle, doctor),
            Err(_) => return problem(format!("{} cannot be read.", target.path.display()), doctor),
        }
    }
    if let Some(Target { host, .. }) = targets.iter().find(|it| hosts::of(it.host).awaits_trust(it))
    {
        return problem(
            format!("{host} runs its hooks only once you trust them."),
            format!(
                "In {host}, run /hooks and trust them. If you do not use {host}: {octet} uninstall --host {}",
                host.id()
            ),
        );
    }
    doctor::has_recent_errors(home).then(|| Problem {
        text: "A hook has met an error in the last 7 days.".into(),
        remedy: doctor,
    })
}
