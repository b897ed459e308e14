//! Where Claude Code keeps its long-term memory of a project.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::folder;
use crate::{Layer, settings::layers::find};

/// It cuts a longer name of a project's folder here, and adds a hash.
const LONGEST_NAME: usize = 200;

pub fn folder(layers: &[Layer], project: &Path) -> Result<PathBuf> {
    let usual = folder::of_user()?.join("projects").join(folder_name(project)).join("memory");
    Ok(chosen_folder(layers).unwrap_or(usual))
}

/// The host ignores a relative path.
fn chosen_folder(layers: &[Layer]) -> Option<PathBuf> {
    let chosen = PathBuf::from(find(layers, &["autoMemoryDirectory"])?.value.as_str()?);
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
