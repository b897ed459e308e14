//! `nap-note`: save a small note, start clean, load it again.
//!
//! Every command works on a [`notebook::Notebook`]: the notes, and who is asking from where. [`choose`] picks
//! the note to wake. The hook ([`on_event`]) runs a skill's command before the model is asked, so that
//! arguments never meet a shell; it also mentions a pending note, collects the inbox, and sees to the
//! [`landing`] at a usage limit.

#![cfg_attr(all(target_os = "linux", target_env = "gnu", not(test)), no_main)]

mod carry;
mod choose;
mod dream;
mod help;
mod landing;
mod listing;
mod matches;
mod memory;
mod notebook;
mod on_event;
mod options;
mod pending;
mod save;
mod search;
mod step;
mod wake;
mod wake_all;

use anyhow::Result;
use octet_cli as cli;
use octet_cli::{Format, Output, Program};
use octet_common::{Home, settings::Settings, text::printable_lines};
use octet_session::{Session, envelope, hook::Handler};
use serde::Serialize;

use crate::{
    listing::{Listing, Shown},
    notebook::Notebook,
    options::{Command, Options},
};

const NAME: &str = "nap-note";

const PROGRAM: Program<Options> = Program {
    name: NAME,
    about: "Saves a small note about a session's work, so that a clean session can go on with it. The skills /oct-nap, /oct-wake, /oct-dream, /oct-sleep and /oct-consult use it. After a compaction it gives the model your own words again, and it can search all that was compacted.",
    commands: options::COMMANDS,
    notes: "",
    examples: &[
        "nap-note save --from-transcript",
        "nap-note wake billing module",
        "nap-note carry",
        "nap-note search rounding error",
        "nap-note list --json | jq -r '.[] | select(.open_todos > 0) | .title'",
    ],
    failure: 1,
    hook: Some(&Handler::new(on_event::run)),
    run,
};

octet_session::entry!(PROGRAM);

fn run(home: Home, Options { command, selector, format }: Options) -> Result<u8> {
    let settings = Settings::load(&home);
    let session = || Session::select(&home, &settings, &selector);
    let notebook = || Notebook::for_command(&home, &selector);
    match command {
        Command::Save(source) => show(save::run(&notebook()?, &source, &selector)?, format),
        Command::Wake(request) => show(wake::run(&mut notebook()?, &request)?, format),
        Command::List { all } => show(Listing::everywhere(&notebook()?, all), format),
        Command::Show(id) => {
            let notebook = notebook()?;
            show(Shown::of(&notebook, notebook.find(&id)?), format)
        }
        Command::Dream => show(dream::run(&notebook()?)?, format),
        Command::Move(to, ids) => show(dream::shift(&notebook()?, ids, to)?, format),
        Command::Carry => show(carry::run(&session()?)?, format),
        Command::Search(request) => show(search::run(&session()?, &request)?, format),
        Command::Step => envelope::answer(&home, &settings, step::orders).map(|()| cli::SUCCESS),
        Command::Land => {
            let session = session()?;
            session.tolerate(landing::after_a_failed_request(&session));
            Ok(cli::SUCCESS)
        }
        Command::WakeAll { dry_run } => {
            show(wake_all::run(&notebook()?, selector.host, dry_run)?, format)
        }
    }
}

fn show(output: impl Output, format: Format) -> Result<u8> {
    cli::show(&Printable(output), format).map(|()| cli::SUCCESS)
}

/// A note is read as prose, so its control characters are dropped and not spelled out.
#[derive(Serialize)]
struct Printable<T>(T);

impl<T: Output> Output for Printable<T> {
    fn text(&self) -> String {
        printable_lines(&self.0.text())
    }
}
