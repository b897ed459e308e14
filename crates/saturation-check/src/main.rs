//! `saturation-check`: how full is the context?
//!
//! A [`report::Report`] is one session's gauge, ready to print; each command has a module.
//! As a Stop hook ([`on_event`]) it asks [`crossings`] whether a threshold is newly passed.

#![cfg_attr(all(target_os = "linux", target_env = "gnu", not(test)), no_main)]

mod all;
mod check;
mod crossings;
mod history;
mod hook_block;
mod on_event;
mod on_exceed;
mod once;
mod options;
mod report;
mod watch;

use anyhow::Result;
use octet_common::{Home, cli, hook::Handler, settings::Settings};

use crate::options::{Command, Options};

const NAME: &str = "saturation-check";

octet_common::entry!(cli::Program {
    name: NAME,
    help: include_str!("help.txt"),
    failure: 3,
    hook: Some(Handler { options: &["threshold", "on-exceed", "window"], on_event: on_event::run }),
    run,
});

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

fn run(home: Home, args: lexopt::Parser) -> Result<u8> {
    let (command, options) = Options::parse(args)?;
    let context = Context { settings: Settings::load(&home), home, options };
    let mut code = cli::SUCCESS;
    match command {
        Command::Once => once::run(&context)?,
        Command::Watch => watch::run(&context)?,
        Command::Check => code = check::run(&context)?,
        Command::Hook => hook_block::run(&context)?,
        Command::All => all::run(&context)?,
        Command::History => history::run(&context)?,
    }
    context.mention_problems();
    Ok(code)
}
