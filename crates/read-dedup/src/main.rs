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
mod reset;
mod sightings;
mod stats;

use anyhow::Result;
use octet_cli as cli;
use octet_cli::{Arguments, Command, Flag, Format, Program};
use octet_common::Home;
use octet_session::{Selector, hook::Handler};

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
    name: "read-dedup",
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
    Filter(filter::Flags),
    Stats { session: Option<Selector>, format: Format },
    Reset { session: Option<Selector> },
}

fn filter(arguments: &Arguments) -> Result<Action> {
    let end = if arguments.has("null") { b'\0' } else { b'\n' };
    Ok(Action::Filter(filter::Flags { selector: Selector::from_arguments(arguments)?, end }))
}

fn stats(arguments: &Arguments) -> Result<Action> {
    let selector = Selector::from_arguments(arguments)?;
    let is_named = selector.session.is_some() || selector.transcript.is_some();
    if let Some(host) = selector.host.filter(|host| !is_named && !host.can_replace_output()) {
        return Err(cli::usage(format!("the hook withholds nothing on {host}")));
    }
    Ok(Action::Stats { session: is_named.then_some(selector), format: Format::of(arguments) })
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
        Action::Filter(flags) => filter::run(&home, flags)?,
        Action::Stats { session, format } => cli::show(&stats::of(&home, id(session)?)?, format)?,
        Action::Reset { session } => cli::print(&reset::run(&home, id(session)?)?)?,
    }
    Ok(cli::SUCCESS)
}
