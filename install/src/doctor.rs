//! `octet doctor`: what is wrong with an installation, and what to do about it.
//!
//! It repairs nothing. Each module below looks at one side, and adds to a [`Report`].

mod commands;
mod history;
mod hosts;
mod in_force;
mod installed;
mod predecessors;
mod probe;

use anyhow::Result;
use octet_cli as cli;
use octet_common::{
    Home,
    text::{Colour, paint, printable},
};
use octet_host::Host;
use serde::Serialize;
use serde_json::json;

use crate::{
    plan::Plan,
    record::Record,
    target::{Scope, Target},
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
enum Level {
    Ok,
    /// Octet runs, and the user should know.
    Warn,
    /// A part of Octet does not run.
    Fail,
}

#[derive(Serialize)]
struct Finding {
    level: Level,
    check: &'static str,
    text: String,
    remedy: Option<String>,
}

#[derive(Default)]
struct Report(Vec<Finding>);

impl Report {
    fn ok(&mut self, check: &'static str, text: String) {
        self.0.push(Finding { level: Level::Ok, check, text, remedy: None });
    }

    fn warn(&mut self, check: &'static str, text: String, remedy: impl Into<String>) {
        self.0.push(Finding { level: Level::Warn, check, text, remedy: Some(remedy.into()) });
    }

    fn fail(&mut self, check: &'static str, text: String, remedy: impl Into<String>) {
        self.0.push(Finding { level: Level::Fail, check, text, remedy: Some(remedy.into()) });
    }

    /// Runs a check, and says that all is well if it had nothing to say.
    fn check(&mut self, check: &'static str, run: impl FnOnce(&mut Report) -> Result<String>) {
        let before = self.0.len();
        match run(self) {
            Ok(text) if self.0.len() == before => self.ok(check, text),
            Ok(_) => {}
            Err(error) => self.fail(check, format!("{error:#}"), "Fix that, and run doctor again"),
        }
    }
}

pub fn run(home: &Home, only: Option<Host>, as_json: bool) -> Result<u8> {
    let report = examine(home, only)?;
    let is_sound = report.0.iter().all(|finding| finding.level != Level::Fail);
    if as_json {
        cli::print_json(&json!({"ok": is_sound, "findings": report.0}))?;
    } else {
        cli::print(&report.0.iter().map(line).collect::<String>())?;
    }
    Ok(u8::from(!is_sound))
}

pub fn has_recent_errors(home: &Home) -> bool {
    let mut report = Report::default();
    history::errors(home, &mut report).is_err() || !report.0.is_empty()
}

fn examine(home: &Home, only: Option<Host>) -> Result<Report> {
    let (mut report, mut later) = (Report::default(), Report::default());
    // Before the hooks are run, which may add to the log.
    later.check("errors", |report| history::errors(home, report));
    let mut targets = Vec::<Target>::new();
    for host in Host::ALL.into_iter().filter(|host| only.is_none_or(|only| only == *host)) {
        let (user, project) = (Target::new(host, Scope::User)?, Target::new(host, Scope::Project)?);
        targets.extend(
            [Some(user.clone()), Some(project).filter(|it| !it.is(&user))].into_iter().flatten(),
        );
    }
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
    report.0.append(&mut later.0);
    Ok(report)
}

fn line(Finding { level, text, remedy, .. }: &Finding) -> String {
    let label = match level {
        Level::Ok => paint("ok  ", Colour::Green),
        Level::Warn => paint("warn", Colour::Yellow),
        Level::Fail => paint("FAIL", Colour::Red),
    };
    let remedy = remedy.iter().map(|it| format!("      To do: {}\n", printable(it)));
    format!("{label}  {}\n{}", printable(text), remedy.collect::<String>())
}
