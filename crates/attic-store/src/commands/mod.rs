//! The commands, a file for each family.

mod excerpt;
mod recall;
pub mod setup;
mod stash;
mod stats;
mod tidy;
mod trust;
mod validate;

use std::path::Path;

use anyhow::{Result, ensure};
use octet_cli as cli;
use octet_common::Home;
use serde_json::{Value, json};

use crate::{
    attic::Attic,
    evidence::{Evidence, Freshness},
    format::item::Item,
    options::Options,
    writer::{Writer, masked},
};

/// What a command has to say, to a reader and to a script.
pub struct Page {
    pub text: String,
    pub json: Value,
    pub code: u8,
}

fn page(text: impl Into<String>, json: Value) -> Result<Page> {
    Ok(Page { text: text.into(), json, code: cli::SUCCESS })
}

pub fn run(home: &Home, options: &Options, folder: &Path) -> Result<Page> {
    let (command, attic) = (options.command.as_str(), &Attic::find(folder));
    match command {
        "merge-driver" => return setup::merge_driver(&options.words),
        "level" => return setup::level(home, attic, options),
        _ => attic.check()?,
    }
    let needs_none = ["init", "stash", "validate", "index"].contains(&command);
    ensure!(
        attic.exists || needs_none,
        "{} has no attic yet; stash or init makes one",
        attic.project.display()
    );
    match command {
        "init" => {
            Writer::open(home, attic)?.close()?;
            page(
                format!("The attic is {}", attic.root.display()),
                json!({"path": attic.root.to_string_lossy(), "root": attic.root.to_string_lossy()}),
            )
        }
        "stash" => stash::stash(home, attic, options),
        "edit" => stash::edit(home, attic, options),
        "recall" => recall::recall(attic, options),
        "index" => recall::index(attic, options),
        "pin" => tidy::pin(home, attic, options),
        "archive" => tidy::archive(home, attic, options),
        "prune" => tidy::prune(home, attic, options),
        "rebuild" => tidy::rebuild(home, attic, options),
        "validate" => validate::run(attic),
        "review" => trust::review(attic, options),
        "verify" => trust::verify(home, attic, options),
        "stats" => stats::run(home, attic, options),
        _ => setup::git(attic, options),
    }
}

fn fields(attic: &Attic, item: &Item) -> Value {
    let shelf = if item.archived { "archive" } else { "items" };
    json!({
        "slug": item.slug,
        "handle": format!("attic:{}", item.slug),
        "title": masked(&item.title()),
        "kind": item.word("kind"),
        "date": item.word("date"),
        "tags": item.list("tags"),
        "pinned": item.is_pinned(),
        "archived": item.archived,
        "files": item.list("files"),
        "file": format!(".attic/{shelf}/{}.md", item.slug),
        "path": attic.path(&item.slug, item.archived).to_string_lossy(),
    })
}

/// Under the names that Attic gives them.
fn freshness_fields(evidence: &Evidence, item: &Item, freshness: &Freshness) -> Value {
    json!({
        "status": freshness.status.name(),
        "reason": freshness.why,
        "changedFiles": freshness.changed,
        "missingFiles": freshness.missing,
        "recordedRevision": item.revision(),
        "currentRevision": evidence.current_revision(),
    })
}

/// Adds the fields of one JSON object to another.
fn extend(object: &mut Value, more: Value) {
    if let (Some(object), Value::Object(more)) = (object.as_object_mut(), more) {
        object.extend(more);
    }
}

/// An item that is going to be written back.
fn editable(item: Item) -> Result<Item> {
    ensure!(item.is_utf8, "the file of {} is not UTF-8; save it as that", item.slug);
    Ok(item)
}

/// A flag's value, if it is one of these in any case.
fn one_of(options: &Options, name: &str, known: &[&'static str]) -> Result<Option<&'static str>> {
    let Some(given) = options.get(name) else { return Ok(None) };
    let found = known.iter().find(|it| it.eq_ignore_ascii_case(given.trim()));
    found
        .map(|it| Some(*it))
        .ok_or_else(|| cli::usage(format!("--{name} is one of {}", known.join(", "))))
}
