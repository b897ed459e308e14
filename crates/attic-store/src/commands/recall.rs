//! `recall` and `index`. What they print is masked, since anyone may have edited it.

use std::collections::HashMap;

use anyhow::{Context, Result};
use octet_cli as cli;
use octet_common::text::{count, printable_lines};
use octet_search::Query;
use serde_json::{Value, json};

use super::{Page, excerpt, extend, fields, freshness_fields, page};
use crate::{
    attic::{Attic, DECISIONS, skipped},
    evidence::{Evidence, Status},
    format::{
        self,
        item::{CONFIDENCES, Item},
    },
    options::Options,
    writer::masked,
};

const RUNNERS_UP: usize = 4;
/// Of a longer item, only so much is searched.
const SEARCHED: u64 = 1 << 20;
/// A longer one is printed as a digest.
const WHOLE: usize = 9000;
const LATEST_DECISIONS: usize = 10;

#[derive(Clone)]
struct RunnerUp {
    slug: String,
    hook: String,
}

pub fn recall(attic: &Attic, options: &Options) -> Result<Page> {
    let words = options.words.join(" ");
    if words.trim().is_empty() {
        return Err(cli::usage("recall takes a slug or some words"));
    }
    let (item, others) = match attic.get(&words)? {
        Some(item) => (item, Vec::new()),
        None => search(attic, &words)?,
    };
    let body = body(&item, options)?;
    let mut json = fields(attic, &item);

    let known_facts = [
        item.word("kind"),
        item.word("date"),
        item.one_of("confidence", &CONFIDENCES).map(str::to_owned),
        item.one_of("type", &["failed-approach", "workaround"]).map(str::to_owned),
    ];
    let mut facts: Vec<_> = known_facts.into_iter().flatten().collect();
    let files = item.list("files").join(", ");
    let mut details = Vec::from_iter((!files.is_empty()).then(|| format!("Files: {files}")));
    if !options.has("no-freshness") {
        let evidence = Evidence::new(&attic.project);
        let freshness = evidence.freshness(&item);
        let (status, why) = (freshness.status, &freshness.why);
        // Where there is no evidence, there is nothing to say about it.
        facts.extend((status != Status::Unknown).then(|| status.name().to_owned()));
        let warning = (status <= Status::PossiblyStale)
            .then(|| format!("Check it before you rely on it ({why})."));
        extend(&mut json, json!({"status": status.name(), "why": why, "recommendation": warning}));
        json["freshness"] = freshness_fields(&evidence, &item, &freshness);
        details.extend(warning);
    }

    let mut head = vec![format!("attic:{} · {}", item.slug, item.title()), facts.join(" · ")];
    head.extend(details);
    let mut text = format!("{}\n\n{body}", masked(&head.join("\n")));
    if !others.is_empty() {
        text += "\n\nAlso:";
        text.extend(
            others.iter().map(|it| masked(&format!("\n- attic:{} · {}", it.slug, it.hook))),
        );
    }
    let also: Vec<_> = others.iter().map(|other| &other.slug).collect();
    extend(
        &mut json,
        json!({"body": body, "also": also, "alternatives": also, "meta": meta(&item)}),
    );
    page(text, json)
}

/// The part of the body that was asked for, or that fits.
fn body(item: &Item, options: &Options) -> Result<String> {
    let (lines, pattern) = (options.get("lines"), options.get("grep"));
    let (is_output, is_for_a_reader) = (item.kind() == "output", !options.has("json"));
    // Output that was stashed again has been superseded, and its failures are not today's.
    let earlier = if is_output { item.lines_before_last_update() } else { 0 };
    let newest = earlier + 1;
    // Masked first: a search or a range of lines could otherwise take a credential apart.
    let whole = octet_secrets::mask_keeping_lines(&printable_lines(&item.body));

    let mut body = if lines.is_some() || pattern.is_some() {
        excerpt::select(&whole, lines.unwrap_or(&format!("{newest}-")), pattern)?
    } else if is_output && is_for_a_reader && whole.len() > WHOLE {
        excerpt::digest(&whole, earlier)
    } else {
        masked(&item.body)
    };
    if earlier > 0 && lines.is_none() && (pattern.is_some() || is_for_a_reader) {
        body += &format!(
            "\n[The newest run starts at line {newest}. --lines 1-{earlier} has the earlier ones.]"
        );
    }
    Ok(body)
}

/// The front matter as Attic gives it: texts, and lists of them.
fn meta(item: &Item) -> Value {
    let field = |key: &str| {
        let key = key.to_lowercase();
        let value = match key.as_str() {
            "tags" | "files" | "commands" | "hashes" => {
                item.list(&key).iter().map(|text| masked(text)).collect()
            }
            _ => Value::from(masked(&item.get(&key).unwrap_or_default())),
        };
        (key, value)
    };
    item.keys().map(field).collect()
}

fn search(attic: &Attic, words: &str) -> Result<(Item, Vec<RunnerUp>)> {
    let (query, index) = (Query::new(words), attic.index_or_empty());
    let lines: HashMap<_, _> = index.entries().map(|entry| (entry.slug, entry)).collect();
    let tallied = attic.scan(true, SEARCHED, |item| {
        let hook = item.hook(lines.get(&*item.slug).copied());
        let [tags, files] = ["tags", "files"].map(|key| item.list(key).join(" "));
        let weighted = [
            (3.0, &*item.slug),
            (3.0, &item.title()),
            (2.0, &hook),
            (2.0, &tags),
            (1.0, &files),
            (1.0, &item.body),
        ];
        (query.tally(&weighted), (RunnerUp { slug: item.slug, hook }, item.archived))
    });
    let (tallies, items): (Vec<_>, Vec<_>) = tallied.readable().into_iter().unzip();

    let mut hits = query.rank(&tallies);
    // What has been archived has to match clearly better.
    hits.iter_mut().filter(|hit| items[hit.index].1).for_each(|hit| hit.score *= 0.7);
    hits.sort_by(|a, b| b.score.total_cmp(&a.score));

    let mut ranked = hits.iter().map(|hit| &items[hit.index]);
    let load = |(it, archived): &(RunnerUp, bool)| {
        attic.load(&it.slug, *archived).inspect_err(skipped).ok().flatten()
    };
    let best = ranked.find_map(load);
    let best = best.with_context(|| format!("nothing in the attic matches {words:?}"))?;
    Ok((best, ranked.take(RUNNERS_UP).map(|(other, _)| other.clone()).collect()))
}

pub fn index(attic: &Attic, options: &Options) -> Result<Page> {
    let index = attic.index()?;
    let entries: Vec<_> = index.entries().collect();
    let limit = options.number("limit")?.unwrap_or(usize::MAX);
    let log = masked(&attic.text(DECISIONS).inspect_err(skipped).unwrap_or_default());
    let decisions: Vec<_> =
        log.lines().filter_map(format::bullet).map(|text| format!("- {text}")).collect();
    let latest = &decisions[decisions.len().saturating_sub(LATEST_DECISIONS)..];

    let counts = [count(entries.len() as u64, "item"), count(decisions.len() as u64, "decision")];
    let (mut lines, mut items) = (vec![counts.join(", ")], Vec::new());
    for entry in &entries[entries.len().saturating_sub(limit)..] {
        let (slug, kind, hook) = (entry.slug, entry.kind, masked(entry.hook));
        lines.push(format!("- attic:{slug} · {kind} · {hook}"));
        items.push(json!({"slug": slug, "label": slug, "kind": kind, "hook": hook}));
    }
    if !latest.is_empty() {
        lines.push(format!("\nLatest decisions:\n{}", latest.join("\n")));
    }
    let json = json!({
        "count": entries.len(),
        "items": items,
        "decisions": latest,
        "counts": {"items": entries.len(), "decisions": decisions.len()},
        "recentDecisions": latest,
    });
    page(lines.join("\n"), json)
}
