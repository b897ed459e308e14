//! `review` and `verify`.

use anyhow::Result;
use octet_cli::Output;
use octet_common::{Home, text::count};
use serde::Serialize;

use super::summary::{Judgement, Summary};
use crate::{
    attic::Attic,
    evidence::{self, Evidence, Freshness, Status},
    format::{self, item::Item},
    writer::{Writer, masked, refuse_secrets, today},
};

#[derive(Serialize)]
#[serde(transparent)]
pub struct Review {
    listed: Vec<Doubt>,
    #[serde(skip)]
    doubtful: usize,
    #[serde(skip)]
    items: usize,
}

#[derive(Serialize)]
struct Doubt {
    #[serde(flatten)]
    item: Summary,
    #[serde(flatten)]
    judgement: Judgement,
    why: String,
}

impl Output for Review {
    fn text(&self) -> String {
        let line =
            |it: &Doubt| format!("- {} · {} · {}\n", it.item.handle, it.judgement.status, it.why);
        let lines: String = self.listed.iter().map(line).collect();
        format!("{lines}{} of {} to review.", self.doubtful, count(self.items as u64, "item"))
    }
}

pub fn review(attic: &Attic, limit: usize, all: bool) -> Review {
    let (evidence, items) = (Evidence::new(&attic.project), attic.heads().readable());
    // An item that never recorded any evidence would be on the list for ever.
    let has_evidence = |item: &&Item| {
        all || item.is_flagged() || item.revision().is_some() || !item.list("files").is_empty()
    };
    let judged = items.iter().filter(has_evidence).map(|item| (item, evidence.freshness(item)));
    let mut doubtful: Vec<_> = judged.filter(|(_, it)| it.status < Status::Current).collect();
    doubtful.sort_by_key(|(item, freshness)| (freshness.status, item.list("files").is_empty()));

    let doubt = |(item, freshness): (&Item, Freshness)| Doubt {
        item: Summary::of(attic, item),
        why: masked(&freshness.why),
        judgement: Judgement::of(&evidence, item, freshness),
    };
    Review {
        doubtful: doubtful.len(),
        listed: doubtful.into_iter().take(limit).map(doubt).collect(),
        items: items.len(),
    }
}

pub struct Verify {
    pub name: String,
    pub is_stale: bool,
    pub note: Option<String>,
    pub confidence: Option<&'static str>,
    pub files: Vec<String>,
    pub force: bool,
}

#[derive(Serialize)]
pub struct Verified {
    #[serde(flatten)]
    item: Summary,
    confidence: &'static str,
    revision: Option<String>,
    flagged: bool,
}

impl Output for Verified {
    fn text(&self) -> String {
        self.item.was(verb(self.flagged))
    }
}

fn verb(is_stale: bool) -> &'static str {
    if is_stale { "Flagged" } else { "Verified" }
}

pub fn verify(home: &Home, attic: &Attic, request: &Verify) -> Result<Verified> {
    let (evidence, is_stale) = (Evidence::new(&attic.project), request.is_stale);
    let confidence = request.confidence.unwrap_or(if is_stale { "unverified" } else { "verified" });
    let files = evidence.named(&request.files)?;
    if !request.force {
        let note = request.note.iter().map(|text| ("note", text.as_str()));
        refuse_secrets(note.chain(request.files.iter().map(|text| ("files", text.as_str()))))?;
    }

    let mut writer = Writer::open(home, attic)?;
    let mut item = attic.require(&request.name)?.editable()?;
    item.extend_list("files", files, evidence::MAX_FILES);
    item.set("confidence", confidence);
    if is_stale {
        item.set("freshness", "needs-review");
        item.unset("verified_at");
    } else {
        item.unset("freshness");
        item.set("verified_at", &today());
        evidence.stamp(&mut item);
    }
    if let Some(note) = &request.note {
        item.append(&format!("{} {}", verb(is_stale), today()), &format::plain(note));
    }
    writer.save(&mut item, None)?;
    writer.close()?;
    let revision = item.revision();
    Ok(Verified { item: Summary::of(attic, &item), confidence, revision, flagged: is_stale })
}
