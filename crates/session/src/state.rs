//! Small records under `state/`, which may vanish at any time and are pruned after a month.
//!
//! They are rewritten in place, under a lock: a rename would cost a hook more than all its other
//! work. So a record can be torn by a crash, and one that cannot be read counts as new.

use std::{
    io::{Read, Seek, Write},
    marker::PhantomData,
    path::{Path, PathBuf},
    time::Duration,
};

use anyhow::{Context, Result};
use octet_common::{Home, SessionId, Span, Timestamp, files};
use serde::{Deserialize, Serialize, de::DeserializeOwned};

const VERSION: u32 = 1;
const PATIENCE: Duration = Duration::from_millis(200);
const KEEP: Span = Span::days(30);
const KEEP_UNMASKED: Span = Span::days(7);
/// An older file may only show that the clock is wrong, so it is left to [`prune`].
const DOUBTFUL_AGE: Span = Span::days(3 * 365);

#[derive(Serialize, Deserialize)]
struct Stored<T> {
    version: u32,
    state: T,
}

/// One session's record in `state/<kind>/`.
pub struct Record<'a, T> {
    home: &'a Home,
    path: PathBuf,
    content: PhantomData<T>,
}

impl<'a, T: Clone + Default + PartialEq + Serialize + DeserializeOwned> Record<'a, T> {
    pub fn new(home: &'a Home, kind: &str, session: &SessionId) -> Self {
        Self::at(home, &format!("{kind}/{session}"))
    }

    /// The record `state/<name>.json`.
    pub fn at(home: &'a Home, name: &str) -> Self {
        Record { home, path: home.state().join(format!("{name}.json")), content: PhantomData }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Takes no lock and creates nothing.
    pub fn load(&self) -> T {
        decode(&files::read_beside_lock(&self.path, PATIENCE).unwrap_or_default())
    }

    pub fn store(&self, state: T) -> Result<()> {
        self.update(|old| {
            *old = state;
            Ok(())
        })
    }

    /// Changes the record under its lock, and writes it if it has changed.
    pub fn update<R>(&self, change: impl FnOnce(&mut T) -> Result<R>) -> Result<R> {
        let mut file = files::lock(&self.path, PATIENCE)?;
        let mut old = Vec::with_capacity(1024);
        // Through `take`, which spares the system calls that guess a file's size.
        (&file)
            .take(u64::MAX)
            .read_to_end(&mut old)
            .with_context(|| format!("cannot read {}", self.path.display()))?;
        let before: T = decode(&old);
        let mut state = before.clone();
        let result = change(&mut state)?;
        if state != before {
            let mut new = serde_json::to_vec(&Stored { version: VERSION, state })?;
            // Spaces cover what is left of a longer record, which saves truncating the file.
            new.resize(new.len().max(old.len()), b' ');
            let written = file.rewind().and_then(|()| file.write_all(&new));
            written.with_context(|| format!("cannot write {}", self.path.display()))?;
        }
        if old.is_empty() {
            prune(self.home);
        }
        Ok(result)
    }
}

fn decode<T: Default + DeserializeOwned>(bytes: &[u8]) -> T {
    let stored =
        (!bytes.is_empty()).then(|| serde_json::from_slice::<Stored<T>>(bytes).ok()).flatten();
    stored.filter(|stored| stored.version == VERSION).map(|stored| stored.state).unwrap_or_default()
}

/// Deletes stopped prompts and drafts of notes after their week. They are not masked, so this does
/// not wait for [`prune`]. With none there, it costs four system calls.
pub fn expire_unmasked(home: &Home, now: Timestamp) {
    for folder in [home.prompts(), home.drafts()].into_iter().flatten() {
        sweep(&folder, now, &|age| KEEP_UNMASKED < age && age < DOUBTFUL_AGE);
    }
}

/// Deletes state that has not been written for a month. Call it after creating a file there; it
/// looks at most once a day.
pub fn prune(home: &Home) {
    let (marker, now) = (home.state().join("pruned"), Timestamp::now());
    let gap = modified(&marker).map(|then| (now - then).max(then - now));
    // After a long gap the clock may be wrong, so nothing goes until it has held for a day.
    if gap.is_none_or(|gap| gap > Span::days(1))
        && std::fs::write(&marker, now.to_string()).is_ok()
        && gap <= Some(KEEP)
    {
        sweep(&home.state(), now, &|age| age > KEEP);
        for folder in [home.prompts(), home.drafts()].into_iter().flatten() {
            sweep(&folder, now, &|age| age > KEEP_UNMASKED);
        }
    }
}

/// Whatever cannot be deleted today is tried again tomorrow.
fn sweep(folder: &Path, now: Timestamp, is_stale: &dyn Fn(Span) -> bool) {
    for entry in std::fs::read_dir(folder).into_iter().flatten().flatten() {
        let path = entry.path();
        let stale = modified(&path).is_some_and(|then| is_stale(now - then));
        if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
            sweep(&path, now, is_stale);
            if stale {
                let _ = std::fs::remove_dir(&path);
            }
        } else if stale {
            let _ = std::fs::remove_file(&path);
        }
    }
}

fn modified(path: &Path) -> Option<Timestamp> {
    Some(path.symlink_metadata().ok()?.modified().ok()?.into())
}
