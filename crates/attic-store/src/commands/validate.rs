//! `validate`.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use octet_common::{Timestamp, text::count};
use octet_secrets::scan;
use serde_json::json;

use super::Page;
use crate::{
    attic::{Attic, DECISIONS, INDEX, MAX_BYTES},
    format::{
        self,
        item::{CONFIDENCES, Item, KINDS, TYPES},
    },
};

const ERROR: &str = "ERROR";
const WARNING: &str = "WARN";

type Problem = (&'static str, String, String);

pub fn is_date(text: &str) -> bool {
    format!("{text}T00:00:00Z").parse::<Timestamp>().is_ok()
}

pub fn run(attic: &Attic) -> Result<Page> {
    let (index, mut problems) = (attic.index()?, Vec::new());
    let mut report =
        |level, name: &str, text: &str| problems.push((level, name.to_owned(), text.to_owned()));
    let items =
        attic.scan(true, MAX_BYTES, |item| (item.slug.clone(), item.archived, of_item(&item)))?;
    let live: BTreeSet<_> =
        items.iter().filter(|(_, archived, _)| !archived).map(|(slug, ..)| &**slug).collect();
    let mut lines = BTreeMap::new();
    for entry in index.entries() {
        if lines.insert(entry.slug, ()).is_some() {
            report(ERROR, entry.slug, "it has two index lines; run rebuild");
        } else if !live.contains(entry.slug) {
            report(ERROR, entry.slug, "it has an index line and no file; run rebuild");
        } else if !KINDS.contains(&entry.kind) {
            report(ERROR, entry.slug, "its index line has an unknown kind; run rebuild");
        } else if entry.hook.encode_utf16().count() > format::MAX_HOOK {
            report(WARNING, entry.slug, "its hook is over 100 characters");
        }
    }
    for slug in live.iter().filter(|slug| !lines.contains_key(*slug)) {
        report(ERROR, slug, "it has a file and no index line; run rebuild");
    }
    if index.has_conflict() {
        report(ERROR, INDEX, "it has a merge conflict; run rebuild");
    }
    for name in [INDEX, DECISIONS] {
        for finding in scan(&attic.text(&attic.root.join(name))?.unwrap_or_default()) {
            report(ERROR, name, &format!("a secret: {finding}"));
        }
    }
    for entry in
        [false, true].iter().flat_map(|it| std::fs::read_dir(attic.shelf(*it))).flatten().flatten()
    {
        if entry.file_type()?.is_symlink() {
            report(
                ERROR,
                &entry.file_name().to_string_lossy(),
                "it is a link, which is never followed",
            );
        }
    }
    problems.extend(items.iter().flat_map(|(.., found)| found.clone()));

    let errors = problems.iter().filter(|(level, ..)| *level == ERROR).count();
    let mut text: String =
        problems.iter().map(|(level, name, text)| format!("{level} {name}: {text}\n")).collect();
    let counts = [(live.len(), "item"), (errors, "error"), (problems.len() - errors, "warning")];
    text += &counts.map(|(number, noun)| count(number as u64, noun)).join(", ");
    let listed = problems.iter().map(|(level, slug, message)| json!({"level": level.to_lowercase(), "slug": slug, "message": message}));
    Ok(Page {
        text,
        json: json!({"ok": errors == 0, "problems": Vec::from_iter(listed)}),
        code: if errors == 0 { 0 } else { 3 },
    })
}

fn of_item(item: &Item) -> Vec<Problem> {
    let mut found = Vec::new();
    let mut check = |is_bad, level, text: &str| {
        if is_bad {
            found.push((level, item.slug.clone(), text.to_owned()));
        }
    };
    let is_unknown =
        |key, known: &[&str]| item.get(key).is_some() && !known.iter().any(|it| item.is(key, it));
    for key in ["title", "kind", "date"] {
        check(item.get(key).is_none(), ERROR, &format!("it has no {key}"));
    }
    check(item.get("date").is_some_and(|it| !is_date(it)), ERROR, "its date is not YYYY-MM-DD");
    check(is_unknown("kind", &KINDS), WARNING, "its kind is unknown, and counts as note");
    check(is_unknown("type", &TYPES), WARNING, "its type is unknown");
    check(is_unknown("confidence", &CONFIDENCES), WARNING, "its confidence is unknown");
    check(
        item.get("verified_at").is_some_and(|it| !is_date(it.get(..10).unwrap_or(it))),
        WARNING,
        "its verified_at is no date",
    );
    check(
        item.list("files").iter().any(|it| std::path::Path::new(it).has_root()),
        WARNING,
        "it cites an absolute path",
    );
    check(
        format::slug(&item.slug) != item.slug.trim_end_matches('-'),
        WARNING,
        "its file's name is not a clean slug",
    );
    for finding in scan(&item.to_text()) {
        check(true, ERROR, &format!("a secret: {finding}"));
    }
    found
}
