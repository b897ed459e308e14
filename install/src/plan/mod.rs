//! The one editor of the hosts' files. Install, uninstall, tune, undo and the status line all go through it.
//!
//! A command first works out a whole [`Plan`], and only reads. The plan is then shown ([`show`]) or
//! carried out ([`apply`]). Taking something back is a plan like any other. What a plan does is
//! kept as typed [`Outcome`]s, which become words last.

mod apply;
mod outcome;
mod show;
mod write;

use std::{
    io::ErrorKind,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, bail};
use octet_common::files;

pub use self::{
    apply::{apply, back_up, lock_path},
    outcome::{Detail, Entries, Outcome, SettingChange, Settings, Verb},
    write::{is_read_only, make_writable},
};

#[derive(Debug)]
pub enum Change {
    Write(Write),
    CopyBinary {
        from: PathBuf,
        to: PathBuf,
    },
    RemoveBinary(PathBuf),
    /// A file or a whole folder of ours. A link is removed, and not followed.
    Remove(PathBuf),
    RemoveIfEmpty(PathBuf),
}

/// A file's change from one text to another. `None` means that there is no file.
#[derive(Debug)]
pub struct Write {
    pub kind: Kind,
    pub path: PathBuf,
    pub before: Option<String>,
    pub after: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// A file of the user's, which is backed up first.
    Settings,
    /// A file of ours in a host's folder.
    Laid,
    /// The installer's own bookkeeping, which no diff shows.
    Record,
}

#[derive(Debug, Default)]
pub struct Plan {
    /// In an order that is safe to stop in: no hook is ever registered without its binary.
    pub changes: Vec<Change>,
    pub done: Vec<Outcome>,
    /// What is left for the user.
    pub todo: Vec<String>,
    /// What to say if there is nothing to do.
    pub idle: &'static str,
    /// Those that were taken when the plan was applied.
    pub backups: Vec<PathBuf>,
}

/// A file's text, with its byte-order mark if it has one.
pub fn read(path: &Path) -> Result<Option<String>> {
    match fs_err::read(path).map(String::from_utf8) {
        Ok(Ok(text)) => Ok(Some(text)),
        Ok(Err(error)) => {
            let valid = &error.as_bytes()[..error.utf8_error().valid_up_to()];
            let line = valid.split(|byte| *byte == b'\n').count();
            bail!("line {line} is not UTF-8; save {} as UTF-8", path.display())
        }
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        Err(error) => Err(error.into()),
    }
}

/// What to say of a file that stops a plan.
pub fn needs_fixing(path: &Path) -> String {
    format!("nothing was changed, because {} needs fixing first", path.display())
}

/// Whether two paths are one file, be it through a link.
pub fn is_same_file(one: &Path, other: &Path) -> bool {
    files::real(one) == files::real(other)
}

impl Plan {
    pub fn edits(&self, path: &Path) -> bool {
        self.last_write(path).is_some()
    }

    /// What a file holds after the changes so far.
    pub fn text(&self, path: &Path) -> Result<Option<String>> {
        match self.last_write(path) {
            Some(write) => Ok(write.after.clone()),
            None => read(path).with_context(|| needs_fixing(path)),
        }
    }

    /// As [`Plan::text`], where a file that cannot be read counts as none.
    pub fn text_after(&self, path: &Path) -> Option<String> {
        self.text(path).ok().flatten()
    }

    /// Plans for a file to go from the text that was read to another.
    pub fn write(
        &mut self,
        kind: Kind,
        path: &Path,
        before: Option<String>,
        after: Option<String>,
    ) {
        if before != after {
            self.changes.push(Change::Write(Write { kind, path: path.to_owned(), before, after }));
        }
    }

    /// Plans for a file of the installer's own to hold this text.
    pub fn store(&mut self, path: &Path, text: Option<String>) -> Result<()> {
        self.clear_draft(path);
        self.write(Kind::Record, path, self.text(path)?, text);
        Ok(())
    }

    /// Plans to remove what a run left that was killed while it wrote this file.
    pub fn clear_draft(&mut self, path: &Path) {
        self.changes.extend(write::abandoned_draft(path).map(Change::Remove));
    }

    /// Tells the user of something that they have to do, once.
    pub fn leave(&mut self, task: String) {
        if !self.todo.contains(&task) {
            self.todo.push(task);
        }
    }

    fn last_write(&self, path: &Path) -> Option<&Write> {
        self.changes.iter().rev().find_map(|change| match change {
            Change::Write(write) if write.path == path => Some(write),
            _ => None,
        })
    }
}
