//! `usage-checkup`: what was spent, why, and what would have been cheaper.
//!
//! The [`ledger`] keeps every call that the logs have ever shown, and gives a [`history::History`].
//! The [`views`] add that up, [`causes`] splits it, [`savings`] prices what hooks did, and [`replay`] runs
//! it again under other policies, from which [`tune`] picks settings. [`overhead`] itemises what every request carries.
//! Only [`habits`] and [`benchmark`] read a conversation's text.

#![cfg_attr(all(target_os = "linux", target_env = "gnu", not(test)), no_main)]

mod benchmark;
mod calls;
mod causes;
mod habits;
mod history;
mod ledger;
mod on_event;
mod options;
mod overhead;
mod replay;
mod roots;
mod savings;
mod sum;
mod table;
mod tune;
mod views;

use std::{
    io::{IsTerminal, Write, stdout},
    process::Stdio,
};

use anyhow::Result;
use octet_common::{
    Home,
    cli::{self, Program},
    env,
    hook::Handler,
    process,
    settings::Settings,
};

use crate::{
    history::History,
    options::{Command, Options},
    table::Page,
};

const PROGRAM: Program<Options> = Program {
    name: "usage-checkup",
    about: "What Claude Code and Codex have cost at list price, why, and what would have been cheaper.",
    commands: options::COMMANDS,
    notes: "",
    examples: &[
        "usage-checkup --current --last=10",
        "usage-checkup report --by project --since 30d",
        "usage-checkup report --root ~/.claude --root ~/.claude-work --by month --csv",
        "usage-checkup tune --since 30d",
    ],
    failure: 1,
    hook: Some(Handler::new(on_event::run)),
    run,
};

octet_common::entry!(PROGRAM);

fn run(home: Home, options: Options) -> Result<u8> {
    let settings = Settings::load(&home);
    let text = page(&home, &settings, &options)?.render(&options, table::width())?;
    if options.pager && stdout().is_terminal() {
        let mut pager =
            process::shell(&env("PAGER").unwrap_or("more".into())).stdin(Stdio::piped()).spawn()?;
        let _ = pager.stdin.take().map(|mut pipe| writeln!(pipe, "{text}"));
        pager.wait()?;
    } else {
        cli::print(&text)?;
    }
    cli::note(&settings.problems().join("\n"));
    Ok(cli::SUCCESS)
}

fn page(home: &Home, settings: &Settings, options: &Options) -> Result<Page> {
    let history = || History::load(home, settings, options);
    match options.command {
        Command::Calls => views::session::calls(home, history()?, options),
        Command::Sessions => Ok(views::session::list(&history()?, options)),
        Command::Report if options.html.is_some() => views::html::write(&history()?, options),
        Command::Report => Ok(views::report::run(&history()?, options)),
        Command::Causes => Ok(views::causes::run(&history()?)),
        Command::Replay => Ok(replay::advice::run(&history()?)),
        Command::Tune => Ok(views::tune::run(&history()?, options)),
        Command::Overhead => Ok(views::overhead::run(&history()?)),
        Command::Savings => views::savings::run(home, &history()?, options),
        Command::Habits => habits::run(home, settings, options),
        Command::Benchmark => benchmark::run(home, settings, options),
    }
}
