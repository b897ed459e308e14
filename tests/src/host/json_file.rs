//! Adding to a host's JSON files, which the installer and the host write too.

use std::path::Path;

use serde_json::{Value, json};

use crate::Sandbox;

/// Merges objects key by key, appends to lists, and replaces anything else.
pub(super) fn merge(sandbox: &Sandbox, path: &Path, addition: Value) {
    let mut value =
        if path.exists() { serde_json::from_str(&sandbox.read(path)).unwrap() } else { json!({}) };
    merge_value(&mut value, addition);
    sandbox.write(path, format!("{value:#}\n"));
}

/// A registration, which has the same shape on both hosts.
pub(super) fn hook(event: &str, command: &str) -> Value {
    json!({"hooks": {event: [{"hooks": [{"type": "command", "command": command}]}]}})
}

fn merge_value(value: &mut Value, addition: Value) {
    match (value, addition) {
        (Value::Object(fields), Value::Object(more)) => {
            for (key, addition) in more {
                merge_value(fields.entry(key).or_insert(Value::Null), addition);
            }
        }
        (Value::Array(items), Value::Array(more)) => items.extend(more),
        (value, addition) => *value = addition,
    }
}
