//! Small values, as JSON.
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
use octet_common::{Home, SessionId, files};
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use crate::{
    kind::{Kind, Place},
    prune::prune,
};

const VERSION: u32 = 1;
const PATIENCE: Duration = Duration::from_millis(200);

/// What a record can hold.
pub trait Content: Clone + PartialEq + Serialize + DeserializeOwned {}

impl<T: Clone + PartialEq + Serialize + DeserializeOwned> Content for T {}

/// A type of which each session has one.
pub trait OfSession: Content + Default + 'static {
    const KIND: Kind<SessionId>;

    fn of<'a>(home: &'a Home, session: &SessionId) -> Record<'a, Self> {
        Self::KIND.of(home, session).record()
    }
}

impl<'a> Place<'a> {
    pub fn record<T>(&self) -> Record<'a, T> {
        Record { home: self.home, path: self.path(), content: PhantomData }
    }

    pub fn cache<Stamp, T>(&self) -> Cache<'a, Stamp, T> {
        Cache(self.record())
    }
}

#[derive(Serialize, Deserialize)]
struct Stored<T> {
    version: u32,
    state: T,
}

pub struct Record<'a, T> {
    home: &'a Home,
    path: PathBuf,
    content: PhantomData<T>,
}

impl<T: Content + Default> Record<'_, T> {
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
        let mut old = Vec::with_capacity(2048);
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

/// A value that is costly to make, with the stamp of what it was made from.
pub struct Cache<'a, Stamp, T>(Record<'a, Option<Stamped<Stamp, T>>>);

#[derive(Clone, PartialEq, Serialize, Deserialize)]
struct Stamped<Stamp, T> {
    stamp: Stamp,
    value: T,
}

impl<Stamp: Content, T: Content> Cache<'_, Stamp, T> {
    /// `None` if it is missing or stale.
    pub fn get(&self, stamp: &Stamp) -> Option<T> {
        self.0.load().filter(|kept| kept.stamp == *stamp).map(|kept| kept.value)
    }

    /// Where this fails, as in a sandbox, the next reader is only slower.
    pub fn put(&self, stamp: Stamp, value: T) {
        let _ = self.0.store(Some(Stamped { stamp, value }));
    }

    pub fn get_or_make(&self, stamp: Stamp, make: impl FnOnce() -> Result<T>) -> Result<T> {
        if let Some(value) = self.get(&stamp) {
            return Ok(value);
        }
        make().inspect(|value| self.put(stamp, value.clone()))
    }
}
