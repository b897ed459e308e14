//! The desktop app keeps a host's folder for each task of its local agent mode.

use std::path::{Path, PathBuf};

use octet_common::env;

use super::folder;

const TASKS: &str = "local-agent-mode-sessions";
/// How many folders deep a task lies.
const TASK_DEPTH: usize = 3;

pub fn folders() -> Vec<PathBuf> {
    // Whoever points the host at another folder means another account.
    let home = std::env::home_dir().filter(|_| env(folder::VARIABLE).is_none());
    let apps = ["Library/Application Support", ".config", "AppData/Roaming"];
    let folder = |apps| Some(home.as_ref()?.join(apps).join("Claude").join(TASKS));
    apps.into_iter().filter_map(folder).filter(|folder| folder.is_dir()).collect()
}

pub fn tasks_in(folder: &Path) -> Option<Vec<PathBuf>> {
    let mut folders = folder.ends_with(TASKS).then(|| vec![folder.to_owned()])?;
    for _ in 0..TASK_DEPTH {
        let entries = folders.iter().flat_map(std::fs::read_dir).flatten().flatten();
        folders = entries.map(|entry| entry.path()).collect();
    }
    Some(folders.iter().map(|task| task.join(folder::NAME)).collect())
}
