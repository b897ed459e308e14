//! What an install leaves for the user to do or to know.

use anyhow::Result;
use octet_common::{Home, Shell, process};
use octet_host::InForce;

use crate::{
    binaries::{self, OCTET},
    hosts,
    options::Options,
    plan::{self, Entries, Outcome, Plan, Verb},
    record::Record,
    target::{Scope, Target},
};

pub fn after_install(
    home: &Home,
    options: &Options,
    targets: &[Target],
    record: &Record,
    plan: &Plan,
) -> Result<Vec<String>> {
    let mut advice = Vec::from_iter(path(home, options.portable)?);
    for target in targets.iter().filter(|target| !target.registered(plan).is_empty()) {
        advice.extend(obstacles(target, plan)?);
        advice.extend(in_both_scopes(target, record, plan)?);
        if !plan.edits(&target.path) {
            continue;
        }
        if target.scope == Scope::Project && !options.portable {
            advice.push(format!(
                "{} now has paths of this machine. Before you share it, install again with --portable.",
                target.path.display()
            ));
        }
        advice.extend(trust(target, plan));
    }
    Ok(advice)
}

/// Only for a hook that is new or has changed. One that is merely removed asks nothing of the user.
pub fn trust(target: &Target, plan: &Plan) -> Vec<String> {
    let has_news = plan.done.iter().any(|outcome| match outcome {
        Outcome::Entries(Entries { path, changes, .. }) if *path == target.path => {
            changes.iter().any(|(verb, _)| *verb != Verb::Removed)
        }
        _ => false,
    });
    if has_news { hosts::of(target.host).how_to_trust(target) } else { Vec::new() }
}

fn is_on_path(home: &Home) -> bool {
    process::search_path().iter().any(|folder| plan::is_same_file(folder, &home.bin()))
}

/// What the user has to type to run `octet`.
pub fn front_door(home: &Home) -> String {
    if is_on_path(home) {
        return OCTET.to_owned();
    }
    if home.is_default() {
        return format!("~/.octet/bin/{OCTET}");
    }
    let program = binaries::path(&home.bin(), OCTET).display().to_string();
    Shell::SYSTEM.line(&[&program]).unwrap_or(program)
}

fn path(home: &Home, portable: bool) -> Result<Option<String>> {
    if is_on_path(home) {
        return Ok(None);
    }
    let why = if portable { "Portable hooks need Octet on PATH" } else { "To run octet by name" };
    let bin = home.bin().display().to_string();
    let folder = if home.is_default() { "~/.octet/bin".into() } else { Shell::Posix.word(&bin)? };
    Ok(Some(if cfg!(windows) {
        format!("{why}: add {bin} to Path in your account's environment variables.")
    } else if octet_common::env("SHELL").is_some_and(|shell| shell.ends_with("fish")) {
        format!("{why}: fish_add_path {folder}")
    } else {
        format!("{why}: put export PATH={folder}:\"$PATH\" in your shell's profile.")
    }))
}

/// Settings of the user's that get in the way of any hook.
pub fn obstacles(target: &Target, plan: &Plan) -> Result<Vec<String>> {
    // A file that cannot be read is the first of them.
    target.document_after(plan)?;
    let settings = InForce::general(target.host, None)?.in_folder(&std::env::current_dir()?);
    let mut found =
        Vec::from_iter(settings.hooks_off().map(|origin| format!("No hook runs under {origin}.")));
    found.extend(hosts::of(target.host).obstacles(target, &settings, plan)?);
    Ok(found)
}

pub fn in_both_scopes(target: &Target, record: &Record, plan: &Plan) -> Result<Vec<String>> {
    let mut others =
        vec![Target::new(target.host, Scope::User)?, Target::new(target.host, Scope::Project)?];
    others.extend(record.targets().filter(|known| known.host == target.host));
    others.retain(|other| other.scope != target.scope && !other.is(target));
    others.sort_by(|a, b| a.path.cmp(&b.path));
    others.dedup_by(|a, b| a.is(b));
    let here = target.registered(plan);
    others.retain(|other| other.registered(plan).iter().any(|name| here.contains(name)));
    let warning = |other: &Target| {
        format!(
            "Octet is in both {} and {}, so its hooks may run twice. Drop one with octet uninstall --scope user or --scope project.",
            target.path.display(),
            other.path.display()
        )
    };
    Ok(others.iter().map(warning).collect())
}
