//! How far an item can still be relied on.

use super::Evidence;
use crate::format::item::Item;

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
        match self {
            Status::NeedsReview => "needs-review",
            Status::PossiblyStale => "possibly-stale",
            Status::Unknown => "unknown",
            Status::Current => "current",
            Status::Archived => "archived",
        }
    }
}

pub struct Freshness {
    pub status: Status,
    /// Empty if all is well.
    pub why: String,
    pub changed: Vec<String>,
    pub missing: Vec<String>,
}

impl Freshness {
    fn new(status: Status, why: impl Into<String>) -> Freshness {
        Freshness { status, why: why.into(), changed: Vec::new(), missing: Vec::new() }
    }

    fn unknown() -> Freshness {
        Freshness::new(Status::Unknown, "nothing to compare it with")
    }

    fn after(changed: Vec<String>) -> Freshness {
        if changed.is_empty() {
            return Freshness::new(Status::Current, "");
        }
        let why = format!("changed since: {}", changed.join(", "));
        Freshness { changed, ..Freshness::new(Status::PossiblyStale, why) }
    }
}

impl Evidence<'_> {
    pub fn current_revision(&self) -> Option<&str> {
        self.head()
    }

    pub fn freshness(&self, item: &Item) -> Freshness {
        if item.archived || item.is("status", "archived") {
            return Freshness::new(Status::Archived, "");
        }
        if item.is("type", "workaround") {
            return Freshness::new(Status::NeedsReview, "a workaround may no longer be needed");
        }
        if item.is_flagged() {
            return Freshness::new(Status::NeedsReview, "it was flagged");
        }
        let files = item.list("files");
        if files.is_empty() {
            return self.by_head(item);
        }
        let (mut files, missing): (Vec<_>, Vec<_>) =
            files.into_iter().partition(|file| self.project.join(file).exists());
        if !missing.is_empty() {
            let why = format!("gone: {}", missing.join(", "));
            return Freshness { missing, ..Freshness::new(Status::NeedsReview, why) };
        }
        files.retain(|file| self.may_read(file));
        if files.is_empty() {
            return Freshness::new(Status::Unknown, "it cites only files that are not read");
        }
        self.changed(item, &files).map_or_else(Freshness::unknown, Freshness::after)
    }

    fn by_head(&self, item: &Item) -> Freshness {
        let Some(revision) = item.revision() else { return Freshness::unknown() };
        match self.head() {
            None => Freshness::unknown(),
            Some(head) if head.starts_with(&revision) || revision.starts_with(head) => {
                Freshness::new(Status::Current, "")
            }
            Some(_) => {
                Freshness::new(Status::PossiblyStale, "it cites no file, and HEAD has moved")
            }
        }
    }

    /// By the item's hashes, and by its revision where they are missing or Attic has overtaken them.
    fn changed(&self, item: &Item, files: &[String]) -> Option<Vec<String>> {
        let by_revision = |files: &[String]| self.changed_since(&item.revision()?, files);
        let hashes = item.list("hashes");
        let hashed_at = hashes.iter().find_map(|entry| entry.strip_prefix('@'));
        if hashed_at.is_some_and(|revision| !item.is("revision", revision))
            && let Some(changed) = by_revision(files)
        {
            return Some(changed);
        }

        let (mut changed, mut unhashed) = (Vec::new(), Vec::new());
        for file in files {
            let mut entries = hashes.iter().filter_map(|entry| entry.split_once(' '));
            match entries.find(|(_, name)| name == file) {
                None => unhashed.push(file.clone()),
                Some((hash, _)) if self.hash(file).as_deref() == Some(hash) => {}
                Some(_) => changed.push(file.clone()),
            }
        }
        // Hashes that name no revision may be older than a verification by Attic.
        if !changed.is_empty() && hashed_at.is_none() && item.word("verified_at").is_some() {
            changed = by_revision(&changed).unwrap_or(changed);
        }
        if changed.is_empty() && !unhashed.is_empty() {
            return by_revision(&unhashed);
        }
        Some(changed)
    }
}
