//! What there is to install: the binaries, and their hooks as hooks.json lists them.

use std::{collections::BTreeSet, sync::LazyLock};

use anyhow::{Context, Result};
use octet_common::Home;
use octet_host::{Host, Slash, hook::registration};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::{binaries, hosts};

static MANIFEST: LazyLock<Manifest> = LazyLock::new(|| {
    serde_json::from_str(include_str!("../../hooks.json")).expect("every test reads hooks.json")
});

/// Each binary that has a hook, in the order of hooks.json.
pub static BINARIES: LazyLock<Vec<&str>> = LazyLock::new(|| {
    let mut seen = BTreeSet::new();
    MANIFEST.hooks.iter().map(|row| row.binary.as_str()).filter(|name| seen.insert(*name)).collect()
});

#[derive(Deserialize)]
struct Manifest {
    hooks: Vec<Row>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Row {
    binary: String,
    event: String,
    matcher: Option<String>,
    hosts: Vec<Host>,
    timeout: u32,
    /// The shared rows of one event become one hook, which runs the first row's binary. That starts the
    /// others only for a prompt that calls their slash command, or at a Stop when the inbox has letters.
    #[serde(default)]
    shared: bool,
    /// The event comes with each tool call or request. Where the host has Octet's MCP server, it goes to
    /// that, which starts the binary only when there is work for it.
    #[serde(default)]
    served: bool,
}

/// A registration as one host should have it.
#[derive(Clone, Debug)]
pub struct Hook {
    pub binary: String,
    pub event: String,
    pub matcher: Option<String>,
    pub handler: Value,
}

impl Hook {
    /// Each hook has a group to itself, so that it can leave without moving anyone's handler.
    pub fn group(&self) -> Value {
        match &self.matcher {
            Some(matcher) => json!({ "matcher": matcher, "hooks": [self.handler] }),
            None => json!({ "hooks": [self.handler] }),
        }
    }
}

/// Whose hooks are being set, and which binaries the host has afterwards.
pub struct Selection<'a> {
    touched: &'a [&'a str],
    present: Vec<&'a str>,
    has_server: bool,
}

impl<'a> Selection<'a> {
    pub fn only(touched: &'a [&'a str]) -> Self {
        Selection::adding(touched, Vec::new())
    }

    pub fn adding(touched: &'a [&'a str], mut present: Vec<&'a str>) -> Self {
        present.extend(touched);
        Selection { touched, present, has_server: false }
    }

    pub fn removing(touched: &'a [&'a str], mut present: Vec<&'a str>) -> Self {
        present.retain(|name| !touched.contains(name));
        Selection { touched, present, has_server: false }
    }

    /// Says whether the host will have the MCP server that hooks can call.
    pub fn with_server(self, has_server: bool) -> Self {
        Selection { has_server, ..self }
    }

    /// Whether this hook may change. A shared one may whenever a binary that shares it does, and a
    /// served one whenever the server does.
    pub fn covers(&self, host: Host, binary: &str, event: &str) -> bool {
        let shared = || rows(host).filter(|row| row.shared && row.event == event);
        let is_served = |row: &Row| row.served && row.binary == binary && row.event == event;
        self.touched.contains(&binary)
            || (self.touched.contains(&binaries::QUEUE) && rows(host).any(is_served))
            || (shared().any(|row| row.binary == binary)
                && shared().any(|row| self.touched.contains(&row.binary.as_str())))
    }
}

fn rows(host: Host) -> impl Iterator<Item = &'static Row> {
    MANIFEST.hooks.iter().filter(move |row| row.hosts.contains(&host))
}

/// The hooks that a selection is to have on this host. Without a home they are portable.
pub fn hooks(host: Host, selection: &Selection, home: Option<&Home>) -> Result<Vec<Hook>> {
    let is_wanted = |row: &&Row| {
        selection.present.contains(&row.binary.as_str())
            && selection.covers(host, &row.binary, &row.event)
    };
    let rows = Vec::from_iter(rows(host).filter(is_wanted));
    let mut hooks = Vec::new();
    for (place, row) in rows.iter().enumerate() {
        let shares_it = |other: &&Row| row.shared && other.shared && other.event == row.event;
        if !rows[..place].iter().any(shares_it) {
            let passengers = Vec::from_iter(rows[place + 1..].iter().copied().filter(shares_it));
            let mut hook = hook(host, row, &passengers, home)?;
            if row.served && selection.has_server {
                hook.handler = hosts::served_handler(&row.binary, &row.event, row.timeout);
            }
            hooks.push(hook);
        }
    }
    Ok(hooks)
}

fn hook(host: Host, row: &Row, passengers: &[&Row], home: Option<&Home>) -> Result<Hook> {
    let Row { binary, event, matcher, .. } = row;
    let path = home.map_or(binary.into(), |home| binaries::path(&home.bin(), binary));
    let program = path.to_str().with_context(|| format!("{path:?} is not UTF-8"))?;
    let also = Vec::from_iter(passengers.iter().map(|it| it.binary.as_str())).join(",");
    let options: &[&str] = if also.is_empty() { &[] } else { &["--also", &also] };
    let timeout = passengers.iter().map(|it| it.timeout).fold(row.timeout, u32::max);
    let commands = || Vec::from_iter(Slash::owned_by(binary).map(|it| it.row().name)).join("|");
    Ok(Hook {
        binary: binary.clone(),
        event: event.clone(),
        matcher: matcher.clone().or_else(|| (event == "UserPromptExpansion").then(commands)),
        handler: registration(host, home, program, options, timeout)?,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_owner_of_each_slash_command_has_a_hook_that_hears_it() {
        for host in Host::ALL {
            for command in octet_host::Slash::ALL.iter().filter(|command| command.suits(host)) {
                let owner = command.row().owner;
                let hears = |row: &Row| row.binary == owner && row.event.starts_with("UserPrompt");
                assert!(rows(host).any(hears), "hooks.json gives {owner} no prompts on {host}");
            }
        }
    }
}
