//! The plan that applies advice.

use std::collections::BTreeMap;

use anyhow::Result;
use octet_common::{Home, Host, Timestamp, Tokens, settings::as_text, text::fingerprint};
use octet_session::tuning::{ChangedFile, Edit, Levers, Tune, Tunes};
use serde_json::Value;

use super::{
    Advice,
    wanted::{self, How, Wanted},
};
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
        let hosts_file = SettingsFile::read(&host.folder()?.join(wanted::file_name(host)))?;
        let octets_file = SettingsFile::as_planned(&plan, &home.config())?;
        plan.todo.extend(wanted::obstacle(host, levers, &hosts_file));
        let mut tune = Tune {
            at: Timestamp::now(),
            host,
            levers: levers.clone(),
            old_compact_at: wanted::present_threshold(host, &hosts_file),
            files: Vec::new(),
        };
        if hosts_file.get(&["promptCacheTtl"]).is_some_and(|ttl| ttl == "1h") {
            tune.levers.cache_ttl = None;
        }
        let in_hosts = wanted::in_hosts_file(host, levers, &hosts_file);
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
    wanted: Vec<Wanted>,
    plan: &mut Plan,
) -> Result<Option<ChangedFile>> {
    let (before, mut edits) = (file.text.clone(), Vec::new());
    for Wanted { key, value, how } in wanted {
        if is_met(&file, &key, &value, how) {
            continue;
        }
        let is_item = how == How::AddToList;
        let before = file.get(&key).filter(|_| !is_item).cloned();
        if is_item {
            file.push(&key, &value)?
        } else {
            file.set(&key, &value)?
        }
        edits.push(Edit { key, before, after: value, is_item });
    }
    plan.clear_draft(&file.path);
    if edits.is_empty() {
        return Ok(None);
    }
    let changes = edits.iter().filter(|edit| !is_version(edit)).map(describe).collect();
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

fn is_met(file: &SettingsFile, key: &[String], value: &Value, how: How) -> bool {
    let size = |value: &Value| as_text(value).parse::<Tokens>().ok();
    match how {
        How::Set => file.get(key) == Some(value),
        How::AtMost => file.get(key).and_then(size).is_some_and(|own| Some(own) <= size(value)),
        How::AddToList => file.items(key).contains(value),
    }
}

fn describe(Edit { key, before, after, is_item, .. }: &Edit) -> SettingChange {
    let key = key.join(".");
    let is_window = key.ends_with(wanted::WINDOW);
    let remark = if is_window { " (Claude Code compacts 33k below this)" } else { "" };
    match is_item {
        true => SettingChange::ItemAdded { key, item: after.clone() },
        false => SettingChange::Set { key, value: after.clone(), replaced: before.clone(), remark },
    }
}
