//! A query for text that is too long to split into words: each term is looked for as it is, in any letter case.
//!
//! So a path, a part of an identifier and a run of Chinese are all found, and a log can be sifted before it is parsed.

use memchr::memmem::{self, Finder};
use rust_stemmers::{Algorithm, Stemmer};

use crate::{MAX_TERMS, MIN_PREFIX, STOP_WORDS, Tally, words::is_unspaced};

pub struct Phrases {
    terms: Vec<Finder<'static>>,
    /// Of each term, the longest part that JSON writes as it is.
    in_json: Vec<Finder<'static>>,
    is_ascii: bool,
}

impl Phrases {
    pub fn new(query: &str) -> Phrases {
        let query = fold(query);
        let mut words = Vec::from_iter(query.split_whitespace().map(without_punctuation));
        let is_stop_word =
            |word: &&str| word.is_empty() || STOP_WORDS.split(' ').any(|stop| stop == *word);
        if !words.iter().all(is_stop_word) {
            words.retain(|word| !is_stop_word(word));
        }
        let mut terms = Vec::from_iter(words.iter().flat_map(|word| terms_of(word)));
        terms.retain(|term| !term.is_empty());
        terms.truncate(MAX_TERMS);

        let finder = |text: &str| Finder::new(text).into_owned();
        let in_json = terms.iter().map(|term| finder(unescaped_part(term))).collect();
        // A text that has the words in this very order comes first.
        terms.extend((terms.len() > 1).then(|| query.trim().to_owned()));
        let terms = terms.iter().map(|term| finder(term)).collect();
        Phrases { terms, in_json, is_ascii: query.is_ascii() }
    }

    pub fn is_empty(&self) -> bool {
        self.terms.is_empty()
    }

    /// False only if no text in this JSON has a term. `scratch` is reused between calls.
    pub fn may_be_in_json(&self, json: &[u8], scratch: &mut Vec<u8>) -> bool {
        scratch.clear();
        if self.is_ascii {
            scratch.extend(json.iter().map(u8::to_ascii_lowercase));
        } else if memmem::find(json, br"\u").is_some() {
            // A writer may escape any character beyond ASCII.
            return true;
        } else {
            scratch.extend(fold(&String::from_utf8_lossy(json)).as_bytes());
        }
        self.in_json.iter().any(|finder| finder.find(scratch).is_some())
    }

    /// `None` for a text that has no term.
    pub fn tally(&self, text: &str) -> Option<Tally> {
        const ENOUGH: usize = 5;
        let lower = fold(text);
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
        let lower = fold(text);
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

/// In lower case, with as many characters as before.
fn fold(text: &str) -> String {
    if text.is_ascii() {
        return text.to_ascii_lowercase();
    }
    let lower = |c: char| match c {
        'ς' => 'σ',
        _ => c.to_lowercase().next().unwrap_or(c),
    };
    text.chars().map(lower).collect()
}

fn without_punctuation(word: &str) -> &str {
    let is_edge = |c: char| "\"'`,;:?!()。，？".contains(c);
    word.trim_start_matches(is_edge).trim_end_matches(|c| is_edge(c) || c == '.')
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

fn unescaped_part(term: &str) -> &str {
    let parts = term.split(|c: char| c == '"' || c == '\\' || c.is_control());
    parts.max_by_key(|part| part.len()).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    const WORD: &str =
        r#"[a-zA-Z_/."\\-]{0,6}[a-zA-Z0-9éÉßяЯσΣς快取の🙂]{1,6}[a-zA-Z_/."\\-]{0,6}"#;

    fn with_every_escape(json: &str) -> String {
        let escape = |unit: u16| match u8::try_from(unit) {
            Ok(byte) if byte.is_ascii() => char::from(byte).to_string(),
            _ => format!("\\u{unit:04X}"),
        };
        json.encode_utf16().map(escape).collect()
    }

    #[test]
    fn endings_letter_case_and_punctuation_do_not_matter() {
        for (query, text) in [
            ("rounding", "It rounds down"),
            ("`parse_row()`.", "fn PARSE_ROW(line)"),
            ("серверошибка", "класс СерверОшибка"),
            ("οδος", "ΟΔΟΣ"),
            ("快取错误", "修正快取的问题"),
        ] {
            let phrases = Phrases::new(query);
            assert!(phrases.tally(text).is_some(), "{query}");
            assert!(phrases.may_be_in_json(text.as_bytes(), &mut Vec::new()), "{query}");
            assert!(phrases.tally("unrelated").is_none(), "{query}");
            assert!(!phrases.may_be_in_json(b"unrelated", &mut Vec::new()), "{query}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(8), ..Default::default() })]

        #[test]
        fn a_word_is_found_wherever_it_stands_and_however_json_spells_it(
            before in "\\PC{0,40}", word in WORD, after in "\\PC{0,40}"
        ) {
            let (query, text) = (Phrases::new(&word), format!("{before}{word}{after}"));
            prop_assert!(query.tally(&text).is_some());
            prop_assert!(query.best_place(&text, 100) < text.chars().count());
            let json = serde_json::to_string(&text).unwrap();
            for spelling in [with_every_escape(&json), json] {
                prop_assert!(query.may_be_in_json(spelling.as_bytes(), &mut Vec::new()));
            }
        }
    }
}
