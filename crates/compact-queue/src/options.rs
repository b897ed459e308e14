//! The command line.

use anyhow::Result;
use octet_cli as cli;
use octet_cli::{Arguments, Command, Flag};
use octet_common::Tokens;
use octet_session::{Selector, compaction::WhenIdle};

use self::Action::*;
use crate::live_session::Wish;

pub enum Action {
    Queue,
    Cancel,
    Status,
    Now,
    Choose(WhenIdle),
    Log,
    Mcp,
    Step,
    Shed,
    Work(&'static str),
}

const WISH: &[Flag] = &[
    Flag::text("focus", "TEXT", "What the summary should keep, in 500 characters"),
    Flag::text("min-context-tokens", "N", "Do nothing to a smaller context"),
];
const ABOUT_A_SESSION: &[&[Flag]] = &[Selector::FLAGS, &[cli::JSON]];
const COMPACTING: &[&[Flag]] = &[WISH, Selector::FLAGS, &[cli::JSON]];

pub const COMMANDS: &[Command<Options>] = &[
    Command::new("queue", "Compact after the next final answer", |it| read(Queue, it))
        .flags(COMPACTING),
    Command::new("cancel", "Take that back, or decline the idle offer", |it| read(Cancel, it))
        .flags(ABOUT_A_SESSION),
    Command::new("status", "The session's latest request", |it| read(Status, it))
        .flags(ABOUT_A_SESSION)
        .by_default(),
    Command::new("now", "Compact an idle session at once", |it| read(Now, it)).flags(COMPACTING),
    Command::new("always", "Compact this session whenever its cache is about to expire", |it| {
        read(Choose(WhenIdle::Always), it)
    })
    .flags(ABOUT_A_SESSION),
    Command::new("mute", "Make no more idle offers in this session", |it| {
        read(Choose(WhenIdle::Mute), it)
    })
    .flags(ABOUT_A_SESSION),
    Command::new("ask", "Undo always and mute", |it| read(Choose(WhenIdle::Ask), it))
        .flags(ABOUT_A_SESSION),
    Command::new("log", "What ran, warm or cold, and what it cost", |it| read(Log, it))
        .flags(ABOUT_A_SESSION),
    Command::new(
        "mcp",
        "Serve queue, cancel and status as tools, on standard input and output",
        |it| read(Mcp, it),
    ),
    Command::new("step", "Answer the mod", |it| read(Step, it)).hidden(),
    Command::new("shed", "Tell the mod which tool output to take out", |it| read(Shed, it))
        .hidden(),
    Command::new("deliver", "Carry a due request out", |it| read(Work("deliver"), it))
        .flags(&[Selector::FLAGS])
        .hidden(),
    Command::new("relay", "The same, through the sidecar", |it| read(Work("relay"), it))
        .flags(&[Selector::FLAGS])
        .hidden(),
    Command::new("notify", "Make the idle offer with buttons", |it| read(Work("notify"), it))
        .flags(&[Selector::FLAGS])
        .hidden(),
    Command::new("watch", "Wait to make the idle offer", |it| read(Work("watch"), it))
        .flags(&[Selector::FLAGS])
        .hidden(),
];

pub struct Options {
    pub action: Action,
    pub wish: Wish,
    pub selector: Selector,
    pub json: bool,
}

fn read(action: Action, arguments: &Arguments) -> Result<Options> {
    let wish = Wish {
        focus: arguments.value("focus")?,
        min_tokens: arguments.value("min-context-tokens")?.map(|Tokens(count)| count),
    };
    let selector = Selector::from_arguments(arguments)?;
    Ok(Options { action, wish, selector, json: arguments.has("json") })
}
