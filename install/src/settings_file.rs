//! A file of settings, in JSON or TOML, whose values are changed by their keys. All else in it stays.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde_json::Value;
use similar::{Algorithm, DiffOp, capture_diff_slices};
use toml_edit::{DocumentMut, InlineTable, Item, Table, ser::ValueSerializer};

use crate::{
    json::{Document, child},
    plan::{self, Plan},
};

#[derive(Clone)]
pub struct SettingsFile {
    pub path: PathBuf,
    /// `None` if there is no such file.
    pub text: Option<String>,
    /// The text's values, in either format.
    values: Value,
}

impl SettingsFile {
    pub fn read(path: &Path) -> Result<SettingsFile> {
        SettingsFile::as_planned(&Plan::default(), path)
    }

    /// The file as a plan has left it so far.
    pub fn as_planned(plan: &Plan, path: &Path) -> Result<SettingsFile> {
        SettingsFile::with_text(path, plan.text(path)?).with_context(|| plan::needs_fixing(path))
    }

    pub fn with_text(path: &Path, text: Option<String>) -> Result<SettingsFile> {
        let source = text.as_deref().unwrap_or_default();
        let values = match is_toml(path) {
            true => toml_edit::de::from_str(source.trim_start_matches('\u{feff}'))?,
            false => Document::parse(source)?.get("").cloned().unwrap_or_default(),
        };
        Ok(SettingsFile { path: path.to_owned(), text, values })
    }

    pub fn get(&self, key: &[impl AsRef<str>]) -> Option<&Value> {
        self.values.pointer(&pointer(key))
    }

    /// Whether it holds neither a value nor a comment.
    pub fn is_blank(&self) -> bool {
        let text = self.text.as_deref().unwrap_or_default().trim_start_matches('\u{feff}');
        match is_toml(&self.path) {
            true => text.trim().is_empty(),
            false => self.values.as_object().is_some_and(|top| top.is_empty()),
        }
    }

    /// The names in a table.
    pub fn names(&self, key: &[impl AsRef<str>]) -> impl DoubleEndedIterator<Item = &String> {
        self.get(key).and_then(Value::as_object).into_iter().flat_map(|table| table.keys())
    }

    /// The items of a list.
    pub fn items(&self, key: &[String]) -> &[Value] {
        self.get(key).and_then(Value::as_array).map_or(&[], Vec::as_slice)
    }

    pub fn set(&mut self, key: &[String], value: &Value) -> Result<()> {
        self.edit(
            key,
            |json| json.set(&pointer(key), value),
            |item| {
                replace_value(item, to_toml(value)?);
                Ok(())
            },
        )
    }

    /// If `other` has the same value here, takes over how it is written there, such as `300_000`.
    pub fn spell_as_in(&mut self, other: &SettingsFile, key: &[String]) -> Result<()> {
        let Some(text) = other.text.as_deref().filter(|_| other.get(key) == self.get(key)) else {
            return Ok(());
        };
        let in_json = |json: &mut Document| {
            if let Ok(other) = Document::parse(text) {
                json.set_source(&pointer(key), other.source(&pointer(key)));
            }
        };
        self.edit(key, in_json, |item| {
            let mut other = parse_toml(text)?;
            if let Some(value) = toml_item(other.as_item_mut(), key)?.as_value() {
                replace_value(item, value.clone());
            }
            Ok(())
        })
    }

    pub fn remove(&mut self, key: &[String]) -> Result<()> {
        self.edit(
            key,
            |json| json.remove(&pointer(key)),
            |item| {
                *item = Item::None;
                Ok(())
            },
        )
    }

    /// Takes the last such item out of a list.
    pub fn remove_item(&mut self, key: &[String], item: &Value) -> Result<()> {
        let Some(index) = self.items(key).iter().rposition(|it| it == item) else { return Ok(()) };
        self.edit(
            key,
            |json| json.remove(&child(&pointer(key), index)),
            |item| {
                match item {
                    Item::ArrayOfTables(tables) => drop(tables.remove(index)),
                    list => drop(list.as_array_mut().context("it is not a list")?.remove(index)),
                }
                Ok(())
            },
        )
    }

    fn edit(
        &mut self,
        key: &[String],
        in_json: impl FnOnce(&mut Document),
        in_toml: impl FnOnce(&mut Item) -> Result<()>,
    ) -> Result<()> {
        let old = self.text.as_deref().unwrap_or_default();
        let edited = || -> Result<String> {
            if is_toml(&self.path) {
                let mut document = parse_toml(old)?;
                in_toml(toml_item(document.as_item_mut(), key)?)?;
                return Ok(in_the_style_of(old, document.to_string()));
            }
            let mut document = Document::parse(old)?;
            for depth in 1..key.len() {
                document.require(&pointer(&key[..depth]), Value::is_object, "an object")?;
            }
            document.require(&pointer(key), |_| true, "any value")?;
            in_json(&mut document);
            Ok(document.to_text())
        };
        let text = edited().with_context(|| {
            format!("cannot change {} in {}", key.join("."), self.path.display())
        })?;
        *self = SettingsFile::with_text(&self.path, Some(text))?;
        Ok(())
    }
}

fn is_toml(path: &Path) -> bool {
    path.extension().is_some_and(|ending| ending == "toml")
}

fn pointer(key: &[impl AsRef<str>]) -> String {
    key.iter().fold(String::new(), |parent, name| child(&parent, name.as_ref()))
}

fn parse_toml(text: &str) -> Result<DocumentMut> {
    Ok(text.trim_start_matches('\u{feff}').parse()?)
}

/// The comment beside the old value stays.
fn replace_value(item: &mut Item, mut new: toml_edit::Value) {
    item.as_value().inspect(|old| *new.decor_mut() = old.decor().clone());
    *item = Item::Value(new);
}

fn to_toml(value: &Value) -> Result<toml_edit::Value> {
    Ok(serde::Serialize::serialize(value, ValueSerializer::new())?)
}

/// The place of a key, with the tables that lead to it.
fn toml_item<'a>(top: &'a mut Item, key: &[String]) -> Result<&'a mut Item> {
    let (mut item, mut is_inline) = (top, false);
    for name in key {
        let mut unwritten = Table::new();
        unwritten.set_implicit(true);
        let missing =
            if is_inline { toml_edit::value(InlineTable::new()) } else { unwritten.into() };
        let holder = item.or_insert(missing);
        is_inline = holder.is_inline_table();
        let table = holder.as_table_like_mut().context("what holds it is not a table")?;
        item = table.entry(name).or_insert(Item::None);
    }
    Ok(item)
}

/// Gives an edited text the file's byte-order mark and line endings, which toml_edit does not keep.
fn in_the_style_of(file: &str, mut new: String) -> String {
    let text = file.trim_start_matches('\u{feff}');
    if text.contains("\r\n") {
        let (old, wanted) =
            (Vec::from_iter(text.split_inclusive('\n')), Vec::from_iter(new.lines()));
        let changes = capture_diff_slices(Algorithm::Myers, &Vec::from_iter(text.lines()), &wanted);
        let ended = |change: &DiffOp, place: usize, line: &str| {
            let kept = matches!(change, DiffOp::Equal { .. })
                .then(|| old[change.old_range().start + place]);
            kept.filter(|it| it.ends_with('\n')).map_or(format!("{line}\r\n"), str::to_owned)
        };
        let lines = |change| {
            wanted[DiffOp::new_range(change)]
                .iter()
                .enumerate()
                .map(move |(place, line)| ended(change, place, line))
        };
        new = changes.iter().flat_map(lines).collect();
    }
    if !text.ends_with('\n') && !text.is_empty() {
        new.truncate(new.trim_end_matches(['\r', '\n']).len());
    }
    format!("{}{new}", &file[..file.len() - text.len()])
}
