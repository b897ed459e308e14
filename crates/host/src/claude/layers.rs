//! Where Claude Code finds its settings. A variable under `env` in any of its files beats the shell's.

use std::path::{Path, PathBuf};

use anyhow::Result;
use octet_common::{env, settings::Kind};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::folder;
use crate::{
    Layer, Origin, Scope, repository,
    settings::layers::{find, parse_json},
};

const MANAGED_FOLDER: &str = if cfg!(target_os = "macos") {
    "/Library/Application Support/ClaudeCode"
} else if cfg!(windows) {
    r"C:\Program Files\ClaudeCode"
} else {
    "/etc/claude-code"
};

/// The part of `.claude.json` that still counts as settings. The rest can be megabytes.
#[derive(Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
struct Remembered {
    #[serde(skip_serializing_if = "Option::is_none")]
    auto_compact_enabled: Option<bool>,
    env: Option<Value>,
}

pub fn general(variables: &[&str]) -> Result<Vec<Layer>> {
    let mut layers = managed();
    layers.push(Layer::read(Scope::User, folder::of_user()?.join("settings.json"), parse_json));
    layers.extend(remembered());
    layers.push(shell(variables));
    Ok(layers)
}

/// An event's `cwd` follows the model's `cd`, and the settings do not.
pub fn folder_of_parent() -> Option<PathBuf> {
    env("CLAUDE_PROJECT_DIR").map(PathBuf::from)
}

/// A variable's value. An empty one in a file unsets the shell's.
pub fn variable(layers: &[Layer], name: &str) -> Option<Origin> {
    find(layers, &["env", name]).filter(|origin| origin.value != "")
}

/// The same, if it is switched on.
pub fn switch(layers: &[Layer], name: &str) -> Option<Origin> {
    variable(layers, name).filter(|origin| bool::read(&origin.text()).unwrap_or(false))
}

/// The drop-in files beat the main one, and a later name an earlier one.
fn managed() -> Vec<Layer> {
    let folder = Path::new(MANAGED_FOLDER);
    let drop_ins = std::fs::read_dir(folder.join("managed-settings.d")).into_iter().flatten();
    let mut files = Vec::from_iter(drop_ins.flatten().map(|entry| entry.path()));
    files.retain(|file| file.extension().is_some_and(|ending| ending == "json"));
    files.sort();
    files.reverse();
    files.push(folder.join("managed-settings.json"));
    files.into_iter().map(|file| Layer::read(Scope::Managed, file, parse_json)).collect()
}

/// The shared file counts only in the folder itself, and the local one also at the repository's top.
pub fn of_project(folder: &Path) -> Vec<Layer> {
    let top = repository::top(folder);
    let top = top.and_then(repository::main_worktree).or(top.map(Path::to_owned));
    let with_local = top.as_deref().filter(|top| *top != folder).into_iter().chain([folder]);
    let read = |scope, file: PathBuf| Layer::read(scope, file, parse_json);
    let local = with_local.map(|at| read(Scope::Local, at.join(".claude/settings.local.json")));
    local.chain([read(Scope::Project, folder.join(".claude/settings.json"))]).collect()
}

fn remembered() -> Option<Layer> {
    let folder = env("CLAUDE_CONFIG_DIR").map(PathBuf::from).or_else(std::env::home_dir)?;
    let parse = |text: &str| Ok(json!(serde_json::from_str::<Remembered>(text)?));
    Some(Layer::read(Scope::Fallback, folder.join(".claude.json"), parse))
}

/// Inside a session, the environment also has what that session's project has put there, which is not the shell's.
fn shell(names: &[&str]) -> Layer {
    let given = names.iter().filter_map(|name| Some((name.to_string(), env(name)?.into())));
    let mut variables = Map::from_iter(given);
    if let Some(project) = folder_of_parent().filter(|_| !variables.is_empty()) {
        let layers = of_project(&project);
        variables.retain(|name, value| {
            variable(&layers, name).is_none_or(|origin| *value != origin.text())
        });
    }
    Layer { scope: Scope::Shell, file: None, values: json!({ "env": variables }), problem: None }
}
