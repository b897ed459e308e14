//! Where the hosts keep their long-term memory.

use std::path::{Path, PathBuf};

use anyhow::Result;
use octet_common::{Host, env, files};
use serde_json::Value;

/// Claude Code cuts a longer name of a project's folder here, and adds a hash.
const LONGEST_NAME: usize = 200;

/// Claude Code keeps a folder for each project, and Codex one for all.
/// `start` is the folder that the session started in, whose settings count.
pub fn memory_folder(host: Host, project: &Path, start: &Path) -> Result<PathBuf> {
    let home = host.folder()?;
    Ok(match host {
        Host::Claude => chosen_folder(&home, project, start)
            .unwrap_or_else(|| home.join("projects").join(folder_name(project)).join("memory")),
        Host::Codex => home.join("memories"),
    })
}

/// The setting `autoMemoryDirectory`. The host ignores a relative path.
fn chosen_folder(home: &Path, project: &Path, start: &Path) -> Option<PathBuf> {
    let start = env("CLAUDE_PROJECT_DIR").map_or(start.to_owned(), PathBuf::from);
    let by_priority = [
        start.join(".claude/settings.local.json"),
        project.join(".claude/settings.local.json"),
        start.join(".claude/settings.json"),
        home.join("settings.json"),
    ];
    let chosen = by_priority.iter().filter(|path| path.is_file()).find_map(|path| {
        let settings: Value = serde_json::from_str(&files::read_text(path).ok()??).ok()?;
        settings["autoMemoryDirectory"].as_str().map(PathBuf::from)
    })?;
    match chosen.strip_prefix("~") {
        Ok(inner) => Some(std::env::home_dir()?.join(inner)),
        Err(_) => Some(chosen).filter(|path| path.is_absolute()),
    }
}

/// The host works on UTF-16, so an emoji makes two dashes.
fn folder_name(project: &Path) -> String {
    let units: Vec<u16> = project.to_string_lossy().encode_utf16().collect();
    let character = |unit: &u16| u8::try_from(*unit).ok().filter(u8::is_ascii_alphanumeric);
    let name: String = units.iter().map(|unit| character(unit).map_or('-', char::from)).collect();
    if name.len() <= LONGEST_NAME {
        return name;
    }
    let hash =
        units.iter().fold(0i32, |hash, unit| hash.wrapping_mul(31).wrapping_add((*unit).into()));
    format!("{}-{}", &name[..LONGEST_NAME], base36(hash.unsigned_abs()))
}

fn base36(number: u32) -> String {
    let digit = char::from_digit(number % 36, 36).expect("it is below 36");
    match number / 36 {
        0 => digit.to_string(),
        higher => format!("{}{digit}", base36(higher)),
    }
}
