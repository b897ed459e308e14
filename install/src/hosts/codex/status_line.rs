//! Octet's status line in Codex's `config.toml`: a server, the choice of it, and the feature that allows that.

use std::path::Path;

use anyhow::{Context, Result};
use octet_common::{settings::catalog, text::fingerprint};
use octet_host::footer::{TOOL, UNKNOWABLE_ITEMS};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{
    binaries::PULSE,
    hosts::integration::Wish,
    plan::{self, Kind, Plan, is_read_only},
    settings_file::SettingsFile,
    skills::Spelling,
};

const NAME: &str = "octet_status_line";
const SERVER: &[&str] = &["mcp_servers", NAME];
const FEATURE: &[&str] = &["features", "tui_extensions_statusline"];
const CHOSEN_SERVER: &[&str] = &["tui", "status_line_provider", "server"];
const CHOSEN_TOOL: &[&str] = &["tui", "status_line_provider", "tool"];

/// What it takes to give the file back.
#[derive(Default, Serialize, Deserialize)]
struct Saved {
    /// Its text, if there was such a file.
    before: Option<String>,
    /// The fingerprint of what we made of it.
    after: String,
}

pub fn is_on(path: &Path) -> Result<bool> {
    let file = SettingsFile::read(path)?;
    Ok(has_server(&file) && is_chosen(&file) && file.get(FEATURE) == Some(&true.into()))
}

/// Codex always has a line of its own, so only `append` and `replace` put ours in its place.
pub fn plan(
    path: &Path,
    wish: Wish,
    spelling: Spelling,
    saved: &mut Option<String>,
    plan: &mut Plan,
) -> Result<()> {
    let (before, is_asked_for) = (plan.text(path)?, matches!(wish, Wish::Append | Wish::Replace));
    if !is_asked_for && !before.as_ref().is_some_and(|text| text.contains(NAME)) {
        *saved = None;
        return Ok(());
    }
    plan.clear_draft(path);
    let mut file = SettingsFile::as_planned(plan, path)?;
    let mut kept: Option<Saved> = saved.as_deref().and_then(|it| serde_json::from_str(it).ok());
    match wish {
        Wish::Update | Wish::AddIfNone if has_server(&file) => register(&mut file, spelling)?,
        Wish::Update | Wish::AddIfNone => {}
        Wish::Remove => give_back(&mut file, kept.take().unwrap_or_default())?,
        Wish::Append | Wish::Replace => {
            let was_chosen = is_chosen(&file);
            choose(&mut file, spelling).with_context(|| plan::needs_fixing(path))?;
            if !was_chosen {
                let after = fingerprint(file.text.as_deref().unwrap_or_default().as_bytes());
                kept = Some(Saved { before: before.clone(), after });
            }
            plan.todo.extend(lost_items(&file));
        }
    }
    if file.text != before && is_read_only(path) {
        plan.leave(format!("{} is read-only, so its status line was left alone.", path.display()));
        return Ok(());
    }
    *saved = kept.as_ref().map(serde_json::to_string).transpose()?;
    plan.write(Kind::Settings, path, before, file.text);
    Ok(())
}

fn has_server(file: &SettingsFile) -> bool {
    file.get(SERVER).is_some()
}

fn is_chosen(file: &SettingsFile) -> bool {
    file.get(CHOSEN_SERVER).is_some_and(|server| server == NAME)
}

fn owned(key: &[&str]) -> Vec<String> {
    key.iter().map(|name| (*name).to_owned()).collect()
}

fn set(file: &mut SettingsFile, key: &[&str], value: Value) -> Result<()> {
    if file.get(key) == Some(&value) { Ok(()) } else { file.set(&owned(key), &value) }
}

fn choose(file: &mut SettingsFile, spelling: Spelling) -> Result<()> {
    register(file, spelling)?;
    set(file, FEATURE, true.into())?;
    set(file, CHOSEN_SERVER, NAME.into())?;
    set(file, CHOSEN_TOOL, TOOL.into())
}

fn register(file: &mut SettingsFile, spelling: Spelling) -> Result<()> {
    let mut words = spelling.words(PULSE)?;
    words.push("mcp".into());
    // Codex gives a server almost no environment.
    let variables = ["CODEX_HOME".into(), "OCTET_HOME".into(), catalog::OFF.spec.variable()];
    let key = |name| [SERVER, &[name]].concat();
    set(file, &key("command"), words.remove(0).into())?;
    set(file, &key("args"), words.into())?;
    set(file, &key("env_vars"), Value::from_iter(variables))
}

/// A file that is as we left it gets its old bytes back. In any other, each setting is put back by itself.
fn give_back(file: &mut SettingsFile, Saved { before, after }: Saved) -> Result<()> {
    let original = SettingsFile::with_text(&file.path, before)?;
    if file.text.as_ref().is_some_and(|text| fingerprint(text.as_bytes()) == after) {
        *file = original.clone();
    }
    // A provider that the user has chosen since then stays, and needs the feature.
    if is_chosen(file) {
        restore(file, &original, CHOSEN_SERVER)?;
        restore(file, &original, CHOSEN_TOOL)?;
    }
    if file.get(CHOSEN_SERVER) == original.get(CHOSEN_SERVER) || file.get(CHOSEN_SERVER).is_none() {
        restore(file, &original, FEATURE)?;
    }
    if has_server(file) {
        file.remove(&owned(SERVER))?;
    }
    Ok(())
}

/// The tables that were added for the key go once they are empty.
fn restore(file: &mut SettingsFile, original: &SettingsFile, key: &[&str]) -> Result<()> {
    let key = owned(key);
    match original.get(&key) {
        own if own == file.get(&key) => return Ok(()),
        Some(own) => file.set(&key, own).and_then(|()| file.spell_as_in(original, &key))?,
        None => file.remove(&key)?,
    }
    for table in (1..key.len()).rev().map(|depth| &key[..depth]) {
        let is_empty = file.get(table).is_some() && file.names(table).next().is_none();
        if is_empty && original.get(table).is_none() {
            file.remove(table)?;
        }
    }
    Ok(())
}

fn lost_items(file: &SettingsFile) -> Option<String> {
    let own = file.items(&owned(&["tui", "status_line"]));
    let is_own = |name: &&str| own.iter().any(|item| item == name);
    let lost = Vec::from_iter(UNKNOWABLE_ITEMS.into_iter().filter(is_own));
    (!lost.is_empty()).then(|| {
        format!("Codex tells Octet nothing of these, so the line lacks them: {}.", lost.join(", "))
    })
}
