//! What a first install takes over from the tools that Octet replaces.

use std::path::PathBuf;

use anyhow::Result;
use octet_common::{
    Home, Host, env,
    settings::{self, Kind, Level, Settings, catalog},
};

use crate::config;

pub const ATTIC: &str = "attic-store";

/// Makes the level that `/attic default` saved in Attic the default here. Returns what to tell the user.
pub fn adopt_attics_level(home: &Home) -> Result<Option<String>> {
    let spec = &catalog::ATTIC_LEVEL.spec;
    let saved = |folder: PathBuf| {
        let file = settings::read_config(&folder.join("config.json")).ok()??;
        Level::read(file.get("defaultMode")?.as_str()?).ok()
    };
    let found = attics_folders()?.into_iter().find_map(saved);
    let Some(level) = found.filter(|_| Settings::load(home).given(spec.key).is_none()) else {
        return Ok(None);
    };
    let name = level.name();
    Ok(Some(match config::store(home, spec, name) {
        Ok(()) => format!(
            "Attic's default level, {name}, now holds here too. To undo: octet config reset {}",
            spec.key
        ),
        Err(error) => format!("Attic's default level, {name}, was not taken over: {error:#}"),
    }))
}

/// Where Attic keeps its state, in the order in which it looks.
fn attics_folders() -> Result<Vec<PathBuf>> {
    let mut folders = Vec::from_iter(env("ATTIC_STATE_DIR").map(PathBuf::from));
    for host in Host::ALL {
        let plugins =
            fs_err::read_dir(host.folder()?.join("plugins/data")).into_iter().flatten().flatten();
        let attics =
            plugins.filter(|entry| entry.file_name().to_string_lossy().starts_with("attic-"));
        folders.extend(attics.map(|entry| entry.path()));
    }
    folders.push(Host::Codex.folder()?.join("attic"));
    folders.extend(std::env::home_dir().map(|user| user.join(".attic-state")));
    folders.push(Host::Claude.folder()?.join("attic"));
    Ok(folders)
}
