//! The app makes its worktrees at `worktrees/ID/NAME` in Codex's folder, and deletes them again.

use std::path::Path;

use octet_common::files;

use super::Codex;
use crate::{adapter::Adapter, repository::AppWorktree};

/// A log may come from another system.
const SEPARATORS: [char; 2] = ['/', '\\'];

pub fn around(folder: &str) -> Option<AppWorktree<'_>> {
    folder.match_indices("worktrees").find_map(|(start, word)| {
        let home = folder[..start].strip_suffix(SEPARATORS)?;
        let (_id, rest) =
            folder[start + word.len()..].strip_prefix(SEPARATORS)?.split_once(SEPARATORS)?;
        let name = rest.split(SEPARATORS).next().filter(|name| !name.is_empty())?;
        let top = &folder[..folder.len() - rest.len() + name.len()];
        is_codexs(home).then_some(AppWorktree { top, name })
    })
}

fn is_codexs(home: &str) -> bool {
    let is_own = |own: &Path| own == Path::new(home) || files::real(own) == Path::new(home);
    home.rsplit(SEPARATORS).next() == Some(Codex.folder_name())
        || Codex.folder().is_ok_and(|own| is_own(&own))
}
