//! What a first install takes over from the tools that Octet replaces.

use std::path::Path;

use anyhow::Result;
use octet_common::{
    Home,
    settings::{self, Kind, Level, Settings, catalog},
};

use crate::{config, hosts::attics_folders};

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
