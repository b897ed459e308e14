//! What a first install takes over from the tools that Octet replaces.

use std::path::{Path, PathBuf};

use anyhow::Result;
use octet_common::{
    Home, env,
    settings::{self, Kind, Level, Settings, catalog},
};
use octet_host::Host;

use crate::config;

pub const ATTIC: &str = "attic-store";

/// Makes the level that `/attic default` saved in Attic the default here. Returns what to tell the user.
pub fn adopt_attics_level(home: &Home) -> Result<Option<String>> {
    let spec = &catalog::ATTIC_LEVEL.spec;
    let mut files = attics_folders()?.into_iter().map(|folder| folder.join("config.json"));
    let unset = Settings::load(home).given(spec.key).is_none();
    let Some(file) = files.find(|file| unset && file.is_file()) else { return Ok(None) };
    let adopt = || -> Result<Option<String>> {
        let Some(name) = saved_level(&file)?.map(Level::name) else { return Ok(None) };
        config::store(home, spec, name)?;
        Ok(Some(format!(
            "Attic's default level, {name}, now holds here too. To undo: octet config reset {}",
            spec.key
        )))
    };
    Ok(adopt().unwrap_or_else(|error| {
        Some(format!("Attic's default level was not taken over: {error:#}"))
    }))
}

fn saved_level(file: &Path) -> Result<Option<Level>> {
    let config = settings::read_config(file)?.unwrap_or_default();
    config.get("defaultMode").and_then(|mode| mode.as_str()).map(Level::read).transpose()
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
