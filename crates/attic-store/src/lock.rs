//! Attic's lock, which is a folder that exists while it is held.
//!
//! Ours also has a file in it that the holder keeps locked. So when a holder is killed, the next
//! writer takes over at once, and a slow one is never overrun.

use std::{
    fs::File,
    io::ErrorKind,
    path::{Path, PathBuf},
    time::{Duration, Instant},
};

use anyhow::{Result, ensure};

/// When Attic itself takes a lock for abandoned.
const STALE: Duration = Duration::from_secs(10);
const PATIENCE: Duration = Duration::from_secs(60);
const OWNER: &str = "owner";

pub struct Lock {
    folder: PathBuf,
    owner: Option<File>,
}

impl Lock {
    pub fn take(folder: PathBuf) -> Result<Lock> {
        let (started, path) = (Instant::now(), folder.join(OWNER));
        loop {
            ensure_ordinary(&folder, &path)?;
            let is_free = match fs_err::create_dir(&folder) {
                Ok(()) => true,
                Err(error) if error.kind() == ErrorKind::AlreadyExists => {
                    folder.metadata().and_then(|it| it.modified()).is_ok_and(|time| {
                        time.elapsed().unwrap_or_else(|ahead| ahead.duration()) > STALE
                    })
                }
                Err(error) => return Err(error.into()),
            };
            if let Ok(owner) =
                File::options().write(true).truncate(false).create(is_free).open(&path)
                && owner.try_lock().is_ok()
                && is_at(&owner, &path)
            {
                return Ok(Lock { folder, owner: Some(owner) });
            }
            ensure!(
                started.elapsed() < PATIENCE,
                "another process holds {}; try again",
                folder.display()
            );
            std::thread::sleep(Duration::from_millis(fastrand::u64(2..15)));
        }
    }
}

/// Opening the owner's file must neither write through a link nor wait on a named pipe.
fn ensure_ordinary(folder: &Path, owner: &Path) -> Result<()> {
    let is_odd = folder.symlink_metadata().is_ok_and(|it| !it.is_dir())
        || owner.symlink_metadata().is_ok_and(|it| !crate::attic::is_ordinary(&it));
    ensure!(!is_odd, "{} holds a link, or is not a lock; remove it", folder.display());
    Ok(())
}

/// The last holder may have removed the file between our opening and our locking it.
#[cfg(unix)]
fn is_at(file: &File, _: &Path) -> bool {
    file.metadata().is_ok_and(|it| std::os::unix::fs::MetadataExt::nlink(&it) > 0)
}

#[cfg(not(unix))]
fn is_at(file: &File, path: &Path) -> bool {
    let length = fastrand::u64(1..1 << 16);
    file.set_len(length).is_ok() && path.metadata().is_ok_and(|it| it.len() == length)
}

impl Drop for Lock {
    fn drop(&mut self) {
        let _ = std::fs::remove_file(self.folder.join(OWNER));
        // Windows deletes a file only once it is closed, and until then keeps its folder.
        drop(self.owner.take());
        let _ = std::fs::remove_dir(&self.folder);
    }
}
