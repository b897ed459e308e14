//! `nap-note`: save a small note, start clean, load it again.
//!
//! Every command works on a [`notebook::Notebook`]: the notes, and who is asking from where. [`choose`] picks
//! the note to wake. The hook ([`on_event`]) runs a skill's command before the model is asked, so that
//! arguments never meet a shell; it also mentions a pending note, collects the inbox, and sees to the
//! [`landing`] at a usage limit.

#![cfg_attr(all(target_os = "linux", target_env = "gnu", not(test)), no_main)]

mod choose;
mod dream;
mod help;
mod landing;
mod listing;
mod memory;
mod notebook;
mod on_event;
mod options;
mod pending;
mod save;
mod search;
mod wake;
mod wake_all;

use anyhow::Result;
use octet_cli as cli;
use octet_cli::Program;
use octet_common::{Home, text::printable_lines};
use octet_notes::Change;
use octet_session::hook::Handler;

use crate::{
    notebook::Notebook,
    options::{Command, Options},
};

const NAME: &str = "nap-note";

const PROGRAM: Program<Options> = Program {
    name: NAME,
    about: "Saves a small note about a session's work, so that a clean session can go on with it. The skills /oct-nap, /oct-wake, /oct-dream, /oct-sleep and /oct-consult use it.",
    commands: options::COMMANDS,
    notes: "",
    examples: &[
        "nap-note save --from-transcript",
        "nap-note wake billing module",
        "nap-note list --json | jq -r '.[] | select(.open_todos > 0) | .title'",
    ],
    failure: 1,
    hook: Some(&Handler::new(on_event::run)),
    run,
};

octet_session::entry!(PROGRAM);

fn run(home: Home, options: Options) -> Result<u8> {
    let mut notebook = Notebook::for_command(&home, &options.selector)?;
    let page = match options.command {
        Command::Save(source) => save::run(&notebook, &source, &options.selector)?,
        Command::Wake(request) => wake::run(&mut notebook, &request)?,
        Command::List { all } => listing::everywhere(&notebook, all)?,
        Command::Show(id) => listing::show(&notebook, notebook.find(&id)?),
        Command::Dream => dream::run(&notebook)?,
        Command::Archive(ids) => {
            dream::shift(&notebook, &ids, "Archived", |id| Change::Archive { id })?
        }
        Command::Restore(ids) => {
            dream::shift(&notebook, &ids, "Restored", |id| Change::Restore { id })?
        }
        Command::WakeAll { dry_run } => wake_all::run(&notebook, options.selector.host, dry_run)?,
    };
    if options.json {
        cli::print_json(&page.json)
    } else {
        cli::print(&printable_lines(&page.text))
    }?;
    Ok(cli::SUCCESS)
}

/// What a command has to say, for a reader and for a script.
struct Page {
    text: String,
    json: serde_json::Value,
}
