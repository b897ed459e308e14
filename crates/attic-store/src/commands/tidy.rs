//! `pin`, `archive`, `prune` and `rebuild`. None of them deletes an item.

use std::{
    collections::{HashMap, HashSet},
    str::FromStr,
};

use anyhow::{Context, Result};
use octet_cli::Output;
use octet_common::{Home, Span, Timestamp, text::count};
use serde::Serialize;

use super::summary::Summary;
use crate::{
    attic::{Attic, skipped},
    digest::Marks,
    format::{index::Entry, item::Item},
    writer::{Writer, masked},
};

pub fn pin(home: &Home, attic: &Attic, name: &str, unpin: bool) -> Result<Summary> {
    let mut writer = Writer::open(home, attic)?;
    let mut item = attic.require(name)?.editable()?;
    if unpin {
        item.unset("pinned")
    } else {
        item.set("pinned", "true")
    }
    writer.save(&mut item, None)?;
    writer.close()?;
    Ok(Summary::of(attic, &item))
}

pub fn archive(home: &Home, attic: &Attic, name: &str, restore: bool) -> Result<Summary> {
    let mut writer = Writer::open(home, attic)?;
    let mut item = attic.require(name)?.editable()?;
    writer.shift(&mut item, !restore)?;
    writer.close()?;
    Ok(Summary::of(attic, &item))
}

pub struct Prune {
    pub older_than: Age,
    pub kind: Option<&'static str>,
    pub apply: bool,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Pruned {
    applied: bool,
    slugs: Vec<String>,
    cutoff: String,
    #[serde(flatten)]
    age: Age,
    skipped_pinned: usize,
    candidates: Vec<Candidate>,
}

#[derive(Serialize)]
struct Candidate {
    slug: String,
    kind: &'static str,
    date: String,
    hook: String,
}

impl Output for Pruned {
    fn text(&self) -> String {
        let line = |it: &Candidate| format!("- attic:{} · {} · {}\n", it.slug, it.kind, it.date);
        let lines: String = self.candidates.iter().map(line).collect();
        let (number, age) = (count(self.slugs.len() as u64, "item"), &self.age.in_words);
        match self.applied {
            true => format!("{lines}Archived {number} older than {age}."),
            false => format!("{lines}{number} older than {age}. --apply archives them."),
        }
    }
}

pub fn prune(
    home: &Home,
    attic: &Attic,
    Prune { older_than, kind, apply }: Prune,
) -> Result<Pruned> {
    let cutoff = Timestamp::from_unix(Timestamp::now().unix() - older_than.days * 86_400);
    let cutoff = cutoff.utc().date().to_string();

    let writer = apply.then(|| Writer::open(home, attic)).transpose()?;
    let (pinned, mut old): (Vec<_>, Vec<_>) =
        attic.heads().readable().into_iter().partition(Item::is_pinned);
    old.retain(|item| item.date().is_some_and(|date| date < cutoff));
    old.retain(|item| kind.is_none_or(|kind| item.kind() == kind));

    let index = attic.index_or_empty();
    let entries: HashMap<_, _> = index.entries().map(|entry| (entry.slug, entry)).collect();
    if let Some(mut writer) = writer {
        let mut shift = |slug: &str| writer.shift(&mut whole(attic, slug)?, true);
        old.retain(|item| shift(&item.slug).inspect_err(skipped).is_ok());
        writer.close()?;
    }

    let candidate = |item: &Item| Candidate {
        slug: item.slug.clone(),
        kind: item.kind(),
        date: item.date().unwrap_or_default(),
        hook: masked(&item.hook(entries.get(item.slug.as_str()).copied())),
    };
    Ok(Pruned {
        applied: apply,
        slugs: old.iter().map(|item| item.slug.clone()).collect(),
        cutoff,
        age: older_than,
        skipped_pinned: pinned.len(),
        candidates: old.iter().map(candidate).collect(),
    })
}

#[derive(Serialize)]
pub struct Age {
    days: i64,
    #[serde(skip)]
    in_words: String,
}

impl FromStr for Age {
    type Err = anyhow::Error;

    /// An item has only a date, so as in Attic `m` is months and no unit is days.
    fn from_str(text: &str) -> Result<Age> {
        let text = text.trim().to_lowercase();
        let months = text.strip_suffix('m').or(text.strip_suffix("mo"));
        let spelled_out = match months {
            Some(number) => format!("{number}mo"),
            None if text.ends_with(|c: char| c.is_ascii_digit()) => format!("{text}d"),
            None => text.clone(),
        };
        let days = spelled_out.parse().ok().map(|span: Span| span.whole_seconds() / 86_400);
        let days = days.filter(|days| *days <= 365_000);
        let days = days.context("--older-than takes an age such as 90d, 6w, 3mo or 1y")?;
        let in_words = match months.map(str::trim) {
            Some("1") => "1 month".to_owned(),
            Some(number) => format!("{number} months"),
            None => count(days, "day"),
        };
        Ok(Age { days: days as i64, in_words })
    }
}

/// The item that a file outside the archive holds, with its body.
fn whole(attic: &Attic, slug: &str) -> Result<Item> {
    attic.load(slug, false)?.with_context(|| format!("{slug} has just been moved"))?.editable()
}

#[derive(Serialize)]
pub struct Rebuilt {
    items: usize,
    added: usize,
    dropped: usize,
    applied: bool,
    recovered: Vec<String>,
}

impl Output for Rebuilt {
    fn text(&self) -> String {
        let Rebuilt { added, dropped, .. } = self;
        let verb = if self.applied { "Rebuilt" } else { "Would rebuild" };
        let items = count(self.items as u64, "item");
        format!("{verb} the index of {items}: {added} added, {dropped} without a file dropped.")
    }
}

pub fn rebuild(home: &Home, attic: &Attic, dry_run: bool) -> Result<Rebuilt> {
    let writer = (!dry_run).then(|| Writer::open(home, attic)).transpose()?;
    let (old, mut items) = (attic.index()?, attic.heads().readable());
    let old_lines: HashMap<_, _> =
        old.entries().enumerate().map(|(place, entry)| (entry.slug, (place, entry))).collect();
    let old_place = |item: &Item| old_lines.get(&*item.slug).map(|(place, _)| *place);
    let hook = |item: &Item| item.hook(old_lines.get(&*item.slug).map(|(_, entry)| *entry));

    // Within a day, the order of the old index is all that says which is newer.
    items.sort_by_cached_key(|item| (item.date(), old_place(item).unwrap_or(usize::MAX)));
    let line =
        |item: &Item| Entry { slug: &item.slug, kind: item.kind(), hook: &hook(item) }.to_string();
    let new = old.with_only(items.iter().map(line));
    let added: Vec<_> =
        items.iter().filter(|item| old_place(item).is_none()).map(|it| it.slug.clone()).collect();
    let slugs: HashSet<_> = items.iter().map(|item| item.slug.as_str()).collect();
    let dropped = old_lines.keys().filter(|slug| !slugs.contains(*slug)).count();

    if let Some(mut writer) = writer {
        writer.marks = Some(Marks::of(&items));
        // Attic keeps a hook only in the index, where the next accident would lose it.
        for head in items.iter().filter(|item| item.hook(None) != hook(item)) {
            let keep_hook = |mut item: Item| {
                item.set("hook", &hook(head));
                writer.write(&item)
            };
            let _ = whole(attic, &head.slug).and_then(keep_hook).inspect_err(skipped);
        }
        writer.index = new;
        writer.sweep();
        writer.close()?;
    }
    Ok(Rebuilt {
        items: items.len(),
        added: added.len(),
        dropped,
        applied: !dry_run,
        recovered: added,
    })
}
