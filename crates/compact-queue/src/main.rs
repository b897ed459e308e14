//! `compact-queue`: the session compacts itself after the answer.
//!
//! The model ([`mcp`]), the user ([`commands`]), the idle [`offer`] and the [`auto`] rule each put a
//! request on a [`live_session::LiveSession`]. The Stop hook ([`on_event`]) makes it due, and a [`route`] carries
//! it out. Every change of its state goes through the [`machine`]. A [`shed`] makes the context smaller
//! without a summary.

#![cfg_attr(all(target_os = "linux", target_env = "gnu", not(test)), no_main)]

mod auto;
mod claude_mod;
mod commands;
mod live_session;
mod log;
mod machine;
mod mcp;
mod notify;
mod offer;
mod on_event;
mod options;
mod route;
mod shed;
mod watcher;
mod words;

use anyhow::Result;
use octet_cli as cli;
use octet_cli::Program;
use octet_common::{Home, settings::Settings};
use octet_session::{compaction::Asker, hook::Handler};

use crate::{
    live_session::LiveSession,
    options::{Action, Options},
};

const NAME: &str = "compact-queue";

const PROGRAM: Program<Options> = Program {
    name: NAME,
    about: "Compacts a session after its answer, while the cache is warm. The model asks for that with a tool, and you with these commands.",
    commands: options::COMMANDS,
    notes: "Without --session or --transcript, log shows all sessions.",
    examples: &[
        r#"compact-queue queue --focus "the failing test and the plan" --min-context-tokens 100k"#,
        "compact-queue now --session 7f3a91c2",
        "octet config set compact-queue.auto true",
    ],
    failure: 1,
    hook: Some(&Handler::new(on_event::run)),
    run,
};

octet_session::entry!(PROGRAM);

fn run(home: Home, Options { action, wish, selector, json }: Options) -> Result<u8> {
    let settings = Settings::load(&home);
    let session = || LiveSession::select(&home, &settings, &selector);
    let done = |()| cli::SUCCESS;
    let answer = match action {
        Action::Queue => commands::queue(&session()?, wish, Asker::User)?,
        Action::Cancel => commands::cancel(&session()?)?,
        Action::Status => commands::status(&session()?)?,
        Action::Now => commands::now(&session()?, wish)?,
        Action::Choose(when_idle) => commands::choose(&session()?, when_idle)?,
        Action::Log => log::run(&home, &settings, &selector)?,
        Action::Mcp => return mcp::serve(&home).map(done),
        Action::Step => return claude_mod::step(&home, &settings).map(done),
        Action::Shed => return shed::run(&home, &settings).map(done),
        Action::Work(job @ (watcher::JOB | notify::JOB)) => {
            let session = session()?;
            session.tolerate(if job == notify::JOB {
                notify::ask(&session)
            } else {
                watcher::run(&session)
            });
            return Ok(cli::SUCCESS);
        }
        Action::Work(job) => return route::work(job, &session()?).map(done),
    };
    if json { cli::print_json(&answer.json) } else { cli::print(&answer.text) }?;
    cli::note(&settings.problems().join("\n"));
    Ok(cli::SUCCESS)
}
