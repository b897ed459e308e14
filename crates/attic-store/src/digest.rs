//! The part of the index that a session is given.
//!
//! Pins are in the items, and reading them all would make a session's start slower with each one. So
//! the digest is kept in `state/` until the index or the list of items changes.

use std::{
    collections::{BTreeMap, BTreeSet},
    time::SystemTime,
};

use anyhow::Result;
use octet_common::{
    Home,
    text::{clip, printable},
};
use octet_session::state::{Record, kinds};
use serde::{Deserialize, Serialize};

use crate::{
    attic::{Attic, INDEX},
    format::{
        self,
        index::{Entry, Index},
        item::Item,
    },
};

/// Of 6 KB and 120 lines, what the headings and the count of the rest leave.
const ROOM: Room = Room { bytes: 6144 - 320, lines: 120 - 4 };

struct Room {
    bytes: usize,
    lines: usize,
}

impl Room {
    /// Uses up the room for a line, if there is any.
    fn admits(&mut self, line: &str) -> bool {
        let fits = self.lines > 0 && line.len() < self.bytes;
        if fits {
            self.bytes -= line.len() + 1;
            self.lines -= 1;
        }
        fits
    }
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Marks {
    pinned: BTreeSet<String>,
    flagged: BTreeSet<String>,
}

impl Marks {
    pub fn of(items: &[Item]) -> Marks {
        let mut marks = Marks::default();
        items.iter().filter(|item| !item.archived).for_each(|item| marks.take(item));
        marks
    }

    pub fn take(&mut self, item: &Item) {
        for (set, is_in) in
            [(&mut self.pinned, item.is_pinned()), (&mut self.flagged, item.is_flagged())]
        {
            _ = if is_in { set.insert(item.slug.clone()) } else { set.remove(&item.slug) };
        }
    }
}

type Stamp = [Option<(SystemTime, u64)>; 2];

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
struct Kept<T> {
    stamp: Stamp,
    value: T,
}

fn stamp(attic: &Attic) -> Stamp {
    [attic.root.join(INDEX), attic.shelf(false)]
        .map(|path| path.metadata().and_then(|it| Ok((it.modified()?, it.len()))).ok())
}

fn record<'a, T>(home: &'a Home, attic: &Attic, part: &str) -> Record<'a, Kept<T>>
where
    T: Clone + Default + PartialEq + Serialize + serde::de::DeserializeOwned,
{
    kinds::ATTIC_DIGEST.of(home, &attic.root).part(part).record()
}

pub fn marks(home: &Home, attic: &Attic) -> Option<Marks> {
    let kept = record::<Option<Marks>>(home, attic, "marks").load();
    kept.value.filter(|_| kept.stamp == stamp(attic))
}

/// In a sandbox this fails, and the next session's start does the work.
pub fn remember(home: &Home, attic: &Attic, index: &Index, marks: Option<Marks>) {
    if let Some(marks) = marks {
        keep(home, attic, stamp(attic), index, marks);
    }
}

fn keep(home: &Home, attic: &Attic, stamp: Stamp, index: &Index, marks: Marks) -> String {
    let text = octet_secrets::mask(&render(index, &marks)).0;
    let _ = record(home, attic, "digest").store(Kept { stamp, value: Some(text.clone()) });
    let _ = record(home, attic, "marks").store(Kept { stamp, value: Some(marks) });
    text
}

pub fn text(home: &Home, attic: &Attic) -> Result<String> {
    let (kept, stamp) = (record::<Option<String>>(home, attic, "digest").load(), stamp(attic));
    if let Some(text) = kept.value.filter(|_| kept.stamp == stamp) {
        return Ok(text);
    }
    attic.check()?;
    Ok(keep(home, attic, stamp, &attic.index()?, Marks::of(&attic.heads().found)))
}

/// Pins come first, but leave a quarter of the room to the newest of the others.
fn render(index: &Index, marks: &Marks) -> String {
    let (pinned, recent): (Vec<_>, Vec<_>) =
        index.entries().rev().partition(|it| marks.pinned.contains(it.slug));
    let line = |Entry { slug, kind, hook }: &Entry| {
        let flag = if marks.flagged.contains(*slug) { " (needs review)" } else { "" };
        printable(&format!(
            "- {} · {} · {}{flag}",
            clip(slug, 80),
            clip(kind, 12),
            format::hook(hook)
        ))
    };
    let take = |entries: &[Entry], room: &mut Room| -> Vec<String> {
        entries.iter().map(line).take_while(|line| room.admits(line)).collect()
    };
    let mut room = Room { bytes: ROOM.bytes / 4, lines: ROOM.lines / 4 };
    let mut newest = take(&recent, &mut room);
    room.bytes += ROOM.bytes - ROOM.bytes / 4;
    room.lines += ROOM.lines - ROOM.lines / 4;
    let pins = take(&pinned, &mut room);
    newest.append(&mut take(&recent[newest.len()..], &mut room));

    let mut kinds = BTreeMap::<_, usize>::new();
    let rest = pinned[pins.len()..]
        .iter()
        .map(|_| "pinned")
        .chain(recent[newest.len()..].iter().map(|it| it.kind));
    rest.for_each(|kind| *kinds.entry(kind).or_default() += 1);
    let mut kinds = Vec::from_iter(kinds);
    kinds.sort_by_key(|(kind, count)| (*kind != "pinned", usize::MAX - count));
    let mut lines = Vec::new();
    for (heading, block) in
        [("Pinned:", pins), ("Recent:", newest)].into_iter().filter(|(_, block)| !block.is_empty())
    {
        lines.extend([heading.to_owned()].into_iter().chain(block));
    }
    if !kinds.is_empty() {
        let total: usize = kinds.iter().map(|(_, count)| count).sum();
        let counts = kinds
            .iter()
            .take(6)
            .map(|(kind, count)| format!(" {}({count})", printable(&clip(kind, 8))));
        lines.push(format!(
            "+ {total} older item(s) not shown:{}. Recall finds them.",
            String::from_iter(counts)
        ));
    }
    lines.join("\n")
}
