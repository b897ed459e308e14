//! What there is to install: the binaries, and their hooks as hooks.json lists them.

use std::{collections::BTreeSet, sync::LazyLock};

use anyhow::{Context, Result};
use octet_common::Home;
use octet_host::{Host, Slash, hook::registration};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::binaries;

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

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
struct Row {
    binary: String,
    event: String,
    matcher: Option<String>,
    hosts: Vec<Host>,
    timeout: u32,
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

/// The hooks of these binaries on this host. Without a home they are portable.
pub fn hooks(host: Host, names: &[&str], home: Option<&Home>) -> Result<Vec<Hook>> {
    let applies = |row: &&Row| row.hosts.contains(&host) && names.contains(&row.binary.as_str());
    let hook = |Row { binary, event, matcher, timeout, .. }| {
        let path = home.map_or((&binary).into(), |home| binaries::path(&home.bin(), &binary));
        let program = path.to_str().with_context(|| format!("{path:?} is not UTF-8"))?;
        let handler = registration(host, home, program, &[], timeout)?;
        let commands =
            || Vec::from_iter(Slash::owned_by(&binary).map(|it| it.row().name)).join("|");
        let matcher = matcher.or_else(|| (event == "UserPromptExpansion").then(commands));
        Ok(Hook { binary, event, matcher, handler })
    };
    MANIFEST.hooks.iter().filter(applies).cloned().map(hook).collect()
}
