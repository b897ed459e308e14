//! The plan that applies advice.

use std::collections::BTreeMap;

use anyhow::Result;
use octet_common::{Home, Timestamp, text::fingerprint};
use octet_host::{Entry, Host, InForce, Lever, Model};
use octet_replay::tune::basis;
use octet_session::tuning::{ChangedFile, Edit, Levers, Tune, Tunes};
use serde_json::Value;

use super::{Advice, wanted};
use crate::{
    plan::{self, Kind, Outcome, Plan, SettingChange, Settings, is_read_only},
    settings_file::SettingsFile,
};

pub fn plan(home: &Home, advice: &BTreeMap<Host, Advice>) -> Result<Plan> {
    let (mut plan, mut tunes) = (Plan::default(), Tunes::load(home)?);
    for advice in advice.values() {
        if advice.levers != Levers::default() {
            plan.idle = "Your settings already do this.";
        }
        let tune = plan_one(home, advice, &tunes, &mut plan)?;
        let is_only_a_choice =
            tune.files.is_empty() && plan.todo.is_empty() && is_a_new_choice(&tune, &tunes);
        if is_only_a_choice {
            plan.done.push(Outcome::ChoiceNoted(tune.host));
        }
        if !tune.files.is_empty() || is_only_a_choice {
            // Only the last can go, since each tune's way back leads to the one before it.
            let last = tunes.tunes.iter().rposition(|earlier| earlier.host == tune.host);
            if let Some(last) = last.filter(|last| left_no_trace(&tunes.tunes[*last])) {
                tunes.tunes.remove(last);
            }
            tunes.tunes.push(tune);
        }
    }
    if !plan.done.is_empty() {
        // First, so that a run that is cut short can still be undone.
        let edits = std::mem::take(&mut plan.changes);
        store(home, &tunes, &mut plan)?;
        plan.changes.extend(edits);
    }
    Ok(plan)
}

/// Whether a later tune without flags would have another preset or threshold in mind than this one.
fn is_a_new_choice(tune: &Tune, tunes: &Tunes) -> bool {
    let last = tunes.standing(tune.host).first().copied();
    tune.preset() != last.map(Tune::preset).unwrap_or_default()
        || tune.is_own_threshold != last.is_some_and(|last| last.is_own_threshold)
}

/// What earlier tunes have set, and this one has no use for, goes back to the user's own value.
fn plan_one(home: &Home, advice: &Advice, tunes: &Tunes, plan: &mut Plan) -> Result<Tune> {
    let Advice { host, preset, ref levers, is_own_threshold, .. } = *advice;
    let present = InForce::general(host, None)?;
    let untuned = tunes.untuned(host, &present);
    let old = untuned.compaction(&Model::largest(None));
    let mut tune = Tune {
        at: Timestamp::now(),
        host,
        preset,
        levers: levers.clone(),
        is_own_threshold,
        old_compact_at: old.at.filter(|_| !old.origins.is_empty()),
        files: Vec::new(),
    };
    if *levers == Levers::default() && tunes.standing(host).is_empty() {
        return Ok(tune);
    }
    let is_there = |entry: &Entry| untuned.users_value(&entry.key) == Some(&entry.value);
    if untuned.entries(Lever::LongCache).is_some_and(|entries| entries.iter().all(is_there)) {
        tune.levers.cache_ttl = None;
    }

    let file = SettingsFile::read(present.users_file())?;
    let own = tunes.own_values(host, &file.path, |key| file.get(key));
    let wanted = wanted::in_hosts_file(levers, &basis(tunes, host, &present, is_own_threshold));
    tune.files.extend(change(file, wanted, own, plan)?);

    let file = SettingsFile::as_planned(plan, &home.config())?;
    let own = tunes.own_values(host, &file.path, |key| file.get(key));
    let mut untuned = file.clone();
    own.iter().try_for_each(|entry| put(&mut untuned, entry))?;
    tune.files.extend(change(file, wanted::in_octets_file(host, levers, &untuned), own, plan)?);
    Ok(tune)
}

pub fn store(home: &Home, tunes: &Tunes, plan: &mut Plan) -> Result<()> {
    let text = (!tunes.tunes.is_empty()).then(|| serde_json::to_string_pretty(tunes));
    plan.store(&Tunes::path(home), text.transpose()?)
}

/// As with a tune that was killed once it was on record.
fn left_no_trace(tune: &Tune) -> bool {
    let is_as_before = |file: &ChangedFile| {
        file.path.parent().is_some_and(|folder| folder.exists())
            && plan::read(&file.path).is_ok_and(|text| text == file.before)
    };
    tune.files.iter().all(is_as_before)
}

/// A key that is removed takes the tables with it that it leaves empty.
fn put(file: &mut SettingsFile, Entry { key, value, .. }: &Entry) -> Result<()> {
    if !value.is_null() {
        return file.set(key, value);
    }
    for holder in (1..=key.len()).rev().map(|depth| &key[..depth]) {
        if file.get(holder).is_some() && (holder == key || file.names(holder).next().is_none()) {
            file.remove(holder)?;
        }
    }
    Ok(())
}

fn change(
    mut file: SettingsFile,
    wanted: Vec<Entry>,
    own: Vec<Entry>,
    plan: &mut Plan,
) -> Result<Option<ChangedFile>> {
    let (before, mut edits) = (file.text.clone(), Vec::new());
    let mut changes = Vec::new();
    let mut taken_back = own.clone();
    taken_back.retain(|own| !wanted.iter().any(|entry| entry.key == own.key));
    for entry in wanted.iter().chain(&taken_back) {
        let (key, value, replaced) =
            (entry.key.join("."), entry.value.clone(), file.get(&entry.key).cloned());
        let edit = Edit {
            key: entry.key.clone(),
            before: replaced.clone(),
            after: value.clone(),
            is_item: false,
        };
        if edit.stands(replaced.as_ref()) {
            continue;
        }
        put(&mut file, entry)?;
        // What an earlier tune wrote was not the user's.
        let replaced = match own.iter().find(|own| own.key == entry.key) {
            Some(own) => Some(own.value.clone()).filter(|value| !value.is_null()),
            None => replaced,
        };
        changes.extend(match value {
            _ if edit.is_version() => None,
            Value::Null => Some(SettingChange::Removed { key }),
            _ if taken_back.contains(entry) => Some(SettingChange::Restored { key, value }),
            _ => Some(SettingChange::Set { key, value, replaced, remark: entry.remark.clone() }),
        });
        edits.push(edit);
    }
    plan.clear_draft(&file.path);
    if edits.is_empty() {
        return Ok(None);
    }
    let SettingsFile { path, text: after, .. } = file;
    let settings = Settings { path: path.clone(), changes };
    if is_read_only(&path) {
        plan.idle = "";
        plan.leave(settings.by_hand());
        return Ok(None);
    }
    plan.done.push(Outcome::Tuned(settings));
    let fingerprint = fingerprint(after.as_deref().unwrap_or_default().as_bytes());
    plan.write(Kind::Settings, &path, before.clone(), after);
    Ok(Some(ChangedFile { path, before, after: fingerprint, edits }))
}
