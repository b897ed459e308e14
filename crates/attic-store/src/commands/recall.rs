//! `recall` and `index`. What they print is masked, since anyone may have edited it.

use std::collections::HashMap;

use anyhow::{Context, Result};
use octet_cli::{self as cli, Output};
use octet_common::text::{count, printable_lines};
use octet_search::Query;
use serde::Serialize;
use serde_json::Value;

use super::{
    excerpt,
    summary::{Judgement, Summary},
};
use crate::{
    attic::{Attic, DECISIONS, skipped},
    evidence::{Evidence, Status},
    format::{
        self,
        item::{CONFIDENCES, Item},
    },
    writer::masked,
};

const RUNNERS_UP: usize = 4;
/// Of a longer item, only so much is searched.
const SEARCHED: u64 = 1 << 20;
/// A longer one is printed as a digest.
const WHOLE: usize = 9000;
const LATEST_DECISIONS: usize = 10;

pub struct Recall {
    pub words: String,
    pub grep: Option<String>,
    pub lines: Option<String>,
    pub checks_freshness: bool,
    /// A script gets a long item whole.
    pub is_for_a_reader: bool,
}

#[derive(Serialize)]
pub struct Recalled {
    #[serde(flatten)]
    item: Summary,
    #[serde(flatten)]
    check: Option<Check>,
    body: String,
    also: Vec<Candidate>,
    alternatives: Vec<Candidate>,
    meta: Value,
    /// Its confidence and its type, where they say something.
    #[serde(skip)]
    traits: Vec<&'static str>,
}

#[derive(Serialize)]
struct Check {
    status: &'static str,
    why: String,
    recommendation: Option<String>,
    freshness: Judgement,
}

#[derive(Clone, Serialize)]
#[serde(transparent)]
struct Candidate {
    slug: String,
    #[serde(skip)]
    hook: String,
    #[serde(skip)]
    archived: bool,
}

impl Output for Recalled {
    fn text(&self) -> String {
        let (item, check) = (&self.item, self.check.as_ref());
        let mut facts = Vec::from_iter(item.kind.iter().chain(&item.date).map(String::as_str));
        facts.extend(&self.traits);
        // Where there is no evidence, there is nothing to say about it.
        facts.extend(check.map(|it| it.status).filter(|it| *it != Status::Unknown.name()));

        let mut head = vec![format!("{} · {}", item.handle, item.title), facts.join(" · ")];
        head.extend((!item.files.is_empty()).then(|| format!("Files: {}", item.files.join(", "))));
        head.extend(check.and_then(|it| it.recommendation.clone()));
        let mut text = format!("{}\n\n{}", masked(&head.join("\n")), self.body);
        if !self.also.is_empty() {
            text += "\n\nAlso:";
            text.extend(
                self.also.iter().map(|it| masked(&format!("\n- attic:{} · {}", it.slug, it.hook))),
            );
        }
        text
    }
}

pub fn recall(attic: &Attic, request: &Recall) -> Result<Recalled> {
    if request.words.trim().is_empty() {
        return Err(cli::usage("recall takes a slug or some words"));
    }
    let (item, others) = match attic.get(&request.words)? {
        Some(item) => (item, Vec::new()),
        None => search(attic, &request.words)?,
    };
    let confidence = item.one_of("confidence", &CONFIDENCES);
    let r#type = item.one_of("type", &["failed-approach", "workaround"]);
    Ok(Recalled {
        item: Summary::of(attic, &item),
        body: body(&item, request)?,
        check: request.checks_freshness.then(|| check(attic, &item)),
        also: others.clone(),
        alternatives: others,
        meta: meta(&item),
        traits: confidence.into_iter().chain(r#type).collect(),
    })
}

fn check(attic: &Attic, item: &Item) -> Check {
    let evidence = Evidence::new(&attic.project);
    let freshness = evidence.freshness(item);
    let is_doubtful = freshness.status <= Status::PossiblyStale;
    let why = freshness.why.clone();
    Check {
        status: freshness.status.name(),
        recommendation: is_doubtful.then(|| format!("Check it before you rely on it ({why}).")),
        why,
        freshness: Judgement::of(&evidence, item, freshness),
    }
}

/// The part of the body that was asked for, or that fits.
fn body(item: &Item, request: &Recall) -> Result<String> {
    let (lines, pattern) = (request.lines.as_deref(), request.grep.as_deref());
    let (is_output, is_for_a_reader) = (item.kind() == "output", request.is_for_a_reader);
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

fn search(attic: &Attic, words: &str) -> Result<(Item, Vec<Candidate>)> {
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
        (query.tally(&weighted), Candidate { slug: item.slug, hook, archived: item.archived })
    });
    let (tallies, items): (Vec<_>, Vec<_>) = tallied.readable().into_iter().unzip();

    let mut hits = octet_search::rank(&tallies);
    // What has been archived has to match clearly better.
    hits.iter_mut().filter(|hit| items[hit.index].archived).for_each(|hit| hit.score *= 0.7);
    hits.sort_by(|a, b| b.score.total_cmp(&a.score));

    let mut ranked = hits.iter().map(|hit| &items[hit.index]);
    let load =
        |it: &Candidate| attic.load(&it.slug, it.archived).inspect_err(skipped).ok().flatten();
    let best = ranked.find_map(load);
    let best = best.with_context(|| format!("nothing in the attic matches {words:?}"))?;
    Ok((best, ranked.take(RUNNERS_UP).cloned().collect()))
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Listing {
    count: usize,
    items: Vec<Line>,
    decisions: Vec<String>,
    counts: Counts,
    recent_decisions: Vec<String>,
}

#[derive(Serialize)]
struct Line {
    slug: String,
    label: String,
    kind: String,
    hook: String,
}

#[derive(Serialize)]
struct Counts {
    items: u64,
    decisions: u64,
}

impl Output for Listing {
    fn text(&self) -> String {
        let Counts { items, decisions } = self.counts;
        let mut text = format!("{}, {}", count(items, "item"), count(decisions, "decision"));
        for Line { slug, kind, hook, .. } in &self.items {
            text += &format!("\n- attic:{slug} · {kind} · {hook}");
        }
        if !self.decisions.is_empty() {
            text += &format!("\n\nLatest decisions:\n{}", self.decisions.join("\n"));
        }
        text
    }
}

pub fn index(attic: &Attic, limit: usize) -> Result<Listing> {
    let index = attic.index()?;
    let entries: Vec<_> = index.entries().collect();
    let log = masked(&attic.text(DECISIONS).inspect_err(skipped).unwrap_or_default());
    let decisions: Vec<_> =
        log.lines().filter_map(format::bullet).map(|text| format!("- {text}")).collect();
    let latest = &decisions[decisions.len().saturating_sub(LATEST_DECISIONS)..];
    let lines = entries[entries.len().saturating_sub(limit)..].iter().map(|entry| Line {
        slug: entry.slug.into(),
        label: entry.slug.into(),
        kind: entry.kind.into(),
        hook: masked(entry.hook),
    });
    Ok(Listing {
        count: entries.len(),
        items: lines.collect(),
        decisions: latest.to_vec(),
        counts: Counts { items: entries.len() as u64, decisions: decisions.len() as u64 },
        recent_decisions: latest.to_vec(),
    })
}
