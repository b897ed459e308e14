//! The plan that takes tunes back.

use anyhow::{Result, ensure};
use octet_common::{Home, Host, text::fingerprint};
use octet_session::tuning::{ChangedFile, Edit, Tunes};
use serde_json::Value;

use super::{apply::as_planned, file::SettingsFile};
use crate::{
    plan::{Change, Plan},
    target::is_read_only,
};

/// No hosts means all.
pub fn plan(home: &Home, hosts: &[Host]) -> Result<Plan> {
    let mut record = Tunes::load(home)?;
    let mut plan = Plan { idle: "There is no tune to undo.", ..Plan::default() };
    let is_named = |host| hosts.is_empty() || hosts.contains(&host);
    let (undone, kept): (Vec<_>, Vec<_>) =
        record.tunes.into_iter().partition(|tune| is_named(tune.host));
    if undone.is_empty() {
        return Ok(plan);
    }
    plan.idle = "The tuned settings were gone already.";
    for changed in undone.iter().rev().flat_map(|tune| &tune.files) {
        restore(changed, &mut plan)?;
    }
    record.tunes = kept;
    let text =
        (!record.tunes.is_empty()).then(|| serde_json::to_string_pretty(&record)).transpose()?;
    plan.changes.push(Change::Store { path: Tunes::path(home), text });
    Ok(plan)
}

/// A file that is as the tune left it gets its old bytes back. In any other, each setting is put back by itself.
fn restore(changed: &ChangedFile, plan: &mut Plan) -> Result<()> {
    let path = &changed.path;
    let mut file = as_planned(plan, path)?;
    let before = file.text.clone();
    let is_untouched =
        before.as_ref().is_some_and(|text| fingerprint(text.as_bytes()) == changed.after);
    let mut lines = Vec::new();
    for edit in changed.edits.iter().rev().filter(|edit| edit.key != ["version"]) {
        lines.extend(take_back(&mut file, edit)?.map(|line| format!("  {line}")));
    }
    let after = if is_untouched { changed.before.clone() } else { file.text };
    if !lines.is_empty() {
        plan.done.push(path.display().to_string());
        plan.done.extend(lines.into_iter().rev());
    }
    if after != before {
        ensure!(
            !is_read_only(path),
            "nothing was changed, because {} is read-only",
            path.display()
        );
        plan.changes.push(Change::Edit { path: path.clone(), before, after });
    }
    Ok(())
}

/// Says what it did. A value that the user has changed since is theirs, and stays.
fn take_back(file: &mut SettingsFile, edit: &Edit) -> Result<Option<String>> {
    let Edit { key, before, after, .. } = edit;
    let name = key.join(".");
    let done = match (file.get(key), before) {
        (None, _) => return Ok(None),
        _ if edit.is_item => {
            let Some(index) = file.items(key).iter().rposition(|item| item == after) else {
                return Ok(None);
            };
            file.remove_item(key, index)?;
            format!("{name} no longer has {after}")
        }
        (Some(now), _) if now != after => {
            return Ok(Some(format!("{name} stays {now}, as you have set it since")));
        }
        (_, Some(own)) => {
            file.set(key, own)?;
            format!("{name} = {own} again")
        }
        (_, None) => {
            file.remove(key)?;
            format!("{name} is removed")
        }
    };
    // The tables and lists that the tune added go once they are empty.
    for depth in (edit.existing + 1..=key.len()).rev() {
        if file.get(&key[..depth]).is_some_and(is_empty) {
            file.remove(&key[..depth])?;
        }
    }
    Ok(Some(done))
}

fn is_empty(value: &Value) -> bool {
    value.as_array().is_some_and(Vec::is_empty)
        || value.as_object().is_some_and(|table| table.is_empty())
}
