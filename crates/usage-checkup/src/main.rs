//! `usage-checkup`: what was spent, why, and what would have been cheaper.
//!
//! The [`ledger`] keeps every call that the logs have ever shown, and gives a [`history::History`].
//! The [`views`] add that up, [`causes`] splits it, [`savings`] prices what hooks did, and [`replay`] runs
//! it again under other policies, from which [`tune`] picks settings. [`overhead`] itemises what every request carries,
//! and [`limits`] says what used each window of a subscription.
//! Only [`habits`] and [`benchmark`] read a conversation's text.

#![cfg_attr(all(target_os = "linux", target_env = "gnu", not(test)), no_main)]

mod benchmark;
mod calls;
mod causes;
mod filter;
mod habits;
mod history;
mod ledger;
mod limits;
mod on_event;
mod options;
mod overhead;
mod places;
mod remedies;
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
use octet_cli as cli;
use octet_cli::Program;
use octet_common::{Home, Shell, Timestamp, env, settings::Settings};
use octet_session::{find, hook::Handler};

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
        "usage-checkup limits",
        "usage-checkup report --by day,model --since yesterday",
        "usage-checkup report --by project --since 30d",
        "usage-checkup report --root ~/.claude --root ~/.claude-work --by month --csv",
        "usage-checkup tune --since 30d",
    ],
    failure: 1,
    hook: Some(&Handler::new(on_event::run)),
    run,
};

octet_session::entry!(PROGRAM);

fn run(home: Home, mut options: Options) -> Result<u8> {
    if has_no_session_to_show(&options)? {
        cli::note("No session has run in this folder, so this is the last week of all projects.");
        options.command = Command::Report;
        options.since = options.since.or(Some(filter::moments("7d", Timestamp::now())?.0));
    }
    let settings = Settings::load(&home);
    let text = page(&home, &settings, &options)?.render(&options, table::width())?;
    if options.pager && stdout().is_terminal() {
        let mut pager = Shell::SYSTEM
            .run(&env("PAGER").unwrap_or("more".into()))
            .stdin(Stdio::piped())
            .spawn()?;
        let _ = pager.stdin.take().map(|mut pipe| writeln!(pipe, "{text}"));
        pager.wait()?;
    } else {
        cli::print(&text)?;
    }
    cli::note(&settings.problems().join("\n"));
    Ok(cli::SUCCESS)
}

fn has_no_session_to_show(options: &Options) -> Result<bool> {
    let is_open =
        options.command == Command::Calls && options.is_bare && !options.selector.is_definite();
    Ok(is_open && find::newest_in(&std::env::current_dir()?, options.selector.host)?.is_none())
}

fn page(home: &Home, settings: &Settings, options: &Options) -> Result<Page> {
    let own = tune::Own { home, settings };
    let history = || History::load(home, settings, options);
    match options.command {
        Command::Calls => views::session::calls(home, history()?, options),
        Command::Sessions => Ok(views::session::list(&history()?, options)),
        Command::Report if options.html.is_some() => views::html::write(&history()?, own, options),
        Command::Report => {
            Ok(views::report::run(&History::load_sums(home, settings, options)?, options))
        }
        Command::Limits => Ok(views::limits::run(home, &history()?, options)),
        Command::Causes => Ok(views::causes::run(&history()?)),
        Command::Replay => Ok(replay::advice::run(&history()?)),
        Command::Tune => views::tune::run(&history()?, own, options),
        Command::Overhead => Ok(views::overhead::run(&history()?)),
        Command::Savings => views::savings::run(home, &history()?, options),
        Command::Habits => habits::run(home, settings, options),
        Command::Benchmark => benchmark::run(home, settings, options),
    }
}
