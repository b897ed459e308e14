//! `usage-checkup`: what was spent, why, and what would have been cheaper.
//!
//! A command line becomes a [`command::Request`], and [`answer`] loads the history for it. The [`views`]
//! add that up and split it, and `octet-replay` runs it again under other policies.
//! Only [`habits`] and [`benchmark`] read a conversation's text.

#![cfg_attr(all(target_os = "linux", target_env = "gnu", not(test)), no_main)]

mod answer;
mod benchmark;
mod command;
mod habits;
mod on_event;
mod views;

use std::{
    io::{IsTerminal, Write, stdout},
    process::Stdio,
};

use anyhow::Result;
use octet_cli as cli;
use octet_cli::Program;
use octet_common::{Home, Shell, Timestamp, env, settings::Settings};
use octet_ledger::Period;
use octet_replay::Own;
use octet_session::{Selector, find, hook::Handler};

use crate::{
    command::{Command, Request},
    views::report,
};

const PROGRAM: Program<Request> = Program {
    name: "usage-checkup",
    about: "What Claude Code and Codex have cost at list price, why, and what would have been cheaper.",
    commands: command::COMMANDS,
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

fn run(home: Home, mut request: Request) -> Result<u8> {
    if let Command::Calls(flags) = &request.command
        && flags.is_bare()
        && has_no_session_to_show(&request.query.selector)?
    {
        cli::note("No session has run in this folder, so this is the last week of all projects.");
        request.command =
            Command::Report(report::Flags { order: flags.order, ..Default::default() });
        let since = &mut request.query.period.since;
        *since = since.or(Period::last_week(Timestamp::now())?.since);
    }
    let settings = Settings::load(&home);
    let text = answer::of(&request, Own { home: &home, settings: &settings }, width())?;
    if request.wants_pager && stdout().is_terminal() {
        let mut pager = Shell::SYSTEM
            .run(&env("PAGER").unwrap_or("more".into()))
            .stdin(Stdio::piped())
            .spawn()?;
        let _ = pager.stdin.take().map(|mut pipe| writeln!(pipe, "{text}"));
        pager.wait()?;
    } else {
        cli::print_escaped(&text)?;
    }
    cli::note(&settings.problems().join("\n"));
    Ok(cli::SUCCESS)
}

fn has_no_session_to_show(selector: &Selector) -> Result<bool> {
    Ok(!selector.is_definite()
        && find::newest_in(&std::env::current_dir()?, selector.host)?.is_none())
}

fn width() -> Option<usize> {
    let terminal = || terminal_size::terminal_size_of(stdout()).map(|(width, _)| width.0.into());
    env("COLUMNS").and_then(|text| text.parse().ok()).or_else(terminal).filter(|width| *width > 0)
}
