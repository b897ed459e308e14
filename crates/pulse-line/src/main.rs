//! `pulse-line`: a status line, and a cost line after each answer.
//!
//! A [`pulse::Pulse`] is gathered from the host's status or from a transcript, with the account's
//! limits, and drawn as a [`line`]. The hook ([`on_event`]) adds up a [`turn`].
//! Claude Code runs the [`status_line`] as a command, and Codex asks the [`provider`] for it.

#![cfg_attr(all(target_os = "linux", target_env = "gnu", not(test)), no_main)]

mod billed;
mod line;
mod on_event;
mod provider;
mod pulse;
mod spend;
mod status_line;
mod turn;

use std::io::{IsTerminal, stdin, stdout};

use anyhow::{Context, Result};
use octet_cli as cli;
use octet_cli::{Arguments, Command, Flag, Format, Program};
use octet_common::{
    Home,
    settings::{Kind, Settings},
};
use octet_session::{Selector, Session, hook::Handler};

use crate::{
    line::{Line, Look},
    pulse::Pulse,
};

const STYLE: &[Flag] = &[
    Flag::text(
        "segments",
        "A,B",
        "What to show, in this order, of model, context, cache, cost, limits and queue",
    ),
    Flag::switch("detail", "Add bars"),
    Flag::switch("ascii", "Use ASCII alone"),
    cli::JSON,
];
const AFTER: Flag =
    Flag::text("after", "COMMAND", "Run another status line on the same input, and append to it");

const COMMANDS: &[Command<Action>] = &[
    Command::new("", "The line for Claude Code's status on standard input", status)
        .flags(&[STYLE, &[AFTER], Selector::FLAGS])
        .by_default()
        .reads_input(),
    Command::new("show", "The line for any session, from its transcript", show)
        .flags(&[STYLE, Selector::FLAGS]),
    Command::new("mcp", "Serve the line to Codex", |it| look(it).map(Action::Serve))
        .flags(&[STYLE])
        .hidden(),
];

const PROGRAM: Program<Action> = Program {
    name: "pulse-line",
    about: "Cost, limits and the cache clock in one line. As a hook, it shows what each turn cost.",
    commands: COMMANDS,
    notes: "Naming a session or a host means show. The line fits COLUMNS.",
    examples: &[
        "pulse-line show --host codex --segments context,cache,limits",
        "pulse-line show --json | jq .cache.cold_usd",
        "octet pulse append",
    ],
    failure: 1,
    hook: Some(&Handler::new(on_event::run)),
    run,
};

octet_session::entry!(PROGRAM);

enum Action {
    /// For the status on standard input.
    Status {
        look: Look,
        after: Option<String>,
    },
    Show {
        look: Look,
        selector: Selector,
    },
    Serve(Look),
}

fn status(arguments: &Arguments) -> Result<Action> {
    let names_a_session = ["session", "transcript", "host"].iter().any(|it| arguments.has(it));
    if !names_a_session && !stdin().is_terminal() {
        return Ok(Action::Status { look: look(arguments)?, after: arguments.value("after")? });
    }
    if arguments.has("after") {
        return Err(cli::usage("--after needs Claude Code's status on standard input"));
    }
    show(arguments)
}

fn show(arguments: &Arguments) -> Result<Action> {
    Ok(Action::Show { selector: Selector::from_arguments(arguments)?, look: look(arguments)? })
}

fn look(arguments: &Arguments) -> Result<Look> {
    Ok(Look {
        segments: arguments.text("segments").map(Kind::read).transpose().context("--segments")?,
        detail: arguments.has("detail"),
        ascii: arguments.has("ascii"),
        format: Format::of(arguments),
    })
}

fn run(home: Home, action: Action) -> Result<u8> {
    let settings = Settings::load(&home);
    match action {
        Action::Status { look, after } => {
            status_line::run(&home, &settings, &look, after.as_deref())?
        }
        Action::Serve(look) => return provider::serve(&home, look).map(|()| cli::SUCCESS),
        Action::Show { look, selector } => {
            let mut style = look.style(&settings);
            style.colour &= stdout().is_terminal();
            let pulse = Pulse::from_log(&Session::select(&home, &settings, &selector)?)?;
            cli::show(&Line { pulse, style }, look.format)?
        }
    }
    cli::note(&settings.problems().join("\n"));
    Ok(cli::SUCCESS)
}
