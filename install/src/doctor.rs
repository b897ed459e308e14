//! `octet doctor`: what is wrong with an installation, and what to do about it.
//!
//! It repairs nothing. Each module below looks at one side, and adds to a [`Report`].

mod commands;
mod history;
mod hosts;
mod in_force;
mod installed;
mod predecessors;

use anyhow::Result;
use octet_cli::{self as cli, Format};
use octet_common::Home;
use octet_host::Host;

use crate::{
    findings::Report,
    plan::Plan,
    record::Record,
    target::{Scope, Target},
};

pub fn run(home: &Home, only: Option<Host>, format: Format) -> Result<u8> {
    let report = examine(home, only)?;
    if format == Format::Json {
        cli::print_json(&report)?;
    } else {
        // Not escaped, since it has colours.
        cli::print(&report.text())?;
    }
    Ok(u8::from(!report.ok))
}

pub fn has_recent_errors(home: &Home) -> bool {
    let mut report = Report::default();
    history::errors(home, &mut report).is_err() || !report.is_empty()
}

fn examine(home: &Home, only: Option<Host>) -> Result<Report> {
    let (mut report, mut later) = (Report::default(), Report::default());
    // Before the hooks are run, which may add to the log.
    later.check("errors", |report| history::errors(home, report));
    let mut targets = Target::all_here()?;
    targets.retain(|target| only.is_none_or(|only| only == target.host));
    let all = targets.clone();
    targets.retain(|target| installed::stays_inside(target, &mut report));
    targets.retain(|target| !target.registered(&Plan::default()).is_empty());
    if targets.is_empty() {
        let elsewhere = Record::load(home)
            .is_ok_and(|record| record.targets().any(|it| it.scope == Scope::Project));
        let remedy = if elsewhere {
            "Run doctor in the project that has it, or octet install"
        } else {
            "octet install"
        };
        report.fail("hooks", "Octet is not registered with a host here".into(), remedy);
    } else {
        report.check("binaries", |report| installed::binaries(home, &targets, report));
    }
    for target in &targets {
        report.check("hooks", |report| {
            installed::registrations(home, target, report)?;
            commands::run_all(home, target, report)
        });
    }
    for host in Host::ALL {
        let own = Vec::from_iter(targets.iter().filter(|target| target.host == host));
        if !own.is_empty() {
            hosts::examine(host, &own, &mut report);
            report.check("compaction", |report| in_force::compaction(home, host, report));
        }
    }
    report.check("settings", |report| Ok(installed::settings(home, report)));
    report.check("prices", |report| history::prices(home, only, report));
    report.check("predecessors", |report| Ok(predecessors::find(&all, report)));
    report.append(later);
    Ok(report)
}
