//! `pulse-line`: a status line, and a cost line after each answer.
//!
//! A [`pulse::Pulse`] is gathered from the host's status or from a transcript, with the account's
//! [`limits`], and drawn as a [`line`]. The hook ([`on_event`]) adds up a [`turn`].

#![cfg_attr(all(target_os = "linux", target_env = "gnu", not(test)), no_main)]

mod limits;
mod line;
mod on_event;
mod pace;
mod pulse;
mod spend;
mod status_line;
mod turn;

use std::io::{IsTerminal, stdin, stdout};

use anyhow::{Context, Result};
use lexopt::{
    Arg::{Long, Value},
    Parser, ValueExt,
};
use octet_common::{
    Home, cli, env,
    hook::Handler,
    settings::{Kind, Settings, catalog},
};
use octet_session::Selector;

use crate::{line::Style, pulse::Pulse};

const NAME: &str = "pulse-line";

octet_common::entry!(cli::Program {
    name: NAME,
    help: include_str!("help.txt"),
    failure: 1,
    hook: Some(Handler { options: &[], on_event: on_event::run }),
    run,
});

fn run(home: Home, mut args: Parser) -> Result<u8> {
    let settings = Settings::load(&home);
    let mut style = Style {
        segments: settings.get(&catalog::SEGMENTS),
        detail: settings.get(&catalog::DETAIL),
        ascii: settings.get(&catalog::ASCII),
        colour: env("NO_COLOR").is_none(),
        width: env("COLUMNS").and_then(|text| text.parse().ok()).filter(|width| *width > 0),
        json: false,
    };
    let (mut show, mut after, mut selector) = (false, None, Selector::default());
    while let Some(arg) = args.next()? {
        match arg {
            Value(command) if command == "show" => show = true,
            Long("segments") => {
                style.segments = Kind::read(&args.value()?.string()?).context("--segments")?
            }
            Long("detail") => style.detail = true,
            Long("ascii") => style.ascii = true,
            Long("json") => style.json = true,
            Long("after") => after = Some(args.value()?.string()?),
            Long(name) => {
                show = true;
                selector.take(name.to_owned(), &mut args)?
            }
            _ => return Err(arg.unexpected().into()),
        }
    }
    if show || stdin().is_terminal() {
        style.colour &= stdout().is_terminal();
        cli::print(&line::draw(&Pulse::from_log(&home, &settings, &selector.resolve()?)?, &style))?;
    } else {
        status_line::run(&home, &settings, style, after.as_deref())?;
    }
    cli::note(&settings.problems().join("\n"));
    Ok(cli::SUCCESS)
}
