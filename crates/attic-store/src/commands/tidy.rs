//! `pin`, `archive`, `prune` and `rebuild`. None of them deletes an item.

use std::collections::HashMap;

use anyhow::{Context, Result};
use octet_common::{Home, Timestamp, text::count};
use serde_json::json;

use super::{Page, fields, page};
use crate::{attic::Attic, digest::Marks, format::index::Entry, options::Options, writer::Writer};

pub fn pin(home: &Home, attic: &Attic, options: &Options) -> Result<Page> {
    let mut writer = Writer::open(home, attic)?;
    let mut item = attic.require(options.name()?)?;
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
    let mut item = attic.require(options.name()?)?;
    writer.shift(&mut item, !options.has("restore"))?;
    writer.close()?;
    let verb = if item.archived { "Archived" } else { "Restored" };
    page(format!("{verb} `attic:{}`", item.slug), fields(attic, &item))
}

pub fn prune(home: &Home, attic: &Attic, options: &Options) -> Result<Page> {
    let age = options.get("older-than").unwrap_or("90d").trim().to_lowercase();
    let units = [('d', 1), ('w', 7), ('m', 30), ('y', 365)];
    let (number, unit) = units
        .iter()
        .find_map(|(letter, days)| Some((age.strip_suffix(*letter)?, *days)))
        .unwrap_or((&age, 1));
    let days = i64::from(
        number.parse::<u16>().context("--older-than takes an age such as 90d, 6w, 3m or 1y")?,
    ) * unit;
    let limit =
        Timestamp::from_unix(Timestamp::now().unix() - days * 86_400).utc().date().to_string();

    let mut writer = options.has("apply").then(|| Writer::open(home, attic)).transpose()?;
    let mut old = attic.heads(false)?;
    old.retain(|item| {
        let is_old =
            item.get("date").is_some_and(|date| super::validate::is_date(date) && *date < *limit);
        is_old && !item.is_pinned() && options.get("kind").is_none_or(|kind| item.is("kind", kind))
    });
    let mut lines = Vec::from_iter(old.iter().map(|it| {
        format!("- attic:{} · {} · {}", it.slug, it.kind(), it.get("date").unwrap_or_default())
    }));
    if let Some(writer) = &mut writer {
        old.iter().try_for_each(|item| writer.shift(&mut attic.require(&item.slug)?, true))?;
    }
    let (number, applied) =
        (count(old.len() as u64, "item"), writer.map(Writer::close).transpose()?.is_some());
    lines.push(if applied {
        format!("Archived {number}.")
    } else {
        format!("{number} older than {age}. --apply archives them.")
    });
    page(
        lines.join("\n"),
        json!({"applied": applied, "slugs": Vec::from_iter(old.iter().map(|it| &it.slug))}),
    )
}

pub fn rebuild(home: &Home, attic: &Attic, options: &Options) -> Result<Page> {
    let writer = (!options.has("dry-run")).then(|| Writer::open(home, attic)).transpose()?;
    let (old, mut items) = (attic.index()?, attic.heads(false)?);
    let lines: HashMap<_, _> =
        old.entries().enumerate().map(|(place, entry)| (entry.slug, (place, entry))).collect();
    let line = |slug: &str| lines.get(slug).copied();
    // Within a day, the order of the old index is all that says which is newer.
    items.sort_by_cached_key(|item| {
        (item.get("date").map(str::to_owned), line(&item.slug).map_or(usize::MAX, |it| it.0))
    });
    let hooks = Vec::from_iter(items.iter().map(|item| item.hook(line(&item.slug).map(|it| it.1))));
    let entries = items.iter().zip(&hooks).map(|(item, hook)| Entry {
        slug: &item.slug,
        kind: item.kind(),
        hook,
    });
    let new = old.with_only(entries.map(|entry| entry.to_string()));
    let added = items.iter().filter(|item| line(&item.slug).is_none()).count();
    let dropped = lines.len() + added - items.len();

    let verb = if writer.is_some() { "Rebuilt" } else { "Would rebuild" };
    if let Some(mut writer) = writer {
        writer.marks = Some(Marks::of(&items));
        // Attic keeps a hook only in the index, where the next accident would lose it.
        for (head, hook) in
            items.iter().zip(&hooks).filter(|(item, hook)| item.hook(None) != **hook)
        {
            let mut item = attic.require(&head.slug)?;
            item.set("hook", hook);
            writer.write(&item)?;
        }
        writer.index = new;
        writer.sweep();
        writer.close()?;
    }
    let text = format!(
        "{verb} the index of {}: {added} added, {dropped} without a file dropped.",
        count(items.len() as u64, "item")
    );
    page(text, json!({"items": items.len(), "added": added, "dropped": dropped}))
}
