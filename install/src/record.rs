//! `install.json`: the files that hold our hooks, and how to give each back as it was found.
//!
//! Our entries are recognised without it. Losing it costs only the list of projects, and leaves
//! `{}` where there was no file.

use std::{collections::BTreeMap, path::PathBuf};

use anyhow::{Context, Result, ensure};
use octet_common::{Home, Host};
use serde::{Deserialize, Serialize};

use crate::{
    merge::Blanks,
    permissions,
    plan::{self, Change},
    target::{Scope, Target},
};

const VERSION: u32 = 1;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Record {
    version: u32,
    pub files: BTreeMap<PathBuf, Found>,
}

/// A host's file before our first hook went into it.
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
    pub rules: permissions::Added,
    /// The user's own status line, while ours has its place.
    #[serde(default)]
    pub status_line: Option<String>,
    /// Whether Codex's `config.toml` beside it was there and empty.
    #[serde(default)]
    pub empty_config: bool,
}

impl Record {
    pub fn path(home: &Home) -> PathBuf {
        home.path().join("install.json")
    }

    pub fn load(home: &Home) -> Result<Record> {
        let path = Record::path(home);
        let Some(text) = plan::read(&path)? else {
            return Ok(Record { version: VERSION, files: BTreeMap::new() });
        };
        let record: Record = serde_json::from_str(&text).with_context(|| {
            format!("{} cannot be read; delete it and try again", path.display())
        })?;
        ensure!(record.version <= VERSION, "{} is from a newer Octet; use that", path.display());
        Ok(record)
    }

    pub fn targets(&self) -> impl Iterator<Item = Target> {
        let target = |(path, found): (&PathBuf, &Found)| Target {
            host: found.host,
            scope: found.scope,
            path: path.clone(),
        };
        self.files.iter().map(target)
    }

    /// The change that stores this record, unless it is stored already.
    pub fn change(&self, home: &Home) -> Result<Option<Change>> {
        let text =
            (!self.files.is_empty()).then(|| serde_json::to_string_pretty(self)).transpose()?;
        let path = Record::path(home);
        Ok((plan::read(&path)? != text).then_some(Change::Store { path, text }))
    }
}
