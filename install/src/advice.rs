//! What an install leaves for the user to do or to know.

use std::path::Path;

use anyhow::Result;
use octet_common::{Home, Shell, files, process};
use octet_host::{Host, InForce};
use serde_json::Value;

use crate::{
    binaries::{self, OCTET},
    json::Document,
    options::Options,
    plan::Plan,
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
        if target.host.needs_trust() {
            advice.push(
                "In Codex, run /hooks and trust Octet's hooks. Until then they do not run.".into(),
            );
            if target.scope == Scope::Project {
                advice.push("Codex loads a project's hooks only if you trust the project.".into());
            }
        }
    }
    Ok(advice)
}

fn is_on_path(home: &Home) -> bool {
    let real = |folder: &Path| files::canonical(folder).unwrap_or(folder.to_owned());
    process::search_path().iter().any(|folder| real(folder) == real(&home.bin()))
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
    let document = Document::parse(&plan.text_after(&target.path).unwrap_or_default())?;
    let (shown, mut found) = (target.path.display(), Vec::new());
    let settings = InForce::general(target.host, None)?.in_folder(&std::env::current_dir()?);
    found.extend(settings.hooks_off().map(|origin| format!("No hook runs under {origin}.")));
    if target.host == Host::Claude {
        return Ok(found);
    }
    let keys = document.get("").and_then(Value::as_object).into_iter().flat_map(|top| top.keys());
    for key in keys.filter(|key| !["hooks", "description"].contains(&key.as_str())) {
        found.push(format!("Remove {key:?} from {shown}: it makes Codex ignore the whole file."));
    }
    let config = target.path.with_file_name("config.toml");
    let beside = settings.layers().iter().find(|layer| layer.file.as_ref() == Some(&config));
    let events = beside.and_then(|layer| layer.values["hooks"].as_object());
    if events.is_some_and(|events| events.values().any(Value::is_array)) && plan.edits(&target.path)
    {
        found.push(format!(
            "{} has hooks too. Codex warns about that, and runs both.",
            config.display()
        ));
    }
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
