//! Changing `config.json`. Whatever else is in it stays, to the byte.

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use octet_cli as cli;
use octet_common::{
    Home, files,
    settings::{CONFIG_VERSION, catalog, same_key},
};
use serde_json::Value;

use super::{
    key::{Key, PRICES},
    show::as_typed,
};
use crate::{
    json::{Document, child},
    plan,
};

pub fn set(home: &Home, key: &Key, text: &str) -> Result<()> {
    let value = key.check(text)?;
    store(home, key, &value)?;
    cli::print_escaped(&format!("{key} = {}", as_typed(&value)))
}

pub fn store(home: &Home, key: &Key, value: &Value) -> Result<()> {
    rewrite(home, |document| {
        let mut pointer = String::new();
        for (depth, name) in key.path().into_iter().enumerate() {
            document.require(&pointer, Value::is_object, "an object")?;
            // Of two spellings, readers take the last.
            let spelled = children(document, &pointer, |name| key.matches(depth, name)).pop();
            pointer = spelled.unwrap_or(child(&pointer, name));
            if document.get(&pointer) == Some(&Value::Null) {
                document.remove(&pointer);
            }
        }
        document.set(&pointer, value);
        Ok(())
    })?;
    mention_override(key);
    Ok(())
}

pub fn reset(home: &Home, key: &Key) -> Result<()> {
    rewrite(home, |document| {
        remove(document, "", key, 0);
        Ok(())
    })?;
    mention_override(key);
    cli::print_escaped(&match key {
        Key::Setting(spec) => format!("{key} = {} (the default)", spec.default),
        Key::Price { .. } => format!("{key} is no longer overridden"),
    })
}

pub fn reset_all(home: &Home) -> Result<()> {
    let mut backup = None;
    rewrite(home, |document| {
        let before = document.to_text();
        for spec in catalog::ALL {
            remove(document, "", &Key::Setting(spec), 0);
        }
        while let Some(prices) = children(document, "", |name| same_key(name, PRICES)).pop() {
            document.remove(&prices);
        }
        if document.to_text() != before {
            backup = Some(plan::back_up(home, &home.config(), &before)?);
        }
        Ok(())
    })?;
    catalog::ALL.iter().for_each(|spec| mention_override(&Key::Setting(spec)));
    cli::print_escaped(&match backup {
        Some(backup) => format!("Reset every setting.\nBackup: {}", backup.display()),
        None => "Nothing changed. No setting was set.".to_owned(),
    })
}

fn rewrite(home: &Home, edit: impl FnOnce(&mut Document) -> Result<()>) -> Result<()> {
    let path = home.config();
    let _lock = files::lock(&home.path().join("config.lock"), Duration::from_secs(10))?;
    let attempt = || {
        let mut document = Document::parse(&plan::read(&path)?.unwrap_or_default())?;
        let version = document.get("/version").and_then(Value::as_u64);
        ensure!(version <= Some(CONFIG_VERSION), "it is from a newer Octet; use that");
        if document.get("/version").is_none() {
            document.set("/version", &CONFIG_VERSION.into());
        }
        let before = document.to_text();
        edit(&mut document)?;
        if document.to_text() == before {
            return Ok(());
        }
        ensure!(!plan::is_read_only(&path), "it is read-only");
        files::replace(&path, document.to_text().as_bytes())
    };
    attempt().with_context(|| format!("cannot change {}", path.display()))
}

/// Removes the key in all its spellings, and any table that this empties.
fn remove(document: &mut Document, parent: &str, key: &Key, depth: usize) {
    for pointer in children(document, parent, |name| key.matches(depth, name)) {
        if depth + 1 == key.path().len() {
            while document.get(&pointer).is_some() {
                document.remove(&pointer);
            }
        } else if !document.is_empty(&pointer) {
            remove(document, &pointer, key, depth + 1);
            if document.is_empty(&pointer) {
                document.remove(&pointer);
            }
        }
    }
}

fn children(document: &Document, parent: &str, wanted: impl Fn(&str) -> bool) -> Vec<String> {
    let fields = document.get(parent).and_then(Value::as_object).into_iter().flatten();
    fields.filter(|(name, _)| wanted(name)).map(|(name, _)| child(parent, name)).collect()
}

fn mention_override(key: &Key) {
    if let Key::Setting(spec) = key
        && let Some(value) = octet_common::env(&spec.variable())
    {
        cli::note(&format!(
            "{}={value} is in the environment and overrides the file.",
            spec.variable()
        ));
    }
}
