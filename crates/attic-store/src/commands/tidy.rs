//! `pin`, `archive`, `prune` and `rebuild`. None of them deletes an item.

use std::collections::{HashMap, HashSet};

use anyhow::{Context, Result};
use octet_common::{Home, Span, Timestamp, text::count};
use serde_json::json;

use super::{Page, editable, fields, one_of, page};
use crate::{
    attic::{Attic, skipped},
    digest::Marks,
    format::{
        index::Entry,
        item::{Item, KINDS},
    },
    options::Options,
    writer::{Writer, masked},
};

pub fn pin(home: &Home, attic: &Attic, options: &Options) -> Result<Page> {
    let mut writer = Writer::open(home, attic)?;
    let mut item = editable(attic.require(options.name()?)?)?;
    if options.has("unpin") {
        item.unset("pinned")
    } else {
        item.set("pinned", "true")
    }
    writer.save(&mut item, None)?;
    writer.close()?;
    let verb = if item.is_pinned() { "Pinned" } else { "Unpinned" };
    page(format!("{verb} `attic:{}`", item.slug), fields(attic, &item))
}

pub fn archive(home: &Home, attic: &Attic, options: &Options) -> Result<Page> {
    let mut writer = Writer::open(home, attic)?;
    let mut item = editable(attic.require(options.name()?)?)?;
    writer.shift(&mut item, !options.has("restore"))?;
    writer.close()?;
    let verb = if item.archived { "Archived" } else { "Restored" };
    page(format!("{verb} `attic:{}`", item.slug), fields(attic, &item))
}

pub fn prune(home: &Home, attic: &Attic, options: &Options) -> Result<Page> {
    let (days, age_in_words) = age(options.get("older-than").unwrap_or("90d"))?;
    let cutoff = Timestamp::from_unix(Timestamp::now().unix() - days * 86_400);
    let cutoff = cutoff.utc().date().to_string();
    let kind = one_of(options, "kind", &KINDS)?;

    let writer = options.has("apply").then(|| Writer::open(home, attic)).transpose()?;
    let (pinned, mut old): (Vec<_>, Vec<_>) =
        attic.heads().readable().into_iter().partition(Item::is_pinned);
    old.retain(|item| item.date().is_some_and(|date| date < cutoff));
    old.retain(|item| kind.is_none_or(|kind| item.kind() == kind));

    let index = attic.index_or_empty();
    let entries: HashMap<_, _> = index.entries().map(|entry| (entry.slug, entry)).collect();
    let is_applied = writer.is_some();
    if let Some(mut writer) = writer {
        let mut shift = |slug: &str| writer.shift(&mut whole(attic, slug)?, true);
        old.retain(|item| shift(&item.slug).inspect_err(skipped).is_ok());
        writer.close()?;
    }

    let (mut lines, mut candidates) = (Vec::new(), Vec::new());
    for item in &old {
        let (slug, kind, date) = (&item.slug, item.kind(), item.date().unwrap_or_default());
        let hook = masked(&item.hook(entries.get(slug.as_str()).copied()));
        lines.push(format!("- attic:{slug} · {kind} · {date}"));
        candidates.push(json!({"slug": slug, "kind": kind, "date": date, "hook": hook}));
    }
    let number = count(old.len() as u64, "item");
    lines.push(match is_applied {
        true => format!("Archived {number} older than {age_in_words}."),
        false => format!("{number} older than {age_in_words}. --apply archives them."),
    });
    let json = json!({
        "applied": is_applied,
        "slugs": Vec::from_iter(old.iter().map(|item| &item.slug)),
        "cutoff": cutoff,
        "days": days,
        "skippedPinned": pinned.len(),
        "candidates": candidates,
    });
    page(lines.join("\n"), json)
}

/// In days and in words. An item has only a date, so as in Attic `m` is months and no unit is days.
fn age(text: &str) -> Result<(i64, String)> {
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
    let words = match months.map(str::trim) {
        Some("1") => "1 month".to_owned(),
        Some(number) => format!("{number} months"),
        None => count(days, "day"),
    };
    Ok((days as i64, words))
}

/// The item that a file outside the archive holds, with its body.
fn whole(attic: &Attic, slug: &str) -> Result<Item> {
    editable(attic.load(slug, false)?.with_context(|| format!("{slug} has just been moved"))?)
}

pub fn rebuild(home: &Home, attic: &Attic, options: &Options) -> Result<Page> {
    let writer = (!options.has("dry-run")).then(|| Writer::open(home, attic)).transpose()?;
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
        items.iter().filter(|item| old_place(item).is_none()).map(|item| &item.slug).collect();
    let slugs: HashSet<_> = items.iter().map(|item| item.slug.as_str()).collect();
    let dropped = old_lines.keys().filter(|slug| !slugs.contains(*slug)).count();

    let is_applied = writer.is_some();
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
    let text = format!(
        "{} the index of {}: {} added, {dropped} without a file dropped.",
        if is_applied { "Rebuilt" } else { "Would rebuild" },
        count(items.len() as u64, "item"),
        added.len(),
    );
    let json = json!({
        "items": items.len(),
        "added": added.len(),
        "dropped": dropped,
        "applied": is_applied,
        "recovered": added,
    });
    page(text, json)
}
