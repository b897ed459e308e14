//! Lists of words, written as one string with spaces between them.

use std::{collections::HashSet, sync::OnceLock};

/// A list that is long or often asked, and is therefore indexed on first use.
pub struct List {
    words: &'static str,
    index: OnceLock<HashSet<&'static str>>,
}

impl List {
    pub const fn new(words: &'static str) -> List {
        List { words, index: OnceLock::new() }
    }

    pub fn has(&self, word: &str) -> bool {
        self.index.get_or_init(|| self.words.split_ascii_whitespace().collect()).contains(word)
    }

    /// Whether a word of the list stands anywhere in `text`.
    pub fn occurs_in(&self, text: &str) -> bool {
        self.words.split_ascii_whitespace().any(|word| text.contains(word))
    }
}

pub fn is_in(list: &str, word: &str) -> bool {
    list.split_ascii_whitespace().any(|listed| listed == word)
}
