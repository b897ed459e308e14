//! Which repository a worktree belongs to. It is told from the files, since a scan starts no program.

use std::path::Path;

/// Where Claude Code makes worktrees, which it deletes again.
const HOSTS_OWN: [&str; 2] = ["/.claude/worktrees/", "\\.claude\\worktrees\\"];

/// By the path alone, which also works for a folder that is gone.
pub fn by_name(folder: &str) -> Option<String> {
    HOSTS_OWN
        .iter()
        .find_map(|part| folder.split_once(part))
        .map(|(repository, _)| repository.to_owned())
}

pub fn on_disk(folder: &str) -> Option<String> {
    octet_host::repository::main_worktree(Path::new(folder))?.to_str().map(str::to_owned)
}
