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
use octet_common::{
    Home,
    cli::{self, Program},
    hook::Handler,
    text::printable_lines,
};

use crate::{options::Options, writer::Refused};

const NAME: &str = "attic-store";

const PROGRAM: Program<Options> = Program {
    name: NAME,
    about: "Keeps a project's findings in .attic/, where they outlast /compact, /clear and the session.",
    commands: options::COMMANDS,
    notes: "Exit codes: 0 done, 1 an error, 2 a secret was refused, 3 validation failed.",
    examples: &[
        r#"attic-store stash --title "Login retries twice" --files src/auth.rs --body "Because …""#,
        "cargo test 2>&1 | attic-store stash --kind output --slug test-run",
        "attic-store recall test-run --grep panicked",
    ],
    failure: 1,
    hook: Some(Handler::new(on_event::run)),
    run,
};

octet_common::entry!(PROGRAM);

fn run(home: Home, options: Options) -> Result<u8> {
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
