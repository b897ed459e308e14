//! `octet install`.

use std::path::Path;

use anyhow::{Result, ensure};
use octet_cli as cli;
use octet_common::{
    Home, process,
    settings::{Settings, catalog},
};
use octet_host::Host;

use crate::{
    advice,
    binaries::{self, OCTET, SETUP, SIDECAR},
    json::Document,
    manifest, moving,
    options::Options,
    plan::{self, Change, Outcome, Plan},
    plugin, pulse,
    record::Record,
    skills::Spelling,
    status_line::{self, Wish},
    summary,
    target::{Scope, Target, Wanted},
    tune::{self, Extent},
};

/// It greets the user in the first session.
const GREETER: &str = "nap-note";

pub fn run(home: &Home, options: &Options) -> Result<()> {
    if options.dry_run {
        return cli::print_escaped(&plan(home, options)?.preview());
    }
    let had_attic = home.has(moving::ATTIC);
    let mut plan = plan::apply(home, || plan(home, options))?;
    if !had_attic && home.has(moving::ATTIC) {
        plan.todo.extend(moving::adopt_attics_level(home)?);
    }
    let mut text = match options.verbose || plan.done.is_empty() {
        true => plan.account(),
        false => summary::of_install(home, &plan)?,
    };
    text += &summary::what_to_try(home, &plan);
    cli::print_escaped(&text)
}

fn plan(home: &Home, options: &Options) -> Result<Plan> {
    let setup = binaries::this_program()?;
    let folder = setup.parent().unwrap_or(&setup);
    let names = available(folder, options)?;
    let mut plan = Plan::default();

    let mut copied = Vec::new();
    let has_sidecar = names.contains(&plugin::BINARY) && binaries::path(folder, SIDECAR).is_file();
    let programs = names.iter().copied().chain(has_sidecar.then_some(SIDECAR));
    let sources = programs.map(|name| (name, binaries::path(folder, name)));
    // This program answers to both of its names, so one file can stand in for the other.
    let itself = [OCTET, SETUP].map(|name| {
        (
            name,
            Some(binaries::path(folder, name)).filter(|it| it.is_file()).unwrap_or(setup.clone()),
        )
    });
    for (name, from) in sources.chain(itself) {
        let to = binaries::path(&home.bin(), name);
        if !binaries::is_current(&from, &to)? {
            plan.changes.push(Change::CopyBinary { from, to });
            copied.push(name);
        }
    }
    if !copied.is_empty() {
        plan.done.push(Outcome::CopiedPrograms { folder: home.bin(), names: copied });
    }

    let mut record = Record::load(home)?;
    let mut targets = Vec::new();
    for host in hosts(options) {
        let target = Target::new(host, options.scope.unwrap_or(Scope::User))?;
        ensure!(
            target.scope == Scope::User || !target.is(&Target::new(host, Scope::User)?),
            "{} holds the user's settings; run --scope project inside a project",
            target.path.display()
        );
        let spelling = Spelling::new(host, Some(home).filter(|_| !options.portable));
        let has_rules = host.has_allow_rules() && !options.no_permissions;
        // A project's would replace the own line of everyone who works there.
        let may_add =
            target.scope == Scope::User && Settings::load(home).get(&catalog::STATUS_LINE);
        let wish = if may_add { Wish::AddIfNone } else { Wish::Update };
        let has_line = host.has_status_line() && names.contains(&status_line::BINARY);
        let wanted = Wanted {
            status_line: has_line.then_some((wish, spelling.command(status_line::BINARY)?)),
            hooks: manifest::hooks(host, &names, spelling.home)?,
            rules: if has_rules { spelling.rules(&names)? } else { Vec::new() },
            skills: Some(spelling),
        };
        target.plan(&names, &wanted, &mut record, &mut plan)?;
        if has_line && may_add && plan.edits(&target.path) {
            let document = Document::parse(&plan.text_after(&target.path).unwrap_or_default())?;
            let is_theirs = matches!(status_line::find(&document), status_line::Found::Theirs);
            plan.todo.extend(is_theirs.then(|| pulse::OFFER.into()));
        }
        if names.contains(&GREETER) && plan.edits(&target.path) {
            plan.store(
                &octet_session::state::kinds::WELCOME.of(home, &()).part(host.id()).path(),
                Some(String::new()),
            )?;
        }
        targets.push(target);
    }
    record.store_first(home, &mut plan)?;
    let advice = advice::after_install(home, options, &targets, &record, &plan)?;
    let hosts = Vec::from_iter(targets.iter().map(|target| target.host));
    tune::plan_undo(home, &hosts, Extent::LostAbilities, &mut record, &mut plan)?;
    if plan.todo.is_empty() {
        plan.idle = "Octet is up to date.";
    }
    plan.todo.extend(advice);
    plan.targets = targets;
    Ok(plan)
}

/// The chosen binaries that lie in `folder`.
fn available(folder: &Path, options: &Options) -> Result<Vec<&'static str>> {
    let mut names = options.binaries();
    names.retain(|name| binaries::path(folder, name).is_file());
    let folder = folder.display();
    for name in &options.only {
        ensure!(names.contains(name), "there is no {name} beside octet in {folder}");
    }
    ensure!(!names.is_empty(), "there are no Octet binaries beside octet in {folder}");
    Ok(names)
}

fn hosts(options: &Options) -> Vec<Host> {
    if !options.hosts.is_empty() {
        return options.hosts.clone();
    }
    let found: Vec<_> = Host::ALL.into_iter().filter(|host| is_present(*host)).collect();
    if found.is_empty() { vec![Host::default()] } else { found }
}

fn is_present(host: Host) -> bool {
    host.folder().is_ok_and(|folder| folder.is_dir()) || process::on_path(host.id()).is_some()
}
