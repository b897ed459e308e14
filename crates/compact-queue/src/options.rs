//! The command line.

use anyhow::Result;
use octet_cli as cli;
use octet_cli::{Arguments, Command, Flag, Format};
use octet_common::Tokens;
use octet_session::{Selector, compaction::WhenIdle};

use crate::{job::Job, queue::Wish};

pub enum Task {
    Queue(Wish, About),
    Cancel(About),
    Status(About),
    Now(Wish, About),
    Choose(WhenIdle, About),
    Log(About),
    Mcp,
    Step,
    Work(Job, Selector),
}

/// The flags of a command that prints something about a session.
pub struct About {
    pub selector: Selector,
    pub format: Format,
}

const WISH: &[Flag] = &[
    Flag::text("focus", "TEXT", "What the summary should keep, in 500 characters"),
    Flag::text("min-context-tokens", "N", "Do nothing to a smaller context"),
];
const ABOUT: &[&[Flag]] = &[Selector::FLAGS, &[cli::JSON]];
const COMPACTING: &[&[Flag]] = &[WISH, Selector::FLAGS, &[cli::JSON]];

pub const COMMANDS: &[Command<Task>] = &[
    Command::new("queue", "Compact after the next final answer", |it| {
        Ok(Task::Queue(wish(it)?, about(it)?))
    })
    .flags(COMPACTING),
    Command::new("cancel", "Take that back, or decline the idle offer", |it| {
        about(it).map(Task::Cancel)
    })
    .flags(ABOUT),
    Command::new("status", "The session's latest request", |it| about(it).map(Task::Status))
        .flags(ABOUT)
        .by_default(),
    Command::new("now", "Compact an idle session at once", |it| {
        Ok(Task::Now(wish(it)?, about(it)?))
    })
    .flags(COMPACTING),
    Command::new("always", "Compact this session whenever its cache is about to expire", |it| {
        Ok(Task::Choose(WhenIdle::Always, about(it)?))
    })
    .flags(ABOUT),
    Command::new("mute", "Make no more idle offers in this session", |it| {
        Ok(Task::Choose(WhenIdle::Mute, about(it)?))
    })
    .flags(ABOUT),
    Command::new("ask", "Undo always and mute", |it| Ok(Task::Choose(WhenIdle::Ask, about(it)?)))
        .flags(ABOUT),
    Command::new("log", "What ran, warm or cold, and what it cost", |it| about(it).map(Task::Log))
        .flags(ABOUT),
    Command::new(
        "mcp",
        "Serve queue, cancel and status as tools, on standard input and output",
        |_| Ok(Task::Mcp),
    ),
    Command::new("step", "Answer the mod", |_| Ok(Task::Step)).hidden(),
    job(Job::Deliver, "Carry a due request out", |it| work(Job::Deliver, it)),
    job(Job::Relay, "The same, through the sidecar", |it| work(Job::Relay, it)),
    job(Job::Notify, "Make the idle offer with buttons", |it| work(Job::Notify, it)),
    job(Job::Watch, "Wait to make the idle offer", |it| work(Job::Watch, it)),
];

const fn job(job: Job, help: &'static str, read: fn(&Arguments) -> Result<Task>) -> Command<Task> {
    Command::new(job.name(), help, read).flags(&[Selector::FLAGS]).hidden()
}

fn work(job: Job, arguments: &Arguments) -> Result<Task> {
    Ok(Task::Work(job, Selector::from_arguments(arguments)?))
}

fn about(arguments: &Arguments) -> Result<About> {
    Ok(About { selector: Selector::from_arguments(arguments)?, format: Format::of(arguments) })
}

fn wish(arguments: &Arguments) -> Result<Wish> {
    Ok(Wish {
        focus: arguments.value("focus")?,
        min_tokens: arguments.value("min-context-tokens")?.map(|Tokens(count)| count),
    })
}
