//! `recall` and `index`. What they print is masked, since anyone may have edited it.

use std::collections::HashMap;

use anyhow::{Context, Result};
use octet_common::{cli, text::count};
use octet_search::Query;
use octet_secrets::mask;
use serde_json::json;

use super::{Page, excerpt, fields, page};
use crate::{
    attic::{Attic, DECISIONS},
    evidence::{Judge, Status},
    format::item::Item,
    options::Options,
};

const RUNNERS_UP: usize = 4;
/// Of a longer item, only so much is searched.
const SEARCHED: u64 = 1 << 20;
/// A longer one is printed as a digest.
const WHOLE: usize = 9000;

pub fn recall(attic: &Attic, options: &Options) -> Result<Page> {
    let words = options.words.join(" ");
    if words.trim().is_empty() {
        return Err(cli::usage("recall takes a slug or some words"));
    }
    let (item, others) = match attic.get(&words)? {
        Some(item) => (item, Vec::new()),
        None => search(attic, &words)?,
    };
    // Output that was stashed again has been superseded, and its failures are not today's.
    let earlier = if item.kind() == "output" { item.lines_before_last_update() } else { 0 };
    let newest = format!("{}-", earlier + 1);
    let mut body = match (options.get("lines"), options.get("grep")) {
        (None, None)
            if item.body.len() > WHOLE && item.kind() == "output" && !options.has("json") =>
        {
            excerpt::digest(&mask(&item.body).0, earlier)
        }
        (None, None) => mask(&item.body).0,
        (lines, pattern) => {
            mask(&excerpt::select(&item.body, lines.unwrap_or(&newest), pattern)?).0
        }
    };
    if earlier > 0 && !options.has("lines") && (options.has("grep") || !options.has("json")) {
        body += &format!(
            "\n[The newest run starts at line {}. --lines 1-{earlier} has the earlier ones.]",
            earlier + 1
        );
    }
    let mut json = fields(attic, &item);
    let mut facts =
        Vec::from_iter(["kind", "date", "confidence"].into_iter().filter_map(|key| item.get(key)));
    facts.extend(item.get("type").filter(|it| ["failed-approach", "workaround"].contains(it)));
    let mut warning = String::new();
    if !options.has("no-freshness") {
        let (status, why) = Judge::new(&attic.project).status(&item);
        // Where there is no evidence, there is nothing to say about it.
        facts.extend(Some(status.name()).filter(|name| *name != "unknown"));
        if status <= Status::PossiblyStale {
            warning = format!("\nCheck it before you rely on it ({why}).");
        }
        (json["status"], json["why"]) = (status.name().into(), why.into());
    }
    let files = Some(item.list("files").join(", "))
        .filter(|it| !it.is_empty())
        .map(|it| format!("\nFiles: {it}"));
    let head = format!(
        "attic:{} · {}\n{}{}{warning}",
        item.slug,
        item.title(),
        facts.join(" · "),
        files.unwrap_or_default()
    );
    let rest: String =
        others.iter().map(|(slug, hook)| format!("\n- attic:{slug} · {hook}")).collect();
    let rest = if rest.is_empty() { rest } else { format!("\n\nAlso:{}", mask(&rest).0) };
    let text = format!("{}\n\n{body}{rest}", mask(&head).0);
    (json["body"], json["also"]) =
        (body.into(), others.into_iter().map(|(slug, _)| slug).collect());
    page(text, json)
}

/// The best item, and the slugs and hooks of the next.
fn search(attic: &Attic, words: &str) -> Result<(Item, Vec<(String, String)>)> {
    let (query, index) = (Query::new(words), attic.index()?);
    let lines: HashMap<_, _> = index.entries().map(|entry| (entry.slug, entry)).collect();
    let tallied = attic.scan(true, SEARCHED, |item| {
        let hook =
            lines.get(&*item.slug).map(|it| it.hook).or(item.get("hook")).unwrap_or_default();
        let [tags, files] = ["tags", "files"].map(|key| item.get(key).unwrap_or_default());
        let weighted = [
            (3.0, &*item.slug),
            (3.0, item.title()),
            (2.0, hook),
            (2.0, tags),
            (1.0, files),
            (1.0, &item.body),
        ];
        (query.tally(&weighted), (item.slug.clone(), item.archived))
    })?;
    let (tallies, names): (Vec<_>, Vec<_>) = tallied.into_iter().unzip();
    let mut hits = query.rank(&tallies);
    // What has been archived has to match clearly better.
    hits.iter_mut().filter(|hit| names[hit.index].1).for_each(|hit| hit.score *= 0.7);
    hits.sort_by(|a, b| b.score.total_cmp(&a.score));
    let load = |hit: &octet_search::Hit| {
        let (slug, archived) = &names[hit.index];
        Ok(Item::parse(
            slug,
            *archived,
            &attic.text(&attic.path(slug, *archived))?.unwrap_or_default(),
        ))
    };
    let best =
        load(hits.first().with_context(|| format!("nothing in the attic matches {words:?}"))?)?;
    let others = hits.iter().skip(1).take(RUNNERS_UP).flat_map(|hit| load(hit) as Result<Item>);
    Ok((
        best,
        others
            .map(|item| (item.slug.clone(), item.hook(lines.get(&*item.slug).copied())))
            .collect(),
    ))
}

pub fn index(attic: &Attic, options: &Options) -> Result<Page> {
    let index = attic.index()?;
    let entries: Vec<_> = index.entries().collect();
    let shown =
        &entries[entries.len().saturating_sub(options.number("limit")?.unwrap_or(usize::MAX))..];
    let log = mask(&attic.text(&attic.root.join(DECISIONS))?.unwrap_or_default()).0;
    let decisions: Vec<_> = log.lines().filter(|line| line.starts_with("- ")).collect();
    let latest = &decisions[decisions.len().saturating_sub(10)..];

    let mut lines = vec![format!(
        "{}, {}",
        count(entries.len() as u64, "item"),
        count(decisions.len() as u64, "decision")
    )];
    lines.extend(
        shown.iter().map(|it| format!("- attic:{} · {} · {}", it.slug, it.kind, mask(it.hook).0)),
    );
    lines.extend(
        (!latest.is_empty()).then(|| format!("\nLatest decisions:\n{}", latest.join("\n"))),
    );
    let items = Vec::from_iter(
        shown.iter().map(|it| json!({"slug": it.slug, "kind": it.kind, "hook": mask(it.hook).0})),
    );
    page(lines.join("\n"), json!({"count": entries.len(), "items": items, "decisions": latest}))
}
