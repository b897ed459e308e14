//! Where a file that a record names may be today. Homes are renamed and copied, and hosts' folders move.

use std::path::{Path, PathBuf};

use octet_common::Home;

use crate::plan::is_same_file;

/// The file's place in this user's home, if the home that it was recorded in has become this one.
pub fn in_this_home(home: &Home, recorded: &Path) -> Option<PathBuf> {
    let user = std::env::home_dir().filter(|user| !recorded.starts_with(user))?;
    // A home that was copied still has an Octet of its own.
    let was_copied = |folder: &Path| {
        let octet = folder.join(".octet");
        home.is_default() && octet.is_dir() && !is_same_file(&octet, home.path())
    };
    let old_homes = recorded.ancestors().skip(2).filter(|it| !it.exists() || was_copied(it));
    let places = old_homes.filter_map(|old| Some(user.join(recorded.strip_prefix(old).ok()?)));
    // The longest match is the surest.
    places.filter(|place| place.is_file()).last()
}
