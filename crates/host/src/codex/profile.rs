//! Codex's profiles: `codex --profile NAME` puts `NAME.config.toml` over the user's settings.

use std::path::PathBuf;

use super::Codex;
use crate::Adapter;

const ENDING: &str = ".config.toml";

pub fn all() -> Vec<PathBuf> {
    let entries = Codex.folder().into_iter().flat_map(std::fs::read_dir).flatten().flatten();
    let mut files = Vec::from_iter(entries.map(|entry| entry.path()));
    files.retain(|file| file.to_string_lossy().ends_with(ENDING));
    files.sort();
    files
}

/// Neither an event nor the log names the profile. But a session that has one is not run by the
/// daemon, so a hook's parent is the very command that the user typed.
pub fn of_parent() -> Option<PathBuf> {
    let profiles = Some(all()).filter(|profiles| !profiles.is_empty())?;
    let name = format!("{}{ENDING}", named_in(&parents_command()?)?);
    profiles.into_iter().find(|file| file.ends_with(&name))
}

#[cfg(unix)]
fn parents_command() -> Option<String> {
    let parent = std::os::unix::process::parent_id().to_string();
    let output =
        std::process::Command::new("ps").args(["-ww", "-o", "args=", "-p", &parent]).output();
    String::from_utf8(output.ok()?.stdout).ok()
}

/// There a shell stays between Codex and its hook.
#[cfg(not(unix))]
fn parents_command() -> Option<String> {
    None
}

fn named_in(command: &str) -> Option<&str> {
    let mut words = command.split([' ', '=', '\n']);
    words.find(|word| ["-p", "--profile"].contains(word))?;
    words.next()
}
