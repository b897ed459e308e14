//! Whether the files that an item cites are still as they were.

use std::path::{Component, Path};

use anyhow::{Context, Result};
use octet_notes::git;

use crate::format::item::Item;

pub const MAX_FILES: usize = 20;
const MAX_HASHED: u64 = 64 << 20;

/// From the most urgent.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    NeedsReview,
    PossiblyStale,
    Unknown,
    Current,
    Archived,
}

impl Status {
    pub fn name(self) -> &'static str {
        ["needs-review", "possibly-stale", "unknown", "current", "archived"][self as usize]
    }
}

/// A path as items store it: from the top of the project, with forward slashes.
pub fn relative(project: &Path, path: &str) -> Result<String> {
    let candidates = [std::env::current_dir().unwrap_or_default().join(path), project.join(path)];
    let inside = |real: std::path::PathBuf| Some(real.strip_prefix(project).ok()?.to_owned());
    let found = candidates.iter().find_map(|it| inside(it.canonicalize().ok()?));
    // It may name a file that is gone, or yet to come.
    let is_plain = |it: &&Path| {
        it.components().all(|part| matches!(part, Component::Normal(_)))
            && !project.join(it).exists()
    };
    let found = found.or(Some(Path::new(path)).filter(is_plain).map(Path::to_owned));
    let found = found.with_context(|| format!("{path} is outside the project"))?;
    Ok(found.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/"))
}

/// The project's files that a text names, with or without a line number.
pub fn mentioned(project: &Path, text: &str) -> Vec<String> {
    let words = text
        .split(|c: char| !c.is_alphanumeric() && !"./_-@".contains(c))
        .map(|word| word.trim_end_matches('.'));
    let paths = words
        .filter(|word| word.contains(['.', '/']))
        .take(2000)
        .filter(|word| project.join(word).is_file());
    paths
        .filter_map(|path| relative(project, path).ok())
        .filter(|path| !path.starts_with(".attic/"))
        .collect()
}

/// Line ends are left out, since a teammate's checkout may have others.
fn hash(project: &Path, file: &str) -> Option<String> {
    let path = project.join(file).canonicalize().ok().filter(|real| real.starts_with(project))?;
    path.metadata().ok().filter(|it| it.is_file() && it.len() <= MAX_HASHED)?;
    let mut bytes = std::fs::read(path).ok()?;
    bytes.retain(|byte| *byte != b'\r');
    Some(blake3::hash(&bytes).to_hex()[..12].to_owned())
}

fn head(project: &Path) -> Option<String> {
    git(project, &["rev-parse", "--short", "HEAD"])
}

/// Records the present state of the item's files.
pub fn stamp(project: &Path, item: &mut Item) {
    let hashes = item
        .list("files")
        .into_iter()
        .filter_map(|file| Some(format!("{} {file}", hash(project, &file)?)));
    item.set_list("hashes", &Vec::from_iter(hashes));
    if let Some(revision) = head(project) {
        item.set("revision", &revision);
    }
}

/// Judges many items, and asks git each thing once.
pub struct Judge<'a> {
    project: &'a Path,
    head: std::cell::OnceCell<Option<String>>,
}

impl<'a> Judge<'a> {
    pub fn new(project: &'a Path) -> Judge<'a> {
        Judge { project, head: Default::default() }
    }

    /// With the reason, unless all is well.
    pub fn status(&self, item: &Item) -> (Status, String) {
        let (project, files, hashes) = (self.project, item.list("files"), item.list("hashes"));
        let named = |verb: &str, files: Vec<&String>| {
            format!("{verb}: {}", Vec::from_iter(files.into_iter().cloned()).join(", "))
        };
        if item.archived {
            return (Status::Archived, String::new());
        }
        if item.is_flagged() {
            let why = if item.is("type", "workaround") {
                "a workaround may no longer be needed"
            } else {
                "it was flagged"
            };
            return (Status::NeedsReview, why.into());
        }
        let gone = Vec::from_iter(files.iter().filter(|file| !project.join(file).exists()));
        if !gone.is_empty() {
            return (Status::NeedsReview, named("gone", gone));
        }
        let known = |file: &str| {
            hashes.iter().find_map(|it| it.split_once(' ').filter(|(_, name)| *name == file))
        };
        let (hashed, others): (Vec<_>, Vec<_>) =
            files.iter().partition(|file| known(file).is_some());
        let changed = Vec::from_iter(
            hashed
                .iter()
                .copied()
                .filter(|file| known(file).map(|it| it.0) != hash(project, file).as_deref()),
        );
        match (changed.is_empty(), others.is_empty() && !hashed.is_empty()) {
            (false, _) => (Status::PossiblyStale, named("changed since", changed)),
            (true, true) => (Status::Current, String::new()),
            (true, false) => self
                .by_revision(item, &others)
                .unwrap_or((Status::Unknown, "nothing to compare it with".into())),
        }
    }

    /// For Attic's own items, and those that cite no file.
    fn by_revision(&self, item: &Item, files: &[&String]) -> Option<(Status, String)> {
        let revision =
            item.get("revision").filter(|it| it.bytes().all(|byte| byte.is_ascii_hexdigit()))?;
        let head = self.head.get_or_init(|| head(self.project)).as_ref()?;
        if files.is_empty() {
            let is_same = head.starts_with(revision) || revision.starts_with(head);
            return Some(if is_same {
                (Status::Current, String::new())
            } else {
                (Status::PossiblyStale, "it cites no file, and HEAD has moved".into())
            });
        }
        let diff = [
            "--literal-pathspecs",
            "diff",
            "--no-ext-diff",
            "--name-only",
            "--relative",
            "-z",
            revision,
            "--",
        ];
        let changed = git(
            self.project,
            &Vec::from_iter(diff.into_iter().chain(files.iter().map(|it| it.as_str()))),
        )?;
        Some(match changed.trim_end_matches('\0') {
            "" => (Status::Current, String::new()),
            names => {
                (Status::PossiblyStale, format!("changed since: {}", names.replace('\0', ", ")))
            }
        })
    }
}
