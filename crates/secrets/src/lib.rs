//! Finds credentials in text, and masks them.
//!
//! A [`Finding`] names a kind and a line and never holds the value. The shapes are in `shapes`;
//! `doubt` tells a credential from the code and the placeholders that look like one.
//!
//! The patterns are compiled on first use, which takes milliseconds: keep that off a hook's usual path.

mod doubt;
mod shapes;

use std::{fmt, ops::Range};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Finding {
    pub kind: &'static str,
    /// From 1.
    pub line: usize,
    bytes: Range<usize>,
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} on line {}", self.kind, self.line)
    }
}

/// Every credential, in order. Of two that overlap, the first to start takes in the other.
pub fn scan(text: &str) -> Vec<Finding> {
    let mut matches = shapes::find(text);
    matches.sort_by_key(|(_, bytes)| bytes.start);
    let (mut findings, mut line, mut counted) = (Vec::<Finding>::new(), 1, 0);
    for (kind, bytes) in matches {
        match findings.last_mut().filter(|last| bytes.start < last.bytes.end) {
            Some(last) => last.bytes.end = last.bytes.end.max(bytes.end),
            None => {
                line += text[counted..bytes.start].matches('\n').count();
                counted = bytes.start;
                findings.push(Finding { kind, line, bytes });
            }
        }
    }
    findings
}

/// The text with `[masked KIND]` for each credential, and what was masked.
pub fn mask(text: &str) -> (String, Vec<Finding>) {
    let (findings, mut masked, mut copied) = (scan(text), String::new(), 0);
    for Finding { kind, bytes, .. } in &findings {
        masked.extend([&text[copied..bytes.start], "[masked ", kind, "]"]);
        copied = bytes.end;
    }
    (masked + &text[copied..], findings)
}
