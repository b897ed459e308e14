//! From a kind of state, and what it is kept for, to a path.

use std::{
    fs::File,
    marker::PhantomData,
    path::{Path, PathBuf},
    time::Duration,
};

use anyhow::Result;
use octet_common::{Home, SessionId, files, text::fingerprint};

/// What state is kept for.
pub trait Key {
    /// As it stands in a file's name.
    fn name(&self) -> String;
}

impl Key for SessionId {
    fn name(&self) -> String {
        self.to_string()
    }
}

impl Key for Path {
    fn name(&self) -> String {
        fingerprint(self.as_os_str().as_encoded_bytes())
    }
}

impl Key for str {
    fn name(&self) -> String {
        fingerprint(self.as_bytes())
    }
}

impl Key for () {
    fn name(&self) -> String {
        String::new()
    }
}

/// One line of [`crate::kinds`].
pub struct Kind<For: ?Sized> {
    pub(crate) path: &'static str,
    pub(crate) key: PhantomData<For>,
}

impl<For: Key + ?Sized> Kind<For> {
    pub fn of<'a>(&self, home: &'a Home, key: &For) -> Place<'a> {
        Place { home, name: self.path.replace("{key}", &key.name()) }
    }

    /// The folder that holds it for every key.
    pub fn folder(&self, home: &Home) -> PathBuf {
        home.state().join(folder_name(self.path))
    }
}

pub(crate) fn folder_name(path: &str) -> &str {
    path.split_once('/').map_or(path, |(folder, _)| folder)
}

/// Where one kind of state is for one key.
pub struct Place<'a> {
    pub(crate) home: &'a Home,
    name: String,
}

impl<'a> Place<'a> {
    /// For a kind that has several files for one key. `part` must be fit for a file's name.
    pub fn part(&self, part: &str) -> Place<'a> {
        Place { home: self.home, name: self.name.replace("{part}", part) }
    }

    /// The parts that exist.
    pub fn parts(&self) -> Vec<String> {
        let file = self.name.rsplit('/').next().unwrap_or_default();
        let (start, end) = file.split_once("{part}").unwrap_or_default();
        let part = |entry: std::fs::DirEntry| {
            Some(entry.file_name().to_str()?.strip_prefix(start)?.strip_suffix(end)?.to_owned())
        };
        std::fs::read_dir(self.folder()).into_iter().flatten().flatten().filter_map(part).collect()
    }

    pub fn path(&self) -> PathBuf {
        self.home.state().join(&self.name)
    }

    /// The folder that it is in, with any other parts.
    pub fn folder(&self) -> PathBuf {
        self.path().parent().map(Path::to_owned).unwrap_or_default()
    }

    /// Held until the file is dropped or the process dies.
    pub fn lock(&self, patience: Duration) -> Result<File> {
        files::lock(&self.path(), patience)
    }
}
