//! The search of a session: what a compaction or a shed has taken out of the context is still in its log.

use std::{collections::HashSet, hash::BuildHasher, ops::Range};

use anyhow::Result;
use octet_common::{
    Timestamp,
    text::{head, printable_lines},
};
use octet_search::{Phrases, Tally};
use octet_transcript::{
    Transcript,
    passages::{Passage, Speaker},
    story::is_call_of_octet,
};
use serde::Serialize;

/// In characters.
const EXCERPT: usize = 280;
/// A host puts fewer lines of its own before a command or its output.
const FIRST_LINES: usize = 8;
/// A smaller log is not worth a second thread.
const LARGE_LOG: u64 = 2 << 20;
/// Starts what a search prints, by which a later search knows to pass over it.
pub const LEAD: &str = "Found in the transcript";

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

pub struct Page {
    pub hit: Hit,
    /// The character with which the next page starts.
    pub rest_from: Option<usize>,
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
        hits.extend(read(logs, place)?.map(|hit| Hit { text: excerpt(&hit.text, query), ..hit }));
    }
    Ok((hits, found.len()))
}

/// One passage from this character on, as far as `bytes` go.
pub fn whole(logs: &[Transcript], place: Place, from: usize, bytes: usize) -> Result<Option<Page>> {
    let Some(hit) = read(logs, place)? else { return Ok(None) };
    let mut text = String::from_iter(hit.text.chars().skip(from));
    let has_more = text.len() > bytes;
    text.truncate(head(&text, bytes).len());
    let rest_from = has_more.then(|| from + text.chars().count());
    Ok(Some(Page { hit: Hit { text, ..hit }, rest_from }))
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

/// A search is in the log too, and would be the best match for its own words.
fn is_a_search(Passage { speaker, text }: &Passage) -> bool {
    // A path in quotes, or `--home DIR`, may stand between the program and its command.
    let runs_it = |line: &str| {
        let after_program = line.split_once("nap-note").map(|(_, rest)| rest);
        line.contains("octet search ") || after_program.is_some_and(|it| it.contains(" search "))
    };
    match speaker {
        Speaker::User => is_call_of_octet(text),
        Speaker::Assistant => false,
        Speaker::Command => text.lines().take(FIRST_LINES).any(runs_it),
        Speaker::Output => text.lines().take(FIRST_LINES).any(|line| line.starts_with(LEAD)),
    }
}

/// It is masked whole, since a cut could part a secret from the words that give it away.
fn read(logs: &[Transcript], place: Place) -> Result<Option<Hit>> {
    let row = logs.get(place.log).map(|log| log.row_at(place.offset)).transpose()?.flatten();
    Ok(row.and_then(|row| {
        let Passage { speaker, text } = row.passages.get(place.passage)?;
        let masked = octet_secrets::mask(&printable_lines(text)).0;
        Some(Hit { place, at: row.at, speaker: *speaker, text: masked, bytes: text.len() })
    }))
}

/// One line around the best match.
fn excerpt(text: &str, query: &Phrases) -> String {
    let line = Vec::from_iter(text.split_whitespace()).join(" ");
    let start = query.best_place(&line, EXCERPT / 2).saturating_sub(EXCERPT / 4);
    let mut characters = line.chars().skip(start);
    let part = String::from_iter(characters.by_ref().take(EXCERPT));
    let dots = |is_cut| if is_cut { "…" } else { "" };
    format!("{}{part}{}", dots(start > 0), dots(characters.next().is_some()))
}
