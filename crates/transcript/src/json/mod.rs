//! Looking into a line of JSON: at a glance, which is cheap, or by parsing it.

mod walker;

use std::cell::Cell;

use serde::{Deserialize, de::DeserializeOwned};
use serde_json::{Value, value::RawValue};

use self::walker::Raw;

/// A value that is left as it is written until a view needs it. Most of a row is such text.
pub(crate) type Lazy<'a> = Option<Raw<'a>>;

/// Where a fixed text starts. The search is set up once, which takes longer than a short one does.
macro_rules! place {
    ($line:expr, $text:literal) => {{
        // Boxed, or a hundred of these would spread a hook's writes over many pages.
        static FINDER: std::sync::OnceLock<Box<memchr::memmem::Finder>> =
            std::sync::OnceLock::new();
        FINDER.get_or_init(|| Box::new(memchr::memmem::Finder::new($text))).find($line)
    }};
}

/// Whether a line has any of some fixed texts.
macro_rules! has {
    ($line:expr, $($text:literal),+ $(,)?) => { ($($crate::json::place!($line, $text).is_some())||+) };
}

/// What follows a fixed text.
macro_rules! after {
    ($line:expr, $text:literal) => {{
        let line: &[u8] = $line;
        $crate::json::place!(line, $text).map(|start| &line[start + $text.len()..])
    }};
}

pub(crate) use {after, has, place};

/// The start of a line, where a row says what kind it is.
pub(crate) fn head(line: &[u8], bytes: usize) -> &[u8] {
    &line[..line.len().min(bytes)]
}

/// The rest of a string that has no escapes.
pub(crate) fn until_quote(text: &[u8]) -> Option<&str> {
    str::from_utf8(&text[..memchr::memchr(b'"', text)?]).ok()
}

/// A line without a byte-order mark or the space around it.
pub(crate) fn trimmed(line: &[u8]) -> &[u8] {
    line.strip_prefix(b"\xef\xbb\xbf").unwrap_or(line).trim_ascii()
}

thread_local! {
    /// How often this thread has called [`row`]. A test holds it to a budget.
    pub(crate) static ROWS_PARSED: Cell<u64> = const { Cell::new(0) };
}

/// A row, or `None` for a line that is corrupt, half written or of another shape.
pub(crate) fn row<'a, T: Deserialize<'a>>(line: &'a [u8]) -> Option<T> {
    ROWS_PARSED.set(ROWS_PARSED.get() + 1);
    // As text, which spares the parser a check of every key.
    walker::parse(simdutf8::basic::from_utf8(trimmed(line)).ok()?)
}

pub(crate) fn as_written(value: Lazy<'_>) -> &[u8] {
    value.map_or("", Raw::get).as_bytes()
}

/// A lazy value as a type that borrows from it.
pub(crate) fn part<'a, T: Deserialize<'a>>(value: Lazy<'a>) -> Option<T> {
    walker::parse(value?.get())
}

/// A lazy value as a type that holds a conversation's text.
pub(crate) fn owned<T: DeserializeOwned>(value: Lazy) -> Option<T> {
    octet_common::json::parse(value?.get().as_bytes()).ok()
}

/// The texts of a string, or of a list of strings or of blocks.
pub(crate) fn texts(value: Lazy) -> Vec<String> {
    #[derive(Deserialize)]
    struct Block<'a> {
        #[serde(borrow)]
        text: Lazy<'a>,
    }
    // By its first byte, since a failed try would cost as much as a long text does.
    let starts_with = |value: Lazy, bracket| value.is_some_and(|it| it.get().starts_with(bracket));
    let text =
        |item: Lazy| owned(if starts_with(item, '{') { part::<Block>(item)?.text } else { item });
    match starts_with(value, '[') {
        true => part::<Vec<Lazy>>(value).into_iter().flatten().filter_map(text).collect(),
        false => owned(value).into_iter().collect(),
    }
}

/// As [`texts`], on lines of their own.
pub(crate) fn text(value: Lazy) -> String {
    texts(value).join("\n")
}

/// The value that `json` starts with.
pub(crate) fn first(json: &[u8]) -> Lazy<'_> {
    let value: &RawValue = serde_json::Deserializer::from_slice(json).into_iter().next()?.ok()?;
    Some(Raw(value.get()))
}

/// The texts in the JSON value that `json` starts with, on lines of their own.
pub(crate) fn plain(json: &[u8]) -> String {
    let mut texts = Vec::new();
    gather(owned(first(json)).unwrap_or_default(), &mut texts);
    texts.join("\n")
}

/// The same for a tool's input, which may be a string of JSON, or a script whose own strings have escapes.
pub(crate) fn plain_input(json: &[u8]) -> String {
    let text = plain(json);
    match (json.starts_with(b"\""), text.starts_with('{')) {
        (true, true) => plain(text.as_bytes()),
        (true, false) => text.replace("\\n", "\n"),
        (false, _) => text,
    }
}

fn gather(value: Value, texts: &mut Vec<String>) {
    const NO_TEXT: [&str; 4] = ["type", "source", "image_url", "encrypted_content"];
    match value {
        Value::String(text) => texts.push(text),
        Value::Array(items) => items.into_iter().for_each(|item| gather(item, texts)),
        Value::Object(fields) => {
            let with_text = fields.into_iter().filter(|(key, _)| !NO_TEXT.contains(&key.as_str()));
            with_text.for_each(|(_, field)| gather(field, texts));
        }
        _ => {}
    }
}
