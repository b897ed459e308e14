//! Text on its way to a terminal.

use std::io::IsTerminal;

/// Untrusted text as one line that cannot move the cursor, set a colour or reverse what follows.
pub fn printable(text: &str) -> String {
    let reorders = |c| matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    text.chars()
        .map(|c| if c.is_whitespace() { ' ' } else { c })
        .filter(|&c| !c.is_control() && !reorders(c))
        .collect()
}

/// As [`printable`], but lines and tabs stay.
pub fn printable_lines(text: &str) -> String {
    let line = |line: &str| line.split('\t').map(printable).collect::<Vec<_>>().join("\t");
    without_escapes(text).lines().map(line).collect::<Vec<_>>().join("\n")
}

/// Dropping only the escape character would leave `[31m` all over a command's output.
fn without_escapes(text: &str) -> String {
    let mut parts = text.split("\x1b[");
    let first = parts.next().unwrap_or_default().to_owned();
    parts.fold(first, |all, part| {
        let rest = part.trim_start_matches(|c: char| c.is_ascii_digit() || ";?".contains(c));
        all + rest.strip_prefix(|c: char| c.is_ascii_alphabetic()).unwrap_or(rest)
    })
}

/// The whole characters at the start of `text` that fit into `bytes`.
pub fn head(text: &str, bytes: usize) -> &str {
    let end = (0..=bytes.min(text.len())).rfind(|at| text.is_char_boundary(*at));
    &text[..end.unwrap_or(0)]
}

/// The whole characters at the end of `text` that fit into `bytes`.
pub fn tail(text: &str, bytes: usize) -> &str {
    let start =
        (text.len().saturating_sub(bytes)..text.len()).find(|at| text.is_char_boundary(*at));
    &text[start.unwrap_or(text.len())..]
}

/// The whole lines at the start of `text` that fit into `bytes`.
pub fn first_lines(text: &str, bytes: usize) -> &str {
    match text.as_bytes().get(..=bytes) {
        Some(start) => &text[..start.iter().rposition(|byte| *byte == b'\n').unwrap_or(0)],
        None => text,
    }
}

/// At most `width` characters, the last an ellipsis if any were cut.
pub fn clip(text: &str, width: usize) -> String {
    if text.chars().nth(width).is_none() {
        return text.to_owned();
    }
    text.chars().take(width.saturating_sub(1)).chain(['…']).collect()
}

/// Any text as one printable line of at most `width` characters.
pub fn gist(text: &str, width: usize) -> String {
    clip(&Vec::from_iter(printable_lines(text).split_whitespace()).join(" "), width)
}

/// Lines of at most `width` characters, unless a single word is longer.
pub fn wrap(text: &str, width: usize) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    for word in text.split_whitespace() {
        match lines.last_mut() {
            Some(line) if line.chars().count() + word.chars().count() < width => {
                *line += &format!(" {word}")
            }
            _ => lines.push(word.to_owned()),
        }
    }
    lines
}

/// Sixteen hex digits for a file's name, the same in every release (FNV-1a). Not for secrets.
pub fn fingerprint(bytes: &[u8]) -> String {
    let mix = |hash: u64, byte: &u8| (hash ^ u64::from(*byte)).wrapping_mul(0x0100_0000_01b3);
    format!("{:016x}", bytes.iter().fold(0xcbf2_9ce4_8422_2325, mix))
}

/// `1 turn`, `2 turns`.
pub fn count(number: u64, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

#[derive(Clone, Copy, Debug)]
pub enum Colour {
    Red = 31,
    Green = 32,
    Yellow = 33,
}

/// The text in colour, if standard output is a terminal and `NO_COLOR` is not set.
pub fn paint(text: &str, colour: Colour) -> String {
    if std::io::stdout().is_terminal() && crate::env("NO_COLOR").is_none() {
        format!("\x1b[{}m{text}\x1b[0m", colour as u8)
    } else {
        text.to_owned()
    }
}
