//! `validate`.

use std::{collections::BTreeSet, path::Path};

use octet_cli::Output;
use octet_common::text::count;
use octet_secrets::scan;
use serde::Serialize;

use crate::{
    attic::{Attic, DECISIONS, INDEX, MAX_BYTES},
    format::{
        self,
        index::{Index, KINDS},
        item::{self, CONFIDENCES, Item, TYPES},
    },
};

#[derive(Serialize)]
pub struct Validation {
    pub ok: bool,
    problems: Vec<Problem>,
    #[serde(skip)]
    items: usize,
}

#[derive(Serialize)]
struct Problem {
    level: Severity,
    /// Or a file's name.
    slug: String,
    message: String,
    msg: String,
}

#[derive(PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
enum Severity {
    Error,
    Warn,
}

impl Output for Validation {
    fn text(&self) -> String {
        let mut text = String::new();
        for Problem { level, slug, message, .. } in &self.problems {
            let level = if *level == Severity::Error { "ERROR" } else { "WARN" };
            text += &format!("{level} {slug}: {message}\n");
        }
        let errors = self.problems.iter().filter(|it| it.level == Severity::Error).count();
        let counts =
            [(self.items, "item"), (errors, "error"), (self.problems.len() - errors, "warning")];
        text + &counts.map(|(number, noun)| count(number as u64, noun)).join(", ")
    }
}

fn error(name: &str, message: impl Into<String>) -> Problem {
    let message = message.into();
    Problem { level: Severity::Error, slug: name.to_owned(), msg: message.clone(), message }
}

fn warning(name: &str, message: &str) -> Problem {
    Problem { level: Severity::Warn, ..error(name, message) }
}

pub fn run(attic: &Attic) -> Validation {
    let items =
        attic.scan(true, MAX_BYTES, |item| (of_item(&item), (!item.archived).then_some(item.slug)));
    let (of_items, live): (Vec<_>, Vec<_>) = items.found.into_iter().unzip();
    let live: BTreeSet<_> = live.into_iter().flatten().collect();

    let mut problems = attic.index().map(|index| of_index(&index, &live)).unwrap_or_default();
    for name in [INDEX, DECISIONS] {
        match attic.text(name) {
            Ok(text) => problems.extend(of_text(name, &text)),
            Err(cause) => problems.push(error(name, format!("{cause:#}"))),
        }
    }
    problems.extend(items.unreadable.iter().map(|(slug, cause)| error(slug, format!("{cause:#}"))));
    problems.extend(of_items.into_iter().flatten());
    let ok = problems.iter().all(|problem| problem.level != Severity::Error);
    Validation { ok, problems, items: live.len() }
}

fn of_index(index: &Index, live: &BTreeSet<String>) -> Vec<Problem> {
    let (mut problems, mut listed) = (Vec::new(), BTreeSet::new());
    for entry in index.entries() {
        let slug = entry.slug;
        if !listed.insert(slug) {
            problems.push(error(slug, "it has two index lines; run rebuild"));
        } else if !live.contains(slug) {
            problems.push(error(slug, "it has an index line and no file; run rebuild"));
        } else if !KINDS.contains(&entry.kind) {
            problems.push(error(slug, "its index line has an unknown kind; run rebuild"));
        } else if entry.hook.encode_utf16().count() > format::MAX_HOOK {
            problems.push(warning(slug, "its hook is over 100 characters"));
        }
    }
    for slug in live.iter().filter(|slug| !listed.contains(slug.as_str())) {
        problems.push(error(slug, "it has a file and no index line; run rebuild"));
    }
    if index.has_conflict() {
        problems.push(error(INDEX, "it has a merge conflict; run rebuild"));
    }
    problems
}

fn of_text(name: &str, text: &str) -> Vec<Problem> {
    scan(text).iter().map(|finding| error(name, format!("a secret: {finding}"))).collect()
}

fn of_item(item: &Item) -> Vec<Problem> {
    let (slug, mut problems) = (&item.slug, Vec::new());
    for key in ["title", "kind", "date"].into_iter().filter(|key| item.get(key).is_none()) {
        problems.push(error(slug, format!("it has no {key}")));
    }
    if item.get("date").is_some() && item.date().is_none() {
        problems.push(error(slug, "its date is not YYYY-MM-DD"));
    }

    let is_unknown = |key, known| item.word(key).is_some() && item.one_of(key, known).is_none();
    let verified_at = item.word("verified_at");
    let warnings = [
        (!item.is_utf8, "its file is not UTF-8, so it cannot be changed; save it as that"),
        (is_unknown("kind", &KINDS), "its kind is unknown, and counts as note"),
        (is_unknown("type", &TYPES), "its type is unknown"),
        (is_unknown("confidence", &CONFIDENCES), "its confidence is unknown"),
        (verified_at.is_some_and(|it| item::date(&it).is_none()), "its verified_at is no date"),
        (item.list("files").iter().any(|it| Path::new(it).has_root()), "it cites an absolute path"),
        (format::slug(slug) != slug.trim_end_matches('-'), "its file's name is not a clean slug"),
    ];
    for (_, message) in warnings.into_iter().filter(|(applies, _)| *applies) {
        problems.push(warning(slug, message));
    }
    problems.extend(of_text(slug, &item.to_text()));
    problems
}
