//! Our allow rules in Claude Code's settings.

use std::collections::BTreeMap;

use anyhow::Result;
use serde_json::{Value, json};

use crate::{
    json::{Document, child},
    merge::{Blanks, Outcome, note_blanks, restore_blanks},
};

const PERMISSIONS: &str = "/permissions";
const ALLOW: &str = "/permissions/allow";

/// Each rule that we added, with its binary. One that the user had before is theirs, and not here.
pub type Added = BTreeMap<String, String>;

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
