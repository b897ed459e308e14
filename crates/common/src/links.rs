//! Folders where a model, a sandboxed command or a sync tool can leave a link.
//!
//! Hooks run outside the sandbox, so a link that they followed would hand a private file to a model,
//! or overwrite it. The top of such a folder is the user's choice, and may itself be a link.

use std::{
    fs::{File, OpenOptions},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};

/// The path of `inner` in `top`, unless a part of `inner` is a link, a pipe or a device.
/// It need not exist yet.
pub fn below(top: &Path, inner: impl AsRef<Path>) -> Result<PathBuf> {
    let mut path = top.to_owned();
    for name in inner.as_ref() {
        path.push(name);
        refuse(&path)?;
    }
    Ok(path)
}

/// Opens an ordinary file for reading, and nothing that a link leads to.
pub fn open(path: &Path) -> Result<File> {
    refuse(path)?;
    let mut options = OpenOptions::new();
    // It may have been swapped for a link or a pipe since that look.
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::custom_flags(
        &mut options,
        (rustix::fs::OFlags::NOFOLLOW | rustix::fs::OFlags::NONBLOCK).bits() as i32,
    );
    let file =
        options.read(true).open(path).with_context(|| format!("cannot read {}", path.display()))?;
    ensure!(file.metadata()?.is_file(), "{} is not an ordinary file", path.display());
    Ok(file)
}

fn refuse(path: &Path) -> Result<()> {
    let Ok(found) = path.symlink_metadata() else { return Ok(()) };
    let name = path.display();
    ensure!(!found.is_symlink(), "{name} is a link, which is never followed; remove it");
    ensure!(found.is_file() || found.is_dir(), "{name} is not an ordinary file; remove it");
    Ok(())
}
