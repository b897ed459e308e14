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

use crate::options::{Command, Options};

const NAME: &str = "saturation-check";

const PROGRAM: Program<(Command, Options)> = Program {
    name: NAME,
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

/// What every command starts from.
struct Context {
    home: Home,
    settings: Settings,
    options: Options,
}

impl Context {
    /// Names the settings that could not be read.
    fn mention_problems(&self) {
        cli::note(&self.settings.problems().join("\n"));
    }
}

fn run(home: Home, (command, options): (Command, Options)) -> Result<u8> {
    let context = Context { settings: Settings::load(&home), home, options };
    let mut code = cli::SUCCESS;
    match command {
        Command::Once => once::run(&context)?,
        Command::Watch => watch::run(&context)?,
        Command::Check => code = check::run(&context)?,
        Command::Hook => hook_block::run(&context)?,
        Command::Recipes => recipes::list(context.options.json)?,
        Command::All => all::run(&context)?,
        Command::History => history::run(&context)?,
        Command::Step => limit::claude_mod::step(&context.home, &context.settings)?,
    }
    context.mention_problems();
    Ok(code)
}
