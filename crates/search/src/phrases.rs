//! A query for text that is too long to split into words: each term is looked for as it is, in any letter case.
//!
//! So a path, a part of an identifier and a run of Chinese are all found, and a log can be sifted before it is parsed.

use memchr::memmem::Finder;
use rust_stemmers::{Algorithm, Stemmer};

use crate::{MAX_TERMS, MIN_PREFIX, STOP_WORDS, Tally, words::is_unspaced};

pub struct Phrases {
    terms: Vec<Finder<'static>>,
    /// The ways in which JSON in lower-case ASCII may have a term.
    in_json: Vec<Finder<'static>>,
}

impl Phrases {
    pub fn new(query: &str) -> Phrases {
        let query = query.to_lowercase();
        let is_edge = |c: char| "\"'`,;:?!()。，？".contains(c);
        let mut words = Vec::from_iter(query.split_whitespace().map(|it| it.trim_matches(is_edge)));
        let is_stop_word =
            |word: &&str| word.is_empty() || STOP_WORDS.split(' ').any(|stop| stop == *word);
        if !words.iter().all(is_stop_word) {
            words.retain(|word| !is_stop_word(word));
        }
        let mut terms = Vec::from_iter(words.iter().flat_map(|word| terms_of(word)));
        // A text that has the words in this very order comes first.
        terms.extend((words.len() > 1).then(|| query.trim().to_owned()));
        terms.retain(|term| !term.is_empty());
        terms.truncate(MAX_TERMS);

        let finder = |text: &String| Finder::new(text).into_owned();
        let mut spellings = Vec::from_iter(terms.iter().flat_map(|term| spellings_in_json(term)));
        spellings.sort();
        spellings.dedup();
        Phrases {
            terms: terms.iter().map(finder).collect(),
            in_json: spellings.iter().map(finder).collect(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.terms.is_empty()
    }

    /// False only if no text in this JSON has a term. `scratch` is reused between calls.
    pub fn may_be_in_json(&self, json: &[u8], scratch: &mut Vec<u8>) -> bool {
        scratch.clear();
        scratch.extend(json.iter().map(u8::to_ascii_lowercase));
        self.in_json.iter().any(|finder| finder.find(scratch).is_some())
    }

    /// `None` for a text that has no term.
    pub fn tally(&self, text: &str) -> Option<Tally> {
        const ENOUGH: usize = 5;
        let lower = text.to_lowercase();
        let count = |term: &Finder| term.find_iter(lower.as_bytes()).take(ENOUGH).count() as f64;
        let counts = Vec::from_iter(self.terms.iter().map(count));
        counts
            .iter()
            .any(|count| *count > 0.0)
            .then_some(Tally { counts, length: text.len() as f64 })
    }

    /// The character at which the most terms lie within `width` bytes.
    pub fn best_place(&self, text: &str, width: usize) -> usize {
        const PLACES_OF_EACH: usize = 50;
        let lower = String::from_iter(text.chars().flat_map(|c| c.to_lowercase().next()));
        let bytes = lower.as_bytes();
        let terms_from = |start: &usize| {
            let window = &bytes[*start..bytes.len().min(start + width)];
            self.terms.iter().filter(|term| term.find(window).is_some()).count()
        };
        let starts = self.terms.iter().flat_map(|term| term.find_iter(bytes).take(PLACES_OF_EACH));
        let best = starts.max_by_key(|start| (terms_from(start), std::cmp::Reverse(*start)));
        lower[..best.unwrap_or(0)].chars().count()
    }
}

/// A plain word stands for its stem. A run of text without spaces also stands for its pairs of characters.
fn terms_of(word: &str) -> Vec<String> {
    if word.bytes().all(|byte| byte.is_ascii_lowercase()) {
        let stem = Stemmer::create(Algorithm::English).stem(word);
        let shared = word.bytes().zip(stem.bytes()).take_while(|(a, b)| a == b).count();
        return vec![word[..if shared >= MIN_PREFIX { shared } else { word.len() }].to_owned()];
    }
    let characters = Vec::from_iter(word.chars());
    let pairs = characters
        .windows(2)
        .filter(|pair| characters.len() > 2 && pair.iter().all(|c| is_unspaced(*c)));
    [word.to_owned()].into_iter().chain(pairs.map(String::from_iter)).collect()
}

/// Only the longest part that JSON writes without a backslash is looked for. Beyond ASCII, a
/// writer may escape each character, and the letter case is as it was.
fn spellings_in_json(term: &str) -> Vec<String> {
    let part = term.split(['"', '\\']).max_by_key(|part| part.len()).unwrap_or_default();
    let first = part.chars().next().map_or(0, char::len_utf8);
    let cases =
        [part.to_owned(), part.to_uppercase(), part[..first].to_uppercase() + &part[first..]];
    let escape = |unit: u16| match u8::try_from(unit) {
        Ok(byte) if byte.is_ascii() => char::from(byte).to_string(),
        _ => format!("\\u{unit:04x}"),
    };
    let escaped = cases.iter().map(|text| String::from_iter(text.encode_utf16().map(escape)));
    escaped.chain(cases.clone()).map(|text| text.to_ascii_lowercase()).collect()
}
