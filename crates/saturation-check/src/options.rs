//! The command line.

use anyhow::Result;
use octet_cli as cli;
use octet_cli::{Arguments, Flag, HOST, JSON};
use octet_common::{Share, Span, settings::Window};
use octet_session::{Selector, hook};

use self::Command::*;
use crate::recipes::{self, Recipe};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Command {
    Once,
    Watch,
    Check,
    Hook,
    Recipes,
    All,
    History,
    Step,
}

const WINDOW: Flag =
    Flag::text("window", "SIZE", "The context window, in place of the detected one: 200k, 1m");
const LIMIT: &[Flag] = &[
    Flag::text("threshold", "SHARE", "A share of the window, 0.5 or 50%. Default for check: 0.5"),
    Flag::text("on-exceed", "COMMAND", "A shell command to run when the context is over"),
];
const RECENT: &[Flag] = &[
    Flag::text("since", "TIME", "How recent a session must be. Default: 24h"),
    Flag::switch("watch", "Keep the table up to date"),
];
const ONE_SESSION: &[&[Flag]] = &[Selector::FLAGS, &[WINDOW, JSON]];

pub const ON_EVENT: &[&[Flag]] = &[hook::FLAGS, LIMIT, &[WINDOW]];

pub const COMMANDS: &[cli::Command<(Command, Options)>] = &[
    cli::Command::new("once", "A bar, and the distance to auto-compaction", |it| read(Once, it))
        .flags(ONE_SESSION)
        .by_default(),
    cli::Command::new("json", "The same reading as JSON", json).flags(ONE_SESSION),
    cli::Command::new("watch", "A line for each response, until interrupted", |it| read(Watch, it))
        .flags(ONE_SESSION),
    cli::Command::new("check", "Exit 1 if the context is over a threshold", |it| read(Check, it))
        .flags(&[Selector::FLAGS, LIMIT, &[WINDOW, JSON]]),
    cli::Command::new(
        "hook",
        "Print the settings block for a recipe, or for a Stop hook of your own",
        |it| read(Hook, it),
    )
    .operands("[RECIPE]")
    .flags(&[LIMIT, &[HOST, WINDOW, JSON]]),
    cli::Command::new("recipes", "List the ready-made hooks", |it| read(Recipes, it))
        .flags(&[&[JSON]]),
    cli::Command::new("all", "Every recent session of both hosts in one table", |it| read(All, it))
        .flags(&[RECENT, &[HOST, WINDOW, JSON]]),
    cli::Command::new("history", "How often each threshold was crossed, by week", |it| {
        read(History, it)
    })
    .flags(&[&[HOST, JSON]]),
    cli::Command::new("step", "Answer the mod", |it| read(Step, it)).hidden(),
];

#[derive(Default)]
pub struct Options {
    pub selector: Selector,
    pub window: Option<u64>,
    pub threshold: Option<Share>,
    pub on_exceed: Option<String>,
    pub recipe: Option<&'static Recipe>,
    pub since: Option<Span>,
    pub watch: bool,
    pub json: bool,
}

fn read(command: Command, arguments: &Arguments) -> Result<(Command, Options)> {
    let options = Options {
        selector: Selector::from_arguments(arguments)?,
        window: arguments.value::<Window>("window")?.map(|window| window.0),
        threshold: arguments.value("threshold")?,
        on_exceed: arguments.value("on-exceed")?,
        recipe: arguments.operand().map(recipes::find).transpose()?,
        since: arguments.value("since")?,
        watch: arguments.has("watch"),
        json: arguments.has("json"),
    };
    Ok((command, options))
}

fn json(arguments: &Arguments) -> Result<(Command, Options)> {
    let (command, options) = read(Once, arguments)?;
    Ok((command, Options { json: true, ..options }))
}
