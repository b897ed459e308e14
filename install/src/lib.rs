//! `octet`, also called `octet-setup`: installs, tunes, configures and removes Octet.
//!
//! [`install`], [`tune`] and [`uninstall`] only read. Each works out a [`plan::Plan`] of file changes, which
//! is then shown or applied. [`merge`] brings a host's file, a [`json::Document`] that is edited by
//! the byte, in line with the [`manifest`], and [`skills`] and the [`plugin`] are laid down as [`stamped`] files.
//! The [`record`] holds what uninstalling has to give back. The [`doctor`] checks the outcome.
//!
//! Nothing here writes the user's trust in Codex's hooks.

mod advice;
mod binaries;
mod codex_config;
mod completions;
mod config;
mod doctor;
mod entry;
mod flags;
mod install;
mod json;
mod manifest;
mod merge;
mod options;
mod permissions;
mod plan;
mod plugin;
mod pulse;
mod record;
mod skills;
mod stamped;
mod status_line;
mod target;
mod tune;
mod uninstall;

use std::{path::PathBuf, process::ExitCode, time::Duration};

use anyhow::Result;
use octet_common::{
    Home,
    cli::{self, Program},
    files,
};

use crate::{
    options::{Action, Options},
    plan::Plan,
    target::Scope,
};

const PROGRAM: Program<Action> = Program {
    name: binaries::OCTET,
    about: "Installs Octet, tunes your hosts' settings to your history, and takes both back.",
    commands: options::COMMANDS,
    notes: "",
    examples: &[
        "octet install --dry-run",
        "octet install --host claude --scope project --portable",
        "octet tune --dry-run",
        "octet uninstall --only read-dedup",
        "octet config set saturation-check.warn_at 60%,90%",
        "octet config set prices.claude-opus-5.input 4.5",
    ],
    failure: 1,
    hook: None,
    run,
};

pub fn main() -> ExitCode {
    let started_as = PathBuf::from(std::env::args_os().next().unwrap_or_default());
    let is_setup = started_as.file_stem().is_some_and(|name| name == binaries::SETUP);
    let name = if is_setup { binaries::SETUP } else { binaries::OCTET };
    cli::main(&Program { name, ..PROGRAM }).into()
}

fn run(home: Home, action: Action) -> Result<u8> {
    match action {
        Action::Install(options) => {
            carry_out(install::plan, &home, &options)?;
            if !options.dry_run {
                tune::suggest(&home)?;
            }
        }
        Action::Uninstall(options) => {
            // Nothing could take a tune back once this program is gone.
            if options.only.is_empty() && options.scope != Some(Scope::Project) {
                tune::undo_before_uninstall(&home, &options)?;
            }
            carry_out(uninstall::plan, &home, &options)?;
        }
        Action::Tune(request) => tune::run(&home, &request)?,
        Action::Doctor { host, json } => return doctor::run(&home, host, json),
        Action::Completions { shell } => completions::run(&shell)?,
        Action::Pulse { wish, host } => pulse::run(&home, wish, host)?,
        Action::Config(request) => config::run(&home, request)?,
    }
    Ok(cli::SUCCESS)
}

fn carry_out(
    make_plan: fn(&Home, &Options) -> Result<Plan>,
    home: &Home,
    options: &Options,
) -> Result<()> {
    if options.dry_run {
        return cli::print_escaped(&make_plan(home, options)?.preview());
    }
    let (plan, backups) = apply(home, || make_plan(home, options))?;
    cli::print_escaped(&plan.account(&backups))
}

/// Returns the plan that was applied, and the backups.
fn apply(home: &Home, make_plan: impl Fn() -> Result<Plan>) -> Result<(Plan, Vec<PathBuf>)> {
    // Even the lock is a write, so a run that fails or has nothing to do never takes it.
    let plan = make_plan()?;
    if plan.changes.is_empty() {
        return Ok((plan, Vec::new()));
    }
    let lock_path = home.path().join("install.lock");
    let lock = files::lock(&lock_path, Duration::from_secs(30))?;
    let plan = make_plan()?;
    let backups = plan.apply(home)?;
    if !home.bin().exists() {
        // The home goes too, if nothing of the user's is in it.
        let _ = fs_err::remove_file(lock_path);
        drop(lock);
        let _ = fs_err::remove_dir(home.path());
    }
    Ok((plan, backups))
}
