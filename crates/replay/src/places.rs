//! A host's settings in each folder that its sessions have run in.

use std::{collections::HashMap, path::Path};

use anyhow::Result;
use octet_host::{Host, InForce};
use octet_ledger::{History, Log};

pub struct Places {
    /// What holds where nothing else is set.
    pub general: InForce,
    /// Those that have settings of their own, among the history's folders and the current one.
    folders: HashMap<String, InForce>,
    /// No log says which session had one.
    profiles: Vec<InForce>,
}

impl Places {
    pub fn of(history: &History, host: Host) -> Result<Places> {
        Places::as_if(history, host, |settings| settings)
    }

    /// With the user's own file as `change` would have it.
    pub fn as_if(
        history: &History,
        host: Host,
        change: impl Fn(InForce) -> InForce,
    ) -> Result<Places> {
        let general = change(InForce::general(host, None)?);
        let here = std::env::current_dir()?.to_string_lossy().into_owned();
        let logs = history.logs.iter().filter(|log| log.host == host && !log.is_subagent);
        let mut names = Vec::from_iter(logs.map(|log| &log.project).chain([&here]));
        names.sort_unstable();
        names.dedup();

        let mut folders = HashMap::new();
        for name in names.into_iter().filter(|name| Path::new(name).is_absolute()) {
            let settings = general.in_folder(Path::new(name));
            if settings.has_own_settings() {
                folders.insert(name.clone(), settings);
            }
        }
        let profiles = InForce::profiles(host);
        let profiles = profiles.iter().map(|file| InForce::general(host, Some(file)).map(&change));
        Ok(Places { general, folders, profiles: profiles.collect::<Result<_>>()? })
    }

    /// `session` is a session's own log, not a subagent's.
    pub fn of_session(&self, session: &Log) -> &InForce {
        self.folders.get(&session.project).unwrap_or(&self.general)
    }

    pub fn all(&self) -> impl Iterator<Item = &InForce> {
        [&self.general].into_iter().chain(self.folders.values()).chain(&self.profiles)
    }
}
