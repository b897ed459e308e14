//! A word among its neighbours, and those of them that name a credential.

use crate::{
    list::is_in,
    name::{self, Meaning},
    shape::Shape,
    vocabulary::{ABOUT, LINKS, PUBLIC},
    words::{self, Word},
};

/// How many words a value may stand after its name, and before it.
const REACH: usize = 14;
const REACH_BACK: usize = 7;
/// The same for a value that could be something else.
pub const CLOSE: usize = 8;

const LONGEST_NAME: usize = 120;

pub struct Place<'a> {
    words: &'a [Word<'a>],
    at: usize,
    pub word: Word<'a>,
    pub shape: Shape,
}

/// A word that names a credential.
pub struct Mention {
    pub meaning: Meaning,
    /// In words, from 1.
    pub distance: usize,
    pub is_before: bool,
    /// Not so in `reset_password_form` or in "password policy".
    pub is_direct: bool,
    pub is_in_another_sentence: bool,
}

impl<'a> Place<'a> {
    pub fn new(words: &'a [Word<'a>], at: usize) -> Place<'a> {
        Place { words, at, word: words[at], shape: Shape::of(words[at].text) }
    }

    /// The word before, which is empty at the start of a line.
    pub fn previous(&self) -> Word<'a> {
        self.at.checked_sub(1).map_or(Word::new("", 0), |at| self.words[at])
    }

    /// The word so far back, in lower case.
    pub fn before(&self, back: usize) -> String {
        self.lower_case(self.at.checked_sub(back))
    }

    /// The next word, in lower case.
    pub fn after(&self) -> String {
        self.lower_case(Some(self.at + 1))
    }

    pub fn is_last(&self) -> bool {
        self.at + 1 == self.words.len()
    }

    pub fn is_among_words(&self) -> bool {
        self.words.len() > 2
    }

    pub fn follows_a_colon(&self) -> bool {
        self.previous().closing.contains([':', '：'])
    }

    /// Whether it follows a word or a sign that leads to a value, such as "is".
    pub fn is_linked(&self) -> bool {
        self.follows_a_colon()
            || self.previous().text.ends_with(['是', '为', '為', 'は', '는', '은', '='])
            || LINKS.has(&self.before(1))
            // In Finnish, "on" means "is".
            || (self.previous().text == "on" && self.before(2).starts_with("salasan"))
    }

    /// As in "password X" and "the password of the router is X".
    pub fn is_given_by(&self, mention: &Mention) -> bool {
        let is_bound = mention.distance == 1 || (mention.distance <= CLOSE && self.is_linked());
        mention.is_direct && !mention.is_in_another_sentence && mention.is_before && is_bound
    }

    /// Those before the word and then those after it, the nearest first.
    pub fn mentions(&self) -> impl Iterator<Item = Mention> {
        let before = (self.at.saturating_sub(REACH)..self.at).rev();
        let after = (self.at + 1..self.words.len()).take(REACH_BACK);
        before.chain(after).filter_map(|at| self.mention(at))
    }

    fn mention(&self, at: usize) -> Option<Mention> {
        let word = self.words[at];
        let is_a_quotation = word.is_quoted && word.text.contains(' ');
        if word.is_mask() || is_a_quotation || word.text.len() > LONGEST_NAME {
            return None;
        }
        let text = word.text.trim_end_matches("'s");
        let meaning = Meaning::of(text)?;
        let last_name = name::words(text).pop().unwrap_or_default();
        let (previous, next) = (self.lower_case(at.checked_sub(1)), self.lower_case(Some(at + 1)));

        let is_bound = at + 1 == self.at || word.closing.contains(':') || LINKS.has(&next);
        let has_another_sense = match text.to_ascii_lowercase().as_str() {
            "pass" => !is_bound || next == "on",
            "passe" => previous != "de",
            _ if meaning != Meaning::Token => false,
            _ => PUBLIC.has(&previous) || is_in("session signature sig license salt", &last_name),
        };
        if has_another_sense {
            return None;
        }
        let between = &self.words[at.min(self.at)..at.max(self.at)];
        let is_about = word.closing.is_empty() && ABOUT.has(&next) && next != "at";
        let is_answered = between.iter().any(Word::is_mask);
        let is_code = text.contains(['(', '$', '<', '['])
            || (text.is_ascii() && Meaning::of(&last_name).is_none());
        Some(Mention {
            meaning,
            distance: between.len(),
            is_before: at < self.at,
            is_direct: !is_about && !is_answered && !is_code,
            is_in_another_sentence: between.iter().any(ends_a_sentence),
        })
    }

    fn lower_case(&self, at: Option<usize>) -> String {
        let word = at.and_then(|at| self.words.get(at));
        word.map(|word| words::head(word.text, LONGEST_NAME).to_lowercase()).unwrap_or_default()
    }
}

/// Not so the dot in `field("password").fill(…)`.
fn ends_a_sentence(word: &Word) -> bool {
    word.closing.contains(['.', '。']) && !(word.is_quoted && word.closing == ").")
}
