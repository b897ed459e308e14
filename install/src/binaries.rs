//! Putting programs in place and taking them away, while they may be running.

use std::{
    env::{self, consts::EXE_SUFFIX},
    io::{self, Write},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
use octet_common::files;

pub const OCTET: &str = "octet";
/// A second copy of this program, which earlier releases installed. It is only ever removed.
pub const FORMER_NAME: &str = "octet-setup";
/// It has the compaction tools and the mod.
pub const QUEUE: &str = "compact-queue";
/// It has the status line.
pub const PULSE: &str = "pulse-line";
/// Comes and goes with compact-queue.
pub const SIDECAR: &str = "compact-queue-sidecar";

/// Marks a program that Windows would not let go of.
const RETIRED: &str = ".retired-";

pub fn path(folder: &Path, name: &str) -> PathBuf {
    folder.join(format!("{name}{EXE_SUFFIX}"))
}

/// The running program, and not a link to it.
pub fn this_program() -> Result<PathBuf> {
    Ok(files::canonical(env::current_exe().context("cannot tell where octet is")?)?)
}

/// Whether `to` can run and has the bytes of `from`.
pub fn is_current(from: &Path, to: &Path) -> Result<bool> {
    let Ok(installed) = to.metadata() else { return Ok(false) };
    #[cfg(unix)]
    if std::os::unix::fs::MetadataExt::mode(&installed) & 0o100 == 0 {
        return Ok(false);
    }
    Ok(installed.len() == fs_err::metadata(from)?.len() && fs_err::read(from)? == fs_err::read(to)?)
}

/// Renames a copy into place, so that a hook starting meanwhile gets the old program or the new.
pub fn copy(from: &Path, to: &Path) -> Result<()> {
    let copy = || -> io::Result<()> {
        let folder = to.parent().ok_or(io::ErrorKind::InvalidInput)?;
        files::create_private_folder(folder)?;
        let mut draft = tempfile::Builder::new().prefix(files::DRAFT).tempfile_in(folder)?;
        // In one piece, which Linux then also caches and maps in large pieces.
        draft.write_all(&fs_err::read(from)?)?;
        #[cfg(unix)]
        draft.as_file().set_permissions(std::os::unix::fs::PermissionsExt::from_mode(0o755))?;
        draft.as_file().sync_all()?;
        // Closed first: Linux will not start a file that is open for writing.
        match draft.into_temp_path().persist(to) {
            Err(refused) if cfg!(windows) => {
                retire(to)?;
                Ok(refused.path.persist(to)?)
            }
            outcome => Ok(outcome?),
        }
    };
    sweep(to);
    copy().with_context(|| format!("cannot install {}", to.display()))
}

pub fn remove(path: &Path) -> io::Result<()> {
    sweep(path);
    match fs_err::remove_file(path) {
        Err(_) if cfg!(windows) => retire(path),
        outcome => outcome,
    }
}

/// Windows can neither replace nor delete a running program, but it can rename one.
fn retire(path: &Path) -> io::Result<()> {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    fs_err::rename(path, path.with_file_name(format!("{RETIRED}{}-{name}", std::process::id())))
}

pub fn is_leftover(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    name.starts_with(RETIRED) || name.starts_with(files::DRAFT)
}

/// Deletes the retired programs beside `path` that have ended by now, and the copies that a killed install left.
fn sweep(path: &Path) {
    for entry in path.parent().into_iter().flat_map(fs_err::read_dir).flatten().flatten() {
        if is_leftover(&entry.path()) {
            let _ = fs_err::remove_file(entry.path());
        }
    }
}
