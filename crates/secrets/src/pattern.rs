//! A regular expression that finds one kind of credential, and is compiled only when it may match.

use std::sync::OnceLock;

use regex::bytes::{Regex, RegexBuilder};

use crate::Match;

pub struct Pattern {
    kind: &'static str,
    /// A quick test, which every text with a match passes.
    may_match: fn(&str) -> bool,
    source: &'static str,
    accepts: fn(&str) -> bool,
    regex: OnceLock<Regex>,
}

impl Pattern {
    /// The credential is the last group that matched, or without groups the whole match.
    pub const fn new(
        kind: &'static str,
        may_match: fn(&str) -> bool,
        source: &'static str,
        accepts: fn(&str) -> bool,
    ) -> Pattern {
        Pattern { kind, may_match, source, accepts, regex: OnceLock::new() }
    }

    pub fn find(&self, text: &str) -> Vec<Match> {
        if !(self.may_match)(text) {
            return Vec::new();
        }
        let values = self.regex.get_or_init(|| compile(self.source)).captures_iter(text.as_bytes());
        values
            .filter_map(|groups| groups.iter().flatten().last().map(|value| value.range()))
            .filter(|bytes| text.get(bytes.clone()).is_some_and(self.accepts))
            .map(|bytes| Match { kind: self.kind, bytes })
            .collect()
    }
}

/// Credentials are ASCII, and without Unicode classes a pattern compiles much faster.
fn compile(source: &str) -> Regex {
    RegexBuilder::new(source).unicode(false).build().expect("every pattern is tested")
}
