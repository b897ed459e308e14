//! `octet-setup`: installs, removes and configures Octet.
//!
//! [`install`] and [`uninstall`] only read. Each works out a [`plan::Plan`] of file changes, which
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
mod uninstall;

use std::{path::PathBuf, process::ExitCode, time::Duration};

use anyhow::Result;
use lexopt::{Arg::Value, Parser, ValueExt};
use octet_common::{Home, cli, files};

use crate::{options::Options, plan::Plan};

const HELP: &str = concat!(
    "\
Installs, removes and configures Octet.

Usage:
  octet-setup install [OPTIONS]       Copy the binaries beside this one and register their hooks
  octet-setup uninstall [OPTIONS]     Undo that, and keep your notes and settings
  octet-setup doctor [--host NAME] [--json]
                                      Check the installation; exit 1 if a part cannot run
  octet-setup completions SHELL       Print them for bash, zsh, fish or powershell
  octet-setup config [--json]         Show every setting
  octet-setup config get KEY [--json]
  octet-setup config set KEY VALUE
  octet-setup config reset KEY|--all
  octet-setup pulse [enable|append|replace|disable] [--host NAME]
                                      Show or switch the status line and the cost line

Options:
",
    include_str!("options.txt"),
    "
Examples:
  octet-setup install --dry-run
  octet-setup install --host claude --scope project --portable
  octet-setup uninstall --only read-dedup
  octet-setup config set saturation-check.warn_at 60%,90%
  octet-setup config set prices.claude-opus-5.input 4.5"
);

fn main() -> ExitCode {
    cli::main(&cli::Program { name: "octet-setup", help: HELP, failure: 1, hook: None, run }).into()
}

fn run(home: Home, mut args: Parser) -> Result<u8> {
    let command = match args.next()? {
        Some(Value(command)) => command.string()?,
        Some(other) => return Err(other.unexpected().into()),
        None => {
            return Err(cli::usage(
                "expected install, uninstall, doctor, config, pulse or completions",
            ));
        }
    };
    match command.as_str() {
        "install" => carry_out(install::plan, &home, &Options::parse(args)?)?,
        "uninstall" => carry_out(uninstall::plan, &home, &Options::parse(args)?)?,
        "doctor" => return doctor::run(&home, args),
        "completions" => completions::run(args)?,
        "pulse" => pulse::run(&home, args)?,
        "config" => config::run(&home, args)?,
        _ => return Err(cli::usage(format!("there is no command {command:?}"))),
    }
    Ok(cli::SUCCESS)
}

fn carry_out(
    make_plan: fn(&Home, &Options) -> Result<Plan>,
    home: &Home,
    options: &Options,
) -> Result<()> {
    if options.dry_run {
        return cli::print(&make_plan(home, options)?.preview());
    }
    let (plan, backups) = apply(home, || make_plan(home, options))?;
    cli::print(&plan.account(&backups))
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
