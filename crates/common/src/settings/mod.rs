//! Settings: the environment, else `config.json`, else the default. A binary puts its flags first.
//!
//! Every setting is declared once, in [`catalog`]. The key `read-dedup.min_bytes` is
//! `{"read-dedup": {"min_bytes": …}}` in the file and `OCTET_READ_DEDUP_MIN_BYTES` in the environment.

pub mod catalog;
mod kind;
mod setting;

use std::{cell::RefCell, path::Path};

use anyhow::{Context, Result};
use serde_json::{Map, Value};

use self::setting::variable;
pub use self::{
    kind::{Kind, Level, Segment, Window},
    setting::{Setting, Spec, same_key},
};
use crate::{Home, files, text};

/// The version of `config.json` that this release writes.
pub const CONFIG_VERSION: u64 = 1;

/// Where a setting's value was found.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    Environment,
    Config,
}

#[derive(Debug, Default)]
pub struct Settings {
    config: Value,
    problems: RefCell<Vec<String>>,
}

impl Settings {
    /// Never fails: a file that cannot be read means the defaults, and one of [`Self::problems`].
    pub fn load(home: &Home) -> Settings {
        let mut settings = Settings::default();
        match read_config(&home.config()) {
            Ok(config) => settings.config = config.map(Value::Object).unwrap_or_default(),
            Err(error) => settings.complain(format!("{error:#}. Using the default settings.")),
        }
        settings
    }

    pub fn get<T: Kind>(&self, setting: &Setting<T>) -> T {
        let Spec { key, default, .. } = setting.spec;
        self.read(key, default).unwrap_or_else(|| T::read(default).expect("defaults are tested"))
    }

    /// Whether hooks are silenced, all of them or this binary's.
    pub fn is_off(&self, binary: &str) -> bool {
        self.get(&catalog::OFF) || self.read(&format!("{binary}.off"), "false").unwrap_or(false)
    }

    /// What the user gave for a key, as text and unchecked.
    pub fn given(&self, key: &str) -> Option<(String, Origin)> {
        if let Some(text) = crate::env(&variable(key)) {
            return Some((text, Origin::Environment));
        }
        Some((as_text(self.section(key)?), Origin::Config))
    }

    /// A part of `config.json`, for a setting that is a table of its own.
    pub fn section(&self, key: &str) -> Option<&Value> {
        let found = key.split('.').try_fold(&self.config, |table, name| {
            Some(table.as_object()?.iter().rfind(|(key, _)| same_key(key, name))?.1)
        });
        found.filter(|value| !value.is_null())
    }

    /// Adds to [`Self::problems`].
    pub fn complain(&self, problem: String) {
        let (problem, mut problems) = (text::printable(&problem), self.problems.borrow_mut());
        if !problems.contains(&problem) {
            problems.push(problem);
        }
    }

    /// A sentence for each value that was asked for and could not be read.
    pub fn problems(&self) -> Vec<String> {
        self.problems.borrow().clone()
    }

    fn read<T: Kind>(&self, key: &str, default: &str) -> Option<T> {
        let (given, origin) = self.given(key)?;
        let complain = |error| {
            let place = match origin {
                Origin::Environment => variable(key),
                Origin::Config => format!("{key} in config.json"),
            };
            let given = text::clip(&given, 60);
            self.complain(format!(
                "{place} is {given:?}: {error:#}. Using the default, {default}."
            ));
        };
        T::read(&given).map_err(complain).ok()
    }
}

/// The contents of a config file, or `None` if it is missing or blank.
pub fn read_config(path: &Path) -> Result<Option<Map<String, Value>>> {
    let text = files::read_text(path)?.filter(|text| !text.trim().is_empty());
    text.map(|text| serde_json::from_str(&text))
        .transpose()
        .with_context(|| format!("{} is not a JSON object", path.display()))
}

/// A JSON value as a user would type it.
pub fn as_text(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Array(items) => items.iter().map(as_text).collect::<Vec<_>>().join(","),
        other => other.to_string(),
    }
}
