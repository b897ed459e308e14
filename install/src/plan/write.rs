//! Replacing a file only if it still holds what was read. The hosts write their settings too, and take no lock of ours.

use std::{
    fs::OpenOptions,
    io::{self, ErrorKind, Write},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
use octet_common::files;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Written {
    Done,
    /// Another program has saved the file since it was read, and its text stands.
    Overtaken,
}

/// Atomic and durable. A link is followed and stays a link; a file keeps its mode, and a new one is private.
pub fn replace(path: &Path, before: Option<&str>, after: Option<&str>) -> Result<Written> {
    let attempt = || -> Result<Written> {
        let file = files::follow_links(path)?;
        let draft = draft_of(&file);
        remove(&draft)?;
        if let Some(text) = after {
            write_draft(&draft, &file, text).inspect_err(|_| drop(remove(&draft)))?;
        }
        let written = match (before, after) {
            _ if !holds(&file, before)? => Written::Overtaken,
            (Some(before), Some(after)) => swap(&draft, &file, before, after)?,
            (Some(before), None) => take_away(&draft, &file, before)?,
            (None, Some(_)) => create(&draft, &file)?,
            (None, None) => Written::Done,
        };
        remove(&draft)?;
        #[cfg(unix)]
        std::fs::File::open(file.with_file_name(""))?.sync_all()?;
        Ok(written)
    };
    attempt().with_context(|| format!("cannot write {}", path.display()))
}

/// The name is fixed, so that a later run finds the draft of one that was killed.
fn draft_of(file: &Path) -> PathBuf {
    let name = file.file_name().unwrap_or_default().to_string_lossy();
    file.with_file_name(format!(".{name}.octet-draft"))
}

pub fn abandoned_draft(path: &Path) -> Option<PathBuf> {
    Some(draft_of(&files::follow_links(path).ok()?)).filter(|draft| draft.is_file())
}

fn write_draft(path: &Path, file: &Path, text: &str) -> Result<()> {
    let mut draft = files::open_private(path, OpenOptions::new().write(true).create_new(true))?;
    if let Ok(existing) = file.metadata() {
        draft.set_permissions(existing.permissions())?;
    }
    draft.write_all(text.as_bytes())?;
    Ok(draft.sync_all()?)
}

fn holds(file: &Path, text: Option<&str>) -> io::Result<bool> {
    match std::fs::read(file) {
        Ok(bytes) => Ok(Some(&*bytes) == text.map(str::as_bytes)),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(text.is_none()),
        Err(error) => Err(error),
    }
}

/// Exchanges the two files and looks at what came out, so that a save at the last moment is seen too.
fn swap(draft: &Path, file: &Path, before: &str, after: &str) -> io::Result<Written> {
    if exchange(draft, file).is_err() {
        // Not every file system can. There, the check just before this has to do.
        files::rename_over(tempfile::TempPath::try_from_path(draft)?, file)?;
        return Ok(Written::Done);
    }
    if holds(draft, Some(before))? {
        return Ok(Written::Done);
    }
    exchange(draft, file)?;
    if !holds(draft, Some(after))? {
        // The host has saved once more meanwhile, and its latest text counts.
        std::fs::rename(draft, file)?;
    }
    Ok(Written::Overtaken)
}

#[cfg(any(target_os = "linux", target_os = "macos"))]
fn exchange(one: &Path, other: &Path) -> io::Result<()> {
    use rustix::fs::{CWD, RenameFlags, renameat_with};
    Ok(renameat_with(CWD, one, CWD, other, RenameFlags::EXCHANGE)?)
}

#[cfg(not(any(target_os = "linux", target_os = "macos")))]
fn exchange(_: &Path, _: &Path) -> io::Result<()> {
    Err(ErrorKind::Unsupported.into())
}

fn create(draft: &Path, file: &Path) -> io::Result<Written> {
    match tempfile::TempPath::try_from_path(draft)?.persist_noclobber(file) {
        Ok(()) => Ok(Written::Done),
        Err(refused) if refused.error.kind() == ErrorKind::AlreadyExists => Ok(Written::Overtaken),
        Err(refused) => Err(refused.error),
    }
}

/// Moves the file aside, and puts it back if it turns out to have changed.
fn take_away(draft: &Path, file: &Path, before: &str) -> io::Result<Written> {
    std::fs::rename(file, draft)?;
    if holds(draft, Some(before))? {
        return Ok(Written::Done);
    }
    create(draft, file)?;
    Ok(Written::Overtaken)
}

/// Removes a file, a link or a whole folder, if it is there.
pub fn remove(path: &Path) -> io::Result<()> {
    match path.symlink_metadata() {
        Ok(found) if found.is_dir() => std::fs::remove_dir_all(path).or_else(|_| {
            make_tree_writable(path);
            std::fs::remove_dir_all(path)
        }),
        Ok(_) => std::fs::remove_file(path),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
        Err(error) => Err(error),
    }
}

fn make_tree_writable(folder: &Path) {
    make_writable(folder);
    let entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
    for inner in entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir())) {
        make_tree_writable(&inner.path());
    }
}

/// For what is Octet's own. If it fails, so will the write that follows, which says why.
pub fn make_writable(path: &Path) {
    let Ok(mut mode) = path.metadata().map(|found| found.permissions()) else { return };
    #[cfg(unix)]
    {
        use std::os::unix::fs::PermissionsExt;
        mode.set_mode(mode.mode() | 0o200);
    }
    #[cfg(not(unix))]
    #[allow(clippy::permissions_set_readonly_false)]
    mode.set_readonly(false);
    let _ = std::fs::set_permissions(path, mode);
}

/// Goes by the mode too: root may write anything, and a rename would get past the file's own mode.
pub fn is_read_only(path: &Path) -> bool {
    let real = files::real(path);
    let folder = real.ancestors().skip(1).find(|folder| folder.exists());
    has_read_only_mode(path)
        || folder.is_some_and(is_read_only_folder)
        || (path.exists() && std::fs::File::options().write(true).open(path).is_err())
}

fn has_read_only_mode(path: &Path) -> bool {
    path.metadata().is_ok_and(|found| found.permissions().readonly())
}

#[cfg(unix)]
fn is_read_only_folder(folder: &Path) -> bool {
    has_read_only_mode(folder) || rustix::fs::access(folder, rustix::fs::Access::WRITE_OK).is_err()
}

/// On Windows a folder's read-only attribute says nothing about its files.
#[cfg(not(unix))]
fn is_read_only_folder(_: &Path) -> bool {
    false
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use super::*;

    #[test]
    fn a_save_after_the_last_check_stands() {
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join("settings.json");
        let draft = draft_of(&file);
        let steps: [&dyn Fn() -> io::Result<Written>; 3] = [
            &|| swap(&draft, &file, "as read", "ours"),
            &|| take_away(&draft, &file, "as read"),
            &|| create(&draft, &file),
        ];
        for step in steps {
            fs_err::write(&file, "the host's").unwrap();
            fs_err::write(&draft, "ours").unwrap();
            assert!(step().unwrap() == Written::Overtaken);
            assert_eq!(fs_err::read_to_string(&file).unwrap(), "the host's");
        }
    }
}
