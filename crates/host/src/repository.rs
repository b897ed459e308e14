//! The git repository that a folder is in. It is told from the files, since no program is started for it.

use std::path::{Path, PathBuf};

use octet_common::files;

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
