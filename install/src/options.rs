//! The command line.

use std::collections::BTreeSet;

use anyhow::{Context, Result};
use octet_common::{
    Host,
    cli::{self, Arguments, Command, Flag, HOST, JSON},
};

use crate::{
    completions, config, flags, manifest::BINARIES, status_line::Wish, target::Scope, tune,
};

pub enum Action {
    Install(Options),
    Uninstall(Options),
    Doctor {
        host: Option<Host>,
        json: bool,
    },
    Completions {
        shell: String,
    },
    /// Without a wish, it only shows how things stand.
    Pulse {
        wish: Option<Wish>,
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
];

pub const COMMANDS: &[Command<Action>] = &[
    Command::new("install", "Copy the binaries beside this one and register their hooks", install)
        .flags(&[flags::TARGETS, flags::INSTALL]),
    Command::new("uninstall", "Undo that, and keep your notes and settings", uninstall)
        .flags(&[flags::TARGETS]),
    Command::new(
        "tune",
        "Show the settings that would have saved you most, and apply them on one yes",
        tune,
    )
    .flags(&[TUNE]),
    Command::new("doctor", "Check the installation; exit 1 if a part cannot run", doctor)
        .flags(&[&[HOST, JSON]]),
    Command::new("completions", "Print them for a shell", completions)
        .operands("SHELL")
        .choices(completions::SHELLS),
    Command::new("config", "Show every setting", config_show).flags(&[&[JSON]]),
    Command::new("config get", "Show one", config_show).operands("KEY").flags(&[&[JSON]]),
    Command::new("config set", "Change one", config_set).operands("KEY VALUE").last_is_verbatim(),
    Command::new("config reset", "Give one its default again", config_reset)
        .operands("[KEY]")
        .flags(&[&[Flag::switch("all", "Every setting")]]),
    Command::new("pulse", "Show or switch the status line and the cost line", pulse)
        .operands("[ACTION]")
        .choices(&["status", "enable", "append", "replace", "disable"])
        .flags(&[&[HOST]]),
];

fn install(arguments: &Arguments) -> Result<Action> {
    Options::read(arguments).map(Action::Install)
}

fn uninstall(arguments: &Arguments) -> Result<Action> {
    Options::read(arguments).map(Action::Uninstall)
}

fn tune(arguments: &Arguments) -> Result<Action> {
    arguments.not_both("yes", "dry-run")?;
    Ok(Action::Tune(tune::Request {
        host: arguments.value("host")?,
        yes: arguments.has("yes"),
        dry_run: arguments.has("dry-run"),
        undo: arguments.has("undo"),
    }))
}

fn doctor(arguments: &Arguments) -> Result<Action> {
    Ok(Action::Doctor { host: arguments.value("host")?, json: arguments.has("json") })
}

fn completions(arguments: &Arguments) -> Result<Action> {
    Ok(Action::Completions { shell: arguments.operands[0].to_lowercase() })
}

fn config_show(arguments: &Arguments) -> Result<Action> {
    let key = arguments.operand().map(str::parse).transpose()?;
    Ok(Action::Config(config::Request::Show { key, json: arguments.has("json") }))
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
    let wish = match arguments.operand().unwrap_or("status").to_lowercase().as_str() {
        "status" => None,
        "enable" => Some(Wish::AddIfNone),
        "append" => Some(Wish::Append),
        "replace" => Some(Wish::Replace),
        "disable" => Some(Wish::Remove),
        _ => return Err(cli::usage("pulse takes enable, append, replace, disable or status")),
    };
    Ok(Action::Pulse { wish, host: arguments.value("host")?.unwrap_or_default() })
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
