//! Finds credentials in text, and masks them.
//!
//! A [`Finding`] names a kind and a line and never holds the value. `formats` knows credentials by
//! their own form and `context` by what stands before them. `name` and `value` judge the two halves
//! of an assignment.
//!
//! The patterns are compiled on first use, which takes milliseconds: keep that off a hook's usual path.

mod context;
mod formats;
mod name;
mod pattern;
mod value;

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

/// A credential as one rule found it. Several rules may find the same.
struct Match {
    kind: &'static str,
    bytes: Range<usize>,
}

/// Every credential, in order. Of two that overlap, the first to start takes in the other.
pub fn scan(text: &str) -> Vec<Finding> {
    let mut matches = formats::find(text);
    matches.extend(context::find(text));
    matches.sort_by_key(|found| found.bytes.start);

    let mut findings: Vec<Finding> = Vec::new();
    for Match { kind, bytes } in matches {
        if let Some(last) = findings.last_mut().filter(|last| bytes.start < last.bytes.end) {
            last.bytes.end = last.bytes.end.max(bytes.end);
            continue;
        }
        let (line, counted) = findings.last().map_or((1, 0), |last| (last.line, last.bytes.start));
        let line = line + text[counted..bytes.start].matches('\n').count();
        findings.push(Finding { kind, line, bytes });
    }
    findings
}

/// The text with `<masked KIND>` for each credential, and what was masked.
///
/// Attic, like other scanners, takes a value that starts with `<` for a placeholder.
pub fn mask(text: &str) -> (String, Vec<Finding>) {
    let findings = scan(text);
    (replace(text, &findings, |_| 0), findings)
}

/// The same, with every line under the number that it had: a private key leaves empty lines.
pub fn mask_keeping_lines(text: &str) -> String {
    replace(text, &scan(text), |credential| credential.matches('\n').count())
}

fn replace(text: &str, findings: &[Finding], line_breaks: fn(&str) -> usize) -> String {
    let mut masked = String::new();
    let mut copied = 0;
    for Finding { kind, bytes, .. } in findings {
        masked.extend([&text[copied..bytes.start], "<masked ", kind, ">"]);
        masked += &"\n".repeat(line_breaks(&text[bytes.clone()]));
        copied = bytes.end;
    }
    masked + &text[copied..]
}
