//! The desktop app keeps a host's folder for each task of its local agent mode.

use std::path::{Path, PathBuf};

use super::folder;

const TASKS: &str = "local-agent-mode-sessions";
/// How many folders deep a task lies.
const TASK_DEPTH: usize = 3;

pub fn folders() -> Vec<PathBuf> {
    let apps = folder::in_home(&["Library/Application Support", ".config", "AppData/Roaming"]);
    apps.iter().map(|apps| apps.join("Claude").join(TASKS)).filter(|tasks| tasks.is_dir()).collect()
}

pub fn tasks_in(folder: &Path) -> Option<Vec<PathBuf>> {
    let mut folders = folder.ends_with(TASKS).then(|| vec![folder.to_owned()])?;
    for _ in 0..TASK_DEPTH {
        let entries = folders.iter().flat_map(std::fs::read_dir).flatten().flatten();
        folders = entries.map(|entry| entry.path()).collect();
    }
    Some(folders.iter().map(|task| task.join(folder::NAME)).collect())
}
