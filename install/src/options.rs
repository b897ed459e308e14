//! The command line.

use std::collections::BTreeSet;

use anyhow::{Context, Result};
use octet_cli as cli;
use octet_cli::{Arguments, Command, Flag, Format, HOST, JSON};
use octet_host::Host;

use crate::{
    completions, config, flags, forward::Job, hosts::Wish, manifest::BINARIES, pulse::Switch,
    target::Scope, tune,
};

pub enum Action {
    Overview {
        json: bool,
    },
    Forward(Job),
    /// Silences every hook, or lets them speak again.
    Switch {
        is_off: bool,
    },
    Install(Options),
    Uninstall(Options),
    Doctor {
        host: Option<Host>,
        format: Format,
    },
    Completions(completions::Dialect),
    Pulse {
        switch: Option<Switch>,
        host: Host,
    },
    Config(config::Request),
    Tune(tune::Request),
}

const TUNE: &[Flag] = &[
    Flag::switch("yes", "Do not ask first"),
    Flag::switch("dry-run", "Show the changes, and make none"),
    Flag::switch("undo", "Put back what was there before any tune"),
    HOST,
    JSON,
];

/// A command that another binary carries out, given these first arguments and then the user's.
macro_rules! forwarded {
    ($name:literal, $help:literal, $binary:literal, $first:expr) => {
        Command::new($name, $help, |arguments| Ok(job($binary, &$first, arguments))).passes_on()
    };
}

pub const COMMANDS: &[Command<Action>] = &[
    Command::new("", "Whether Octet works, what the last week used, and what to do next", overview)
        .flags(&[&[JSON]])
        .by_default(),
    Command::new(
        "tune",
        "Show the settings that would have saved you most, and apply them on one yes",
        tune,
    )
    .flags(&[octet_replay::tune::FLAGS, TUNE]),
    forwarded!(
        "limits",
        "Show what has used your limits, and whether the week will last",
        "usage-checkup",
        ["limits"]
    ),
    forwarded!(
        "report",
        "Add up your spend by day, model, project or session",
        "usage-checkup",
        ["report"]
    ),
    forwarded!(
        "causes",
        "Split your spend by what caused it, each with its remedy",
        "usage-checkup",
        ["causes"]
    ),
    forwarded!(
        "overhead",
        "Show what every request carries, and what was never used",
        "usage-checkup",
        ["overhead"]
    ),
    forwarded!(
        "savings",
        "Show what Octet has saved you, less what it has cost",
        "usage-checkup",
        ["savings"]
    ),
    forwarded!(
        "context",
        "Show how full the context of each recent session is",
        "saturation-check",
        ["all"]
    ),
    forwarded!(
        "cache",
        "Say whether a session's cache is warm, and what a prompt costs",
        "cache-age-gate",
        ["status"]
    ),
    forwarded!("compact", "Compact an idle session now", "compact-queue", ["now"]),
    forwarded!(
        "handoff",
        "Save a note of a session, from which a clean one can go on",
        "nap-note",
        ["save", "--from-transcript"]
    ),
    forwarded!("search", "Find what was said, run or read in a session", "nap-note", ["search"]),
    forwarded!("notes", "List your notes and handoffs", "nap-note", ["list"]),
    forwarded!("attic", "Stash and recall a project's findings", "attic-store", []),
    Command::new("off", "Silence every hook, and leave it installed", |_| {
        Ok(Action::Switch { is_off: true })
    }),
    Command::new("on", "Let the hooks work again", |_| Ok(Action::Switch { is_off: false })),
    Command::new("install", "Set Octet up in Claude Code and Codex, or upgrade it", install)
        .flags(&[flags::TARGETS, flags::INSTALL]),
    Command::new("uninstall", "Take Octet out again, and keep your notes and settings", uninstall)
        .flags(&[flags::TARGETS]),
    Command::new("doctor", "Check the installation; exit 1 if a part cannot run", doctor)
        .flags(&[&[HOST, JSON]]),
    Command::new(
        "completions",
        "Print a script that completes Octet's commands in a shell",
        completions,
    )
    .operands("SHELL")
    .choices(completions::SHELLS),
    Command::new("config", "Show every setting", config_show).flags(&[&[JSON]]),
    Command::new("config get", "Show one setting", config_show).operands("KEY").flags(&[&[JSON]]),
    Command::new("config set", "Change one setting", config_set)
        .operands("KEY VALUE")
        .last_is_verbatim(),
    Command::new("config reset", "Give a setting its default again", config_reset)
        .operands("[KEY]")
        .flags(&[&[Flag::switch("all", "Every setting")]]),
    Command::new("pulse", "Show or switch the status line and the cost line", pulse)
        .operands("[ACTION]")
        .choices(&["status", "enable", "append", "replace", "restore", "disable"])
        .flags(&[&[HOST]]),
];

fn overview(arguments: &Arguments) -> Result<Action> {
    Ok(Action::Overview { json: arguments.has("json") })
}

fn job(binary: &'static str, first: &[&str], arguments: &Arguments) -> Action {
    let first = first.iter().map(|word| (*word).to_owned());
    Action::Forward(Job { binary, arguments: first.chain(arguments.operands.clone()).collect() })
}

fn install(arguments: &Arguments) -> Result<Action> {
    Options::read(arguments).map(Action::Install)
}

fn uninstall(arguments: &Arguments) -> Result<Action> {
    Options::read(arguments).map(Action::Uninstall)
}

fn tune(arguments: &Arguments) -> Result<Action> {
    arguments.not_both("yes", "dry-run")?;
    for other in ["json", "preset", "compact-at"] {
        arguments.not_both("undo", other)?;
    }
    Ok(Action::Tune(tune::Request {
        format: Format::of(arguments),
        host: arguments.value("host")?,
        yes: arguments.has("yes"),
        dry_run: arguments.has("dry-run"),
        undo: arguments.has("undo"),
        wish: octet_replay::tune::Wish::read(arguments)?,
    }))
}

fn doctor(arguments: &Arguments) -> Result<Action> {
    Ok(Action::Doctor { host: arguments.value("host")?, format: Format::of(arguments) })
}

fn completions(arguments: &Arguments) -> Result<Action> {
    arguments.operands[0].parse().map(Action::Completions)
}

fn config_show(arguments: &Arguments) -> Result<Action> {
    let key = arguments.operand().map(str::parse).transpose()?;
    Ok(Action::Config(config::Request::Show { key, format: Format::of(arguments) }))
}

fn config_set(arguments: &Arguments) -> Result<Action> {
    let key = arguments.operands[0].parse()?;
    Ok(Action::Config(config::Request::Set { key, value: arguments.operands[1].clone() }))
}

fn config_reset(arguments: &Arguments) -> Result<Action> {
    if arguments.operand().is_some() == arguments.has("all") {
        return Err(cli::usage("config reset takes a KEY or --all"));
    }
    let key = arguments.operand().map(str::parse).transpose()?;
    Ok(Action::Config(config::Request::Reset { key }))
}

fn pulse(arguments: &Arguments) -> Result<Action> {
    let to = |status_line, cost_line| Some(Switch { status_line, cost_line });
    let switch = match arguments.operand().unwrap_or("status").to_lowercase().as_str() {
        "status" => None,
        "enable" => to(Wish::AddIfNone, Some(true)),
        "append" => to(Wish::Append, None),
        "replace" => to(Wish::Replace, None),
        "restore" => to(Wish::Remove, None),
        "disable" => to(Wish::Remove, Some(false)),
        _ => {
            return Err(cli::usage(
                "pulse takes enable, append, replace, restore, disable or status",
            ));
        }
    };
    Ok(Action::Pulse { switch, host: arguments.value("host")?.unwrap_or_default() })
}

/// What `install` or `uninstall` is to touch.
#[derive(Debug, Default)]
pub struct Options {
    /// Empty if none was named.
    pub hosts: Vec<Host>,
    /// Empty if none was named.
    pub only: Vec<&'static str>,
    pub scope: Option<Scope>,
    pub portable: bool,
    pub no_permissions: bool,
    pub dry_run: bool,
    pub verbose: bool,
}

impl Options {
    fn read(arguments: &Arguments) -> Result<Options> {
        let hosts = arguments.list("host").map(|name| cli::parse("--host", name));
        let hosts = hosts.collect::<Result<BTreeSet<Host>>>()?;
        Ok(Options {
            hosts: hosts.into_iter().collect(),
            only: arguments.list("only").map(binary).collect::<Result<_>>()?,
            scope: arguments.value("scope")?,
            portable: arguments.has("portable"),
            no_permissions: arguments.has("no-permissions"),
            dry_run: arguments.has("dry-run"),
            verbose: arguments.has("verbose"),
        })
    }

    /// The binaries that this run may touch.
    pub fn binaries(&self) -> Vec<&'static str> {
        BINARIES
            .iter()
            .copied()
            .filter(|name| self.only.is_empty() || self.only.contains(name))
            .collect()
    }
}

fn binary(name: &str) -> Result<&'static str> {
    let known = BINARIES.iter().copied().find(|binary| *binary == name);
    known.with_context(|| format!("--only {name:?}: the binaries are {}", BINARIES.join(", ")))
}
