//! The commands, a file for each family. Their JSON has Attic's fields beside Octet's.

mod excerpt;
pub mod recall;
pub mod setup;
pub mod stash;
mod stats;
mod summary;
pub mod tidy;
pub mod trust;
mod validate;

use std::path::Path;

use anyhow::{Result, ensure};
use octet_cli::Output;
use octet_common::{Home, text::printable_lines};
use serde::Serialize;

use crate::{attic::Attic, writer::Writer};

pub enum Command {
    Init,
    Stash(stash::Fields),
    Edit { name: String, fields: stash::Fields },
    Recall(recall::Recall),
    Index { limit: usize },
    Pin { name: String, unpin: bool },
    Archive { name: String, restore: bool },
    Prune(tidy::Prune),
    Rebuild { dry_run: bool },
    Validate,
    Review { limit: usize, all: bool },
    Verify(trust::Verify),
    Stats { sessions: usize },
    Level(setup::Choice),
    GitSetup { pre_commit: bool },
    MergeDriver(setup::Versions),
}

#[derive(Serialize)]
#[serde(untagged)]
pub enum Outcome {
    Created {
        path: String,
        root: String,
    },
    Stashed(stash::Stashed),
    Edited {
        #[serde(flatten)]
        item: summary::Summary,
        edited: bool,
    },
    Recalled(Box<recall::Recalled>),
    Index(recall::Listing),
    Pinned(summary::Summary),
    Moved(summary::Summary),
    Pruned(tidy::Pruned),
    Rebuilt(tidy::Rebuilt),
    Validation(validate::Validation),
    Review(trust::Review),
    Verified(trust::Verified),
    Stats(stats::Stats),
    Level(setup::Chosen),
    GitSetup(setup::GitSetup),
    Merged {},
}

impl Output for Outcome {
    fn text(&self) -> String {
        printable_lines(&match self {
            Outcome::Created { path, .. } => format!("The attic is {path}"),
            Outcome::Stashed(it) => it.text(),
            Outcome::Edited { item, .. } => item.was("Edited"),
            Outcome::Recalled(it) => it.text(),
            Outcome::Index(it) => it.text(),
            Outcome::Pinned(item) => item.was(if item.pinned { "Pinned" } else { "Unpinned" }),
            Outcome::Moved(item) => item.was(if item.archived { "Archived" } else { "Restored" }),
            Outcome::Pruned(it) => it.text(),
            Outcome::Rebuilt(it) => it.text(),
            Outcome::Validation(it) => it.text(),
            Outcome::Review(it) => it.text(),
            Outcome::Verified(it) => it.text(),
            Outcome::Stats(it) => it.text(),
            Outcome::Level(it) => it.text(),
            Outcome::GitSetup(it) => it.text(),
            Outcome::Merged {} => String::new(),
        })
    }
}

pub fn run(home: &Home, command: Command, folder: &Path) -> Result<Outcome> {
    let attic = &Attic::find(folder);
    ensure_ready(attic, &command)?;
    Ok(match command {
        Command::Init => {
            Writer::open(home, attic)?.close()?;
            let path = attic.root.display().to_string();
            Outcome::Created { root: path.clone(), path }
        }
        Command::Stash(fields) => Outcome::Stashed(stash::stash(home, attic, &fields)?),
        Command::Edit { name, fields } => {
            Outcome::Edited { item: stash::edit(home, attic, &name, &fields)?, edited: true }
        }
        Command::Recall(request) => Outcome::Recalled(recall::recall(attic, &request)?.into()),
        Command::Index { limit } => Outcome::Index(recall::index(attic, limit)?),
        Command::Pin { name, unpin } => Outcome::Pinned(tidy::pin(home, attic, &name, unpin)?),
        Command::Archive { name, restore } => {
            Outcome::Moved(tidy::archive(home, attic, &name, restore)?)
        }
        Command::Prune(request) => Outcome::Pruned(tidy::prune(home, attic, request)?),
        Command::Rebuild { dry_run } => Outcome::Rebuilt(tidy::rebuild(home, attic, dry_run)?),
        Command::Validate => Outcome::Validation(validate::run(attic)),
        Command::Review { limit, all } => Outcome::Review(trust::review(attic, limit, all)),
        Command::Verify(request) => Outcome::Verified(trust::verify(home, attic, &request)?),
        Command::Stats { sessions } => Outcome::Stats(stats::run(home, attic, sessions)?),
        Command::Level(choice) => Outcome::Level(setup::level(home, attic, choice)?),
        Command::GitSetup { pre_commit } => Outcome::GitSetup(setup::git(attic, pre_commit)?),
        Command::MergeDriver(versions) => {
            setup::merge_driver(&versions).map(|()| Outcome::Merged {})?
        }
    })
}

fn ensure_ready(attic: &Attic, command: &Command) -> Result<()> {
    match command {
        Command::Level(_) | Command::MergeDriver(_) => Ok(()),
        Command::Init | Command::Stash(_) | Command::Validate | Command::Index { .. } => {
            attic.check()
        }
        _ => {
            let project = attic.project.display();
            ensure!(attic.exists, "{project} has no attic yet; stash or init makes one");
            attic.check()
        }
    }
}
