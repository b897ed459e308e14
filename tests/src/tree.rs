//! The files below a folder, to compare them or to put them back.

use std::collections::BTreeMap;
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

pub type Files = BTreeMap<PathBuf, Vec<u8>>;

/// All but Octet's programs.
pub fn files(folder: &Path) -> Files {
    let mut found = Files::new();
    for path in fs_err::read_dir(folder).into_iter().flatten().map(|entry| entry.unwrap().path()) {
        match path.is_dir() {
            true if path.ends_with(".octet/bin") => {}
            true => found.append(&mut files(&path)),
            false => match fs_err::read(&path) {
                // A program that is still running may have renamed it since the listing.
                Err(error) if error.kind() == ErrorKind::NotFound && !path.is_symlink() => {}
                bytes => drop(found.insert(path, bytes.unwrap())),
            },
        }
    }
    found
}

pub fn restore(folder: &Path, wanted: &Files) {
    let now = files(folder);
    now.keys()
        .filter(|path| !wanted.contains_key(*path))
        .try_for_each(fs_err::remove_file)
        .unwrap();
    for (path, bytes) in wanted.iter().filter(|(path, bytes)| now.get(*path) != Some(bytes)) {
        fs_err::create_dir_all(path.parent().unwrap()).unwrap();
        // In place: emptying a file makes some file systems flush it, and a timed hook would wait.
        let mut file = fs_err::OpenOptions::new().write(true).create(true).open(path).unwrap();
        file.write_all(bytes).and_then(|()| file.set_len(bytes.len() as u64)).unwrap();
    }
}
