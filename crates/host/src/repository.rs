//! The git repository that a folder is in. It is told from the files, since no program is started for it.

use std::path::{Path, PathBuf};

use octet_common::{files, text::fingerprint};
use serde::{Deserialize, Serialize};

use crate::Host;

/// A worktree whose path does not lead to its repository.
#[derive(Clone, Copy)]
pub struct AppWorktree<'a> {
    pub top: &'a str,
    /// That of the main working tree's folder.
    pub name: &'a str,
}

impl AppWorktree<'_> {
    /// The one that a folder is in, whichever host has made it.
    pub fn around(folder: &str) -> Option<AppWorktree<'_>> {
        Host::ALL.iter().find_map(|host| host.app_worktree(folder))
    }
}

/// Where a repository was cloned from. It is only a fingerprint, since an address may hold a password.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Remote(String);

impl Remote {
    /// It is the same over HTTPS and SSH.
    pub fn at(address: &str) -> Remote {
        let address = address.trim().to_lowercase();
        let place = address.split_once("://").map_or(&*address, |(_, place)| place);
        let place = place.rsplit_once('@').map_or(place, |(_, place)| place);
        let place = place.trim_end_matches('/').trim_end_matches(".git");
        Remote(fingerprint(place.replace(':', "/").as_bytes()))
    }

    /// Those of a main working tree. One that is gone has none.
    pub fn all_of(top: &Path) -> Vec<Remote> {
        let config = files::read_text(&top.join(".git/config")).ok().flatten().unwrap_or_default();
        let entries = config.lines().filter_map(|line| line.split_once('='));
        let addresses = entries.filter(|(key, _)| key.trim() == "url");
        addresses.map(|(_, address)| Remote::at(address)).collect()
    }
}

/// The top of the working tree.
pub fn top(folder: &Path) -> Option<&Path> {
    folder.ancestors().find(|above| above.join(".git").exists())
}

/// The branch that is checked out in the working tree around this folder.
pub fn branch(folder: &Path) -> Option<String> {
    let top = top(folder)?;
    let own = match std::fs::read_to_string(top.join(".git")) {
        Ok(link) => top.join(link.strip_prefix("gitdir:")?.trim()),
        Err(_) => top.join(".git"),
    };
    let head = std::fs::read_to_string(own.join("HEAD")).ok()?;
    Some(head.strip_prefix("ref: refs/heads/")?.trim().to_owned())
}

/// The main working tree, if `top` is a linked one. Its `.git` file says `gitdir: MAIN/.git/worktrees/NAME`.
pub fn main_worktree(top: &Path) -> Option<PathBuf> {
    let link = Some(top.join(".git")).filter(|link| link.is_absolute() && link.is_file())?;
    let text = std::fs::read_to_string(link).ok()?;
    let own = top.join(text.strip_prefix("gitdir:")?.trim());
    let main = own.parent().filter(|all| all.ends_with(".git/worktrees"))?.ancestors().nth(2)?;
    if main.starts_with(top) { files::canonical(main).ok() } else { Some(main.to_owned()) }
}
