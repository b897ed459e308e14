//! The folder that holds Claude Code's settings and logs.

use std::path::PathBuf;

use anyhow::Result;
use octet_common::{env, folder_from};

pub const NAME: &str = ".claude";
pub const VARIABLE: &str = "CLAUDE_CONFIG_DIR";

pub fn of_user() -> Result<PathBuf> {
    folder_from(VARIABLE, NAME)
}

/// Some releases had it among the settings of other programs.
pub fn older() -> Vec<PathBuf> {
    in_home(&[".config"]).iter().map(|folder| folder.join("claude")).collect()
}

/// These folders of the user's home, and the one that `XDG_CONFIG_HOME` names.
pub fn in_home(names: &[&str]) -> Vec<PathBuf> {
    // Whoever points the host at another folder means another account.
    let Some(home) = std::env::home_dir().filter(|_| env(VARIABLE).is_none()) else {
        return Vec::new();
    };
    let mut folders = Vec::from_iter(names.iter().map(|name| home.join(name)));
    let named = env("XDG_CONFIG_HOME").map(PathBuf::from);
    folders.extend(named.filter(|folder| folder.is_absolute() && !folders.contains(folder)));
    folders
}
