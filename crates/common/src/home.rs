//! Where Octet keeps things.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::links;

/// `$OCTET_HOME`, by default `~/.octet`. It need not exist yet.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Home(PathBuf);

impl Home {
    pub fn find() -> Result<Home> {
        folder_from("OCTET_HOME", ".octet").map(Home)
    }

    pub fn at(folder: impl Into<PathBuf>) -> Home {
        Home(folder.into())
    }

    /// Whether a process that lacks `OCTET_HOME` would find this home too.
    pub fn is_default(&self) -> bool {
        std::env::home_dir().is_some_and(|user| user.join(".octet") == self.0)
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    pub fn bin(&self) -> PathBuf {
        self.0.join("bin")
    }

    pub fn config(&self) -> PathBuf {
        self.0.join("config.json")
    }

    /// Safe to delete: whatever is in it can be lost at any moment.
    pub fn state(&self) -> PathBuf {
        self.0.join("state")
    }

    pub fn notes(&self) -> PathBuf {
        self.0.join("notes")
    }

    /// Where Claude Code's model writes a note for `nap-note` to take. A draft is not masked.
    pub fn drafts(&self) -> Result<PathBuf> {
        links::below(&self.0, "drafts")
    }

    pub fn draft(&self, session: &crate::SessionId) -> Result<PathBuf> {
        links::below(&self.drafts()?, format!("{session}.md"))
    }

    /// The prompts that were stopped, whole and unmasked.
    pub fn prompts(&self) -> Result<PathBuf> {
        links::below(&self.0, "prompts")
    }

    pub fn prompt(&self, name: &str) -> Result<PathBuf> {
        links::below(&self.prompts()?, format!("{name}.txt"))
    }

    /// Whether one of our binaries is installed.
    pub fn has(&self, binary: &str) -> bool {
        self.bin().join(binary).with_extension(std::env::consts::EXE_EXTENSION).exists()
    }

    pub fn ledger(&self) -> PathBuf {
        self.0.join("ledger.sqlite")
    }

    pub fn journal(&self) -> PathBuf {
        self.0.join("journal")
    }

    /// Where a hook notes why it decided nothing.
    pub fn error_log(&self) -> PathBuf {
        self.0.join("errors.log")
    }
}

/// The folder that `variable` names, else `default` in the user's home.
pub fn folder_from(variable: &str, default: &str) -> Result<PathBuf> {
    match std::env::var_os(variable).filter(|value| !value.is_empty()) {
        Some(folder) => Ok(std::path::absolute(folder)?),
        None => std::env::home_dir()
            .map(|user| user.join(default))
            .with_context(|| format!("there is no home folder; set HOME or {variable}")),
    }
}
