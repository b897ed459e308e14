//! What Codex's settings mean.

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::Value;

use super::{Codex, layers, profile};
use crate::{
    Adapter, Compaction, Entry, Layer, Lever, Model, Origin, Trust,
    settings::{
        layers::{find, find_if, parse_json},
        rules::Rules,
    },
};

const LIMIT: &str = "model_auto_compact_token_limit";
const LIMIT_SCOPE: &str = "model_auto_compact_token_limit_scope";
const PERSONALITY: &str = "personality";

impl Rules for Codex {
    fn general_layers(&self, profile: Option<&Path>) -> Result<Vec<Layer>> {
        layers::general(profile)
    }

    fn project_layers(&self, general: &[Layer], folder: &Path) -> Vec<Layer> {
        layers::of_project(general, folder)
    }

    fn folder_of_parent(&self) -> Option<PathBuf> {
        None
    }

    fn variables(&self) -> &'static [&'static str] {
        &[]
    }

    fn profiles(&self) -> Vec<PathBuf> {
        profile::all()
    }

    fn profile_of_parent(&self) -> Option<PathBuf> {
        profile::of_parent()
    }

    /// It reports 95% of a model's window and compacts at 90%, or at a lower limit.
    fn compaction(&self, layers: &[Layer], model: &Model) -> Compaction {
        let latest = model.window.saturating_mul(90) / 95;
        let chosen = find(layers, &[LIMIT]);
        let limit = chosen.as_ref().and_then(|origin| origin.value.as_u64());
        let is_chosen = limit.is_some();
        // The limit then counts only what a context has grown by, so it is no size of the whole.
        if let Some(scope) = find_if(layers, &[LIMIT_SCOPE], "body_after_prefix") {
            return Compaction { at: Some(latest.max(1)), is_chosen, origins: vec![scope] };
        }
        let at = latest.min(limit.unwrap_or(latest)).max(1);
        Compaction { at: Some(at), is_chosen, origins: Vec::from_iter(chosen) }
    }

    fn entries(&self, layers: &[Layer], lever: Lever) -> Option<Vec<Entry>> {
        let at_most = |key: &str, size: u64| {
            let own = find(layers, &[key]).and_then(|origin| origin.value.as_u64());
            let is_lower = own.is_some_and(|own| own < size);
            Some(Vec::from_iter((!is_lower).then(|| Entry::new(&[key], size))))
        };
        match lever {
            Lever::CompactAt { size, model: None } => at_most(LIMIT, size),
            Lever::OutputCap(tokens) => at_most("tool_output_token_limit", tokens),
            // It can only disable a skill, which can then not be called by name either.
            Lever::NameOnly(_) => None,
            // A personality that the user has chosen stays.
            Lever::NoPersonality if find(layers, &[PERSONALITY]).is_some() => None,
            Lever::NoPersonality => Some(vec![Entry::new(&[PERSONALITY], "none")]),
            Lever::CompactAt { model: Some(_), .. } | Lever::LongCache | Lever::NoSuggestions => {
                None
            }
        }
    }

    fn veto(&self, _layers: &[Layer], _lever: Lever) -> Option<Origin> {
        None
    }

    fn hooks_off(&self, layers: &[Layer]) -> Option<Origin> {
        find_if(layers, &["features", "hooks"], false)
    }

    /// It has no mods.
    fn mod_off(&self, _layers: &[Layer]) -> Option<Origin> {
        None
    }

    fn tool_search_off(&self, _layers: &[Layer]) -> Option<Origin> {
        None
    }

    /// Each layer can have them in its own file, and in a `hooks.json` beside that.
    fn hooks(&self, layers: &[Layer]) -> Vec<Value> {
        let beside = |layer: &Layer| {
            let file = layer.file.as_ref()?.with_file_name("hooks.json");
            Some(Layer::read(layer.scope, file, parse_json))
        };
        let all = layers.iter().cloned().chain(layers.iter().filter_map(beside));
        all.map(|layer| layer.values["hooks"].clone()).collect()
    }

    fn trust(&self, folder: &Path) -> Result<Trust> {
        Ok(layers::trust(&layers::general(None)?, folder))
    }

    /// It has one for all projects.
    fn memory_folder(&self, _layers: &[Layer], _project: &Path) -> Result<PathBuf> {
        Ok(Codex.folder()?.join("memories"))
    }

    fn unreadable(&self, _layers: &[Layer]) -> Vec<String> {
        Vec::new()
    }
}
