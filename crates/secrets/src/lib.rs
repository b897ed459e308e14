//! Finds credentials in text, and masks them.
//!
//! A [`Finding`] names a kind and a line and never holds the value. There is a module for each way
//! in which a credential is told: `formats`, `assignments`, `connections`, `commands`, `calls`,
//! `tables`, `pairs`, `phrases` and `sentences`. They judge a name with `name` and `vocabulary`, and
//! a value with `value` and `shape`.
//!
//! Hooks call this, so every rule looks only a bounded way around a word, and a regular expression
//! is compiled only for a text that shows a sign of its form.

mod assignments;
mod calls;
mod commands;
mod connections;
mod formats;
mod list;
mod name;
mod pairs;
mod pattern;
mod phrases;
mod place;
mod sentences;
mod shape;
mod tables;
mod value;
mod vocabulary;
mod words;

use std::{fmt, ops::Range};

use crate::{place::Place, tables::Table, words::Word};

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

/// So many words of one line bear on the next.
const CARRIED_WORDS: usize = 24;

/// Every credential, in order. Of two that overlap, the first to start takes in the other.
pub fn scan(text: &str) -> Vec<Finding> {
    let mut matches = formats::find(text);
    matches.extend(connections::find(text));
    matches.extend(assignments::find(text));
    matches.extend(calls::find(text));
    matches.extend(phrases::find(text));
    matches.extend(find_by_line(text));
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

fn find_by_line(text: &str) -> Vec<Match> {
    let whole = Word::new(text, 0);
    let mut found = Vec::new();
    let mut table = Table::default();
    let mut earlier: Vec<Word> = Vec::new();
    for line in text.lines().map(|line| whole.part(line)) {
        found.extend(table.read(line));
        if !line.text.contains(char::is_alphanumeric) || line.text.starts_with("```") {
            continue;
        }
        let mut words = words::split(line);
        // A command may go on after a backslash, and a value may stand alone below its label.
        let is_continued = earlier.last().is_some_and(|last| last.closing == "\\");
        let is_announced = earlier.last().is_some_and(|last| last.closing.contains([':', '：']));
        let is_a_value = words.len() == 1 || words.first().is_some_and(|it| it.text == "default");
        if !(is_continued || is_a_value && (is_announced || earlier.len() <= 3)) {
            earlier.clear();
        }
        earlier.drain(..earlier.len().saturating_sub(CARRIED_WORDS));
        earlier.retain(|word| !word.text.is_empty());
        let first = earlier.len();
        earlier.append(&mut words);
        find_in_words(&earlier, first, &mut found);
        if !is_continued {
            earlier.drain(..first);
        }
    }
    found
}

/// The words before `first` are of earlier lines.
fn find_in_words(words: &[Word], first: usize, found: &mut Vec<Match>) {
    found.extend(commands::find(words));
    for (at, word) in words.iter().enumerate().skip(first) {
        let place = Place::new(words, at);
        found.extend(sentences::find(&place).or_else(|| pairs::find(&place)));
        found.extend(connections::in_password_file(word));
        // A quotation may hold a whole command or sentence.
        if word.is_quoted && word.text.contains(' ') {
            find_in_words(&words::split(*word), 0, found);
        }
    }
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
