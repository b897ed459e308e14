//! `attic-store`: project findings that outlast the chat, in Attic's own `.attic/` format.
//!
//! An [`attic::Attic`] is the folder, whose files have a [`format`]. The [`commands`] change it only
//! through a [`writer::Writer`]. The hook ([`on_event`]) gives the model the [`rules`] of the session's
//! [`level`] and a [`digest`] of the index, and runs the commands behind the skills.

#![cfg_attr(all(target_os = "linux", target_env = "gnu", not(test)), no_main)]

mod attic;
mod commands;
mod digest;
mod evidence;
mod format;
mod level;
mod lock;
mod on_event;
mod options;
mod rules;
mod writer;

use anyhow::Result;
use octet_common::{Home, cli, hook::Handler, text::printable_lines};

use crate::{options::Options, writer::Refused};

const NAME: &str = "attic-store";

octet_common::entry!(cli::Program {
    name: NAME,
    help: include_str!("help.txt"),
    failure: 1,
    hook: Some(Handler { options: &[], on_event: on_event::run }),
    run,
});

fn run(home: Home, args: lexopt::Parser) -> Result<u8> {
    let options = Options::parse(args)?;
    let page = match commands::run(&home, &options, &options.folder()?) {
        Err(error) if error.is::<Refused>() => {
            cli::note(&format!("REFUSED: {error}"));
            return Ok(2);
        }
        outcome => outcome?,
    };
    if options.has("json") {
        cli::print_json(&page.json)?;
    } else if !page.text.is_empty() {
        cli::print(&printable_lines(&page.text))?;
    }
    Ok(page.code)
}
