//! Files that many processes share, and files that must not be lost.

use std::{
    fs::{DirBuilder, File, OpenOptions, TryLockError},
    io::{self, ErrorKind, Write},
    path::{Path, PathBuf},
    time::{Duration, Instant},
};

use anyhow::{Context, Result, bail, ensure};

/// Starts the name of a file that is still being written.
pub const DRAFT: &str = ".octet-";
/// Between two tries at a lock.
const PAUSE: Duration = Duration::from_millis(2);

/// A text file without its byte-order mark, or `None` if there is no such file.
pub fn read_text(path: &Path) -> Result<Option<String>> {
    match std::fs::read_to_string(path) {
        Ok(text) => Ok(Some(text.strip_prefix('\u{feff}').map(str::to_owned).unwrap_or(text))),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        Err(error) => Err(error).with_context(|| format!("cannot read {}", path.display())),
    }
}

/// Whether a write failed as it does in a host's sandbox.
pub fn is_refusal(error: &anyhow::Error) -> bool {
    let kind = error.chain().find_map(|cause| cause.downcast_ref().map(io::Error::kind));
    matches!(kind, Some(ErrorKind::ReadOnlyFilesystem | ErrorKind::PermissionDenied))
}

/// A path with its links resolved, as other programs write it. On Windows `canonicalize` puts `\\?\` in front.
pub fn canonical(path: impl AsRef<Path>) -> io::Result<PathBuf> {
    let path = path.as_ref();
    dunce::canonicalize(path)
        .map_err(|error| io::Error::new(error.kind(), format!("{}: {error}", path.display())))
}

/// As [`canonical`], or the path itself if it leads nowhere.
pub fn real(path: &Path) -> PathBuf {
    canonical(path).unwrap_or_else(|_| path.to_owned())
}

/// Creates a folder and its parents, for this user alone.
pub fn create_private_folder(path: &Path) -> io::Result<()> {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(path)
}

/// Opens a file, creating it and its folder for this user alone if need be.
pub fn open_private(path: &Path, options: &mut OpenOptions) -> Result<File> {
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(options, 0o600);
    options.create(true);
    // The folder is nearly always there, and asking first would cost every hook a system call.
    match (options.open(path), path.parent()) {
        (Err(error), Some(folder)) if error.kind() == ErrorKind::NotFound => {
            create_private_folder(folder).and_then(|()| options.open(path))
        }
        (opened, _) => opened,
    }
    .with_context(|| format!("cannot write {}", path.display()))
}

/// Appends in one write, so that the lines of parallel processes do not mix. Returns the open file,
/// positioned after what was written.
pub fn append(path: &Path, bytes: &[u8]) -> Result<File> {
    let mut file = open_private(path, OpenOptions::new().read(true).append(true))?;
    file.write_all(bytes).with_context(|| format!("cannot write {}", path.display()))?;
    Ok(file)
}

/// Opens a private file for reading and writing, locked until it is dropped or the process dies.
pub fn lock(path: &Path, patience: Duration) -> Result<File> {
    let file = open_private(path, OpenOptions::new().read(true).write(true))?;
    for tries_left in (0..=patience.as_millis() / PAUSE.as_millis()).rev() {
        match file.try_lock() {
            Ok(()) => return Ok(file),
            Err(TryLockError::WouldBlock) if tries_left == 0 => {}
            Err(TryLockError::WouldBlock) => std::thread::sleep(PAUSE),
            Err(TryLockError::Error(error)) => {
                return Err(error).with_context(|| format!("cannot lock {}", path.display()));
            }
        }
    }
    bail!("another process holds the lock on {}; try again", path.display())
}

/// Reads a file that others [`lock`]. On Windows a lock keeps readers out too, so there this waits for it.
pub fn read_beside_lock(path: &Path, patience: Duration) -> io::Result<Vec<u8>> {
    const ERROR_LOCK_VIOLATION: i32 = 33;
    let is_locked =
        |error: &io::Error| cfg!(windows) && error.raw_os_error() == Some(ERROR_LOCK_VIOLATION);
    for _ in 0..patience.as_millis() / PAUSE.as_millis() {
        match std::fs::read(path) {
            Err(error) if is_locked(&error) => std::thread::sleep(PAUSE),
            outcome => return outcome,
        }
    }
    std::fs::read(path)
}

/// Replaces a file atomically and durably. A link is followed and stays a link; an existing file
/// keeps its mode, and a new one is private.
pub fn replace(path: &Path, bytes: &[u8]) -> Result<()> {
    replace_with_mode(path, bytes, 0o600)
}

/// Fails if links lead `path` out of `project`, or into its `.git`. A cloned repository chooses
/// its own links, and must not choose which of the user's files is written.
pub fn ensure_inside(project: &Path, path: &Path) -> Result<()> {
    let target = real_path(path).with_context(|| format!("cannot write {}", path.display()))?;
    let inner = target.strip_prefix(real_path(project)?);
    ensure!(
        inner.is_ok_and(|inner| !inner.iter().any(|name| name.eq_ignore_ascii_case(".git"))),
        "{} is a link to {}, which is not one of the project's files; nothing was written",
        path.display(),
        target.display()
    );
    Ok(())
}

/// As `canonicalize`, for a path whose last parts need not exist.
fn real_path(path: &Path) -> io::Result<PathBuf> {
    let path = follow_links(path)?;
    match (canonical(&path), path.parent(), path.file_name()) {
        (Err(error), Some(folder), Some(name)) if error.kind() == ErrorKind::NotFound => {
            Ok(real_path(folder)?.join(name))
        }
        (real, ..) => real,
    }
}

/// As [`replace`], for a project's file: a new one gets the user's usual mode.
pub fn replace_shared(path: &Path, bytes: &[u8]) -> Result<()> {
    replace_with_mode(path, bytes, 0o666)
}

fn replace_with_mode(path: &Path, bytes: &[u8], _mode: u32) -> Result<()> {
    let write = || -> io::Result<()> {
        let target = follow_links(path)?;
        let folder = target.parent().ok_or(ErrorKind::InvalidInput)?;
        create_private_folder(folder)?;
        let mut builder = tempfile::Builder::new();
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(_mode));
        let mut draft = builder.prefix(DRAFT).tempfile_in(folder)?;
        if let Ok(existing) = target.metadata() {
            draft.as_file().set_permissions(existing.permissions())?;
        }
        draft.write_all(bytes)?;
        draft.as_file().sync_all()?;
        rename_over(draft.into_temp_path(), &target)?;
        #[cfg(unix)]
        File::open(folder)?.sync_all()?;
        Ok(())
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}

/// Windows refuses while any process is reading the old file, which a virus scanner may be doing too.
pub fn rename_over(mut draft: tempfile::TempPath, target: &Path) -> io::Result<()> {
    let deadline = Instant::now() + Duration::from_secs(5);
    loop {
        let Err(refused) = draft.persist(target) else { return Ok(()) };
        let may_pass = cfg!(windows) && refused.error.kind() == ErrorKind::PermissionDenied;
        if !may_pass || Instant::now() > deadline {
            return Err(refused.error);
        }
        draft = refused.path;
        std::thread::sleep(PAUSE);
    }
}

/// Where a path leads. Unlike `canonicalize`, it accepts a link to a file that does not exist yet.
pub fn follow_links(path: &Path) -> io::Result<PathBuf> {
    let mut path = std::path::absolute(path)?;
    for _ in 0..40 {
        let Ok(target) = path.read_link() else { return Ok(path) };
        path.pop();
        path.push(target);
    }
    Err(io::Error::other("its links form a loop"))
}
