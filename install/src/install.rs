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
    binaries::{self, FORMER_NAME, OCTET, PULSE, QUEUE, SIDECAR},
    hosts::{self, StatusLine, Wanted, Wish},
    moving,
    options::Options,
    plan::{self, Change, Outcome, Plan},
    pulse,
    record::Record,
    skills::Spelling,
    summary,
    target::{Scope, Target},
    tune::{self, Extent},
};

/// It greets the user in the first session.
const GREETER: &str = "nap-note";

pub fn run(home: &Home, options: &Options) -> Result<()> {
    let targets = targets(options)?;
    if options.dry_run {
        return cli::print_escaped(&plan(home, options, &targets)?.preview());
    }
    let had_attic = home.has(moving::ATTIC);
    let mut plan = plan::apply(home, || plan(home, options, &targets))?;
    if !had_attic && home.has(moving::ATTIC) {
        plan.todo.extend(moving::adopt_attics_level(home)?);
    }
    let mut text = match options.verbose || plan.done.is_empty() {
        true => plan.account(),
        false => summary::of_install(home, &targets, &plan)?,
    };
    text += &summary::what_to_try(home, &targets);
    cli::print_escaped(&text)
}

fn plan(home: &Home, options: &Options, targets: &[Target]) -> Result<Plan> {
    let program = binaries::this_program()?;
    let folder = program.parent().unwrap_or(&program);
    let names = available(folder, options)?;
    let mut plan = Plan::default();

    let mut copied = Vec::new();
    let has_sidecar = names.contains(&QUEUE) && binaries::path(folder, SIDECAR).is_file();
    let programs = names.iter().copied().chain(has_sidecar.then_some(SIDECAR));
    let sources = programs.map(|name| (name, binaries::path(folder, name)));
    let itself =
        Some(binaries::path(folder, OCTET)).filter(|it| it.is_file()).unwrap_or(program.clone());
    for (name, from) in sources.chain([(OCTET, itself)]) {
        let to = binaries::path(&home.bin(), name);
        if !binaries::is_current(&from, &to)? {
            plan.changes.push(Change::CopyBinary { from, to });
            copied.push(name);
        }
    }
    if !copied.is_empty() {
        plan.done.push(Outcome::CopiedPrograms { folder: home.bin(), names: copied });
    }
    if home.has(FORMER_NAME) {
        plan.changes.push(Change::RemoveBinary(binaries::path(&home.bin(), FORMER_NAME)));
        plan.done.push(Outcome::RemovedPrograms { folder: home.bin(), names: vec![FORMER_NAME] });
    }

    let mut record = Record::load(home)?;
    for target in targets {
        let host = target.host;
        let spelling = Spelling::new(host, Some(home).filter(|_| !options.portable));
        // A project's would replace the own line of everyone who works there.
        let may_add =
            target.scope == Scope::User && Settings::load(home).get(&catalog::STATUS_LINE);
        let wish = if may_add { Wish::AddIfNone } else { Wish::Update };
        let has_line = host.has_status_line() && names.contains(&PULSE);
        let wanted = Wanted {
            status_line: has_line.then_some((wish, spelling.command(PULSE)?)),
            home: spelling.home,
            allow_rules: !options.no_permissions,
            skills: Some(spelling),
        };
        target.plan(&names, &wanted, &mut record, &mut plan)?;
        if has_line && may_add && plan.edits(&target.path) {
            let line = hosts::of(host).status_line(&target.document_after(&plan)?);
            let is_theirs = matches!(line, Some(StatusLine::Theirs));
            plan.todo.extend(is_theirs.then(|| pulse::OFFER.into()));
        }
        if names.contains(&GREETER) && plan.edits(&target.path) {
            plan.store(
                &octet_session::state::kinds::WELCOME.of(home, &()).part(host.id()).path(),
                Some(String::new()),
            )?;
        }
    }
    record.store_first(home, &mut plan)?;
    let advice = advice::after_install(home, options, targets, &record, &plan)?;
    let hosts = Vec::from_iter(targets.iter().map(|target| target.host));
    tune::plan_undo(home, &hosts, Extent::LostAbilities, &mut record, &mut plan)?;
    if plan.todo.is_empty() {
        plan.idle = "Octet is up to date.";
    }
    plan.todo.extend(advice);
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

fn targets(options: &Options) -> Result<Vec<Target>> {
    let mut hosts = options.hosts.clone();
    if hosts.is_empty() {
        hosts.extend(Host::ALL.into_iter().filter(|host| is_present(*host)));
    }
    if hosts.is_empty() {
        hosts.push(Host::default());
    }
    let target = |host| {
        let target = Target::new(host, options.scope.unwrap_or(Scope::User))?;
        ensure!(
            target.scope == Scope::User || !target.is(&Target::new(host, Scope::User)?),
            "{} holds the user's settings; run --scope project inside a project",
            target.path.display()
        );
        Ok(target)
    };
    hosts.into_iter().map(target).collect()
}

fn is_present(host: Host) -> bool {
    host.folder().is_ok_and(|folder| folder.is_dir()) || process::on_path(host.id()).is_some()
}
