//! The name of a setting, checked, and where it lies in `config.json`.

use std::{fmt, str::FromStr};

use anyhow::{Context, Result, bail, ensure};
use octet_common::settings::{Spec, catalog, same_key};
use octet_pricing::{FIELDS, Prices, canonical_id};
use serde_json::{Value, json};

pub const PRICES: &str = "prices";

#[derive(Debug)]
pub enum Key {
    Setting(&'static Spec),
    Price { model: String, field: &'static str },
}

impl Key {
    /// Checks what the user typed, and gives the JSON to store.
    pub fn check(&self, text: &str) -> Result<Value> {
        let (model, field) = match self {
            Key::Setting(spec) => {
                return (spec.check)(text).with_context(|| format!("{self} {text:?}"));
            }
            Key::Price { model, field } => (model, field),
        };
        let value = serde_json::from_str(text).unwrap_or(json!(text));
        Prices::with_overrides(&json!({ model: { *field: value } }))?;
        Ok(value)
    }

    /// The keys that lead to the value.
    pub fn path(&self) -> Vec<&str> {
        match self {
            Key::Setting(spec) => spec.key.split('.').collect(),
            Key::Price { model, field } => vec![PRICES, model, field],
        }
    }

    /// Whether `spelled` is step `depth` of [`Key::path`], to those who read the file.
    pub fn matches(&self, depth: usize, spelled: &str) -> bool {
        match self {
            Key::Price { model, .. } if depth == 1 => canonical_id(spelled) == *model,
            _ => same_key(spelled, self.path()[depth]),
        }
    }
}

impl FromStr for Key {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Key> {
        if let Some(spec) = catalog::ALL.iter().find(|spec| same_key(spec.key, text)) {
            return Ok(Key::Setting(spec));
        }
        let Some((_, rest)) = text.split_once('.').filter(|(first, _)| same_key(first, PRICES))
        else {
            bail!("there is no setting {text:?}; octet config lists them");
        };
        // A model's id may have dots, and a field has none.
        let (model, field) = rest.rsplit_once('.').unwrap_or((rest, ""));
        let model = canonical_id(model);
        let field = FIELDS.into_iter().find(|known| same_key(known, field));
        let expected =
            || format!("{text:?} is not prices.MODEL.FIELD, with one of {}", FIELDS.join(", "));
        ensure!(!model.is_empty(), expected());
        Ok(Key::Price { model, field: field.with_context(expected)? })
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.path().join("."))
    }
}
