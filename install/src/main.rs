//! `octet`, the front door. Bare, it shows an [`overview`]. It installs, tunes, configures and removes
//! Octet, and will [`forward`] an everyday job to the binary that does it.
//!
//! [`install`], [`tune`] and [`uninstall`] only read. Each works out a [`plan::Plan`] of file changes, which
//! is then shown or applied. [`setup`] plans one host's folder: [`merge`] brings its hooks, in a
//! [`json::Document`] that is edited by the byte, in line with the [`manifest`], and [`skills`] are laid down as
//! [`stamped`] files. All that differs between hosts is in [`hosts`]. Single values, in JSON or TOML, are changed
//! in a [`settings_file`]. The [`record`] holds what uninstalling has to give back. The [`doctor`] checks the outcome.
//!
//! Nothing here writes the user's trust in a hook.

mod advice;
mod binaries;
mod completions;
mod config;
mod doctor;
mod entry;
mod findings;
mod flags;
mod forward;
mod found;
mod hosts;
mod install;
mod installed;
mod json;
mod manifest;
mod merge;
mod moving;
mod options;
mod overview;
mod plan;
mod probe;
mod pulse;
mod record;
mod relocation;
mod settings_file;
mod setup;
mod skills;
mod stamped;
mod summary;
mod target;
mod tune;
mod uninstall;

use std::process::ExitCode;

use anyhow::Result;
use octet_cli as cli;
use octet_cli::Program;
use octet_common::Home;

use crate::options::Action;

const PROGRAM: Program<Action> = Program {
    name: binaries::OCTET,
    about: "Keeps Claude Code and Codex sessions cheap, and shows what has used your limits.",
    commands: options::COMMANDS,
    notes: "A command with [...] has options of its own, which it shows with --help.",
    examples: &[
        "octet",
        "octet limits",
        "octet report --by project --since 7d",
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

fn main() -> ExitCode {
    cli::main(&PROGRAM).into()
}

fn job_of(command: &str) -> Option<forward::Job> {
    match PROGRAM.read([command]) {
        Ok(Action::Forward(job)) => Some(job),
        _ => None,
    }
}

fn run(home: Home, action: Action) -> Result<u8> {
    match action {
        Action::Overview { json } => overview::run(&home, json)?,
        Action::Forward(job) => return forward::run(&home, &job),
        Action::Switch { is_off } => config::silence(&home, is_off)?,
        Action::Install(options) => install::run(&home, &options)?,
        Action::Uninstall(options) => uninstall::run(&home, &options)?,
        Action::Tune(request) => tune::run(&home, &request)?,
        Action::Doctor { host, format } => return doctor::run(&home, host, format),
        Action::Completions(shell) => completions::run(shell, job_of)?,
        Action::Pulse { switch, host } => pulse::run(&home, switch, host)?,
        Action::Config(request) => config::run(&home, request)?,
    }
    Ok(cli::SUCCESS)
}
