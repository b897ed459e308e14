//! `cache-age-gate`: stops a costly prompt on a cold cache.
//!
//! A [`rule::Rule`] judges a session's gauge. The hook ([`on_event`]) makes a [`stop`] once per break,
//! and on the next prompt works out what the user meant by it ([`after_stop`]).
//! With the mod ([`step`]) a [`dialog`] takes the stop's place, and the cache can be kept [`warm`]
//! within a [`cap`]. On a host with a daemon, the [`keeper`] does that in the mod's place.

#![cfg_attr(all(target_os = "linux", target_env = "gnu", not(test)), no_main)]

mod after_stop;
mod cap;
mod compaction;
mod dialog;
mod keeper;
mod memory;
mod obstacle;
mod on_event;
mod queue;
mod rule;
mod status;
mod step;
mod stop;
mod warm;

use anyhow::Result;
use octet_cli as cli;
use octet_cli::{Arguments, Command, Format, Program};
use octet_common::{Home, settings::Settings};
use octet_session::{LogFile, Selector, Session, envelope, hook::Handler};

use crate::status::Status;

const NAME: &str = "cache-age-gate";

const STATUS: Command<Options> = Command::new(
    "status",
    "Whether the cache is warm or cold, for how long, and what a prompt costs",
    read_status,
);

const STEP: Command<Options> =
    Command::new("step", "Answer the mod", |_| Ok(Options::Step)).hidden();

const KEEP: Command<Options> = Command::new(keeper::JOB, "Keep a cache warm, as wished", |it| {
    Selector::from_arguments(it).map(Options::Keep)
})
.flags(&[Selector::FLAGS])
.hidden();

const PROGRAM: Program<Options> = Program {
    name: NAME,
    about: "Stops a costly prompt on a cold cache, once, and offers a handoff to a clean session. It does that as a hook of Claude Code and Codex.",
    commands: &[STATUS.flags(&[Selector::FLAGS, &[cli::JSON]]).by_default(), STEP, KEEP],
    notes: "Exit codes: 0 a prompt would pass, 1 it would be stopped, 3 an error.",
    examples: &[
        "cache-age-gate status",
        "cache-age-gate status --session 7f3a91c2 && claude --resume",
        "octet config set cache-age-gate.stop_above 1.50",
    ],
    failure: 3,
    hook: Some(&Handler::new(keeper::around_the_hook)),
    run,
};

octet_session::entry!(PROGRAM);

enum Options {
    Status { selector: Selector, format: Format },
    Step,
    Keep(Selector),
}

fn read_status(arguments: &Arguments) -> Result<Options> {
    let selector = Selector::from_arguments(arguments)?;
    Ok(Options::Status { selector, format: Format::of(arguments) })
}

fn run(home: Home, options: Options) -> Result<u8> {
    let settings = Settings::load(&home);
    match options {
        Options::Status { selector, format } => {
            let status = Status::of(&Session::select(&home, &settings, &selector)?)?;
            cli::show(&status, format)?;
            cli::note(&settings.problems().join("\n"));
            Ok(status.would_stop.into())
        }
        Options::Keep(selector) => {
            let log = LogFile { id: selector.session.clone(), ..selector.resolve()? };
            let session = Session::of_log(&home, &settings, log);
            // Nobody reads its messages, so its failure goes to the error log.
            session.tolerate(keeper::run(&session));
            Ok(cli::SUCCESS)
        }
        Options::Step => envelope::answer(&home, &settings, step::orders).map(|()| cli::SUCCESS),
    }
}
