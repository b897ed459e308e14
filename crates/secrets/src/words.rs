//! Cutting a line into words, as a reader of a sentence or of a command would.

use crate::Match;

const QUOTES: &[(char, char)] = &[
    ('"', '"'),
    ('\'', '\''),
    ('`', '`'),
    ('“', '”'),
    ('„', '“'),
    ('‘', '’'),
    ('«', '»'),
    ('「', '」'),
    ('『', '』'),
];

/// So far is a closing quote looked for, which keeps a scan linear.
const LONGEST_QUOTE: usize = 400;

/// A piece of the text, without the quotes or the punctuation around it.
#[derive(Clone, Copy)]
pub struct Word<'a> {
    pub text: &'a str,
    /// The offset in the whole text.
    pub start: usize,
    pub is_quoted: bool,
    /// The punctuation that follows it.
    pub closing: &'a str,
}

impl<'a> Word<'a> {
    pub fn new(text: &'a str, start: usize) -> Word<'a> {
        Word { text, start, is_quoted: false, closing: "" }
    }

    /// The word that is `part`, which must be a slice of this one.
    pub fn part(&self, part: &'a str) -> Word<'a> {
        let offset = part.as_ptr() as usize - self.text.as_ptr() as usize;
        Word { text: part, start: self.start + offset, ..*self }
    }

    pub fn found(&self, kind: &'static str) -> Match {
        Match { kind, bytes: self.start..self.start + self.text.len() }
    }

    pub fn is_mask(&self) -> bool {
        self.text.starts_with("<masked ")
    }
}

/// The words of a line. What stands in quotes is one word, and so is a mask.
pub fn split<'a>(line: Word<'a>) -> Vec<Word<'a>> {
    let mut words = Vec::new();
    let mut rest = line.text;
    loop {
        rest = rest.trim_start_matches(|c: char| c.is_whitespace() || "([{,（".contains(c));
        if rest.is_empty() {
            return words;
        }
        if let Some(after) = after_tag(rest) {
            rest = after;
            continue;
        }
        if let Some(Quote { inside, after }) = quote(rest) {
            rest = after.trim_start_matches(is_closing);
            let closing = &after[..after.len() - rest.len()];
            words.push(Word { is_quoted: true, closing, ..line.part(inside.trim()) });
            continue;
        }
        let (whole, after) = rest.split_at(word_length(rest));
        rest = after;
        let opened = whole.trim_start_matches("**").trim_start_matches(['"', '\'', '`']);
        let text = opened.trim_end_matches("**").trim_end_matches(is_closing);
        let text = text.trim_end_matches("**");
        words.push(Word { is_quoted: false, closing: &opened[text.len()..], ..line.part(text) });
    }
}

/// What follows an HTML tag such as `<td>`.
fn after_tag(text: &str) -> Option<&str> {
    let name = text.strip_prefix("</").or_else(|| text.strip_prefix('<'))?;
    name.trim_start_matches(|c: char| c.is_ascii_lowercase()).strip_prefix('>')
}

pub struct Quote<'a> {
    pub inside: &'a str,
    pub after: &'a str,
}

/// The quotation that `text` starts with.
pub fn quote(text: &str) -> Option<Quote<'_>> {
    let first = text.chars().next()?;
    let (open, close) = QUOTES.iter().find(|(open, _)| *open == first)?;
    let rest = &text[open.len_utf8()..];
    let (inside, _) = head(rest, LONGEST_QUOTE).split_once(*close)?;
    let after = &rest[inside.len() + close.len_utf8()..];
    Some(Quote {
        inside: inside.trim_end_matches("\\n").trim_end_matches("\\r").trim_end_matches('\\'),
        after,
    })
}

/// The start of `text`, of at most so many bytes.
pub fn head(text: &str, bytes: usize) -> &str {
    let end = (0..=bytes.min(text.len())).rfind(|&end| text.is_char_boundary(end));
    &text[..end.unwrap_or(0)]
}

/// The end of `text`, of at most so many bytes.
pub fn tail(text: &str, bytes: usize) -> &str {
    let start = (text.len().saturating_sub(bytes)..).find(|&start| text.is_char_boundary(start));
    &text[start.unwrap_or(0)..]
}

fn word_length(text: &str) -> usize {
    if let Some(end) = text.strip_prefix("<masked ").and_then(|kind| head(kind, 20).find('>')) {
        return "<masked >".len() + end;
    }
    let mut chars = text.char_indices();
    let Some((_, mut before)) = chars.next() else { return 0 };
    for (at, this) in chars {
        let opens_a_quote = match this {
            '"' | '\'' | '`' => matches!(before, '(' | '[' | '{' | '=' | ',' | ':' | '<' | '*'),
            _ => matches!(this, '“' | '「' | '『'),
        };
        let changes_script = is_unspaced(before) != is_unspaced(this) && this != ':';
        let follows_a_flag = &text[..at] == "-p" && matches!(this, '"' | '\'');
        let closes_a_tag = text[at..].starts_with("</");
        if this.is_whitespace() || closes_a_tag || follows_a_flag || opens_a_quote || changes_script
        {
            return at;
        }
        before = this;
    }
    text.len()
}

/// Thai, Chinese, Japanese and Korean put no space between a word and a value.
fn is_unspaced(c: char) -> bool {
    matches!(c, '\u{e00}'..='\u{e7f}' | '\u{3000}'..='\u{d7af}' | '\u{ff00}'..='\u{ffef}')
}

fn is_closing(c: char) -> bool {
    matches!(c, '.' | ',' | ';' | ':' | ')' | ']' | '}' | '"' | '\'' | '`' | '\\')
        || matches!(c, '。' | '，' | '、' | '：' | '）' | '；' | '،' | '।')
}
