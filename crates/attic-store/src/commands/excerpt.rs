//! Parts of a long text, with their line numbers.

use anyhow::{Context, Result};
use octet_common::text::clip;
use regex::bytes::RegexBuilder;

const TROUBLE: [&str; 6] = ["error", "fail", "panic", "exception", "fatal", "traceback"];
const MAX_MATCHES: usize = 100;

fn numbered((index, line): (usize, &str)) -> String {
    format!("{}: {}", index + 1, clip(line, 200))
}

/// The first lines after `skip`, those that speak of trouble, and the last.
pub fn digest(text: &str, skip: usize) -> String {
    let lines: Vec<_> =
        text.lines().enumerate().skip(skip).filter(|(_, line)| !line.trim().is_empty()).collect();
    let (head, rest) = lines.split_at(lines.len().min(3));
    let (middle, tail) = rest.split_at(rest.len().saturating_sub(4));
    let is_trouble = |line: &&(usize, &str)| {
        let text = line.1.to_lowercase();
        TROUBLE.iter().any(|word| text.contains(word))
            && !text.ends_with(" ok")
            && !text.contains(" 0 failed")
    };
    let trouble: Vec<_> = middle.iter().filter(is_trouble).collect();
    let shown = head.iter().chain(trouble.iter().copied().take(6)).chain(tail);
    let mut all: Vec<_> = shown.copied().map(numbered).collect();
    if all.len() < lines.len() {
        let (total, more) = (text.lines().count(), trouble.len().saturating_sub(6));
        let more =
            if more > 0 { format!(", {more} more of them about errors") } else { String::new() };
        all.push(format!("[{total} lines in all{more}. recall with --grep PATTERN or --lines FROM-TO gives others.]"));
    }
    all.join("\n")
}

/// `range` is `N`, `FROM-TO` or `FROM-`. The pattern is a regular expression, in any case.
pub fn select(text: &str, range: &str, pattern: Option<&str>) -> Result<String> {
    let (from, to) = range.split_once(['-', ':']).unwrap_or((range, range));
    let number = |text: &str, default| {
        if text.is_empty() { Ok(default) } else { text.trim().parse::<usize>() }
    };
    let range = number(from, 1)
        .and_then(|from| Ok(from..=number(to, usize::MAX)?))
        .context("--lines takes FROM-TO")?;
    let within = text.lines().enumerate().filter(|(index, _)| range.contains(&(index + 1)));
    let Some(pattern) = pattern else {
        return Ok(
            Vec::from_iter(within.map(|(index, line)| format!("{}: {line}", index + 1))).join("\n")
        );
    };
    let pattern = RegexBuilder::new(pattern)
        .unicode(false)
        .case_insensitive(true)
        .build()
        .context("--grep")?;
    let matches: Vec<_> = within.filter(|(_, line)| pattern.is_match(line.as_bytes())).collect();
    let mut shown: Vec<_> = matches.iter().copied().take(MAX_MATCHES).map(numbered).collect();
    if matches.is_empty() || matches.len() > MAX_MATCHES {
        shown.push(format!("[{} lines match.]", matches.len()));
    }
    Ok(shown.join("\n"))
}
