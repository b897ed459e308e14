//! `octet uninstall`.

use anyhow::Result;
use octet_common::{Home, Host, cli};

use crate::{
    binaries::{self, OCTET, SETUP, SIDECAR},
    manifest::BINARIES,
    options::Options,
    plan::{Change, Plan},
    plugin,
    record::Record,
    target::{Scope, Target, Wanted},
};

pub fn run(home: &Home, options: &Options) -> Result<()> {
    if options.dry_run {
        return cli::print_escaped(&plan(home, options)?.preview());
    }
    let (mut plan, backups) = crate::apply(home, || plan(home, options))?;
    if !options.verbose && !plan.done.is_empty() {
        // What was taken out of a file is indented below the file's name.
        plan.done.retain(|line| !line.starts_with("  "));
        plan.done.insert(0, "Octet's entries are gone from these places:".into());
    }
    cli::print_escaped(&plan.account(&backups))
}

fn plan(home: &Home, options: &Options) -> Result<Plan> {
    let mut record = Record::load(home)?;
    let mut plan = Plan::default();
    let (mut released, mut needed) = (options.only.clone(), Vec::new());
    for (target, chosen) in targets(&record, options)? {
        let before = target.registered(&plan);
        if chosen {
            target.plan(&options.binaries(), &Wanted::default(), &mut record, &mut plan)?;
            if target.scope == Scope::Project && options.scope.is_none() && plan.edits(&target.path)
            {
                let folder = target.path.with_file_name("");
                plan.todo.push(format!(
                    "If your team shares {}, restore it with git and do not commit the removal.",
                    folder.display()
                ));
            }
            released.extend(before.into_iter().filter(|name| options.binaries().contains(name)));
        }
        needed.extend(target.registered(&plan).into_iter().map(|name| (name, target.path.clone())));
    }
    if !plan.done.is_empty() {
        plan.todo.push("Restart open sessions, which may still call the old hooks.".to_owned());
    }
    plan.changes.extend(record.change(home)?);

    // A binary without hooks is still a tool, so it stays until it is named or everything goes.
    if needed.is_empty() && options.only.is_empty() {
        released = BINARIES.to_vec();
    }
    let path = |name: &str| binaries::path(&home.bin(), name);
    let (mut going, staying): (Vec<_>, Vec<_>) = (BINARIES.iter().copied())
        .filter(|name| path(name).exists())
        .partition(|name| released.contains(name) && needed.iter().all(|(used, _)| used != name));
    let is_last = needed.is_empty() && staying.is_empty();
    if going.contains(&plugin::BINARY) && path(SIDECAR).exists() {
        going.push(SIDECAR);
        if octet_common::env("CODEX_CLI_PATH").is_some_and(|path| path.contains(SIDECAR)) {
            plan.todo.push("Unset CODEX_CLI_PATH, or ChatGPT Desktop cannot start Codex.".into());
        }
    }
    going.extend([OCTET, SETUP].into_iter().filter(|name| is_last && path(name).exists()));
    if !going.is_empty() {
        plan.changes.extend(going.iter().map(|name| Change::RemoveBinary(path(name))));
        plan.changes.push(Change::RemoveIfEmpty(home.bin()));
        plan.done.push(format!("Removed from {}: {}", home.bin().display(), going.join(", ")));
    }
    if is_last && home.state().exists() {
        plan.changes.push(Change::RemoveTree(home.state()));
        plan.done.push(format!("Removed {}", home.state().display()));
    }

    if plan.done.is_empty() {
        plan.idle = if plan.todo.is_empty() { "There was nothing to uninstall." } else { "" };
    } else if is_last {
        plan.done.extend(kept(home));
    } else {
        for name in staying.iter().filter(|name| released.contains(name)) {
            let user = needed.iter().find(|(used, _)| used == name);
            plan.done
                .extend(user.map(|(_, file)| format!("Kept {name}: {} uses it", file.display())));
        }
    }
    Ok(plan)
}

/// Every file known to hold hooks, and whether this run is to take them out of it.
fn targets(record: &Record, options: &Options) -> Result<Vec<(Target, bool)>> {
    let mut all: Vec<_> =
        record.targets().map(|target| (target, options.scope.is_none())).collect();
    for scope in [Scope::User, Scope::Project] {
        for host in Host::ALL {
            let target = Target::new(host, scope)?;
            // Hooks in a project that we never installed into may be the team's.
            let chosen = options.scope.unwrap_or(Scope::User) == scope;
            match all.iter_mut().find(|(known, _)| known.is(&target)) {
                Some((known, already)) => *already |= chosen && known.scope == scope,
                None => all.push((target, chosen)),
            }
        }
    }
    for (target, chosen) in &mut all {
        *chosen &= options.hosts.is_empty() || options.hosts.contains(&target.host);
    }
    Ok(all)
}

/// Names what stays in the home, if anything of the user's does.
fn kept(home: &Home) -> Option<String> {
    let ours = ["bin", "state", "install.json", "install.lock", "config.lock"];
    let entries = fs_err::read_dir(home.path()).ok()?.flatten();
    let mut names: Vec<_> =
        entries.map(|entry| entry.file_name().to_string_lossy().into_owned()).collect();
    names.retain(|name| !ours.contains(&name.as_str()));
    names.sort();
    (!names.is_empty()).then(|| format!("Kept in {}: {}", home.path().display(), names.join(", ")))
}
