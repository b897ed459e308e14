//! Which repository a worktree belongs to. It is told from the files, since a scan starts no program.

use std::path::Path;

use octet_common::files;

/// Where Claude Code makes worktrees, which it deletes again.
const HOSTS_OWN: [&str; 2] = ["/.claude/worktrees/", "\\.claude\\worktrees\\"];

/// By the path alone, which also works for a folder that is gone.
pub fn by_name(folder: &str) -> Option<String> {
    HOSTS_OWN
        .iter()
        .find_map(|part| folder.split_once(part))
        .map(|(repository, _)| repository.to_owned())
}

/// A linked worktree has a `.git` file that says `gitdir: MAIN/.git/worktrees/NAME`.
pub fn on_disk(folder: &str) -> Option<String> {
    let link =
        Some(Path::new(folder).join(".git")).filter(|link| link.is_absolute() && link.is_file())?;
    let text = std::fs::read_to_string(link).ok()?;
    let own = Path::new(folder).join(text.strip_prefix("gitdir:")?.trim());
    let main = own.parent().filter(|all| all.ends_with(".git/worktrees"))?.ancestors().nth(2)?;
    let main =
        if main.starts_with(folder) { files::canonical(main).ok()? } else { main.to_owned() };
    main.to_str().map(str::to_owned)
}
