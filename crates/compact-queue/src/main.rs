//! `compact-queue`: the session compacts itself after the answer.
//!
//! The model ([`mcp`]), the user ([`commands`]), the idle [`offer`] and the [`auto`] rule each put a
//! request on a session's [`queue`]. The Stop hook ([`on_event`]) makes it due, and a [`route`] carries
//! it out. Every change of its state goes through the [`machine`]. A [`shed`] makes the context smaller
//! without a summary. The mod reports to [`step`], and whatever has to wait is a [`job`].
//! Without a mod, a [`watcher`] makes the offer, in a [`banner`] and on the desktop.

#![cfg_attr(all(target_os = "linux", target_env = "gnu", not(test)), no_main)]

mod auto;
mod banner;
mod commands;
mod job;
mod log;
mod machine;
mod mcp;
mod notify;
mod offer;
mod on_event;
mod options;
mod queue;
mod route;
mod shed;
mod step;
mod watcher;
mod words;

use anyhow::Result;
use octet_cli as cli;
use octet_cli::Program;
use octet_common::{Home, settings::Settings};
use octet_session::{Session, compaction::Asker, envelope, hook::Handler};

use crate::{job::Job, options::Task};

const NAME: &str = "compact-queue";

const PROGRAM: Program<Task> = Program {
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

fn run(home: Home, task: Task) -> Result<u8> {
    let settings = Settings::load(&home);
    let select = |selector| queue::select(&home, &settings, selector);
    match &task {
        Task::Queue(wish, about) => {
            let status = commands::queue(&select(&about.selector)?, wish.clone(), Asker::User)?;
            cli::show(&status, about.format)
        }
        Task::Now(wish, about) => {
            cli::show(&commands::now(&select(&about.selector)?, wish.clone())?, about.format)
        }
        Task::Cancel(about) => {
            cli::show(&commands::cancel(&select(&about.selector)?)?, about.format)
        }
        Task::Status(about) => {
            cli::show(&commands::status(&select(&about.selector)?)?, about.format)
        }
        Task::Choose(choice, about) => {
            cli::show(&commands::choose(&select(&about.selector)?, *choice)?, about.format)
        }
        Task::Log(about) => cli::show(&log::read(&home, &settings, &about.selector)?, about.format),
        Task::Mcp => mcp::serve(&home),
        Task::Step => envelope::answer(&home, &settings, step::orders),
        Task::Work(job, selector) => work(*job, &select(selector)?),
    }?;
    if !matches!(task, Task::Mcp | Task::Step | Task::Work(..)) {
        cli::note(&settings.problems().join("\n"));
    }
    Ok(cli::SUCCESS)
}

/// Nobody reads a job's messages, so its failure goes to the error log.
fn work(job: Job, session: &Session) -> Result<()> {
    session.tolerate(match job {
        Job::Deliver => route::deliver(session),
        Job::Relay => route::relay(session),
        Job::Notify => notify::ask(session),
        Job::Watch => watcher::run(session),
    });
    Ok(())
}
