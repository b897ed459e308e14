//! Bringing our entries in one host's file in line with the hooks that are wanted there.
//!
//! A host may tie trust to a hook's text and to its group's and handler's index. So entries are edited
//! where they stand, new ones move nothing, and on such a host neither does a removal.

#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

use anyhow::Result;
use octet_common::Shell;
use octet_host::Host;
use serde_json::{Value, json};

use crate::{
    entry::{self, Command, Entry, HOOKS},
    json::{Document, child},
    manifest::{Hook, Selection},
};

/// Holds a group's index in the file, and runs nothing.
const VACANCY: &str = r#"{"hooks":[]}"#;

/// The text of each empty value that we filled, by pointer. One that is not listed was made by us.
pub type Blanks = BTreeMap<String, String>;

/// What a merge did, as `BINARY on EVENT`.
#[derive(Debug, Default)]
pub struct Outcome {
    pub added: Vec<String>,
    pub updated: Vec<String>,
    pub removed: Vec<String>,
    /// Entries that the user has to see to, each with the reason.
    pub left: Vec<String>,
}

/// Gives a selection exactly the `wanted` hooks. To uninstall is to want none.
pub fn merge(
    document: &mut Document,
    blanks: &mut Blanks,
    host: Host,
    selection: &Selection,
    wanted: &[Hook],
) -> Result<Outcome> {
    check_shape(document, wanted)?;
    let mut outcome = Outcome::default();
    let mut spare = entry::find(document);
    spare.retain(|entry| selection.covers(host, entry.command.binary, &entry.event));

    let exact: Vec<_> =
        wanted.iter().map(|hook| claim(document, &mut spare, hook, false)).collect();
    for (hook, entry) in wanted.iter().zip(exact) {
        let name = format!("{} on {}", hook.binary, hook.event);
        let Some(entry) = entry.or_else(|| claim(document, &mut spare, hook, true)) else {
            add(document, blanks, host, hook);
            outcome.added.push(name);
            continue;
        };
        let before = document.to_text();
        update(document, &entry, hook);
        if document.to_text() != before {
            outcome.updated.push(name);
        }
    }
    // A further entry with options of the user's is no leftover. It is a hook of their own, such as a recipe.
    spare.retain(|entry| {
        let is_wanted = |hook: &Hook| hook.binary == entry.command.binary;
        entry.command.added.is_empty() || !wanted.iter().any(is_wanted)
    });
    // From the end, so that the entries still to go keep their indices.
    for entry in spare.iter().rev() {
        let name = format!("{} on {}", entry.command.binary, entry.event);
        match remove(document, blanks, host, entry) {
            Ok(()) if entry.command.added.is_empty() => outcome.removed.push(name),
            Ok(()) => {
                outcome
                    .removed
                    .push(format!("{name} (with your {})", entry.command.added.join(" ")));
            }
            Err(reason) => outcome.left.push(format!("{name}: {reason}")),
        }
    }
    outcome.removed.reverse();
    Ok(outcome)
}

/// Only the parts that we edit have to be as the hosts describe them.
fn check_shape(document: &Document, wanted: &[Hook]) -> Result<()> {
    let ours = entry::find(document);
    let events = wanted.iter().map(|hook| &hook.event).chain(ours.iter().map(|entry| &entry.event));
    for event in events {
        let groups = child(HOOKS, event);
        document.require(HOOKS, Value::is_object, "an object of events")?;
        document.require(&groups, Value::is_array, "a list of hook groups")?;
        for index in 0..document.items(&groups).len() {
            let group = child(&groups, index);
            document.require(&group, Value::is_object, "a hook group")?;
            document.require(&child(&group, "hooks"), Value::is_array, "a list of hooks")?;
        }
    }
    Ok(())
}

/// Takes the entry that stands for `hook`. A matcher may differ where changing it affects nobody else.
fn claim(
    document: &Document,
    spare: &mut Vec<Entry>,
    hook: &Hook,
    any_matcher: bool,
) -> Option<Entry> {
    let fits = |entry: &Entry| {
        let alone = document.items(&entry.handlers_pointer()).len() == 1;
        // At any event but Stop, a threshold makes a hook of the user's own, which runs beside ours.
        let is_a_recipe = hook.event != "Stop"
            && entry.command.added.iter().any(|word| word.starts_with("--threshold"));
        (entry.command.binary == hook.binary && entry.event == hook.event && !is_a_recipe)
            && (has_matcher(document, entry, hook) || (any_matcher && alone))
    };
    spare.iter().position(fits).map(|index| spare.remove(index))
}

fn has_matcher(document: &Document, entry: &Entry, hook: &Hook) -> bool {
    let matcher = document.get(&child(&entry.group_pointer(), "matcher")).and_then(Value::as_str);
    matcher.filter(|matcher| !["", "*"].contains(matcher)) == hook.matcher.as_deref()
}

/// Changes no more than it must, and keeps the user's options, keys and a longer timeout.
fn update(document: &mut Document, entry: &Entry, hook: &Hook) {
    let (old, new) = (&entry.command, Command::of(&hook.handler).expect("our own handler"));
    if old.wrapped {
        return;
    }
    let field = |name| child(&entry.pointer(), name);
    if old.is_served || new.is_served {
        if document.get(&field("input")) != hook.handler.get("input") {
            document.set(&entry.pointer(), &hook.handler);
        }
    } else if (old.in_shell, &old.managed) != (new.in_shell, &new.managed) {
        let mut command = hook.handler["command"].clone();
        if let Some(args) = hook.handler["args"].as_array() {
            let Some(added) = old.added_args() else { return };
            let args = args.iter().cloned().chain(added.into_iter().map(Value::from));
            document.set(&field("args"), &args.collect());
        } else {
            let quoted = |word: &String| match Shell::SYSTEM.word(word) {
                Ok(quoted) if !old.in_shell => quoted,
                _ => word.clone(),
            };
            let words = command.as_str().map(str::to_owned).into_iter();
            command =
                words.chain(old.added.iter().map(quoted)).collect::<Vec<_>>().join(" ").into();
            document.remove(&field("args"));
        }
        document.set(&field("command"), &command);
    }
    // Without a timeout the hosts wait for minutes, so that counts as a longer one.
    let timeout = document.get(&field("timeout")).and_then(Value::as_f64);
    if timeout.is_some() && timeout < hook.handler["timeout"].as_f64() {
        document.set(&field("timeout"), &hook.handler["timeout"]);
    }
    if !has_matcher(document, entry, hook) {
        let pointer = child(&entry.group_pointer(), "matcher");
        match &hook.matcher {
            Some(matcher) => document.set(&pointer, &json!(matcher)),
            None => document.remove(&pointer),
        }
    }
}

fn add(document: &mut Document, blanks: &mut Blanks, host: Host, hook: &Hook) {
    let groups = child(HOOKS, &hook.event);
    let count = document.items(&groups).len();
    let vacancies: Vec<_> = (0..count)
        .map(|index| child(&groups, index))
        .filter(|group| host.needs_trust() && is_vacancy(document, group))
        .collect();
    note_blanks(document, blanks, [HOOKS, &groups]);
    // Beside an entry of ours, a vacancy may be one that we left ourselves.
    if entry::find(document).iter().all(|entry| entry.event != hook.event) {
        blanks.extend(vacancies.iter().map(|at| (at.clone(), document.source(at).to_owned())));
    }

    match vacancies.first() {
        Some(vacancy) => document.set(vacancy, &hook.group()),
        None if count == 0 => document.set(&groups, &json!([hook.group()])),
        None => document.set(&child(&groups, count), &hook.group()),
    }
}

fn remove(
    document: &mut Document,
    blanks: &mut Blanks,
    host: Host,
    entry: &Entry,
) -> Result<(), &'static str> {
    let handlers = document.items(&entry.handlers_pointer()).len();
    if entry.command.wrapped {
        return Err("it is part of a command of your own");
    }
    if host.needs_trust() && entry.index + 1 < handlers {
        return Err("the hooks after it in its group would need trusting again");
    }
    if handlers > 1 {
        document.remove(&entry.pointer());
        return Ok(());
    }
    let (groups, group) = (child(HOOKS, &entry.event), entry.group_pointer());
    if host.needs_trust() {
        document.set_source(&group, blanks.get(&group).map_or(VACANCY, String::as_str));
        for index in (0..document.items(&groups).len()).rev() {
            let last = child(&groups, index);
            if !is_vacancy(document, &last) || blanks.contains_key(&last) {
                break;
            }
            document.remove(&last);
        }
    } else {
        document.remove(&group);
    }
    restore_blanks(document, blanks, [&groups, HOOKS]);
    Ok(())
}

/// Remembers those of the containers that are there and empty.
pub fn note_blanks(document: &Document, blanks: &mut Blanks, containers: [&str; 2]) {
    let empty = containers.into_iter().filter(|at| document.is_empty(at));
    blanks.extend(empty.map(|at| (at.to_owned(), document.source(at).to_owned())));
}

/// Gives emptied containers, innermost first, their old text, or removes those that we made.
pub fn restore_blanks(document: &mut Document, blanks: &mut Blanks, containers: [&str; 2]) {
    for container in containers {
        if document.is_empty(container) {
            match blanks.remove(container) {
                Some(source) => document.set_source(container, &source),
                None => document.remove(container),
            }
        }
    }
}

fn is_vacancy(document: &Document, group: &str) -> bool {
    document.get(group) == Some(&json!({ "hooks": [] }))
}
