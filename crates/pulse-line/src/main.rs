//! `pulse-line`: a status line, and a cost line after each answer.
//!
//! A [`pulse::Pulse`] is gathered from the host's status or from a transcript, with the account's
//! limits, and drawn as a [`line`]. The hook ([`on_event`]) adds up a [`turn`].

#![cfg_attr(all(target_os = "linux", target_env = "gnu", not(test)), no_main)]

mod billed;
mod line;
mod on_event;
mod pulse;
mod spend;
mod status_line;
mod turn;

use std::io::{IsTerminal, stdin, stdout};

use anyhow::{Context, Result};
use octet_cli as cli;
use octet_cli::{Arguments, Command, Flag, Program};
use octet_common::{
    Home, env,
    settings::{Kind, Settings, catalog},
};
use octet_session::{Selector, hook::Handler};

use crate::{line::Style, pulse::Pulse};

const NAME: &str = "pulse-line";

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

const COMMANDS: &[Command<Options>] = &[
    Command::new("", "The line for Claude Code's status on standard input", status)
        .flags(&[STYLE, &[AFTER], Selector::FLAGS])
        .by_default()
        .reads_input(),
    Command::new("show", "The line for any session, from its transcript", show)
        .flags(&[STYLE, Selector::FLAGS]),
];

const PROGRAM: Program<Options> = Program {
    name: NAME,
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

struct Options {
    /// Without one, the status is on standard input.
    selector: Option<Selector>,
    arguments: Arguments,
}

fn status(arguments: &Arguments) -> Result<Options> {
    let names_a_session = ["session", "transcript", "host"].iter().any(|it| arguments.has(it));
    if !names_a_session && !stdin().is_terminal() {
        return Ok(Options { selector: None, arguments: arguments.clone() });
    }
    if arguments.has("after") {
        return Err(cli::usage("--after needs Claude Code's status on standard input"));
    }
    show(arguments)
}

fn show(arguments: &Arguments) -> Result<Options> {
    let selector = Some(Selector::from_arguments(arguments)?);
    Ok(Options { selector, arguments: arguments.clone() })
}

fn run(home: Home, Options { selector, arguments }: Options) -> Result<u8> {
    let settings = Settings::load(&home);
    let segments = arguments.text("segments").map(Kind::read).transpose().context("--segments")?;
    let mut style = Style {
        segments: segments.unwrap_or_else(|| settings.get(&catalog::SEGMENTS)),
        detail: arguments.has("detail") || settings.get(&catalog::DETAIL),
        ascii: arguments.has("ascii") || settings.get(&catalog::ASCII),
        colour: env("NO_COLOR").is_none(),
        width: env("COLUMNS").and_then(|text| text.parse().ok()).filter(|width| *width > 0),
        json: arguments.has("json"),
    };
    if let Some(selector) = selector {
        style.colour &= stdout().is_terminal();
        cli::print(&line::draw(&Pulse::from_log(&home, &settings, &selector.resolve()?)?, &style))?;
    } else {
        status_line::run(&home, &settings, style, arguments.text("after"))?;
    }
    cli::note(&settings.problems().join("\n"));
    Ok(cli::SUCCESS)
}
