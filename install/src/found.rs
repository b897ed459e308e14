//! A host's file before our first hook went into it, as `install.json` keeps it.

use std::{collections::BTreeMap, path::PathBuf};

use octet_host::Host;
use serde::{Deserialize, Serialize};

use crate::{merge::Blanks, target::Scope};

/// Each allow rule that we added, with its binary. One that the user had before is theirs, and not here.
pub type Rules = BTreeMap<String, String>;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Found {
    pub host: Host,
    pub scope: Scope,
    /// The file and the folders above it that did not exist, innermost first.
    pub missing: Vec<PathBuf>,
    /// The whole text, if it was blank or an empty object.
    pub empty_file: Option<String>,
    pub blanks: Blanks,
    #[serde(default)]
    pub rules: Rules,
    /// The user's own status line, while ours has its place.
    #[serde(default)]
    pub status_line: Option<String>,
    /// Whether the host's other settings file was there and empty.
    #[serde(default)]
    pub empty_config: bool,
}
