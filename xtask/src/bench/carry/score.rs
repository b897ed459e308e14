//! Which of the user's messages, and of the names that the work goes on to use, a compaction leaves at hand.

use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

use regex::{Regex, RegexBuilder};

use super::events::{Event, Kind};

/// A message of ordinary length lies between these.
const LEAST_WORDS: usize = 4;
const MOST_BYTES: usize = 1000;
/// The share of a message's pairs of words that have to be there.
const INTACT: f64 = 0.8;
/// Names are counted in so many calls after a compaction, unless too few follow.
const CALLS: usize = 30;
const LEAST_CALLS: usize = 10;

/// Files, symbols, hashes, commands and errors.
const NAMES: [&str; 5] = [
    r"(?:[\w.@-]+/)?[\w@-][\w.@-]*\.(?:go|rs|py|tsx?|jsx?|exs?|heex|md|json|toml|ya?ml|sh|sql|css|html|txt|c|h)\b",
    r"\b(?:[A-Za-z][a-z0-9]+(?:[A-Z][A-Za-z0-9]+)+|[A-Za-z][A-Za-z0-9]+(?:_[A-Za-z0-9]+)+)\b",
    r"\b[0-9a-f]{7,40}\b",
    r"\b(?:(?:mise|npm|pnpm|yarn|bun|uv) run|gh \w+|mix|cargo|pnpm|npx|make|docker) [a-z][\w:.-]+",
    r"failed to \w+ \w+ \w+|\b(?:E|TS)\d{4}\b",
];

static PATTERNS: LazyLock<[Regex; NAMES.len()]> = LazyLock::new(|| {
    NAMES.map(|pattern| RegexBuilder::new(pattern).unicode(false).build().expect("it is valid"))
});

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Count {
    pub all: usize,
    pub with_carry_over: usize,
    pub without: usize,
}

#[derive(Default)]
pub struct Score {
    pub compactions: usize,
    pub messages: Count,
    pub names: Count,
}

impl Event {
    fn has_name(&self, name: &str) -> bool {
        self.names.get_or_init(|| names(&self.text).map(String::from).collect()).contains(name)
    }
}

impl Count {
    fn add(&mut self, is_kept: bool, is_carried: bool) {
        self.all += 1;
        self.with_carry_over += usize::from(is_kept || is_carried);
        self.without += usize::from(is_kept);
    }
}

impl Score {
    /// Counts one compaction, of which the host has `kept` a summary or some messages.
    pub fn add(&mut self, before: &[Event], kept: &str, carried: &str, after: &[Event]) {
        self.compactions += 1;
        self.add_messages(before, kept, carried);
        self.add_names(before, kept, carried, first_calls(after));
    }

    fn add_messages(&mut self, before: &[Event], kept: &str, carried: &str) {
        let (kept, carried) = (pairs_of_words(kept), pairs_of_words(carried));
        let typed = before.iter().filter(|event| matches!(event.kind, Kind::Typed | Kind::Queued));
        for message in HashSet::<&str>::from_iter(typed.map(|event| event.text.trim())) {
            if message.len() <= MOST_BYTES && message.split_whitespace().count() >= LEAST_WORDS {
                let pairs = pairs_of_words(message);
                let is_in =
                    |text| pairs.intersection(text).count() as f64 >= INTACT * pairs.len() as f64;
                self.messages.add(is_in(&kept), is_in(&carried));
            }
        }
    }

    fn add_names(&mut self, before: &[Event], kept: &str, carried: &str, after: &[Event]) {
        let is_old = |name: &str| before.iter().rev().any(|event| event.has_name(name));
        let (carried, mut used) = (HashSet::<&str>::from_iter(names(carried)), HashSet::new());
        // For each name that the new context has, whether the host has put it there.
        let mut is_hosts = HashMap::<&str, bool>::from_iter(names(kept).map(|name| (name, true)));
        for event in after.iter().filter(|event| event.kind != Kind::Answer) {
            for name in names(&event.text) {
                let is_kept = *is_hosts.entry(name).or_insert(event.kind == Kind::Attached);
                if event.kind == Kind::Call && used.insert(name) && is_old(name) {
                    self.names.add(is_kept, carried.contains(name));
                }
            }
        }
    }
}

/// Up to the next compaction at most.
fn first_calls(events: &[Event]) -> &[Event] {
    let next = events.iter().position(|event| matches!(event.kind, Kind::Compaction { .. }));
    let events = &events[..next.unwrap_or(events.len())];
    let calls = Vec::from_iter((0..events.len()).filter(|at| events[*at].kind == Kind::Call));
    match calls.get(CALLS) {
        Some(end) => &events[..*end],
        None if calls.len() < LEAST_CALLS => &[],
        None => events,
    }
}

fn names(text: &str) -> impl Iterator<Item = &str> {
    let found = PATTERNS.iter().flat_map(move |pattern| pattern.find_iter(text));
    found.map(|it| it.as_str()).filter(|name| {
        let is_all = |kind: fn(&u8) -> bool| name.as_bytes().iter().all(kind);
        let is_number_or_word = is_all(u8::is_ascii_digit) || is_all(u8::is_ascii_lowercase);
        (6..=80).contains(&name.len()) && !is_number_or_word
    })
}

fn pairs_of_words(text: &str) -> HashSet<String> {
    let text = text.to_lowercase();
    let words = text.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|it| !it.is_empty());
    Vec::from_iter(words).windows(2).map(|pair| pair.join(" ")).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn event(kind: Kind, text: &str) -> Event {
        Event::new(kind, &text.into())
    }

    #[test]
    fn what_had_to_be_fetched_again_was_not_at_hand() {
        let before = [
            event(Kind::Typed, "Never push to the main branch"),
            event(Kind::Typed, "Add a page for the refunds"),
            event(Kind::Typed, "Go on"),
            event(Kind::Shown, "src/cart.rs has addItem and dropItem since 4fa9c21"),
        ];
        let mut after = vec![event(Kind::Shown, "dropItem")];
        let call = || event(Kind::Call, "grep addItem dropItem newItem src/cart.rs");
        after.extend(std::iter::repeat_with(call).take(LEAST_CALLS));
        let mut score = Score::default();

        score.add(
            &before,
            "Work on src/cart.rs",
            "> never push to the main branch, addItem",
            &after,
        );

        assert_eq!(score.messages, Count { all: 2, with_carry_over: 1, without: 0 });
        assert_eq!(score.names, Count { all: 3, with_carry_over: 2, without: 1 });
    }
}
