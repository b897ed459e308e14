//! `read-dedup`: keeps a second copy of a file out of the context.
//!
//! The hook ([`on_event`]) notes each Read in the agent's [`sightings`]. [`decide`] picks the earlier
//! Read that might make this one needless, and [`proof`] checks that in the transcript: our own notes
//! never suffice. [`filter`] is a plainer memory, for pipelines.

#![cfg_attr(all(target_os = "linux", target_env = "gnu", not(test)), no_main)]

mod decide;
mod filter;
mod on_event;
mod proof;
mod sightings;
mod stats;

use std::io::ErrorKind;

use anyhow::Result;
use lexopt::{
    Arg::{Long, Short, Value},
    Parser, ValueExt,
};
use octet_common::{Home, SessionId, cli, hook::Handler};
use octet_session::Selector;

const NAME: &str = "read-dedup";

octet_common::entry!(cli::Program {
    name: NAME,
    help: include_str!("help.txt"),
    failure: 1,
    hook: Some(Handler { options: &[], on_event: on_event::run }),
    run,
});

fn run(home: Home, mut args: Parser) -> Result<u8> {
    let command = match args.next()? {
        Some(Value(command)) => command.string()?,
        Some(other) => return Err(other.unexpected().into()),
        None => return Err(cli::usage("expected filter, stats or reset")),
    };
    let (mut selector, mut null, mut json, mut all) = (Selector::default(), false, false, false);
    while let Some(arg) = args.next()? {
        match (command.as_str(), arg) {
            ("filter", Short('0') | Long("null")) => null = true,
            ("stats", Long("json")) => json = true,
            ("reset", Long("all")) => all = true,
            (_, Long(name)) => selector.take(name.to_owned(), &mut args)?,
            (_, other) => return Err(other.unexpected().into()),
        }
    }
    let is_named = selector.session.is_some() || selector.transcript.is_some();
    match command.as_str() {
        "filter" => filter::run(&home, &selector, if null { b'\0' } else { b'\n' })?,
        "stats" => stats::run(&home, is_named.then(|| selector.id()).transpose()?, json)?,
        "reset" if all && is_named => return Err(cli::usage("give --all or a session, not both")),
        "reset" => reset(&home, (!all).then(|| selector.id()).transpose()?)?,
        _ => return Err(cli::usage(format!("there is no command {command:?}"))),
    }
    Ok(cli::SUCCESS)
}

/// Deletes all that is remembered for one session, or for all.
fn reset(home: &Home, session: Option<SessionId>) -> Result<()> {
    let whose = session.as_ref().map_or("any session".to_owned(), |id| format!("session {id}"));
    let folder = home.state().join(NAME).join(session.as_ref().map_or("", SessionId::as_str));
    match fs_err::remove_dir_all(folder) {
        Ok(()) => cli::print(&format!("Forgot what {whose} has read.")),
        Err(error) if error.kind() == ErrorKind::NotFound => {
            cli::print(&format!("Nothing was remembered for {whose}."))
        }
        Err(error) => Err(error.into()),
    }
}
