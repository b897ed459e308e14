//! Where Codex finds its settings. A project's count only where the user trusts it.

use std::path::{Path, PathBuf};

use anyhow::Result;
use octet_common::files;
use serde_json::Value;

use super::Codex;
use crate::{Adapter, Layer, Scope, Trust, repository, settings::layers::find};

const SYSTEM_FOLDER: &str =
    if cfg!(windows) { r"C:\ProgramData\OpenAI\Codex" } else { "/etc/codex" };

pub fn general(profile: Option<&Path>) -> Result<Vec<Layer>> {
    let (own_folder, system) = (Codex.folder()?, Path::new(SYSTEM_FOLDER));
    let managed_folder = if cfg!(windows) { &own_folder } else { system };
    let mut layers = vec![layer(Scope::Managed, managed_folder.join("managed_config.toml"))];
    layers.extend(profile.map(|file| layer(Scope::Profile, file.to_owned())));
    layers.push(layer(Scope::User, own_folder.join("config.toml")));
    layers.push(layer(Scope::Fallback, system.join("config.toml")));
    Ok(layers)
}

pub fn of_project(general: &[Layer], folder: &Path) -> Vec<Layer> {
    let trusted = up_to_the_top(folder).filter(|place| trust(general, place) == Trust::Given);
    trusted.map(|place| layer(Scope::Project, place.join(".codex/config.toml"))).collect()
}

/// What the user has said of the folder itself, else of its working tree, else of the main one.
pub fn trust(general: &[Layer], folder: &Path) -> Trust {
    let top = repository::top(folder);
    let main = top.and_then(repository::main_worktree);
    let places = [Some(folder), top, main.as_deref()].into_iter().flatten();
    match places.flat_map(spellings).find_map(|place| level(general, &place)) {
        Some(level) if level == "trusted" => Trust::Given,
        Some(_) => Trust::Refused,
        None => Trust::Undecided,
    }
}

fn level(layers: &[Layer], place: &Path) -> Option<Value> {
    let place = place.to_str()?;
    let is_it = |name: &&str| *name == place || (cfg!(windows) && name.eq_ignore_ascii_case(place));
    let name = layers.iter().flat_map(|layer| layer.names_in("projects")).find(is_it)?;
    Some(find(layers, &["projects", name, "trust_level"])?.value)
}

fn spellings(place: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    files::canonical(place).into_iter().chain([place.to_owned()])
}

/// The nearest first. Outside a repository, only the folder itself.
fn up_to_the_top(folder: &Path) -> impl Iterator<Item = &Path> {
    let top = repository::top(folder).unwrap_or(folder);
    folder.ancestors().take_while(move |place| place.starts_with(top))
}

fn layer(scope: Scope, file: PathBuf) -> Layer {
    Layer::read(scope, file, |text| Ok(toml_edit::de::from_str(text)?))
}
