//! The search of a session: what a compaction or a shed has taken out of the context is still in its log.

use std::{collections::HashSet, hash::BuildHasher, ops::Range};

use anyhow::Result;
use octet_common::{Timestamp, text::printable_lines};
use octet_search::{Phrases, Tally};
use octet_transcript::{
    Transcript,
    passages::{Passage, Speaker},
};
use serde::Serialize;

/// In characters.
const EXCERPT: usize = 280;
/// So much on each side of an excerpt is masked with it, since that may say that it is a secret.
const MARGIN: usize = 2000;
/// A smaller log is not worth a second thread.
const LARGE_LOG: u64 = 2 << 20;
/// What a search prints, and the command that runs one, are in the log too.
pub const OWN_MARKS: [&str; 3] = ["nap-note search", "octet search", "Found in the transcript"];

/// One passage, of one of the logs that are searched.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Place {
    pub log: usize,
    pub offset: u64,
    pub passage: usize,
}

#[derive(Debug, Serialize)]
pub struct Hit {
    #[serde(skip)]
    pub place: Place,
    pub at: Option<Timestamp>,
    pub speaker: Speaker,
    /// Masked.
    pub text: String,
    /// The size of the whole passage.
    pub bytes: usize,
}

struct Found {
    place: Place,
    speaker: Speaker,
    tally: Tally,
    /// Of the text. A log has some twice.
    hash: u64,
}

/// The best `most`, and how many passages have any term. Each log counts up to its length.
pub fn search(logs: &[Transcript], query: &Phrases, most: usize) -> Result<(Vec<Hit>, usize)> {
    let mut found = Vec::new();
    for (index, log) in logs.iter().enumerate() {
        found.extend(in_halves(log, index, query)?);
    }
    // Of equals, the later comes first.
    found.reverse();
    let mut seen = HashSet::new();
    found.retain(|it| seen.insert(it.hash));

    let mut ranked = octet_search::rank(found.iter().map(|it| &it.tally));
    ranked.iter_mut().for_each(|hit| hit.score *= weight(found[hit.index].speaker));
    ranked.sort_by(|a, b| b.score.total_cmp(&a.score));
    let mut hits = Vec::new();
    for place in ranked.iter().take(most).map(|hit| found[hit.index].place) {
        hits.extend(read(logs, place, |text| excerpt(text, query))?);
    }
    Ok((hits, found.len()))
}

/// One passage from this character on, as far as `bytes` go.
pub fn whole(logs: &[Transcript], place: Place, from: usize, bytes: usize) -> Result<Option<Hit>> {
    read(logs, place, |text| {
        let masked = octet_secrets::mask(&printable_lines(text)).0;
        let rest = String::from_iter(masked.chars().skip(from));
        let end = (0..=bytes.min(rest.len())).rfind(|at| rest.is_char_boundary(*at));
        rest[..end.unwrap_or(0)].to_owned()
    })
}

fn weight(speaker: Speaker) -> f64 {
    match speaker {
        Speaker::User => 1.3,
        Speaker::Assistant => 1.1,
        Speaker::Command | Speaker::Output => 1.0,
    }
}

fn in_halves(log: &Transcript, index: usize, query: &Phrases) -> Result<Vec<Found>> {
    let length = log.length();
    if length < LARGE_LOG {
        return within(log, index, 0..length, query);
    }
    let twin = log.reopen()?;
    std::thread::scope(|scope| {
        let second = scope.spawn(|| within(&twin, index, length / 2..length, query));
        let mut found = within(log, index, 0..length / 2, query)?;
        found.extend(second.join().expect("a panic ends the program")?);
        Ok(found)
    })
}

fn within(
    log: &Transcript,
    index: usize,
    bytes: Range<u64>,
    query: &Phrases,
) -> Result<Vec<Found>> {
    let (mut found, mut scratch) = (Vec::new(), Vec::new());
    let hasher = std::hash::BuildHasherDefault::<std::hash::DefaultHasher>::default();
    let take = |offset, passages: Vec<Passage>| {
        for (position, passage) in passages.iter().enumerate().filter(|(_, it)| !is_a_search(it)) {
            found.extend(query.tally(&passage.text).map(|tally| Found {
                place: Place { log: index, offset, passage: position },
                speaker: passage.speaker,
                tally,
                hash: hasher.hash_one(passage),
            }));
        }
    };
    log.passages(bytes, |line| query.may_be_in_json(line, &mut scratch), take)?;
    Ok(found)
}

fn is_a_search(passage: &Passage) -> bool {
    let start = passage.text.get(..400).unwrap_or(&passage.text);
    matches!(passage.speaker, Speaker::Command | Speaker::Output)
        && OWN_MARKS.iter().any(|mark| start.contains(mark))
}

fn read(logs: &[Transcript], place: Place, cut: impl Fn(&str) -> String) -> Result<Option<Hit>> {
    let row = logs.get(place.log).map(|log| log.row_at(place.offset)).transpose()?.flatten();
    Ok(row.and_then(|row| {
        let Passage { speaker, text } = row.passages.get(place.passage)?;
        Some(Hit { place, at: row.at, speaker: *speaker, text: cut(text), bytes: text.len() })
    }))
}

/// One line around the best match.
fn excerpt(text: &str, query: &Phrases) -> String {
    let around = |text: &str, before: usize, length: usize| {
        let start = query.best_place(text, EXCERPT / 2).saturating_sub(before);
        let part = String::from_iter(text.chars().skip(start).take(length));
        (start > 0, part, text.chars().nth(start + length).is_some())
    };
    let (_, wide, _) = around(text, MARGIN, 2 * MARGIN);
    let masked = octet_secrets::mask(&printable_lines(&wide)).0;
    let one_line = Vec::from_iter(masked.split_whitespace()).join(" ");
    let (has_more_before, part, has_more_after) = around(&one_line, EXCERPT / 4, EXCERPT);
    let dots = |is_cut| if is_cut { "…" } else { "" };
    format!("{}{part}{}", dots(has_more_before), dots(has_more_after))
}
