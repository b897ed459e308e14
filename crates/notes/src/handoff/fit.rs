//! Fitting sections into a number of bytes, and saying what that cut.

use std::{cmp::Reverse, collections::BTreeMap};

use octet_common::text;

use super::outline;

/// Kept back for the section that names the cuts.
const FOOTER: usize = 360;
/// The most that one item of several may take, and the least worth showing of one.
const ITEM: usize = 420;
const SCRAP: usize = 80;

/// What stays of a section that is too long.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Keep {
    /// The start of one quoted text.
    Start,
    /// Its start and more of its end, where a failed command says most.
    Ends,
    /// The heading and the start of each of a quoted text's parts.
    Outline,
    /// The first items of a list.
    First,
    Last,
    /// The last of some quoted texts, and of those most of the very last.
    LastQuoted,
}

pub struct Section {
    pub heading: &'static str,
    pub weight: usize,
    /// It gets no more bytes than this, even where there is room.
    pub most: usize,
    pub keep: Keep,
    pub items: Vec<String>,
    /// If it is given, for each item of a list: the higher, the longer it stays.
    pub firmness: Vec<u8>,
    /// Items that were left out beforehand, and whether any were shortened.
    pub skipped: usize,
    pub was_cut: bool,
    /// Our own words before the items, and after them if any were cut.
    pub lead: String,
    pub if_cut: String,
    pub is_shown: bool,
}

impl Section {
    pub fn new(
        heading: &'static str,
        weight: usize,
        keep: Keep,
        items: impl IntoIterator<Item = String>,
    ) -> Section {
        let is_list = matches!(keep, Keep::First | Keep::Last);
        let items = items.into_iter().map(|item| if is_list { item } else { quote(&item) });
        let items: Vec<_> = items.filter(|item| !item.is_empty()).collect();
        let (lead, if_cut, is_shown) = (String::new(), String::new(), !items.is_empty());
        Section {
            heading,
            weight,
            most: usize::MAX,
            keep,
            items,
            firmness: Vec::new(),
            skipped: 0,
            was_cut: false,
            lead,
            if_cut,
            is_shown,
        }
    }

    pub fn shown_if_empty(self) -> Section {
        Section { is_shown: true, ..self }
    }

    fn frame(&self) -> usize {
        self.heading.len() + self.lead.len() + self.if_cut.len() + 8
    }

    fn need(&self) -> usize {
        self.items.iter().map(|item| item.len() + 2).sum()
    }

    /// The items that fit, and what was cut if anything.
    fn fit(&self, room: usize) -> (Vec<String>, Option<String>) {
        if self.need() <= room && self.skipped == 0 && !self.was_cut {
            return (self.items.clone(), None);
        }
        if self.keep == Keep::Outline {
            return (fit_outline(&self.items, room), Some("shortened".into()));
        }
        let from_end = matches!(self.keep, Keep::Last | Keep::LastQuoted);
        let mut order = Vec::from_iter(0..self.items.len());
        if from_end {
            order.reverse();
        }
        order.sort_by_key(|index| Reverse(self.firmness.get(*index)));
        let (mut kept, mut left) = (BTreeMap::new(), room);
        for &index in &order {
            let item = &self.items[index];
            let most = match (order.len() - kept.len(), self.keep, kept.len()) {
                (1, ..) => left,
                (_, Keep::LastQuoted, 0) => left * 2 / 3,
                _ => left.min(ITEM.max(room / order.len())),
            };
            if item.len() + 2 > most && most < SCRAP {
                break;
            }
            let text = shorten(item, most - 2, matches!(self.keep, Keep::Ends | Keep::LastQuoted));
            left -= text.len() + 2;
            kept.insert(index, text);
        }
        let cut = match order.len() + self.skipped - kept.len() {
            0 => "shortened".to_owned(),
            _ if kept.is_empty() => "left out".to_owned(),
            dropped => format!("{dropped} {}", if from_end { "earlier" } else { "more" }),
        };
        (kept.into_values().collect(), Some(cut))
    }
}

/// Each part gets its heading, and an equal share of the rest, which a short part passes on.
/// If not even the headings fit, the first parts go whole: what is pending comes last.
fn fit_outline(mut parts: &[String], room: usize) -> Vec<String> {
    let stub = |part: &String| {
        let heading = outline::heading(part.trim_start_matches("> "));
        let stub = heading.map_or("> […]".to_owned(), |heading| format!("> {heading} […]"));
        if stub.len() < part.len() { stub } else { part.clone() }
    };
    let size = |parts: &[String]| parts.iter().map(|part| stub(part).len() + 2).sum::<usize>();
    parts = &parts[parts.len().saturating_sub(room / "> […]".len())..];
    while size(parts) > room {
        parts = &parts[1..];
    }

    let mut left = room - size(parts);
    let mut kept: Vec<String> = parts.iter().map(stub).collect();
    let mut shortest_first: Vec<usize> = (0..parts.len()).collect();
    shortest_first.sort_by_key(|&index| parts[index].len());
    for (done, index) in shortest_first.into_iter().enumerate() {
        let (part, least) = (&parts[index], kept[index].len());
        let share = left / (parts.len() - done);
        if part.len() <= least + share || share >= SCRAP {
            let text = shorten(part, least + share, false);
            left = left + least - text.len();
            kept[index] = text;
        }
    }
    kept
}

/// Quoted text cannot pass for one of our headings or to-dos.
fn quote(text: &str) -> String {
    let lines = text.lines().map(str::trim_end).filter(|line| !line.is_empty());
    lines.map(|line| format!("> {line}")).collect::<Vec<_>>().join("\n")
}

/// At most `bytes`, with `[…]` for what is missing.
fn shorten(text: &str, bytes: usize, keep_end: bool) -> String {
    if text.len() <= bytes {
        return text.to_owned();
    }
    let room = bytes - " […]\n> ".len();
    let start = if keep_end { room * 2 / 5 } else { room };
    let (head, tail) = (text::head(text, start), text::tail(text, room - start));
    // At the end of a line or else of a word, unless that wastes much.
    let near = |at: &usize| *at > head.len() * 4 / 5;
    let head = &head
        [..head.rfind('\n').filter(near).or(head.rfind(' ').filter(near)).unwrap_or(head.len())];
    let near = |at: &usize| *at < tail.len() / 5;
    let tail = &tail[tail.find('\n').filter(near).or(tail.find(' ').filter(near)).unwrap_or(0)..];
    match tail.trim_start().trim_start_matches("> ") {
        "" => format!("{head} […]"),
        tail => format!("{head} […]\n> {tail}"),
    }
}

/// Room is dealt out in rounds, by weight, to those that still need some.
fn deal(sections: &[&Section], mut room: usize) -> Vec<usize> {
    let mut shares = vec![0; sections.len()];
    loop {
        let before = room;
        for (section, share) in sections.iter().zip(&mut shares) {
            let more =
                (section.weight * 4).min(section.need().min(section.most) - *share).min(room);
            *share += more;
            room -= more;
        }
        if room == before {
            return shares;
        }
    }
}

/// `if_cut` is a last line, which says how to get the rest.
pub fn render(sections: &[Section], bytes: usize, if_cut: &str) -> String {
    let sections: Vec<_> = sections.iter().filter(|section| section.is_shown).collect();
    let frames: usize = sections.iter().map(|section| section.frame()).sum();
    let shares = deal(&sections, bytes.saturating_sub(frames + FOOTER + if_cut.len()));
    let (mut page, mut cuts, mut spare) = (String::new(), Vec::new(), 0);
    for (section, share) in sections.iter().zip(shares) {
        let (items, cut) = section.fit((share + spare).min(section.most));
        spare = share + spare - items.iter().map(|item| item.len() + 2).sum::<usize>();
        let text = items.join(if section.keep == Keep::LastQuoted { "\n\n" } else { "\n" });
        let after = if cut.is_some() { section.if_cut.as_str() } else { "" };
        let parts =
            [section.lead.as_str(), &text, after].into_iter().filter(|part| !part.is_empty());
        page += &format!("\n## {}\n{}\n", section.heading, parts.collect::<Vec<_>>().join("\n"));
        cuts.extend(cut.map(|cut| format!("{} ({cut})", section.heading)));
    }
    if !cuts.is_empty() {
        page += &format!("\n## Cut to fit\n{}.\n{if_cut}", cuts.join("; "));
    }
    page.trim_end().to_owned()
}
