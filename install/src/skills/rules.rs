//! The commands that skills may run unasked.

/// A command that runs without a question. A `*` admits the flags that its binary calls harmless.
pub struct Rule {
    pub binary: &'static str,
    pub words: &'static str,
    /// A skill's own grant ends with its turn, and a skill that the model calls has none. What is
    /// run after that needs a standing rule in the settings.
    pub is_standing: bool,
}

const fn standing(binary: &'static str, words: &'static str) -> Rule {
    Rule { binary, words, is_standing: true }
}

const fn for_a_turn(binary: &'static str, words: &'static str) -> Rule {
    Rule { binary, words, is_standing: false }
}

pub const RULES: &[Rule] = &[
    standing("nap-note", "wake *"),
    standing("nap-note", "archive *"),
    standing("nap-note", "search *"),
    for_a_turn("nap-note", "save --draft"),
    for_a_turn("nap-note", "show *"),
    for_a_turn("nap-note", "dream"),
    standing("attic-store", "stash *"),
    standing("attic-store", "recall *"),
    standing("attic-store", "index *"),
    standing("attic-store", "pin *"),
    standing("attic-store", "prune *"),
    standing("attic-store", "verify *"),
    standing("attic-store", "validate"),
    for_a_turn("attic-store", "edit *"),
    for_a_turn("attic-store", "rebuild"),
    for_a_turn("attic-store", "review *"),
    for_a_turn("attic-store", "stats *"),
];
