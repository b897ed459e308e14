//! A file of settings, in JSON or TOML, whose values are changed by their keys. All else in it stays.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde_json::Value;
use toml_edit::{ArrayOfTables, DocumentMut, Item, Table, ser::ValueSerializer};

use crate::{
    codex_config,
    json::{Document, child},
    plan,
};

pub struct SettingsFile {
    pub path: PathBuf,
    /// `None` if there is no such file.
    pub text: Option<String>,
    /// The text's values, in either format.
    values: Value,
}

impl SettingsFile {
    pub fn read(path: &Path) -> Result<SettingsFile> {
        let read = || SettingsFile::with_text(path, plan::read(path)?);
        read().with_context(|| {
            format!("nothing was changed, because {} needs fixing first", path.display())
        })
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
                let mut new = to_toml(value)?;
                // The comment beside the old value stays.
                item.as_value().inspect(|old| *new.decor_mut() = old.decor().clone());
                *item = Item::Value(new);
                Ok(())
            },
        )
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

    /// Adds a table to the end of a list.
    pub fn push(&mut self, key: &[String], table: &Value) -> Result<()> {
        anyhow::ensure!(
            self.get(key).is_none_or(Value::is_array),
            "{} in {} is not a list",
            key.join("."),
            self.path.display()
        );
        let in_json = |json: &mut Document| match json.items(&pointer(key)).len() {
            0 => json.set(&pointer(key), &Value::from_iter([table.clone()])),
            length => json.set(&child(&pointer(key), length), table),
        };
        self.edit(key, in_json, |item| {
            match item.or_insert(Item::ArrayOfTables(ArrayOfTables::new())) {
                Item::ArrayOfTables(tables) => {
                    tables.extend(Item::Value(to_toml(table)?).into_table())
                }
                list => list.as_array_mut().context("it is not a list")?.push(to_toml(table)?),
            }
            Ok(())
        })
    }

    pub fn remove_item(&mut self, key: &[String], index: usize) -> Result<()> {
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
                let mut document: DocumentMut = old.trim_start_matches('\u{feff}').parse()?;
                in_toml(toml_item(document.as_item_mut(), key)?)?;
                return Ok(codex_config::in_the_style_of(old, document.to_string()));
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

fn to_toml(value: &Value) -> Result<toml_edit::Value> {
    Ok(serde::Serialize::serialize(value, ValueSerializer::new())?)
}

/// The place of a key, with the tables that lead to it.
fn toml_item<'a>(top: &'a mut Item, key: &[String]) -> Result<&'a mut Item> {
    key.iter().try_fold(top, |parent, name| {
        let mut unwritten = Table::new();
        unwritten.set_implicit(true);
        let table = parent.or_insert(Item::Table(unwritten)).as_table_like_mut();
        Ok(table.context("what holds it is not a table")?.entry(name).or_insert(Item::None))
    })
}
