//! The command line.

use anyhow::Result;
use octet_cli as cli;
use octet_cli::{Arguments, Flag, Format, JSON};
use octet_notes::NoteId;
use octet_session::Selector;

use crate::{
    dream::Shelf,
    landing,
    save::Source,
    search::{self, Wanted},
    wake::Request,
};

pub enum Command {
    Save(Source),
    Wake(Request),
    List { all: bool },
    Show(NoteId),
    Dream,
    Move(Shelf, Vec<NoteId>),
    WakeAll { dry_run: bool },
    Carry,
    Search(search::Request),
    Step,
    Land,
}

pub struct Options {
    pub command: Command,
    pub selector: Selector,
    pub format: Format,
}

const SAVE: &[Flag] = &[
    Flag::switch("from-transcript", "Extract a handoff from a session, without a model"),
    Flag::switch("draft", "Take the draft that /oct-nap has written").harmless(),
];

const WAKE: &[Flag] = &[
    Flag::switch("list", "This project's latest five; with the word all, every note; with stopped, the sessions that a usage limit has stopped").harmless(),
    // It shows a file that is not Octet's, and that a project may choose.
    Flag::switch("memory", "The index of the host's long-term memory").needs_approval(),
];

/// A model may search its own session unasked, and no other.
const SEARCH: &[Flag] = &[
    Flag::text("show", "ID", "Print one hit whole, or the first 8 KB of it").harmless(),
    Flag::switch("all", "The project's other sessions too, on both hosts").needs_approval(),
    Selector::SESSION.needs_approval(),
    Selector::TRANSCRIPT.needs_approval(),
    cli::HOST.needs_approval(),
];

pub const COMMANDS: &[cli::Command<Options>] = &[
    cli::Command::new("save", "Store a note from FILE or standard input, masked for secrets", save)
        .operands("[FILE]")
        .flags(&[SAVE, Selector::FLAGS, &[JSON]]),
    cli::Command::new(
        "wake",
        "Load this window's or worktree's note, or one by its id; or search",
        wake,
    )
    .harmless_operands("[WORD...]")
    .flags(&[WAKE, &[JSON]])
    .preapproved(),
    cli::Command::new("list", "The notes of all projects, those with a due date first", list)
        .operands("[all]")
        .flags(&[&[Flag::switch("all", "The archive too"), JSON]]),
    cli::Command::new("show", "Print a note without marking it as loaded", show)
        .harmless_operands("ID")
        .flags(&[&[JSON]])
        .preapproved(),
    cli::Command::new("dream", "This project's notes, with what speaks for archiving each", dream)
        .flags(&[&[JSON]]),
    cli::Command::new("archive", "Move notes to the archive. Nothing is ever deleted", archive)
        .harmless_operands("ID...")
        .flags(&[&[JSON]])
        .preapproved(),
    cli::Command::new("restore", "Move them back", restore).operands("ID...").flags(&[&[JSON]]),
    cli::Command::new(
        "wake-all",
        "Open a tmux window for each worktree with unfinished work",
        wake_all,
    )
    .flags(&[&[Flag::switch("dry-run", "Only say what would be opened"), cli::HOST, JSON]]),
    cli::Command::new(
        "carry",
        "Print what the model is given after a compaction: your own words, and the names in use",
        |it| read(Command::Carry, it),
    )
    .flags(&[Selector::FLAGS, &[JSON]]),
    cli::Command::new(
        "search",
        "Find what was said, run or read in a session, also before a compaction",
        search,
    )
    .harmless_operands("[WORD...]")
    .flags(&[SEARCH, &[JSON]])
    .preapproved(),
    cli::Command::new("step", "Answer the mod", |it| read(Command::Step, it)).hidden(),
    cli::Command::new(landing::COMMAND, "Save the handoffs at a limit", |it| {
        read(Command::Land, it)
    })
    .flags(&[Selector::FLAGS])
    .hidden(),
];

fn save(arguments: &Arguments) -> Result<Options> {
    arguments.not_both("draft", "from-transcript")?;
    let mut options = read(Command::Save(Source::Stdin), arguments)?;
    let source = match arguments.operand() {
        None if arguments.has("draft") => Source::Draft,
        None if arguments.has("from-transcript") => Source::Transcript,
        Some(log) if arguments.has("from-transcript") && !arguments.has("transcript") => {
            options.selector.transcript = Some(log.into());
            Source::Transcript
        }
        Some(word) if arguments.has("draft") || arguments.has("from-transcript") => {
            return Err(unexpected(word));
        }
        None | Some("-") => Source::Stdin,
        Some(file) => Source::File(file.into()),
    };
    Ok(Options { command: Command::Save(source), ..options })
}

fn search(arguments: &Arguments) -> Result<Options> {
    arguments.not_both("show", "all")?;
    let wanted = match (arguments.value("show")?, arguments.operand()) {
        (Some(id), None) => Wanted::Hit(id),
        (Some(_), Some(word)) => return Err(unexpected(word)),
        (None, Some(_)) => Wanted::Words(arguments.operands.join(" ")),
        (None, None) => return Err(cli::usage("search needs some words")),
    };
    read(Command::Search(search::Request { wanted, all: arguments.has("all") }), arguments)
}

fn wake(arguments: &Arguments) -> Result<Options> {
    arguments.not_both("list", "memory")?;
    let words = arguments.operands.join(" ");
    let request = match (arguments.has("list"), arguments.has("memory")) {
        (false, false) if words.trim().is_empty() => Request::Best,
        (false, false) => Request::Named(words.trim().to_owned()),
        (true, _) if words.is_empty() => Request::List,
        (true, _) if words.eq_ignore_ascii_case("all") => Request::ListAll,
        (true, _) if words.eq_ignore_ascii_case("stopped") => Request::ListStopped,
        (_, true) if words.is_empty() => Request::Memory,
        _ => return Err(unexpected(&words)),
    };
    read(Command::Wake(request), arguments)
}

fn list(arguments: &Arguments) -> Result<Options> {
    let all = match arguments.operand() {
        None => arguments.has("all"),
        Some("all") => true,
        Some(word) => return Err(unexpected(word)),
    };
    read(Command::List { all }, arguments)
}

fn show(arguments: &Arguments) -> Result<Options> {
    read(Command::Show(ids(arguments)?.remove(0)), arguments)
}

fn dream(arguments: &Arguments) -> Result<Options> {
    read(Command::Dream, arguments)
}

fn archive(arguments: &Arguments) -> Result<Options> {
    read(Command::Move(Shelf::Archive, ids(arguments)?), arguments)
}

fn restore(arguments: &Arguments) -> Result<Options> {
    read(Command::Move(Shelf::Current, ids(arguments)?), arguments)
}

fn wake_all(arguments: &Arguments) -> Result<Options> {
    read(Command::WakeAll { dry_run: arguments.has("dry-run") }, arguments)
}

fn read(command: Command, arguments: &Arguments) -> Result<Options> {
    let selector = Selector::from_arguments(arguments)?;
    Ok(Options { command, selector, format: Format::of(arguments) })
}

fn ids(arguments: &Arguments) -> Result<Vec<NoteId>> {
    arguments.operands.iter().map(|word| cli::parse("id", word)).collect()
}

fn unexpected(word: &str) -> anyhow::Error {
    cli::usage(format!("unexpected argument {word:?}"))
}
