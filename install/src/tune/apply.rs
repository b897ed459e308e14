//! The plan that applies advice.

use std::collections::BTreeMap;

use anyhow::Result;
use octet_common::{Home, Timestamp, text::fingerprint};
use octet_host::{Entry, Host, InForce, Lever, Model};
use octet_session::tuning::{ChangedFile, Edit, Levers, Tune, Tunes};

use super::{Advice, wanted};
use crate::{
    plan::{self, Kind, Outcome, Plan, SettingChange, Settings, is_read_only},
    settings_file::SettingsFile,
};

pub fn plan(home: &Home, advice: &BTreeMap<Host, Advice>) -> Result<Plan> {
    let (mut plan, mut tunes) = (Plan::default(), Tunes::load(home)?);
    for (&host, Advice { levers, .. }) in advice {
        if *levers == Levers::default() {
            continue;
        }
        plan.idle = "Your settings already do this.";
        let settings = InForce::general(host, None)?;
        let hosts_file = SettingsFile::read(settings.users_file())?;
        let present = settings.compaction(&Model::largest(None));
        let octets_file = SettingsFile::as_planned(&plan, &home.config())?;
        let mut tune = Tune {
            at: Timestamp::now(),
            host,
            levers: levers.clone(),
            old_compact_at: present.at.filter(|_| !present.origins.is_empty()),
            files: Vec::new(),
        };
        let is_there = |entry: &Entry| hosts_file.get(&entry.key) == Some(&entry.value);
        if settings.entries(Lever::LongCache).is_some_and(|entries| entries.iter().all(is_there)) {
            tune.levers.cache_ttl = None;
        }
        let in_hosts = wanted::in_hosts_file(levers, &settings);
        let in_octets = wanted::in_octets_file(host, levers, &octets_file);
        tune.files.extend(change(hosts_file, in_hosts, &mut plan)?);
        tune.files.extend(change(octets_file, in_octets, &mut plan)?);
        if !tune.files.is_empty() {
            tunes.tunes.retain(|earlier| earlier.host != host || !left_no_trace(earlier));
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

/// The version of Octet's own settings is no news to the user.
pub fn is_version(edit: &Edit) -> bool {
    edit.key == ["version"]
}

fn change(
    mut file: SettingsFile,
    wanted: Vec<Entry>,
    plan: &mut Plan,
) -> Result<Option<ChangedFile>> {
    let (before, mut edits) = (file.text.clone(), Vec::new());
    let mut changes = Vec::new();
    for Entry { key, value, remark } in wanted {
        let replaced = file.get(&key).cloned();
        if replaced.as_ref() == Some(&value) {
            continue;
        }
        file.set(&key, &value)?;
        let edit = Edit { key, before: replaced.clone(), after: value.clone(), is_item: false };
        if !is_version(&edit) {
            changes.push(SettingChange::Set { key: edit.key.join("."), value, replaced, remark });
        }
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
