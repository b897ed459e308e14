//! Our allow rules in Claude Code's settings.

use std::collections::BTreeMap;

use anyhow::Result;
use serde_json::{Value, json};

use crate::{
    json::{Document, child},
    merge::{Blanks, Outcome, note_blanks, restore_blanks},
    plugin,
    skills::RULES,
};

const PERMISSIONS: &str = "/permissions";
const ALLOW: &str = "/permissions/allow";

/// Each rule that we added, with its binary. One that the user had before is theirs, and not here.
pub type Added = BTreeMap<String, String>;

/// The rules that an install may have added, for when `install.json` no longer says which it did.
pub fn recognise(document: &Document) -> Added {
    let rules = document.items(ALLOW).iter().filter_map(Value::as_str);
    rules.filter_map(|rule| Some((rule.to_owned(), binary_of(rule)?.to_owned()))).collect()
}

fn binary_of(text: &str) -> Option<&'static str> {
    if text == plugin::RULE {
        return Some(plugin::BINARY);
    }
    let pattern =
        text.strip_prefix("Bash(").or(text.strip_prefix("PowerShell("))?.strip_suffix(')')?;
    RULES.iter().find_map(|rule| {
        let command = pattern.strip_suffix(rule.words)?.strip_suffix(' ')?;
        let program = command.split(" --home ").next()?.trim_end_matches(['\'', '"']);
        let folder = program.trim_end_matches(".exe").strip_suffix(rule.binary)?;
        (folder.is_empty() || folder.ends_with("/bin/")).then_some(rule.binary)
    })
}

/// Gives `binaries` exactly the `wanted` rules.
pub fn merge(
    document: &mut Document,
    blanks: &mut Blanks,
    added: &mut Added,
    binaries: &[&str],
    wanted: &[(&str, String)],
    outcome: &mut Outcome,
) -> Result<()> {
    let is_spare = |rule: &String, binary: &mut String| {
        binaries.contains(&binary.as_str()) && wanted.iter().all(|(_, wanted)| wanted != rule)
    };
    let spare: Vec<_> = added
        .iter_mut()
        .filter_map(|(rule, binary)| is_spare(rule, binary).then(|| rule.clone()))
        .collect();
    for rule in spare {
        added.remove(&rule);
        if let Some(index) = document.items(ALLOW).iter().position(|item| *item == rule) {
            document.remove(&child(ALLOW, index));
            restore_blanks(document, blanks, [ALLOW, PERMISSIONS]);
            outcome.removed.push(format!("the allow rule {rule}"));
        }
    }
    for (binary, rule) in wanted {
        document.require(PERMISSIONS, Value::is_object, "an object of permissions")?;
        document.require(ALLOW, Value::is_array, "a list of rules")?;
        if document.items(ALLOW).iter().any(|item| item == rule) {
            continue;
        }
        note_blanks(document, blanks, [PERMISSIONS, ALLOW]);
        match document.items(ALLOW).len() {
            0 => document.set(ALLOW, &json!([rule])),
            count => document.set(&child(ALLOW, count), &json!(rule)),
        }
        added.insert(rule.clone(), (*binary).to_owned());
        outcome.added.push(format!("the allow rule {rule}"));
    }
    Ok(())
}
