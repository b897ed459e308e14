//! The command line.

use anyhow::Result;
use octet_cli as cli;
use octet_cli::{Arguments, Flag, Format, HOST, JSON};
use octet_common::{Share, Span, settings::Window};
use octet_host::Host;
use octet_session::{Selector, hook};

use crate::{all, check, hook_block, recipes, report::OneSession};

pub enum Command {
    Once(OneSession),
    Watch(OneSession),
    Check(check::Flags),
    Hook(hook_block::Flags),
    Recipes(Format),
    All(all::Flags),
    History { host: Option<Host>, format: Format },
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

pub const COMMANDS: &[cli::Command<Command>] = &[
    cli::Command::new("once", "A bar, and the distance to auto-compaction", once)
        .flags(ONE_SESSION)
        .by_default(),
    cli::Command::new("json", "The same reading as JSON", json).flags(ONE_SESSION),
    cli::Command::new("watch", "A line for each response, until interrupted", watch)
        .flags(ONE_SESSION),
    cli::Command::new("check", "Exit 1 if the context is over a threshold", check).flags(&[
        Selector::FLAGS,
        LIMIT,
        &[WINDOW, JSON],
    ]),
    cli::Command::new(
        "hook",
        "Print the settings block for a recipe, or for a Stop hook of your own",
        hook_block,
    )
    .operands("[RECIPE]")
    .flags(&[LIMIT, &[HOST, WINDOW, JSON]]),
    cli::Command::new("recipes", "List the ready-made hooks", |it| {
        Ok(Command::Recipes(Format::of(it)))
    })
    .flags(&[&[JSON]]),
    cli::Command::new("all", "Every recent session of both hosts in one table", all)
        .flags(&[RECENT, &[HOST, WINDOW, JSON]]),
    cli::Command::new("history", "How often each threshold was crossed, by week", history)
        .flags(&[&[HOST, JSON]]),
    cli::Command::new("step", "Answer the mod", |_| Ok(Command::Step)).hidden(),
];

fn window(arguments: &Arguments) -> Result<Option<u64>> {
    Ok(arguments.value::<Window>("window")?.map(|window| window.0))
}

fn one_session(arguments: &Arguments) -> Result<OneSession> {
    let selector = Selector::from_arguments(arguments)?;
    Ok(OneSession { selector, window: window(arguments)?, format: Format::of(arguments) })
}

fn once(arguments: &Arguments) -> Result<Command> {
    one_session(arguments).map(Command::Once)
}

fn json(arguments: &Arguments) -> Result<Command> {
    Ok(Command::Once(OneSession { format: Format::Json, ..one_session(arguments)? }))
}

fn watch(arguments: &Arguments) -> Result<Command> {
    one_session(arguments).map(Command::Watch)
}

fn check(arguments: &Arguments) -> Result<Command> {
    Ok(Command::Check(check::Flags {
        session: one_session(arguments)?,
        threshold: arguments.value("threshold")?.unwrap_or(Share(0.5)),
        on_exceed: arguments.value("on-exceed")?,
    }))
}

fn hook_block(arguments: &Arguments) -> Result<Command> {
    Ok(Command::Hook(hook_block::Flags {
        host: arguments.value("host")?.unwrap_or_default(),
        window: window(arguments)?,
        threshold: arguments.value("threshold")?,
        on_exceed: arguments.value("on-exceed")?,
        recipe: arguments.operand().map(recipes::find).transpose()?,
    }))
}

fn all(arguments: &Arguments) -> Result<Command> {
    Ok(Command::All(all::Flags {
        host: arguments.value("host")?,
        window: window(arguments)?,
        since: arguments.value("since")?.unwrap_or(Span::days(1)),
        watch: arguments.has("watch"),
        format: Format::of(arguments),
    }))
}

fn history(arguments: &Arguments) -> Result<Command> {
    Ok(Command::History { host: arguments.value("host")?, format: Format::of(arguments) })
}
