//! How large a context can get.

use octet_host::Host;
use octet_pricing::has_long_suffix;
use serde::Serialize;

pub const STANDARD: u64 = 200_000;
pub const LONG: u64 = 1_000_000;

/// Where a window's size came from, the most trusted first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Source {
    Override,
    Host,
    Suffix,
    Table,
    Observed,
    Assumed,
}

impl Source {
    pub fn describe(self) -> &'static str {
        match self {
            Source::Override => "set by you",
            Source::Host => "reported by the host",
            Source::Suffix => "from the model's [1m] suffix",
            Source::Table => "from the model table",
            Source::Observed => "inferred from a turn over 200k",
            Source::Assumed => "assumed",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Window {
    pub tokens: u64,
    pub source: Source,
}

/// All that may be known about a session's window.
#[derive(Clone, Copy, Debug, Default)]
pub struct Evidence<'a> {
    pub host: Host,
    pub set: Option<u64>,
    pub reported: Option<u64>,
    pub model: Option<&'a str>,
    pub listed: Option<u64>,
    /// The latest prompt, which the window has held.
    pub prompt: u64,
    /// The largest prompt that the session is known to have sent.
    pub peak: u64,
}

pub fn choose(evidence: &Evidence) -> Window {
    let passed = evidence.peak > STANDARD;
    let may_be_long = octet_transcript::format(evidence.host).hides_long_windows();
    let disproved = |listed: &u64| may_be_long && passed && *listed <= STANDARD;
    let is_too_small = |reported: &u64| may_be_long && evidence.prompt > *reported;
    let candidates = [
        (evidence.set, Source::Override),
        (evidence.reported.filter(|reported| !is_too_small(reported)), Source::Host),
        (evidence.model.is_some_and(has_long_suffix).then_some(LONG), Source::Suffix),
        (evidence.listed.filter(|listed| !disproved(listed)), Source::Table),
        (passed.then_some(LONG), Source::Observed),
    ];
    let known = candidates
        .into_iter()
        .find_map(|(tokens, source)| Some(Window { tokens: tokens?, source }));
    known.unwrap_or(Window { tokens: STANDARD, source: Source::Assumed })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_source_gives_way_to_the_next() {
        let mut evidence = Evidence {
            host: Host::default(),
            set: Some(1),
            reported: Some(2),
            model: Some("m[1m]"),
            listed: Some(300_000),
            prompt: 2,
            peak: 200_001,
        };
        let mut next = |change: fn(&mut Evidence)| {
            change(&mut evidence);
            let window = choose(&evidence);
            (window.tokens, window.source)
        };
        assert_eq!(next(|_| ()), (1, Source::Override));
        assert_eq!(next(|e| e.set = None), (2, Source::Host));
        assert_eq!(next(|e| e.prompt = 3), (LONG, Source::Suffix));
        assert_eq!(next(|e| e.reported = None), (LONG, Source::Suffix));
        assert_eq!(next(|e| e.model = Some("m")), (300_000, Source::Table));
        assert_eq!(next(|e| e.listed = Some(STANDARD)), (LONG, Source::Observed));
        assert_eq!(next(|e| e.listed = None), (LONG, Source::Observed));
        assert_eq!(next(|e| e.peak = STANDARD), (STANDARD, Source::Assumed));
    }
}
