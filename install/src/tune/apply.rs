//! The plan that applies advice.

use std::{collections::BTreeMap, path::Path};

use anyhow::Result;
use octet_common::{Home, Host, Timestamp, Tokens, settings::as_text, text::fingerprint};
use octet_session::tuning::{ChangedFile, Edit, Levers, Tune, Tunes};
use serde_json::Value;

use super::{
    Advice,
    file::SettingsFile,
    wanted::{self, How, Wanted},
};
use crate::{
    plan::{Change, Plan},
    target::is_read_only,
};

pub fn plan(home: &Home, advice: &BTreeMap<Host, Advice>) -> Result<Plan> {
    let (mut plan, mut tunes) = (Plan::default(), Tunes::load(home)?);
    for (&host, Advice { levers, .. }) in advice {
        if *levers == Levers::default() {
            continue;
        }
        plan.idle = "Your settings already do this.";
        let hosts_file = SettingsFile::read(&host.folder()?.join(wanted::file_name(host)))?;
        let octets_file = as_planned(&plan, &home.config())?;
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
        tunes.tunes.extend((!tune.files.is_empty()).then_some(tune));
    }
    if !plan.changes.is_empty() {
        // First, so that a run that is cut short can still be undone.
        let text = Some(serde_json::to_string_pretty(&tunes)?);
        plan.changes.insert(0, Change::Store { path: Tunes::path(home), text });
    }
    Ok(plan)
}

/// A file as the plan has left it so far. Both hosts may change Octet's own.
pub fn as_planned(plan: &Plan, path: &Path) -> Result<SettingsFile> {
    match plan.edits(path) {
        true => SettingsFile::with_text(path, plan.text_after(path)),
        false => SettingsFile::read(path),
    }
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
        let existing =
            (1..=key.len()).take_while(|depth| file.get(&key[..*depth]).is_some()).count();
        let before = file.get(&key).filter(|_| !is_item).cloned();
        if is_item {
            file.push(&key, &value)?
        } else {
            file.set(&key, &value)?
        }
        edits.push(Edit { key, existing, before, after: value, is_item });
    }
    if edits.is_empty() {
        return Ok(None);
    }
    let lines = Vec::from_iter(edits.iter().filter(|edit| edit.key != ["version"]).map(describe));
    let SettingsFile { path, text: after, .. } = file;
    if is_read_only(&path) {
        plan.idle = "";
        plan.todo.push(format!(
            "{} is read-only and was left alone. Set this at its source:\n{}",
            path.display(),
            lines.join("\n")
        ));
        return Ok(None);
    }
    plan.done.push(path.display().to_string());
    plan.done.extend(lines.iter().map(|line| format!("  {line}")));
    let fingerprint = fingerprint(after.as_deref().unwrap_or_default().as_bytes());
    plan.changes.push(Change::Edit { path: path.clone(), before: before.clone(), after });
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

fn describe(Edit { key, before, after, is_item, .. }: &Edit) -> String {
    let key = key.join(".");
    let is_window = key.ends_with(wanted::WINDOW);
    let remark = if is_window { " (Claude Code compacts 33k below this)" } else { "" };
    match before {
        _ if *is_item => format!("{key} gets {after}"),
        Some(own) => format!("{key} = {after}, in place of your {own}{remark}"),
        None => format!("{key} = {after}{remark}"),
    }
}
