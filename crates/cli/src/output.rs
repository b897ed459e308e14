//! What a command prints: its result on standard output, and messages on standard error.

use std::io::{self, Write};

use anyhow::Result;
use octet_common::text::printable;
use serde::Serialize;

use crate::{
    Arguments,
    page::{Layout, Page, Table},
};

/// A command's result. Its JSON is the type itself, so that the two forms cannot drift apart.
pub trait Output: Serialize {
    fn text(&self) -> String;

    fn text_within(&self, _layout: Layout) -> String {
        self.text()
    }

    /// Its text may have colours, so it has made all that it quotes printable by itself.
    fn is_painted(&self) -> bool {
        false
    }

    /// Its rows for CSV. A result that has none is shown as text.
    fn csv(&self) -> Option<Table> {
        None
    }
}

/// An [`Output`] whose text is tables and notes.
pub trait Tabular: Serialize {
    fn page(&self) -> Page;

    fn sheet(&self) -> Option<Table> {
        self.page().tables.into_iter().next()
    }
}

impl<T: Tabular> Output for T {
    fn text(&self) -> String {
        self.text_within(Layout::default())
    }

    fn text_within(&self, layout: Layout) -> String {
        self.page().text(layout)
    }

    fn csv(&self) -> Option<Table> {
        self.sheet()
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Format {
    #[default]
    Text,
    Json,
    Csv,
}

impl Format {
    pub fn of(arguments: &Arguments) -> Format {
        if arguments.has("json") {
            Format::Json
        } else if arguments.has("csv") {
            Format::Csv
        } else {
            Format::Text
        }
    }
}

pub fn show(output: &impl Output, format: Format) -> Result<()> {
    let text = render(output, format, Layout::default())?;
    if format == Format::Text && output.is_painted() { print(&text) } else { print_escaped(&text) }
}

pub fn render(output: &impl Output, format: Format, layout: Layout) -> Result<String> {
    match format {
        Format::Text => Ok(output.text_within(layout)),
        Format::Json => Ok(serde_json::to_string(output)?),
        Format::Csv => output.csv().map_or_else(|| Ok(output.text_within(layout)), |it| it.csv()),
    }
}

/// Prints data, ending in one newline. Unlike `println!`, it returns a closed pipe as an error.
pub fn print(text: &str) -> Result<()> {
    Ok(writeln!(io::stdout(), "{}", text.trim_end_matches('\n'))?)
}

/// Prints text that quotes a file, with each control character spelled out as in JSON: `\u001b`.
pub fn print_escaped(text: &str) -> Result<()> {
    let mut escaped = String::with_capacity(text.len());
    for c in text.replace("\r\n", "\n").chars() {
        let reorders = matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
        if reorders || (c.is_control() && c != '\n' && c != '\t') {
            escaped += &format!("\\u{:04x}", u32::from(c));
        } else {
            escaped.push(c);
        }
    }
    print(&escaped)
}

/// JSON's own escapes stop at U+001F, and a terminal also obeys U+0080 to U+009F.
pub fn print_json(value: &impl Serialize) -> Result<()> {
    print_escaped(&serde_json::to_string(value)?)
}

/// Tells the user something on standard error, without any control characters it may quote.
pub fn note(message: &str) {
    for line in message.lines() {
        let _ = writeln!(io::stderr(), "{}", printable(line));
    }
}

/// Says what is about to be paid for, and fails unless the user agrees or has done so.
pub fn confirm(message: &str, has_agreed: bool) -> Result<()> {
    note(message);
    if !has_agreed {
        note("Go on? [y/N]");
        let answer = io::stdin().lines().next().transpose()?.unwrap_or_default();
        anyhow::ensure!(
            ["y", "yes"].contains(&answer.trim().to_lowercase().as_str()),
            "nothing was run"
        );
    }
    Ok(())
}
