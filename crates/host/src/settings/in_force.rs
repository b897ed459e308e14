//! The settings in force for one host in one folder.

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::Value;

use super::rules::{Compaction, Model, Trust};
use crate::{Entry, Host, Layer, Lever, Obstacle, Origin, Scope, Sources};

/// Whether the host trusts a folder in which it runs a hook.
pub fn trust(host: Host, folder: &Path) -> Result<Trust> {
    host.rules().trust(folder)
}

#[derive(Clone, Debug, PartialEq)]
pub struct InForce {
    host: Host,
    layers: Vec<Layer>,
}

impl InForce {
    /// What holds in any folder that has no settings of its own. `profile` is one of [`InForce::profiles`].
    pub fn general(host: Host, profile: Option<&Path>) -> Result<InForce> {
        Ok(InForce { host, layers: host.rules().general_layers(profile)? })
    }

    /// These general settings, for a session that starts in `folder`.
    pub fn in_folder(&self, folder: &Path) -> InForce {
        let mut own = self.host.rules().project_layers(&self.layers, folder);
        // In the home folder, the project's file is the user's.
        own.retain(|layer| layer.file.as_deref() != Some(self.users_file()));
        let managed = self.layers.iter().take_while(|layer| layer.scope == Scope::Managed).count();
        let mut layers = self.layers.clone();
        layers.splice(managed..managed, own);
        InForce { host: self.host, layers }
    }

    /// For a session that is at work in `folder`. A process that the host has started also sees where and how it began.
    pub fn of_session(host: Host, folder: Option<&Path>) -> Result<InForce> {
        let general = InForce::general(host, host.rules().profile_of_parent().as_deref())?;
        Ok(match host.rules().folder_of_parent().as_deref().or(folder) {
            Some(folder) => general.in_folder(folder),
            None => general,
        })
    }

    /// The files of settings that a user can choose among when they start the host.
    pub fn profiles(host: Host) -> Vec<PathBuf> {
        host.rules().profiles()
    }

    /// The strongest first.
    pub fn layers(&self) -> &[Layer] {
        &self.layers
    }

    /// The file in which the user keeps their own settings.
    pub fn users_file(&self) -> &Path {
        let own = self.layers.iter().find(|layer| layer.scope == Scope::User);
        own.and_then(|layer| layer.file.as_deref()).expect("every host has one")
    }

    /// What [`Self::users_file`] itself has under a key.
    pub fn users_value(&self, key: &[String]) -> Option<&Value> {
        let own = self.layers.iter().find(|layer| layer.scope == Scope::User)?;
        key.iter().try_fold(&own.values, |table, name| table.get(name))
    }

    /// Whether a file adds anything to what holds everywhere.
    pub fn has_own_settings(&self) -> bool {
        let is_own = |scope| matches!(scope, Scope::Local | Scope::Project | Scope::Profile);
        self.layers.iter().any(|layer| is_own(layer.scope) && !layer.values.is_null())
    }

    /// What the host remembers for itself is left out, since it rewrites that all the time.
    pub fn sources(&self) -> Sources {
        let edited = self.layers.iter().filter(|layer| layer.scope != Scope::Fallback);
        Sources::now(self.host, edited.filter_map(|layer| layer.file.clone()).collect())
    }

    pub fn compaction(&self, model: &Model) -> Compaction {
        self.host.rules().compaction(&self.layers, model)
    }

    /// Whether a threshold in [`Self::users_file`] has any say in when the host compacts this model.
    pub fn follows_users_threshold(&self, model: &Model) -> bool {
        // No user has chosen this size, so the host's answer changes if it is heeded.
        let lever = Lever::CompactAt { size: 67_123, model: None };
        let after = self.with(&self.entries(lever).unwrap_or_default());
        after.compaction(model).at != self.compaction(model).at
    }

    /// The setting that keeps every hook of the user's from running.
    pub fn hooks_off(&self) -> Option<Origin> {
        self.host.rules().hooks_off(&self.layers)
    }

    /// The setting that keeps Octet's mod from loading.
    pub fn mod_off(&self) -> Option<Origin> {
        self.host.rules().mod_off(&self.layers)
    }

    /// The setting under which the host may describe every tool in full, whatever the mod says.
    pub fn tool_search_off(&self) -> Option<Origin> {
        self.host.rules().tool_search_off(&self.layers)
    }

    /// The MCP servers that a hook calls.
    pub fn servers_of_hooks(&self) -> Vec<String> {
        let tables = self.host.rules().hooks(&self.layers);
        let events = tables.iter().filter_map(Value::as_object).flat_map(|table| table.values());
        let groups = events.filter_map(Value::as_array).flatten();
        let handlers = groups.filter_map(|group| group["hooks"].as_array()).flatten();
        handlers.filter_map(|handler| handler["server"].as_str()).map(str::to_owned).collect()
    }

    /// Where the host keeps its long-term memory of a project.
    pub fn memory_folder(&self, project: &Path) -> Result<PathBuf> {
        self.host.rules().memory_folder(&self.layers, project)
    }

    /// The patterns of files that the model may not read, or not unasked.
    pub fn unreadable(&self) -> Vec<String> {
        self.host.rules().unreadable(&self.layers)
    }

    /// What to write into [`Self::users_file`] for a lever. `None` if the host has no harmless way to do it.
    ///
    /// A size that the user has set lower stays: the history under it cannot show what raising it would do.
    pub fn entries(&self, lever: Lever) -> Option<Vec<Entry>> {
        self.host.rules().entries(&self.layers, lever)
    }

    /// What would keep a lever from acting here on this model, once `entries` are in the user's file.
    pub fn obstacle(&self, lever: Lever, entries: &[Entry], model: &Model) -> Option<Obstacle> {
        let after = self.with(entries);
        let is_ours = |origin: &Origin| {
            origin.scope == Scope::User && entries.iter().any(|entry| entry.key == origin.key)
        };
        if let Lever::CompactAt { size, .. } = lever {
            let Compaction { at, mut origins, .. } = after.compaction(model);
            origins.retain(|origin| !is_ours(origin));
            // A percentage leaves a rounding error.
            let is_met = at.is_some_and(|at| at.abs_diff(size) <= 1);
            return (!is_met).then_some(Obstacle { origins, compacts_at: at });
        }
        let overruling = entries.iter().find_map(|entry| {
            let key = Vec::from_iter(entry.key.iter().map(String::as_str));
            super::layers::find(&after.layers, &key).filter(|origin| origin.value != entry.value)
        });
        let origin = overruling.or_else(|| self.host.rules().veto(&after.layers, lever))?;
        Some(Obstacle { origins: vec![origin], compacts_at: None })
    }

    /// These settings, once `entries` are in the user's file.
    pub fn with(&self, entries: &[Entry]) -> InForce {
        let mut after = self.clone();
        for layer in after.layers.iter_mut().filter(|layer| layer.scope == Scope::User) {
            for Entry { key, value, .. } in entries {
                let Some((name, tables)) = key.split_last() else { continue };
                let table = tables.iter().fold(&mut layer.values, place_in);
                *place_in(table, name) = value.clone();
                if let Some(table) = table.as_object_mut().filter(|_| value.is_null()) {
                    table.shift_remove(name);
                }
            }
        }
        after
    }

    /// These settings, as if no threshold in the user's file were lower than one that is asked for.
    pub fn open_to_any_threshold(&self) -> InForce {
        let mut entries =
            self.entries(Lever::CompactAt { size: 1, model: None }).unwrap_or_default();
        entries.retain(|entry| self.users_value(&entry.key).is_some());
        entries.iter_mut().for_each(|entry| entry.value = u32::MAX.into());
        self.with(&entries)
    }
}

fn place_in<'a>(table: &'a mut Value, name: &String) -> &'a mut Value {
    if !table.is_object() {
        *table = Value::Null;
    }
    &mut table[name]
}
