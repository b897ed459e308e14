//! A regular expression that finds one kind of credential.

use regex::bytes::{Regex, RegexBuilder};

use crate::Match;

pub struct Pattern {
    kind: &'static str,
    regex: Regex,
    accepts: fn(&str) -> bool,
}

impl Pattern {
    /// The credential is the last group that matched, or without groups the whole match.
    pub fn new(kind: &'static str, source: &str, accepts: fn(&str) -> bool) -> Pattern {
        Pattern { kind, regex: compile(source), accepts }
    }

    pub fn find(&self, text: &str) -> Vec<Match> {
        let values = self.regex.captures_iter(text.as_bytes());
        values
            .filter_map(|groups| groups.iter().flatten().last().map(|value| value.range()))
            .filter(|bytes| text.get(bytes.clone()).is_some_and(self.accepts))
            .map(|bytes| Match { kind: self.kind, bytes })
            .collect()
    }
}

/// Credentials are ASCII, and without Unicode classes a pattern compiles much faster.
pub fn compile(source: &str) -> Regex {
    RegexBuilder::new(source).unicode(false).build().expect("every pattern is tested")
}
