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
use octet_common::{Home, cli};
use serde_json::{Value, json};

use crate::{attic::Attic, format::item::Item, options::Options, writer::Writer};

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
                json!({"path": attic.root.to_string_lossy()}),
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
    json!({
        "slug": item.slug,
        "handle": format!("attic:{}", item.slug),
        "title": octet_secrets::mask(item.title()).0,
        "kind": item.get("kind"),
        "date": item.get("date"),
        "tags": item.list("tags"),
        "pinned": item.is_pinned(),
        "archived": item.archived,
        "files": item.list("files"),
        "path": attic.path(&item.slug, item.archived).to_string_lossy(),
    })
}

/// A flag's value, if it is one of these in any case.
fn one_of(options: &Options, name: &str, known: &[&'static str]) -> Result<Option<&'static str>> {
    let Some(given) = options.get(name) else { return Ok(None) };
    let found = known.iter().find(|it| it.eq_ignore_ascii_case(given.trim()));
    found
        .map(|it| Some(*it))
        .ok_or_else(|| cli::usage(format!("--{name} is one of {}", known.join(", "))))
}
