//! The files that an item cites, and whether they are still as they were.
//!
//! [`Evidence::stamp`] records their state in the item, and [`Evidence::freshness`] compares with
//! that. Neither opens a file that is [`private`].

mod freshness;
mod private;
mod revision;

use std::{
    cell::OnceCell,
    path::{Component, Path, PathBuf},
};

use anyhow::{Context, Result};
use octet_notes::git;

pub use freshness::{Freshness, Status};

use octet_common::files;

use crate::format::{self, item::Item};
use private::PrivateFiles;

pub const MAX_FILES: usize = 20;
const MAX_HASHED: u64 = 64 << 20;
const MAX_MENTIONS: usize = 2000;

/// A project's files. It asks git and reads the rules only when it has to, and then once.
pub struct Evidence<'a> {
    project: &'a Path,
    head: OnceCell<Option<String>>,
    private: OnceCell<PrivateFiles>,
}

impl<'a> Evidence<'a> {
    pub fn new(project: &'a Path) -> Evidence<'a> {
        Evidence { project, head: OnceCell::new(), private: OnceCell::new() }
    }

    /// The paths of `--files`, each value of which may have several with commas between.
    pub fn named(&self, values: &[String]) -> Result<Vec<String>> {
        format::split_at_commas(values).map(|path| self.relative(path)).collect()
    }

    /// A path as items store it: from the top of the project, with forward slashes.
    fn relative(&self, path: &str) -> Result<String> {
        let in_project = self.project.join(path);
        let from_here = std::env::current_dir().unwrap_or_default().join(path);
        let existing = [&from_here, &in_project].into_iter().find_map(|candidate| {
            let real = files::canonical(candidate).ok()?;
            Some(real.strip_prefix(self.project).ok()?.to_owned())
        });
        // It may name a file that is gone, or yet to come.
        let absent = || (stays_inside(path) && !in_project.exists()).then(|| PathBuf::from(path));
        let found =
            existing.or_else(absent).with_context(|| format!("{path} is outside the project"))?;
        Ok(found.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/"))
    }

    /// The project's files that a text names, with or without a line number.
    pub fn mentioned(&self, text: &str) -> Vec<String> {
        text.split(|c: char| !c.is_alphanumeric() && !"./_-@".contains(c))
            .map(|word| word.trim_end_matches('.'))
            .filter(|word| word.contains(['.', '/']))
            .take(MAX_MENTIONS)
            .filter(|word| self.project.join(word).is_file())
            .filter_map(|word| self.relative(word).ok())
            .filter(|file| !file.starts_with(".attic/") && self.may_read(file))
            .collect()
    }

    /// Records the present state of the item's files: `HASH FILE` for each, then `@REVISION`.
    /// Attic moves `revision` and keeps `hashes`, and the last entry shows when it has.
    pub fn stamp(&self, item: &mut Item) {
        let entry = |file: &String| Some(format!("{} {file}", self.hash(file)?));
        let mut hashes: Vec<_> = item.list("files").iter().filter_map(entry).collect();
        if let Some(revision) = self.head() {
            item.set("revision", revision);
        }
        if let Some(revision) = item.word("revision").filter(|_| !hashes.is_empty()) {
            hashes.push(format!("@{revision}"));
        }
        item.set_list("hashes", &hashes);
    }

    fn head(&self) -> Option<&str> {
        self.head.get_or_init(|| git(self.project, &["rev-parse", "--short", "HEAD"])).as_deref()
    }

    /// A folder, or an ordinary file of the project's that is not private under its own name or
    /// under the one that links lead to.
    fn may_read(&self, file: &str) -> bool {
        let named = self.project.join(file);
        let Ok(real) = files::canonical(&named) else { return false };
        let Ok(metadata) = real.metadata() else { return false };
        let is_ordinary = crate::attic::is_ordinary(&metadata) && metadata.len() <= MAX_HASHED;
        let is_private =
            |path| self.private.get_or_init(|| PrivateFiles::load(self.project)).contains(path);
        stays_inside(file)
            && real.starts_with(self.project)
            && (is_ordinary || metadata.is_dir())
            && !is_private(&named)
            && !is_private(&real)
    }

    fn hash(&self, file: &str) -> Option<String> {
        let bytes = self.may_read(file).then(|| std::fs::read(self.project.join(file)))?;
        Some(hash(bytes.ok()?))
    }
}

/// Line ends are left out, since a teammate's checkout may have others.
fn hash(mut bytes: Vec<u8>) -> String {
    bytes.retain(|byte| *byte != b'\r');
    blake3::hash(&bytes).to_hex()[..12].to_owned()
}

fn stays_inside(path: &str) -> bool {
    Path::new(path)
        .components()
        .all(|part| matches!(part, Component::Normal(_) | Component::CurDir))
}
