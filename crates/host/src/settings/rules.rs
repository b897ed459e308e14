//! The trait in which each host says how it finds its settings, and what they mean.

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::Value;

use crate::{Entry, Layer, Lever, Origin};

/// So large that only the settings decide where a host compacts.
const LARGEST_WINDOW: u64 = 1_000_000;

/// All that a host's compaction depends on, besides its settings.
#[derive(Clone, Copy, Debug)]
pub struct Model<'a> {
    /// Canonical, or empty if it is not known.
    pub id: &'a str,
    /// As the host reports it.
    pub window: u64,
    /// The model's window in the price table.
    pub listed_window: Option<u64>,
}

impl<'a> Model<'a> {
    /// For a question about the settings alone. Without an id, it is a model that has no settings of its own.
    pub fn largest(id: Option<&'a str>) -> Model<'a> {
        let id = id.unwrap_or_default();
        Model { id, window: LARGEST_WINDOW, listed_window: Some(LARGEST_WINDOW) }
    }
}

/// When a host compacts by itself. Its subagents compact at the same size.
#[derive(Clone, Debug, PartialEq)]
pub struct Compaction {
    /// `None` if it is switched off.
    pub at: Option<u64>,
    /// A setting names that size, which is more than to have a say in it.
    pub is_chosen: bool,
    /// The settings that have a say in it. With none, it is the host's default.
    pub origins: Vec<Origin>,
}

/// What the user has told a host about a folder.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Trust {
    Given,
    Undecided,
    Refused,
}

pub(crate) trait Rules {
    /// Those that hold wherever a project says nothing, the strongest first.
    fn general_layers(&self, profile: Option<&Path>) -> Result<Vec<Layer>>;

    /// What a session that starts in this folder adds, the strongest first.
    fn project_layers(&self, general: &[Layer], folder: &Path) -> Vec<Layer>;

    /// The folder that the session which started this process began in, if the host says so.
    fn folder_of_parent(&self) -> Option<PathBuf>;

    /// The variables that any answer depends on.
    fn variables(&self) -> &'static [&'static str];

    /// The files of settings that a user can choose among when they start the host.
    fn profiles(&self) -> Vec<PathBuf>;

    /// The one of them that the host which started this process has chosen.
    fn profile_of_parent(&self) -> Option<PathBuf>;

    fn compaction(&self, layers: &[Layer], model: &Model) -> Compaction;

    /// What to write for a lever. `None` if the host has no harmless way to do it.
    fn entries(&self, layers: &[Layer], lever: Lever) -> Option<Vec<Entry>>;

    /// A setting that defeats a lever, other than one with the lever's own key.
    fn veto(&self, layers: &[Layer], lever: Lever) -> Option<Origin>;

    fn hooks_off(&self, layers: &[Layer]) -> Option<Origin>;

    fn mod_off(&self, layers: &[Layer]) -> Option<Origin>;

    fn tool_search_off(&self, layers: &[Layer]) -> Option<Origin>;

    /// The tables in which hooks are registered.
    fn hooks(&self, layers: &[Layer]) -> Vec<Value>;

    fn trust(&self, folder: &Path) -> Result<Trust>;

    /// Where the host keeps its long-term memory of a project.
    fn memory_folder(&self, layers: &[Layer], project: &Path) -> Result<PathBuf>;

    /// The patterns of files that the model may not read, or not unasked.
    fn unreadable(&self, layers: &[Layer]) -> Vec<String>;
}
