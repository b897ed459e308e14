//! The command line.

use std::path::PathBuf;

use anyhow::Result;
use lexopt::{
    Arg::{Long, Value},
    Parser, ValueExt,
};
use octet_common::cli;
use octet_notes::NoteId;
use octet_session::Selector;

use crate::wake::Request;

pub enum Command {
    Save(Source),
    Wake(Request),
    List { all: bool },
    Show(NoteId),
    Dream,
    Archive(Vec<NoteId>),
    Restore(Vec<NoteId>),
    WakeAll { dry_run: bool },
}

pub enum Source {
    Stdin,
    File(PathBuf),
    Draft,
    Transcript,
}

pub struct Options {
    pub command: Command,
    pub selector: Selector,
    pub json: bool,
}

pub fn parse(mut args: Parser) -> Result<Options> {
    let name = match args.next()? {
        Some(Value(name)) => name.string()?,
        Some(other) => return Err(other.unexpected().into()),
        None => return Err(cli::usage("expected a command, such as save, wake or list")),
    };
    let (mut selector, mut json, mut words) = (Selector::default(), false, Vec::new());
    while let Some(arg) = args.next()? {
        // Skills may run the other commands unasked, so those take no path.
        match (name.as_str(), arg) {
            (_, Long("json")) => json = true,
            ("save", Long(option @ ("session" | "transcript" | "host")))
            | ("wake-all", Long(option @ "host")) => selector.take(option.to_owned(), &mut args)?,
            ("save", Long(flag @ ("draft" | "from-transcript")))
            | ("wake", Long(flag @ ("list" | "memory")))
            | ("list", Long(flag @ "all"))
            | ("wake-all", Long(flag @ "dry-run")) => words.push(format!("--{flag}")),
            (_, Value(word)) => words.push(word.string()?),
            (_, other) => return Err(other.unexpected().into()),
        }
    }
    let ids = || words.iter().map(|word| cli::parse("id", word)).collect::<Result<Vec<_>>>();
    let command = match (name.as_str(), &words.iter().map(String::as_str).collect::<Vec<_>>()[..]) {
        ("save", [] | ["-"]) => Command::Save(Source::Stdin),
        ("save", ["--draft"]) => Command::Save(Source::Draft),
        ("save", ["--from-transcript"]) => Command::Save(Source::Transcript),
        ("save", ["--from-transcript", log]) => {
            selector.transcript = Some(log.into());
            Command::Save(Source::Transcript)
        }
        ("save", [file]) => Command::Save(Source::File(file.into())),
        ("wake", words) => Command::Wake(Request::parse(&words.join(" "))),
        ("list", []) => Command::List { all: false },
        ("list", ["--all" | "all"]) => Command::List { all: true },
        ("show", [_]) => Command::Show(ids()?.remove(0)),
        ("dream", []) => Command::Dream,
        ("archive", [_, ..]) => Command::Archive(ids()?),
        ("restore", [_, ..]) => Command::Restore(ids()?),
        ("wake-all", [] | ["--dry-run"]) => Command::WakeAll { dry_run: !words.is_empty() },
        ("save" | "list" | "show" | "dream" | "archive" | "restore" | "wake-all", _) => {
            return Err(cli::usage(format!("wrong arguments for {name}")));
        }
        _ => return Err(cli::usage(format!("there is no command {name:?}"))),
    };
    Ok(Options { command, selector, json })
}
