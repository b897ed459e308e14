//! Text on its way to a terminal.

use std::io::{IsTerminal, Write};

/// Untrusted text as one line that cannot move the cursor, set a colour or reverse what follows.
pub fn printable(text: &str) -> String {
    let reorders = |c| matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    text.chars()
        .map(|c| if c.is_whitespace() { ' ' } else { c })
        .filter(|&c| !c.is_control() && !reorders(c))
        .collect()
}

/// At most `width` characters, the last an ellipsis if any were cut.
pub fn clip(text: &str, width: usize) -> String {
    if text.chars().nth(width).is_none() {
        return text.to_owned();
    }
    text.chars().take(width.saturating_sub(1)).chain(['…']).collect()
}

/// `1 turn`, `2 turns`.
pub fn count(number: u64, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// Lines up tab-separated rows in columns.
pub fn table(rows: impl IntoIterator<Item = String>) -> std::io::Result<String> {
    let mut text = Vec::new();
    let mut columns = tabwriter::TabWriter::new(&mut text);
    for row in rows {
        writeln!(columns, "{row}")?;
    }
    columns.flush()?;
    Ok(String::from_utf8_lossy(&text).into_owned())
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
