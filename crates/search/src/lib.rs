//! Ranks documents by keywords, with BM25 and no index.
//!
//! A [`Query`] counts its terms in one document at a time, giving a small [`Tally`], so documents can
//! be read on several threads and dropped at once. [`rank`] then orders the tallies.
//!
//! Identifiers and paths are split into words, English endings are ignored, and scripts without
//! spaces match by pairs of characters. The crate knows nothing of files or of what a field means.

mod phrases;
mod words;

use std::sync::OnceLock;

use rust_stemmers::{Algorithm, Stemmer};

pub use self::phrases::Phrases;

/// BM25's usual constants: how soon repeats stop counting, and how much length counts against.
const SATURATION: f64 = 1.2;
const LENGTH_PENALTY: f64 = 0.75;
/// What a word counts for if a term is only its start, as `auth` is of `authentication`.
const PREFIX_WEIGHT: f64 = 0.3;
const MIN_PREFIX: usize = 4;
const MAX_TERMS: usize = 64;
const MEMO: usize = 2048;

/// Left out of a query that has other words.
const STOP_WORDS: &str = "a about an and are did do does for how i in is it of on or that the this to was we what why with";

pub struct Query {
    terms: Vec<String>,
    stemmer: Stemmer,
    /// The first word to fall on each slot, with its weights.
    memo: Vec<OnceLock<(String, Vec<f64>)>>,
}

/// How often a document has each term.
#[derive(Clone, Debug)]
pub struct Tally {
    counts: Vec<f64>,
    length: f64,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Hit {
    /// The position of its tally.
    pub index: usize,
    pub score: f64,
}

impl Query {
    /// Only the first 64 different words count.
    pub fn new(text: &str) -> Query {
        let (mut all, stemmer) = (Vec::new(), Stemmer::create(Algorithm::English));
        words::each(text, |word| all.push(word.to_lowercase()));
        let is_stop_word = |word: &String| STOP_WORDS.split(' ').any(|stop| stop == word);
        if !all.iter().all(is_stop_word) {
            all.retain(|word| !is_stop_word(word));
        }
        let mut terms = Vec::new();
        for term in all.iter().map(|word| stemmer.stem(word).into_owned()) {
            if terms.len() < MAX_TERMS && !terms.contains(&term) {
                terms.push(term);
            }
        }
        Query { terms, stemmer, memo: vec![OnceLock::new(); MEMO] }
    }

    /// Takes a document's fields, each with the weight of a word in it.
    pub fn tally(&self, fields: &[(f64, &str)]) -> Tally {
        let mut tally = Tally { counts: vec![0.0; self.terms.len()], length: 0.0 };
        for &(weight, text) in fields {
            words::each(text, |word| {
                tally.length += 1.0;
                // Stemming every word would take most of the time.
                if !self.terms.iter().any(|term| may_match(term, word)) {
                    return;
                }
                let slot =
                    word.bytes().fold(0, |sum: usize, byte| (sum * 31 + usize::from(byte)) % MEMO);
                let (known, weights) =
                    self.memo[slot].get_or_init(|| (word.to_owned(), self.weigh(word)));
                let other = (known != word).then(|| self.weigh(word));
                for (count, share) in tally.counts.iter_mut().zip(other.as_ref().unwrap_or(weights))
                {
                    *count += weight * share;
                }
            });
        }
        tally
    }

    /// How much a word counts for each term.
    fn weigh(&self, word: &str) -> Vec<f64> {
        let word = word.to_lowercase();
        let stem = self.stemmer.stem(&word);
        let share = |term: &String| match term.len() >= MIN_PREFIX && word.starts_with(term) {
            _ if *term == stem => 1.0,
            true => PREFIX_WEIGHT,
            false => 0.0,
        };
        self.terms.iter().map(share).collect()
    }

    /// The first of the lines that have the most of the terms.
    pub fn best_line<'a>(&self, text: &'a str) -> Option<&'a str> {
        let terms = |line| self.tally(&[(1.0, line)]).counts.iter().filter(|n| **n > 0.0).count();
        let lines = text.lines().rev().map(|line| (terms(line), line));
        lines.filter(|(terms, _)| *terms > 0).max_by_key(|(terms, _)| *terms).map(|(_, line)| line)
    }
}

/// The documents that have any term, best first. Equals keep their order.
pub fn rank<'a>(tallies: impl IntoIterator<Item = &'a Tally>) -> Vec<Hit> {
    let tallies = Vec::from_iter(tallies);
    let total = tallies.len() as f64;
    let mean_length = tallies.iter().map(|tally| tally.length).sum::<f64>() / total;
    let rarity = |term: usize| {
        let having = tallies.iter().filter(|tally| tally.counts[term] > 0.0).count() as f64;
        ((total - having + 0.5) / (having + 0.5)).ln_1p()
    };
    let rarities: Vec<_> =
        (0..tallies.first().map_or(0, |tally| tally.counts.len())).map(rarity).collect();
    let score = |tally: &Tally| {
        let damping =
            SATURATION * (1.0 - LENGTH_PENALTY + LENGTH_PENALTY * tally.length / mean_length);
        let parts = tally.counts.iter().zip(&rarities);
        parts.map(|(count, rarity)| rarity * count * (SATURATION + 1.0) / (count + damping)).sum()
    };
    let scored =
        tallies.iter().enumerate().map(|(index, tally)| Hit { index, score: score(tally) });
    let mut hits: Vec<_> = scored.filter(|hit| hit.score > 0.0).collect();
    hits.sort_by(|a, b| b.score.total_cmp(&a.score));
    hits
}

/// A stem starts as its word does, but for its own last letter or two.
fn may_match(term: &str, word: &str) -> bool {
    if word.as_bytes()[0].is_ascii()
        && word.as_bytes()[0].to_ascii_lowercase() != term.as_bytes()[0]
    {
        return false;
    }
    let shared = term.len().saturating_sub(2).max(1);
    match word.as_bytes().get(..shared) {
        Some(start) if start.is_ascii() => start.eq_ignore_ascii_case(&term.as_bytes()[..shared]),
        _ => !word.is_ascii() && !term.is_ascii(),
    }
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    fn order(query: &str, documents: &[&str]) -> Vec<usize> {
        let query = Query::new(query);
        let tallies: Vec<_> = documents.iter().map(|text| query.tally(&[(1.0, text)])).collect();
        rank(&tallies).iter().map(|hit| hit.index).collect()
    }

    #[test]
    fn identifiers_paths_endings_and_other_scripts_match() {
        for (query, text) in [
            ("http server", "the HTTPServer class"),
            ("refreshToken", "fn refresh_token()"),
            ("login", "src/auth/login.rs"),
            ("retries caching", "Retry when cached"),
            ("auth", "Authentication"),
            ("oauth2", "OAuth2 flow"),
            ("ÜBERSICHT", "eine Übersicht"),
            ("快取", "修正快取錯誤"),
        ] {
            assert_eq!(order(query, &["unrelated words", text]), [1], "{query}");
        }
    }

    #[test]
    fn a_part_of_a_word_or_a_stop_word_is_no_match() {
        assert_eq!(order("what is the log", &["what is the catalog logic"]), [0usize; 0]);
    }

    #[test]
    fn a_rare_word_beats_repeats_of_a_common_one() {
        let documents =
            ["test test test test", "deadlock found in it", "test this one too", "test a"];
        assert_eq!(order("test deadlock", &documents)[0], 1);
    }

    #[test]
    fn a_heavier_field_wins() {
        let query = Query::new("cache");
        let fields = [["a", "cache"], ["cache", "a"]];
        let tallies = fields.map(|[title, body]| query.tally(&[(3.0, title), (1.0, body)]));
        assert_eq!(rank(&tallies)[0].index, 1);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(8), ..Default::default() })]

        #[test]
        fn any_text_with_a_word_finds_itself(text in "\\PC{0,20}[a-zA-Zé快]{1,9}(ies|ing|ly)?\\PC{0,20}") {
            prop_assert_eq!(order(&text, &["", &text]), [1]);
        }
    }
}
