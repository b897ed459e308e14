//! The binaries, registrations and settings on disk, against what this version would have.

use std::{collections::BTreeSet, process::Command};

use anyhow::Result;
use octet_common::{
    Home, process,
    settings::{Settings, catalog},
    text::count,
};

use crate::{
    advice, binaries, config,
    findings::Report,
    hosts,
    manifest::{self, Selection},
    merge::{Blanks, merge},
    plan::Plan,
    probe,
    record::Record,
    skills::Spelling,
    target::{Scope, Target},
};

const VERSION: &str = env!("CARGO_PKG_VERSION");

/// Whether a project's files can be examined without following a link out of it.
pub fn stays_inside(target: &Target, report: &mut Report) -> bool {
    let Err(error) = target.ensure_inside() else { return true };
    report.warn("hooks", format!("{error}, so it was not examined"), "Nothing, if you meant that");
    false
}

pub fn binaries(home: &Home, targets: &[Target], report: &mut Report) -> Result<String> {
    let names = BTreeSet::from_iter(targets.iter().flat_map(|it| it.registered(&Plan::default())));
    let (setup, bin) = (binaries::this_program()?, home.bin());
    let (mut missing, mut outdated) = (Vec::new(), Vec::new());
    for name in names.iter().copied() {
        let (ours, beside) =
            (binaries::path(&bin, name), binaries::path(&setup.with_file_name(""), name));
        // A team's portable hooks need no install of one's own.
        let elsewhere = process::on_path(name)
            .filter(|_| !ours.exists() && targets.iter().all(Target::is_portable));
        let ours = elsewhere.unwrap_or(ours);
        let mut ask = Command::new(&ours);
        ask.arg("--version");
        match probe::run(ask, "", None, 10).map(|it| it.stdout) {
            Err(_) => missing.push(name),
            Ok(said) if said.trim() != format!("{name} {VERSION}") => outdated.push(name),
            Ok(_) if beside.is_file() && !binaries::is_current(&beside, &ours)? => {
                outdated.push(name)
            }
            Ok(_) => {}
        }
    }
    let remedy = "Install again: cargo xtask install, or ./octet install in an unpacked release";
    if !missing.is_empty() {
        report.fail(
            "binaries",
            format!("Missing from {}, or unable to start: {}", bin.display(), missing.join(", ")),
            remedy,
        );
    }
    if !outdated.is_empty() {
        report.warn(
            "binaries",
            format!("Not of the same build as this octet {VERSION}: {}", outdated.join(", ")),
            remedy,
        );
    }
    Ok(format!("{} registered, of version {VERSION}", count(names.len() as u64, "hook program")))
}

pub fn registrations(home: &Home, target: &Target, report: &mut Report) -> Result<()> {
    let (mut plan, host) = (Plan::default(), target.host);
    let (names, spelling) = (
        target.registered(&plan),
        Spelling::new(host, Some(home).filter(|_| !target.is_portable())),
    );
    let selection =
        Selection::only(&names).with_server(hosts::of(host).serves_hooks(target, &plan));
    let wanted = manifest::hooks(host, &selection, spelling.home)?;
    let outcome = merge(&mut target.document()?, &mut Blanks::new(), host, &selection, &wanted)?;
    for (hooks, state) in [
        (outcome.added, "not registered"),
        (outcome.updated, "out of date"),
        (outcome.removed, "left over"),
    ] {
        if !hooks.is_empty() {
            report.warn(
                "hooks",
                format!("{host}: {state}: {}", hooks.join(", ")),
                target.reinstall(),
            );
        }
    }
    target.plan_files(&names, Some(spelling), false, &mut plan)?;
    if !plan.changes.is_empty() {
        let text = format!(
            "{host}: {} of Octet's skills and tools missing or out of date",
            count(plan.changes.len() as u64, "file")
        );
        report.warn("hooks", text, target.reinstall());
    }
    for left in &plan.todo {
        report.warn("hooks", format!("{host}: {left}"), "Nothing, if you meant that");
    }
    let plan = Plan::default();
    for obstacle in advice::obstacles(target, &plan)? {
        report.fail("hooks", obstacle, "Take that out of the file");
    }
    if target.scope == Scope::Project {
        for twice in advice::in_both_scopes(target, &Record::load(home)?, &plan)? {
            report.warn("hooks", twice, "Keep one of the two");
        }
    }
    Ok(())
}

pub fn settings(home: &Home, report: &mut Report) -> String {
    for problem in config::problems(home) {
        report.warn(
            "settings",
            problem,
            format!("Correct it in {} or the environment", home.config().display()),
        );
    }
    let settings = Settings::load(home);
    let silenced =
        Vec::from_iter(manifest::BINARIES.iter().copied().filter(|name| settings.is_off(name)));
    if settings.get(&catalog::OFF) {
        report.warn(
            "settings",
            "All hooks are switched off".into(),
            "octet on, and unset OCTET_OFF",
        );
    } else if let Some(first) = silenced.first() {
        report.warn(
            "settings",
            format!("Switched off: {}", silenced.join(", ")),
            format!("octet config reset {first}.off"),
        );
    }
    "The settings are valid".into()
}
