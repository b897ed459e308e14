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
use octet_cli as cli;
use octet_cli::{Arguments, Command, Flag, Program};
use octet_common::{Home, SessionId};
use octet_session::{Selector, hook::Handler};

const NAME: &str = "read-dedup";

const COMMANDS: &[Command<Action>] = &[
    Command::new(
        "filter",
        "Pass on only those paths on standard input that are new or changed",
        filter,
    )
    .flags(&[
        Selector::FLAGS,
        &[Flag::switch("null", "Paths end in NUL, not in a newline").letter('0')],
    ]),
    Command::new("stats", "What the hook has withheld, in all sessions or the one you name", stats)
        .flags(&[Selector::FLAGS, &[cli::JSON]]),
    Command::new(
        "reset",
        "Forget what a session has read, so that every file goes through again",
        reset,
    )
    .flags(&[Selector::FLAGS, &[Flag::switch("all", "Every session")]]),
];

const PROGRAM: Program<Action> = Program {
    name: NAME,
    about: "Keeps a second copy of a file out of the context. As a Claude Code hook it replaces a Read of lines that the agent still has with a one-line notice.",
    commands: COMMANDS,
    notes: "For filter, any name will do as a session.",
    examples: &[
        "git ls-files -z | read-dedup filter -0 --session review | xargs -0 wc -l",
        "read-dedup stats",
        "read-dedup reset --session review",
    ],
    failure: 1,
    hook: Some(&Handler::new(on_event::run)),
    run,
};

octet_session::entry!(PROGRAM);

/// No session means all of them.
enum Action {
    Filter { selector: Selector, end: u8 },
    Stats { session: Option<Selector>, json: bool },
    Reset { session: Option<Selector> },
}

fn filter(arguments: &Arguments) -> Result<Action> {
    let end = if arguments.has("null") { b'\0' } else { b'\n' };
    Ok(Action::Filter { selector: Selector::from_arguments(arguments)?, end })
}

fn stats(arguments: &Arguments) -> Result<Action> {
    let selector = Selector::from_arguments(arguments)?;
    let is_named = selector.session.is_some() || selector.transcript.is_some();
    if !is_named && selector.host.is_some_and(|host| !host.can_replace_output()) {
        return Err(cli::usage("the hook withholds nothing on Codex"));
    }
    Ok(Action::Stats { session: is_named.then_some(selector), json: arguments.has("json") })
}

fn reset(arguments: &Arguments) -> Result<Action> {
    if !arguments.has("all") {
        return Ok(Action::Reset { session: Some(Selector::from_arguments(arguments)?) });
    }
    if ["session", "transcript", "host"].iter().any(|flag| arguments.has(flag)) {
        return Err(cli::usage("give --all or a session, not both"));
    }
    Ok(Action::Reset { session: None })
}

fn run(home: Home, action: Action) -> Result<u8> {
    let id = |session: Option<Selector>| session.map(|selector| selector.id()).transpose();
    match action {
        Action::Filter { selector, end } => filter::run(&home, &selector, end)?,
        Action::Stats { session, json } => stats::run(&home, id(session)?, json)?,
        Action::Reset { session } => forget(&home, id(session)?)?,
    }
    Ok(cli::SUCCESS)
}

/// Deletes all that is remembered for one session, or for all.
fn forget(home: &Home, session: Option<SessionId>) -> Result<()> {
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
