//! `install.json`: the files that hold our hooks, and how to give each back as it was found.
//!
//! Our entries are recognised without it. Losing it costs only the list of projects, and leaves
//! `{}` where there was no file.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use octet_common::Home;
use serde::{Deserialize, Serialize};

use crate::{
    found::Found,
    hosts,
    plan::{self, Plan},
    relocation,
    settings_file::SettingsFile,
    target::{Scope, Target},
};

const VERSION: u32 = 1;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Record {
    version: u32,
    pub files: BTreeMap<PathBuf, Found>,
}

impl Record {
    pub fn path(home: &Home) -> PathBuf {
        home.path().join("install.json")
    }

    pub fn load(home: &Home) -> Result<Record> {
        let path = Record::path(home);
        let Some(text) = plan::read(&path)? else {
            return Ok(Record { version: VERSION, files: BTreeMap::new() });
        };
        let mut record: Record = serde_json::from_str(&text).with_context(|| {
            format!("{} cannot be read; delete it and try again", path.display())
        })?;
        ensure!(record.version <= VERSION, "{} is from a newer Octet; use that", path.display());
        record.follow_moves(home)?;
        Ok(record)
    }

    /// Files each entry under the place where its hooks are today.
    fn follow_moves(&mut self, home: &Home) -> Result<()> {
        for recorded in Vec::from_iter(self.targets()) {
            let found = self.files[&recorded.path].clone();
            let user = Target::new(recorded.host, Scope::User)?;
            let has_hooks = |path: &Path| {
                let target = Target { path: path.to_owned(), ..recorded.clone() };
                let fits_scope = recorded.scope == Scope::User || !target.is(&user);
                fits_scope && !target.registered(&Plan::default()).is_empty()
            };
            let moved = relocation::in_this_home(home, &recorded.path).filter(|it| has_hooks(it));
            let is_usual = recorded.scope == Scope::User && !recorded.is(&user);
            let usual = is_usual.then(|| user.path.clone()).filter(|it| has_hooks(it));
            if moved.is_some() || (usual.is_some() && !recorded.path.exists()) {
                self.files.remove(&recorded.path);
            }
            for path in moved.into_iter().chain(usual) {
                // Of the folders that the install made, only the host's own has come along.
                let missing = path.ancestors().take(found.missing.len().min(2));
                let missing = missing.map(Path::to_owned).collect();
                self.files.entry(path).or_insert(Found { missing, ..found.clone() });
            }
        }
        Ok(())
    }

    /// Notes that a file was blank or missing before a tune, which came before the install.
    pub fn note_blank(&mut self, original: &SettingsFile) {
        for target in Vec::from_iter(self.targets()) {
            let Some(found) = self.files.get_mut(&target.path) else { continue };
            if hosts::of(target.host).other_settings(&target) == original.path {
                found.empty_config = original.text.is_some();
            } else if target.path == original.path && found.missing.is_empty() {
                found.empty_file = original.text.clone();
                found.missing.extend(original.text.is_none().then_some(target.path));
            }
        }
    }

    pub fn targets(&self) -> impl Iterator<Item = Target> {
        let target = |(path, found): (&PathBuf, &Found)| Target {
            host: found.host,
            scope: found.scope,
            path: path.clone(),
        };
        self.files.iter().map(target)
    }

    pub fn store(&self, home: &Home, plan: &mut Plan) -> Result<()> {
        let text = (!self.files.is_empty()).then(|| serde_json::to_string_pretty(self));
        plan.store(&Record::path(home), text.transpose()?)
    }

    /// Ahead of all other changes, so that a run that is cut short can still be undone exactly.
    pub fn store_first(&self, home: &Home, plan: &mut Plan) -> Result<()> {
        let others = std::mem::take(&mut plan.changes);
        self.store(home, plan)?;
        plan.changes.extend(others);
        Ok(())
    }
}
