//! What Claude Code's settings mean.

use std::path::{Path, PathBuf};

use anyhow::Result;
use octet_common::Tokens;
use serde_json::Value;

use super::{
    Claude, compaction,
    layers::{self, switch, variable},
    memory, tool_search,
};
use crate::{
    Compaction, Entry, Layer, Lever, Model, Origin, Scope, Trust,
    settings::{
        layers::{find, find_if},
        rules::Rules,
    },
};

/// What Claude Code calls the plugin that holds Octet's mod.
pub const MOD_ID: &str = "octet@skills-dir";

const OUTPUT_CAP: &str = "bashOutputMaxChars";
const SKILLS: &str = "skillOverrides";
const SUGGESTIONS: &str = "promptSuggestionEnabled";

const CACHE_LIFE: &str = "CLAUDE_CODE_PROMPT_CACHE_TTL";
const SHORT_CACHE: &str = "FORCE_PROMPT_CACHING_5M";
const NO_CACHE: &str = "DISABLE_PROMPT_CACHING";
/// It beats the setting, either way.
const SUGGESTIONS_VARIABLE: &str = "CLAUDE_CODE_ENABLE_PROMPT_SUGGESTION";

const VARIABLES: &[&str] = &[
    compaction::OFF[0],
    compaction::OFF[1],
    compaction::WINDOW_VARIABLE,
    compaction::PERCENT,
    compaction::LONGEST_ANSWER,
    compaction::NO_LONG_WINDOW,
    CACHE_LIFE,
    SHORT_CACHE,
    NO_CACHE,
    SUGGESTIONS_VARIABLE,
    tool_search::MODE,
    tool_search::NO_BETAS,
    tool_search::ADDRESS,
];

impl Rules for Claude {
    fn general_layers(&self, _profile: Option<&Path>) -> Result<Vec<Layer>> {
        layers::general(VARIABLES)
    }

    fn project_layers(&self, _general: &[Layer], folder: &Path) -> Vec<Layer> {
        layers::of_project(folder)
    }

    fn folder_of_parent(&self) -> Option<PathBuf> {
        layers::folder_of_parent()
    }

    fn variables(&self) -> &'static [&'static str] {
        VARIABLES
    }

    fn profiles(&self) -> Vec<PathBuf> {
        Vec::new()
    }

    fn profile_of_parent(&self) -> Option<PathBuf> {
        None
    }

    fn compaction(&self, layers: &[Layer], model: &Model) -> Compaction {
        compaction::in_force(layers, model)
    }

    fn entries(&self, layers: &[Layer], lever: Lever) -> Option<Vec<Entry>> {
        let entry = match lever {
            Lever::CompactAt { size, model } => {
                return Some(compaction::entries(layers, size, model));
            }
            Lever::OutputCap(tokens) => {
                let own = find(layers, &[OUTPUT_CAP]).and_then(|origin| origin.value.as_u64());
                let characters = tokens * Tokens::BYTES_EACH;
                if own.is_some_and(|own| own < characters) {
                    return Some(Vec::new());
                }
                Entry::new(&[OUTPUT_CAP], characters)
            }
            Lever::LongCache => Entry::new(&["promptCacheTtl"], "1h"),
            // Whatever the user has chosen for a skill stays.
            Lever::NameOnly(skill) if find(layers, &[SKILLS, skill]).is_some() => return None,
            Lever::NameOnly(skill) => Entry::new(&[SKILLS, skill], "name-only"),
            Lever::NoSuggestions if !has_suggestions(layers) => return None,
            Lever::NoSuggestions => Entry::new(&[SUGGESTIONS], false),
            Lever::NoPersonality => return None,
        };
        Some(vec![entry])
    }

    fn veto(&self, layers: &[Layer], lever: Lever) -> Option<Origin> {
        match lever {
            Lever::LongCache => {
                let shorter = variable(layers, CACHE_LIFE).filter(|origin| origin.value == "5m");
                switch(layers, NO_CACHE).or(switch(layers, SHORT_CACHE)).or(shorter)
            }
            Lever::NoSuggestions => switch(layers, SUGGESTIONS_VARIABLE),
            _ => None,
        }
    }

    fn hooks_off(&self, layers: &[Layer]) -> Option<Origin> {
        let only_managed = find_if(layers, &["allowManagedHooksOnly"], true);
        find_if(layers, &["disableAllHooks"], true)
            .or(only_managed.filter(|origin| origin.scope == Scope::Managed))
    }

    fn mod_off(&self, layers: &[Layer]) -> Option<Origin> {
        find_if(layers, &["enabledPlugins", MOD_ID], false)
    }

    fn tool_search_off(&self, layers: &[Layer]) -> Option<Origin> {
        tool_search::off(layers)
    }

    fn hooks(&self, layers: &[Layer]) -> Vec<Value> {
        layers.iter().map(|layer| layer.values["hooks"].clone()).collect()
    }

    /// It runs no hook until the user has trusted the folder, and under `-p` it trusts every folder.
    fn trust(&self, _folder: &Path) -> Result<Trust> {
        Ok(Trust::Given)
    }

    fn memory_folder(&self, layers: &[Layer], project: &Path) -> Result<PathBuf> {
        memory::folder(layers, project)
    }

    /// The lists of all layers add up.
    fn unreadable(&self, layers: &[Layer]) -> Vec<String> {
        let listed = |pointer: &'static str| {
            let lists = layers.iter().filter_map(move |layer| layer.values.pointer(pointer));
            lists.filter_map(Value::as_array).flatten().filter_map(Value::as_str)
        };
        let rules = listed("/permissions/deny").chain(listed("/permissions/ask"));
        let patterns = rules.filter_map(|rule| match rule.trim() {
            "Read" => Some("*"),
            rule => rule.strip_prefix("Read(")?.strip_suffix(')'),
        });
        patterns.chain(listed("/sandbox/filesystem/denyRead")).map(str::to_owned).collect()
    }
}

fn has_suggestions(layers: &[Layer]) -> bool {
    match variable(layers, SUGGESTIONS_VARIABLE) {
        Some(_) => switch(layers, SUGGESTIONS_VARIABLE).is_some(),
        None => find_if(layers, &[SUGGESTIONS], false).is_none(),
    }
}
