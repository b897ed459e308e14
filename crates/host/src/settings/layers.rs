//! A host's settings as it stacks them, and where a value was found.

use std::{
    fmt,
    path::{Path, PathBuf},
};

use anyhow::{Result, ensure};
use octet_common::{files, settings::as_text};
use serde::Serialize;
use serde_json::Value;

/// A repository chooses its own settings files, and must not be able to stall a hook with one.
const MAX_BYTES: u64 = 32 << 20;

/// Whose settings these are.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Scope {
    /// An administrator's, which beat all others.
    Managed,
    /// The user's own, for one project.
    Local,
    Project,
    Profile,
    User,
    /// The machine's defaults, or what the host remembers for itself.
    Fallback,
    Shell,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Layer {
    pub scope: Scope,
    /// `None` for the shell.
    pub file: Option<PathBuf>,
    /// `Null` where there is no such file.
    pub values: Value,
    /// Why the file cannot be read. It then says nothing.
    pub problem: Option<String>,
}

/// A setting, its value, and the place that it was found in.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Origin {
    /// The names from the top of the file down to the setting.
    pub key: Vec<String>,
    pub value: Value,
    pub scope: Scope,
    pub file: Option<PathBuf>,
}

impl Layer {
    pub(crate) fn read(scope: Scope, file: PathBuf, parse: fn(&str) -> Result<Value>) -> Layer {
        let (values, problem) = match values_in(&file, parse) {
            Ok(values) => (values, None),
            Err(error) => (Value::Null, Some(format!("{error:#}"))),
        };
        Layer { scope, file: Some(file), values, problem }
    }

    pub(crate) fn find(&self, key: &[&str]) -> Option<Origin> {
        let value = key.iter().try_fold(&self.values, |table, name| table.get(name))?;
        Some(Origin {
            key: key.iter().map(|name| name.to_string()).collect(),
            value: value.clone(),
            scope: self.scope,
            file: self.file.clone(),
        })
    }

    /// The names in one of its tables.
    pub(crate) fn names_in(&self, table: &str) -> impl Iterator<Item = &str> {
        let table = self.values[table].as_object();
        table.into_iter().flat_map(|table| table.keys().map(String::as_str))
    }
}

/// The strongest layer's value.
pub(crate) fn find(layers: &[Layer], key: &[&str]) -> Option<Origin> {
    layers.iter().find_map(|layer| layer.find(key))
}

/// The same, if it has this value.
pub(crate) fn find_if(layers: &[Layer], key: &[&str], value: impl Into<Value>) -> Option<Origin> {
    find(layers, key).filter(|origin| origin.value == value.into())
}

pub(crate) fn parse_json(text: &str) -> Result<Value> {
    Ok(serde_json::from_str(text)?)
}

fn values_in(file: &Path, parse: fn(&str) -> Result<Value>) -> Result<Value> {
    let Ok(metadata) = file.metadata() else { return Ok(Value::Null) };
    ensure!(metadata.is_file() && metadata.len() <= MAX_BYTES, "it is not a file of at most 32 MB");
    let text = files::read_text(file)?.filter(|text| !text.trim().is_empty());
    text.map_or(Ok(Value::Null), |text| parse(&text))
}

impl Origin {
    /// The value as a user would type it.
    pub(crate) fn text(&self) -> String {
        as_text(&self.value)
    }
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (key, value) = (&self.key, self.text());
        match &self.file {
            Some(file) => write!(f, "{} = {value} in {}", key.join("."), file.display()),
            None => write!(f, "{}={value} in your shell", key[key.len() - 1]),
        }
    }
}
