//! `review` and `verify`.

use anyhow::Result;
use octet_common::{Home, text::count};
use serde_json::json;

use super::{Page, editable, extend, fields, freshness_fields, one_of, page, stash};
use crate::{
    attic::Attic,
    evidence::{self, Evidence, Status},
    format::{
        self,
        item::{CONFIDENCES, Item},
    },
    options::Options,
    writer::{Writer, masked, refuse_secrets, today},
};

pub fn review(attic: &Attic, options: &Options) -> Result<Page> {
    let (evidence, items) = (Evidence::new(&attic.project), attic.heads().readable());
    // An item that never recorded any evidence would be on the list for ever.
    let has_evidence = |item: &&Item| {
        options.has("all")
            || item.is_flagged()
            || item.revision().is_some()
            || !item.list("files").is_empty()
    };
    let judged = items.iter().filter(has_evidence).map(|item| (item, evidence.freshness(item)));
    let mut doubtful: Vec<_> = judged.filter(|(_, it)| it.status < Status::Current).collect();
    doubtful.sort_by_key(|(item, freshness)| (freshness.status, item.list("files").is_empty()));

    let (mut lines, mut rows) = (Vec::new(), Vec::new());
    for (item, freshness) in doubtful.iter().take(options.number("limit")?.unwrap_or(20)) {
        let (status, why) = (freshness.status.name(), masked(&freshness.why));
        lines.push(format!("- attic:{} · {status} · {why}", item.slug));
        let mut row = fields(attic, item);
        extend(&mut row, freshness_fields(&evidence, item, freshness));
        row["why"] = why.into();
        rows.push(row);
    }
    lines.push(format!("{} of {} to review.", doubtful.len(), count(items.len() as u64, "item")));
    page(lines.join("\n"), rows.into())
}

pub fn verify(home: &Home, attic: &Attic, options: &Options) -> Result<Page> {
    let evidence = Evidence::new(&attic.project);
    let is_stale = options.has("stale");
    let confidence = one_of(options, "confidence", &CONFIDENCES)?;
    let confidence = confidence.unwrap_or(if is_stale { "unverified" } else { "verified" });
    let files = stash::named_files(&evidence, options)?;
    if !options.has("force") {
        let texts = |name| options.all(name).map(move |text| (name, text));
        refuse_secrets(texts("note").chain(texts("files")))?;
    }

    let mut writer = Writer::open(home, attic)?;
    let mut item = editable(attic.require(options.name()?)?)?;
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
    let verb = if is_stale { "Flagged" } else { "Verified" };
    if let Some(note) = options.get("note") {
        item.append(&format!("{verb} {}", today()), &format::plain(note));
    }
    writer.save(&mut item, None)?;
    writer.close()?;

    let mut json = fields(attic, &item);
    let trust = json!({"confidence": confidence, "revision": item.revision(), "flagged": is_stale});
    extend(&mut json, trust);
    page(format!("{verb} `attic:{}`", item.slug), json)
}
