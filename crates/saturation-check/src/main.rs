//! `saturation-check`: how near is the end of the context, or of the usage limit?
//!
//! A [`report::Report`] is one session's gauge, ready to print; each command has a module.
//! As a Stop hook ([`on_event`]) it asks [`crossings`] whether a threshold is newly passed,
//! and [`limit`] whether the account's limit is near.

#![cfg_attr(all(target_os = "linux", target_env = "gnu", not(test)), no_main)]

mod all;
mod check;
mod crossings;
mod history;
mod hook_block;
mod limit;
mod on_event;
mod on_exceed;
mod once;
mod options;
mod recipes;
mod report;
mod watch;

use anyhow::Result;
use octet_cli as cli;
use octet_cli::Program;
use octet_common::{Home, settings::Settings};
use octet_session::hook::Handler;

use crate::{once::Once, options::Command};

const PROGRAM: Program<Command> = Program {
    name: "saturation-check",
    about: "Shows how full the context of a Claude Code or Codex session is, and warns as it fills or as a usage limit nears.",
    commands: options::COMMANDS,
    notes: "Exit codes: 0 done, 1 over the threshold, 3 an error.",
    examples: &[
        "saturation-check",
        "saturation-check json --session 7f3a91c2",
        r#"saturation-check check --threshold 0.3 --on-exceed 'echo "$SATURATION_TOKENS tokens"'"#,
        "saturation-check all --watch",
    ],
    failure: 3,
    hook: Some(&Handler::new(on_event::run).flags(options::ON_EVENT)),
    run,
};

octet_session::entry!(PROGRAM);

fn run(home: Home, command: Command) -> Result<u8> {
    let (home, settings) = (&home, &Settings::load(&home));
    let mut code = cli::SUCCESS;
    match command {
        Command::Once(one) => cli::show(&Once(one.report(home, settings)?), one.format)?,
        Command::Watch(one) => watch::run(home, settings, &one)?,
        Command::Check(flags) => code = check::run(home, settings, &flags)?,
        Command::Hook(flags) => hook_block::run(home, &flags)?,
        Command::Recipes(format) => cli::show(&recipes::List::ALL, format)?,
        Command::All(flags) => all::run(home, settings, &flags)?,
        Command::History { host, format } => cli::show(&history::of(home, host)?, format)?,
        Command::Step => octet_session::envelope::answer(home, settings, limit::step::orders)?,
    }
    cli::note(&settings.problems().join("\n"));
    Ok(code)
}
