//! `octet uninstall`.

use std::path::PathBuf;

use anyhow::Result;
use octet_cli as cli;
use octet_common::Home;
use octet_host::Host;
use octet_session::inbox;

use crate::{
    advice,
    binaries::{self, FORMER_NAME, OCTET, QUEUE, SIDECAR},
    found::Found,
    hosts::{self, Wanted},
    manifest::BINARIES,
    options::Options,
    plan::{self, Change, Outcome, Plan},
    record::Record,
    target::{Scope, Target},
    tune::{self, Extent},
};

pub fn run(home: &Home, options: &Options) -> Result<()> {
    if options.dry_run {
        return cli::print_escaped(&plan(home, options)?.preview());
    }
    let own =
        [home.path().to_owned(), home.bin(), home.path().join("backups"), plan::lock_path(home)];
    own.iter().for_each(|path| plan::make_writable(path));
    let plan = plan::apply(home, || plan(home, options))?;
    cli::print_escaped(&if options.verbose { plan.account() } else { plan.account_of_removal() })
}

/// A file that still runs a binary once the plan is applied.
struct Use {
    binary: &'static str,
    file: PathBuf,
}

fn plan(home: &Home, options: &Options) -> Result<Plan> {
    let mut record = Record::load(home)?;
    let mut plan = Plan::default();
    // Nothing could take a tune back once this program is gone.
    let undoes_tunes = options.only.is_empty() && options.scope != Some(Scope::Project);
    if undoes_tunes {
        tune::plan_undo(home, &options.hosts, Extent::All, &mut record, &mut plan)?;
    }
    let (mut released, mut uses) = (options.only.clone(), Vec::new());
    for (target, chosen) in targets(&record, options)? {
        if chosen {
            let registered = target.registered(&plan).into_iter();
            released.extend(registered.filter(|name| options.binaries().contains(name)));
            clear(home, &target, options, &mut record, &mut plan)?;
        }
        let registered = target.registered(&plan).into_iter();
        uses.extend(registered.map(|binary| Use { binary, file: target.path.clone() }));
    }
    if plan.done.iter().any(|outcome| matches!(outcome, Outcome::Entries(_))) {
        plan.leave("Restart open sessions, which may still call the old hooks.".to_owned());
    }
    record.store(home, &mut plan)?;

    // A binary without hooks is still a tool, so it stays until it is named or everything goes.
    if uses.is_empty() && options.only.is_empty() {
        released = BINARIES.to_vec();
    }
    let use_of = |name: &str| uses.iter().find(|it| it.binary == name);
    let (going, staying): (Vec<_>, Vec<_>) = (BINARIES.iter().copied())
        .filter(|name| home.has(name))
        .partition(|name| released.contains(name) && use_of(name).is_none());
    let is_last = uses.is_empty() && staying.is_empty();
    // Even if a file that we may not write keeps some programs here.
    if is_last || (undoes_tunes && options.hosts.is_empty() && options.scope.is_none()) {
        remove_session_data(home, &mut plan);
    }
    remove_programs(home, going, is_last, &mut plan);

    if plan.done.is_empty() {
        plan.idle = if plan.todo.is_empty() { "There was nothing to uninstall." } else { "" };
    } else if is_last {
        plan.done.extend(kept(home, &plan));
    } else {
        let in_use =
            staying.iter().filter(|name| released.contains(name)).filter_map(|it| use_of(it));
        plan.done.extend(
            in_use.map(|it| Outcome::KeptProgram { name: it.binary, used_by: it.file.clone() }),
        );
    }
    Ok(plan)
}

/// Takes Octet's entries out of one host's folder.
fn clear(
    home: &Home,
    target: &Target,
    options: &Options,
    record: &mut Record,
    plan: &mut Plan,
) -> Result<()> {
    let folder = target.path.with_file_name("");
    let was_found = |found: &Found| found.missing.len() < 2 || target.scope == Scope::Project;
    let base = if target.scope == Scope::Project { folder.parent() } else { Some(&*folder) };
    if record.files.get(&target.path).is_some_and(was_found) && base.is_some_and(|it| !it.exists())
    {
        plan.leave(format!(
            "{} had Octet's hooks, and is no longer there. If it has moved, take them out in its new place.",
            folder.display()
        ));
    }
    // A hook that several binaries share is written anew for those that stay.
    let wanted = Wanted { home: Some(home).filter(|_| !target.is_portable()), ..Wanted::default() };
    target.plan(&options.binaries(), &wanted, record, plan)?;
    plan.todo.extend(advice::trust(target, plan));
    if target.scope == Scope::Project && options.scope.is_none() && plan.edits(&target.path) {
        plan.leave(format!(
            "If your team shares {}, restore it with git and do not commit the removal.",
            folder.display()
        ));
    }
    Ok(())
}

/// Prompts and drafts are not masked, and no hook will be there to delete them in time.
fn remove_session_data(home: &Home, plan: &mut Plan) {
    let mut folders = vec![home.state()];
    // Nothing of ours is written behind a link.
    folders.extend([home.prompts(), home.drafts()].into_iter().flatten());
    folders.extend(inbox::folders(home));
    folders.dedup();
    for folder in folders.into_iter().filter(|folder| folder.exists()) {
        plan.changes.push(Change::Remove(folder.clone()));
        plan.done.push(Outcome::Removed(folder));
    }
}

/// `octet` goes last of all, so that it is there to finish a run that was killed.
fn remove_programs(home: &Home, mut names: Vec<&'static str>, is_last: bool, plan: &mut Plan) {
    if home.has(SIDECAR) && (names.contains(&QUEUE) || !home.has(QUEUE)) {
        names.push(SIDECAR);
        plan.todo.extend(Host::ALL.into_iter().filter_map(|it| hosts::of(it).without_sidecar()));
    }
    let bin = home.bin();
    if is_last {
        let entries = fs_err::read_dir(&bin).into_iter().flatten().flatten();
        let leftovers = entries.map(|entry| entry.path()).filter(|it| binaries::is_leftover(it));
        plan.changes.extend(leftovers.map(Change::Remove));
        names.extend([FORMER_NAME, OCTET].into_iter().filter(|name| home.has(name)));
    }
    plan.changes.extend(names.iter().map(|name| Change::RemoveBinary(binaries::path(&bin, name))));
    if is_last && home.path().exists() {
        plan.changes.push(Change::RemoveIfEmpty(bin.clone()));
    }
    if !names.is_empty() {
        plan.done.push(Outcome::RemovedPrograms { folder: bin, names });
    }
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
fn kept(home: &Home, plan: &Plan) -> Option<Outcome> {
    let ours = ["bin", "state", "prompts", "drafts", "install.json", "install.lock", "config.lock"];
    let entries = fs_err::read_dir(home.path()).ok()?.flatten();
    let mut names: Vec<_> =
        entries.map(|entry| entry.file_name().to_string_lossy().into_owned()).collect();
    let is_going = |path: &PathBuf| plan.edits(path) && plan.text_after(path).is_none();
    names.retain(|name| !ours.contains(&name.as_str()) && !is_going(&home.path().join(name)));
    names.sort();
    (!names.is_empty()).then(|| Outcome::KeptInHome { folder: home.path().to_owned(), names })
}
