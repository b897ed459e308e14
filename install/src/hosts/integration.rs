//! What the installer and the doctor need to know of a host.

use std::{path::PathBuf, process::Command};

use anyhow::Result;
use octet_common::Home;
use octet_host::{InForce, Slash};
use serde_json::Value;

use crate::{
    findings::Report,
    found::{Found, Rules},
    json::Document,
    merge::Outcome,
    plan::{Plan, Verb},
    probe::HostProgram,
    skills::Spelling,
    target::Target,
};

/// All that some binaries are to have on one host. To uninstall is to want nothing.
#[derive(Default)]
pub struct Wanted<'a> {
    /// Where hooks find the programs. Without it they are portable.
    pub home: Option<&'a Home>,
    pub skills: Option<Spelling<'a>>,
    pub allow_rules: bool,
    /// With the command for it.
    pub status_line: Option<(Wish, String)>,
}

/// What is to become of the status line.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wish {
    /// Only bring ours up to date.
    Update,
    AddIfNone,
    Append,
    Replace,
    Remove,
}

/// Whose line a file has.
pub enum StatusLine {
    None,
    Theirs,
    /// With its options, and of those the command that it is appended to.
    Ours {
        handler: Value,
        options: Vec<String>,
        after: Option<String>,
    },
}

/// What the doctor knows when it asks a host.
pub struct Visit<'a> {
    pub program: HostProgram,
    pub targets: &'a [&'a Target],
    /// The one that has the compaction tools, and the command that installs there again.
    pub with_tools: Option<(&'a Target, String)>,
}

pub trait Integration {
    /// A skill's files, by their paths below the host's folder.
    fn skill(&self, command: Slash, spelling: Spelling) -> Result<Vec<(PathBuf, String)>>;

    /// The settings file beside the one with the hooks.
    fn other_settings(&self, target: &Target) -> PathBuf;

    /// Sets all that the hooks' file holds for `binaries` besides hooks.
    fn merge_settings(
        &self,
        document: &mut Document,
        found: &mut Found,
        binaries: &[&str],
        wanted: &Wanted,
        outcome: &mut Outcome,
    ) -> Result<()>;

    /// The allow rules that an install may have added, for when `install.json` no longer says which it did.
    fn recognise_rules(&self, document: &Document) -> Rules;

    /// `None` if the host has no status line that runs a command.
    fn status_line(&self, document: &Document) -> Option<StatusLine>;

    /// For a host that asks an MCP server for its status line. `saved` is what an undo needs.
    fn plan_line_server(
        &self,
        _target: &Target,
        _wish: Wish,
        _spelling: Spelling,
        _saved: &mut Option<String>,
        _plan: &mut Plan,
    ) -> Result<()> {
        Ok(())
    }

    /// Whether such a host shows Octet's line.
    fn has_line_server(&self, _target: &Target) -> Result<bool> {
        Ok(false)
    }

    // The compaction tools, and the mod if the host has mods.

    /// Returns what to list with the skills. `was_empty` is about [`Integration::other_settings`].
    fn plan_tools(
        &self,
        target: &Target,
        wanted: Option<Spelling>,
        was_empty: bool,
        plan: &mut Plan,
    ) -> Result<Option<(Verb, String)>>;

    /// The files that [`Integration::plan_tools`] touches.
    fn tool_files(&self, target: &Target) -> Result<Vec<PathBuf>>;

    /// The MCP server as it is registered, with `command` and `args`.
    fn server(&self, target: &Target) -> Result<Option<Value>>;

    /// Whether a hook can call that server, once the plan has been carried out.
    fn serves_hooks(&self, target: &Target, plan: &Plan) -> bool;

    // What is left for the user.

    /// Settings of the user's that get in the way of any hook.
    fn obstacles(&self, target: &Target, settings: &InForce, plan: &Plan) -> Result<Vec<String>>;

    /// What it takes for a new or changed hook to run.
    fn how_to_trust(&self, target: &Target) -> Vec<String>;

    /// Whether its files show that a hook has never been trusted.
    fn awaits_trust(&self, target: &Target) -> bool;

    /// What has to be undone once compact-queue's sidecar is gone.
    fn without_sidecar(&self) -> Option<String>;

    // The doctor.

    /// Runs a hook's command as the host would.
    fn shell(&self, script: &str) -> Command;

    /// What only the host can tell, as in "its version and … were not checked".
    fn only_it_can_tell(&self) -> &'static str;

    /// Asks the host about that.
    fn examine(&self, visit: &Visit, report: &mut Report);

    /// Says what the compaction tools cannot do on this system.
    fn examine_system(&self, report: &mut Report);

    /// The plugins, servers and commands that one of its settings files enables, other than hooks.
    fn extensions(&self, settings: &Value) -> Vec<String>;

    /// What keeps it from updating itself or reporting anything while the doctor asks it.
    fn quiet_environment(&self) -> &'static [(&'static str, &'static str)];
}
