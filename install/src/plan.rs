//! File changes that are worked out in full before any is shown or made.

use std::{
    fs::OpenOptions,
    io::{ErrorKind, Write},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, bail, ensure};
use octet_common::{Home, Timestamp, files};
use similar::TextDiff;

use crate::{binaries, target::Target};

#[derive(Debug)]
pub enum Change {
    /// A file of the user's, which is backed up first. `None` means that there is no file.
    Edit {
        path: PathBuf,
        before: Option<String>,
        after: Option<String>,
    },
    /// A file of ours in a host's folder.
    Lay {
        path: PathBuf,
        before: Option<String>,
        after: Option<String>,
    },
    /// The installer's own bookkeeping, which no diff shows.
    Store {
        path: PathBuf,
        text: Option<String>,
    },
    CopyBinary {
        from: PathBuf,
        to: PathBuf,
    },
    RemoveBinary(PathBuf),
    RemoveTree(PathBuf),
    RemoveIfEmpty(PathBuf),
}

#[derive(Debug, Default)]
pub struct Plan {
    /// In an order that is safe to stop in: no hook is ever registered without its binary.
    pub changes: Vec<Change>,
    /// The changes in words, a line each.
    pub done: Vec<String>,
    /// What is left for the user.
    pub todo: Vec<String>,
    /// The files that an install is for.
    pub targets: Vec<Target>,
    /// What to say if there is nothing to do.
    pub idle: &'static str,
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

impl Plan {
    pub fn edits(&self, path: &Path) -> bool {
        self.changes
            .iter()
            .any(|change| matches!(change, Change::Edit { path: edited, .. } if edited == path))
    }

    /// What a file will hold once the plan is applied.
    pub fn text_after(&self, file: &Path) -> Option<String> {
        let planned = self.changes.iter().rev().find_map(|change| match change {
            Change::Edit { path, after, .. } if path == file => Some(after.clone()),
            _ => None,
        });
        planned.unwrap_or_else(|| read(file).ok().flatten())
    }

    /// Makes the changes, and returns the backups that it took.
    pub fn apply(&self, home: &Home) -> Result<Vec<PathBuf>> {
        let mut backups = Vec::new();
        for change in &self.changes {
            match change {
                Change::Edit { path, before, after } => {
                    // The hosts write these files too, and take no lock of ours.
                    ensure!(
                        read(path)? == *before,
                        "{} has just changed; try again",
                        path.display()
                    );
                    // A file is only deleted when it holds nothing but our hooks.
                    if let (Some(text), Some(_)) = (before, after) {
                        backups.push(back_up(home, path, text)?);
                    }
                    write(path, after)?;
                }
                Change::Lay { path, after: text, .. } | Change::Store { path, text } => {
                    write(path, text)?
                }
                Change::CopyBinary { from, to } => binaries::copy(from, to)?,
                Change::RemoveBinary(path) => binaries::remove(path)?,
                Change::RemoveTree(path) => fs_err::remove_dir_all(path)?,
                Change::RemoveIfEmpty(path) => drop(fs_err::remove_dir(path)),
            }
        }
        Ok(backups)
    }

    /// The changes as a unified diff.
    pub fn preview(&self) -> String {
        let shown = self.changes.iter().map(|change| match change {
            Change::Lay { path, before: None, .. } => format!("Would write {}\n", path.display()),
            Change::Lay { path, after: None, .. } => format!("Would remove {}\n", path.display()),
            Change::Edit { path, before, after } | Change::Lay { path, before, after } => {
                diff(path, before, after)
            }
            Change::CopyBinary { to, .. } => format!("Would copy {}\n", to.display()),
            Change::RemoveBinary(path) | Change::RemoveTree(path) => {
                format!("Would remove {}\n", path.display())
            }
            Change::Store { .. } | Change::RemoveIfEmpty(_) => String::new(),
        });
        match shown.collect::<String>() {
            text if text.is_empty() => self.account(&[]),
            text => format!("{text}\nThis was a dry run: nothing was written.\n{}", self.left()),
        }
    }

    /// What was done and what is left, for the end of a run.
    pub fn account(&self, backups: &[PathBuf]) -> String {
        let mut lines = self.done.clone();
        if lines.is_empty() {
            lines.push(format!("Nothing changed. {}", self.idle).trim_end().to_owned());
        }
        lines.extend(backups.iter().map(|path| format!("Backup: {}", path.display())));
        format!("{}\n{}", lines.join("\n"), self.left())
    }

    fn left(&self) -> String {
        let items: String =
            self.todo.iter().map(|item| format!("- {}\n", item.replace('\n', "\n    "))).collect();
        if items.is_empty() { items } else { format!("\nLeft for you:\n{items}") }
    }
}

fn diff(path: &Path, before: &Option<String>, after: &Option<String>) -> String {
    let [old_name, new_name] = [before, after].map(|text| {
        if text.is_some() { path.display().to_string() } else { "/dev/null".to_owned() }
    });
    let [old, new] = [before, after].map(|text| text.as_deref().unwrap_or_default());
    TextDiff::from_lines(old, new).unified_diff().header(&old_name, &new_name).to_string()
}

fn write(path: &Path, text: &Option<String>) -> Result<()> {
    match text {
        Some(text) => files::replace(path, text.as_bytes()),
        // Behind a link, the file that we made is the link's target.
        None => Ok(fs_err::remove_file(files::canonical(path)?)?),
    }
}

/// Saves `text` under a name that no backup has yet. It may hold keys, so it is private.
pub fn back_up(home: &Home, path: &Path, text: &str) -> Result<PathBuf> {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let day = Timestamp::now().utc().date();
    let backup = (1..)
        .map(|number| home.path().join("backups").join(format!("{day}-{number:02}-{name}")))
        .find(|backup| !backup.exists())
        .expect("numbers do not run out");
    let mut file = files::open_private(&backup, OpenOptions::new().write(true).create_new(true))?;
    let written = file.write_all(text.as_bytes()).and_then(|()| file.sync_all());
    written.with_context(|| format!("cannot write {}", backup.display()))?;
    Ok(backup)
}
