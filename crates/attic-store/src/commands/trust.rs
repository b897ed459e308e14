//! `review` and `verify`.

use anyhow::Result;
use octet_common::{Home, text::count};

use super::{Page, fields, one_of, page, stash};
use crate::{
    attic::Attic,
    evidence::{self, Judge, Status},
    format::{self, item::CONFIDENCES},
    options::Options,
    writer::{Writer, refuse_secrets, today},
};

pub fn review(attic: &Attic, options: &Options) -> Result<Page> {
    let (judge, items) = (Judge::new(&attic.project), attic.heads(false)?);
    // An item that never recorded any evidence would be on the list for ever.
    let has_evidence = |item: &&format::item::Item| {
        options.has("all")
            || item.is_flagged()
            || ["revision", "files"].iter().any(|key| item.get(key).is_some())
    };
    let mut doubtful: Vec<_> =
        items.iter().filter(has_evidence).map(|item| (judge.status(item), item)).collect();
    doubtful.retain(|((status, _), _)| *status < Status::Current);
    doubtful.sort_by_key(|((status, _), item)| (*status, item.get("files").is_none()));
    let (mut lines, mut json) = (Vec::new(), Vec::new());
    for ((status, why), item) in doubtful.iter().take(options.number("limit")?.unwrap_or(20)) {
        lines.push(format!("- attic:{} · {} · {why}", item.slug, status.name()));
        let mut row = fields(attic, item);
        (row["status"], row["why"]) = (status.name().into(), why.as_str().into());
        json.push(row);
    }
    lines.push(format!("{} of {} to review.", doubtful.len(), count(items.len() as u64, "item")));
    page(lines.join("\n"), json.into())
}

pub fn verify(home: &Home, attic: &Attic, options: &Options) -> Result<Page> {
    let (is_stale, note) = (options.has("stale"), options.get("note"));
    let confidence = one_of(options, "confidence", &CONFIDENCES)?;
    let files = options
        .list("files")
        .map(|path| evidence::relative(&attic.project, path))
        .collect::<Result<Vec<_>>>()?;
    if !options.has("force") {
        refuse_secrets(
            ["note", "files"]
                .into_iter()
                .flat_map(|name| options.all(name).map(move |text| (name, text))),
        )?;
    }
    let mut writer = Writer::open(home, attic)?;
    let mut item = attic.require(options.name()?)?;
    if options.has("files") {
        item.unset("files");
        stash::add(&mut item, "files", files, evidence::MAX_FILES);
    }
    item.set("confidence", confidence.unwrap_or(if is_stale { "unverified" } else { "verified" }));
    if is_stale {
        item.set("freshness", "needs-review");
    } else {
        item.unset("freshness");
        item.set("verified_at", &today());
        evidence::stamp(&attic.project, &mut item);
    }
    let verb = if is_stale { "Flagged" } else { "Verified" };
    note.inspect(|note| item.append(&format!("{verb} {}", today()), &format::plain(note)));
    writer.save(&mut item, None)?;
    writer.close()?;
    page(format!("{verb} `attic:{}`", item.slug), fields(attic, &item))
}
