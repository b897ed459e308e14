//! The plan that takes tunes back, in whole or in part.

use std::{
    collections::{BTreeMap, btree_map::Entry},
    path::{Path, PathBuf},
};

use anyhow::Result;
use octet_common::{Home, text::fingerprint};
use octet_host::Host;
use octet_session::tuning::{ChangedFile, Edit, Tunes};
use serde_json::Value;

use super::{apply::store, is_among};
use crate::{
    plan::{Kind, Outcome, Plan, SettingChange, Settings, is_read_only, is_same_file},
    record::Record,
    relocation,
    settings_file::SettingsFile,
};

/// Which of a tune's settings to take back.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Extent {
    All,
    /// Those of earlier releases that kept the user or the model from a server, a skill or a file.
    LostAbilities,
}

/// A file on its way back.
struct Restoration {
    as_read: Option<String>,
    file: SettingsFile,
    /// The latest first.
    changes: Vec<SettingChange>,
}

/// No hosts means all. What cannot be taken back now is left for the user, and stays on record.
pub fn plan(
    home: &Home,
    hosts: &[Host],
    extent: Extent,
    record: &mut Record,
    plan: &mut Plan,
) -> Result<()> {
    let mut tunes = Tunes::load(home)?;
    let on_record = tunes.clone();
    let mut restorations = BTreeMap::<PathBuf, Restoration>::new();
    let mut is_whole = true;
    for tune in tunes.tunes.iter_mut().rev().filter(|tune| is_among(hosts, tune.host)) {
        for changed in &mut tune.files {
            if !changed.edits.iter().any(|edit| extent.covers(edit)) {
                continue;
            }
            let places = locate(home, tune.host, changed, &on_record, &restorations)?;
            let mut is_done = !places.is_empty();
            if places.is_empty() {
                plan.leave(not_found(home, &changed.path));
            }
            for path in places {
                let restoration = match restorations.entry(path.clone()) {
                    Entry::Occupied(known) => known.into_mut(),
                    Entry::Vacant(new) => new.insert(Restoration::start(plan, &path)?),
                };
                restoration.take_back(changed, extent, record)?;
                is_done &= !restoration.is_blocked();
            }
            if is_done {
                changed.edits.retain(|edit| !extent.covers(edit));
            }
            is_whole &= is_done;
        }
        tune.files.retain(|changed| !changed.edits.is_empty());
    }
    // One that never had a file only notes the user's preset, and goes with a whole undo alone.
    let mut had_files = on_record.tunes.iter().map(|tune| !tune.files.is_empty());
    tunes.tunes.retain(|tune| {
        let is_undone =
            had_files.next() == Some(true) || (extent == Extent::All && is_among(hosts, tune.host));
        !(is_undone && tune.files.is_empty())
    });

    let files = Vec::from_iter(restorations.into_values().filter_map(|it| it.finish(plan)));
    if !files.is_empty() {
        plan.done.push(match extent {
            Extent::All => Outcome::TuneUndone { files, is_whole },
            Extent::LostAbilities => Outcome::AbilitiesRestored(files),
        });
    }
    // Last, so that a run that is cut short can be repeated.
    if tunes != on_record {
        record.store(home, plan)?;
        return store(home, &tunes, plan);
    }
    plan.clear_draft(&Tunes::path(home));
    Ok(())
}

impl Extent {
    fn covers(self, edit: &Edit) -> bool {
        let key = Vec::from_iter(edit.key.iter().map(String::as_str));
        self == Extent::All
            || match key[..] {
                ["deniedMcpServers"] | ["env", "CLAUDE_CODE_FILE_READ_MAX_OUTPUT_TOKENS"] => true,
                ["skillOverrides", _] => edit.after == "user-invocable-only",
                ["mcp_servers", _, "enabled"] => edit.after == false,
                ["skills", "config"] => edit.after["enabled"] == false,
                _ => false,
            }
    }
}

/// Where a tuned file is today. That is in two places if its folder was copied, and in none if it cannot be found.
fn locate(
    home: &Home,
    host: Host,
    changed: &ChangedFile,
    tunes: &Tunes,
    known: &BTreeMap<PathBuf, Restoration>,
) -> Result<Vec<PathBuf>> {
    let name = changed.path.file_name().unwrap_or_default();
    // Octet's own settings lie beside the record, wherever that has gone.
    if home.config().file_name() == Some(name) {
        return Ok(vec![home.config()]);
    }
    let read = |path: &Path| match known.get(path) {
        Some(restoration) => Some(restoration.file.clone()),
        None => SettingsFile::read(path).ok(),
    };
    let edits_in_force = |path: &Path| {
        let in_force = |file| changed.edits.iter().filter(|edit| is_in_force(&file, edit)).count();
        read(path).map_or(0, in_force)
    };
    let resembles = |path: &Path| {
        read(path).is_some_and(|file| {
            let has_a_key = changed.edits.iter().any(|edit| file.get(&edit.key).is_some());
            has_a_key || (file.text.is_some() && file.text == changed.before)
        })
    };
    let moved = relocation::in_this_home(home, &changed.path).filter(|path| resembles(path));
    let recorded = moved.unwrap_or(changed.path.clone());
    // A second folder of the host's may have had a tune of its own.
    let usual = host.folder()?.join(name);
    let mut tuned = tunes.tunes.iter().flat_map(|tune| &tune.files).map(|file| &file.path);
    let is_other = !is_same_file(&usual, &recorded) && !tuned.any(|it| is_same_file(it, &usual));

    let is_there = recorded.exists()
        || (changed.before.is_none() && recorded.parent().is_some_and(Path::exists));
    let is_usual_tuned = is_other
        && match (recorded.exists(), edits_in_force(&recorded)) {
            (false, _) if !is_there => resembles(&usual),
            (_, 0) => edits_in_force(&usual) > 0,
            _ => edits_in_force(&usual) == changed.edits.len(),
        };
    Ok(is_there.then_some(recorded).into_iter().chain(is_usual_tuned.then_some(usual)).collect())
}

fn not_found(home: &Home, path: &Path) -> String {
    format!(
        "{} was tuned, and is no longer there. If its folder has moved, name the new one in {} and run this again. If it is gone for good, delete {}.",
        path.display(),
        Host::ALL.map(|host| host.folder_variable()).join(" or "),
        Tunes::path(home).display()
    )
}

fn is_in_force(file: &SettingsFile, edit: &Edit) -> bool {
    match edit.is_item {
        true => file.items(&edit.key).contains(&edit.after),
        false => edit.stands(file.get(&edit.key)),
    }
}

impl Restoration {
    fn start(plan: &mut Plan, path: &Path) -> Result<Restoration> {
        plan.clear_draft(path);
        let file = SettingsFile::as_planned(plan, path)?;
        Ok(Restoration { as_read: file.text.clone(), file, changes: Vec::new() })
    }

    /// A file that is as the tune left it gets its old bytes back. In any other, each setting is put back by itself.
    fn take_back(
        &mut self,
        changed: &ChangedFile,
        extent: Extent,
        record: &mut Record,
    ) -> Result<()> {
        let original = SettingsFile::with_text(&self.file.path, changed.before.clone())?;
        let text = self.file.text.as_ref();
        let is_untouched = text.is_some_and(|text| fingerprint(text.as_bytes()) == changed.after);
        for edit in changed.edits.iter().rev().filter(|edit| extent.covers(edit)) {
            if !edit.is_version() {
                let change = revert(&mut self.file, edit, &original)?;
                let is_news =
                    |it: &_| extent == Extent::All || !matches!(it, SettingChange::Stays { .. });
                self.note(change.filter(is_news), &edit.key)?;
            } else if self.file.names(&edit.key[..0]).eq(&edit.key) {
                self.file.remove(&edit.key)?;
            }
        }
        if !changed.edits.iter().all(|edit| extent.covers(edit)) {
            return Ok(());
        }
        let is_emptied = self.file.text.is_some() && self.file.is_blank() && original.is_blank();
        if is_untouched || is_emptied {
            self.file = original;
        } else if original.is_blank() {
            record.note_blank(&original);
        }
        Ok(())
    }

    /// Of a key that several tunes have changed, the user hears only how it ends.
    fn note(&mut self, change: Option<SettingChange>, path: &[String]) -> Result<()> {
        let Some(change) = change else { return Ok(()) };
        let is_a_step = |it: &SettingChange| matches!(it, SettingChange::Restored { key, .. } | SettingChange::Removed { key } if *key == path.join("."));
        if is_a_step(&change) {
            self.changes.retain(|earlier| !is_a_step(earlier));
            let as_read = SettingsFile::with_text(&self.file.path, self.as_read.clone())?;
            if as_read.get(path) == self.file.get(path) {
                return Ok(());
            }
        }
        self.changes.push(change);
        Ok(())
    }

    fn is_blocked(&self) -> bool {
        self.file.text != self.as_read && is_read_only(&self.file.path)
    }

    /// Adds the file's change to the plan, and returns what there is to say of it.
    fn finish(mut self, plan: &mut Plan) -> Option<Settings> {
        let is_blocked = self.is_blocked();
        self.changes.reverse();
        let settings = Settings { path: self.file.path, changes: self.changes };
        if is_blocked {
            plan.leave(settings.by_hand());
            return None;
        }
        plan.write(Kind::Settings, &settings.path, self.as_read, self.file.text);
        (!settings.changes.is_empty()).then_some(settings)
    }
}

/// A value that the user has changed since is theirs, and stays.
fn revert(
    file: &mut SettingsFile,
    edit: &Edit,
    original: &SettingsFile,
) -> Result<Option<SettingChange>> {
    let (path, key) = (&edit.key, edit.key.join("."));
    if !is_in_force(file, edit) {
        let own = file.get(path).filter(|now| !edit.is_item && Some(*now) != edit.before.as_ref());
        return Ok(own.map(|value| SettingChange::Stays { key, value: value.clone() }));
    }
    let change = match &edit.before {
        _ if edit.is_item => {
            file.remove_item(path, &edit.after)?;
            SettingChange::ItemRemoved { key, item: edit.after.clone() }
        }
        Some(own) => {
            file.set(path, own)?;
            file.spell_as_in(original, path)?;
            SettingChange::Restored { key, value: own.clone() }
        }
        None => {
            file.remove(path)?;
            SettingChange::Removed { key }
        }
    };
    // The tables and lists that the tune added go once they are empty.
    for holder in (1..=path.len()).rev().map(|depth| &path[..depth]) {
        match original.get(holder) {
            _ if !file.get(holder).is_some_and(is_empty) => {}
            Some(_) => file.spell_as_in(original, holder)?,
            None => file.remove(holder)?,
        }
    }
    Ok(Some(change))
}

fn is_empty(value: &Value) -> bool {
    value.as_array().is_some_and(Vec::is_empty)
        || value.as_object().is_some_and(|table| table.is_empty())
}
