//! An item: front matter, written in the flat form that Attic reads, then Markdown.

use anyhow::{Result, ensure};
use octet_common::{Timestamp, text::printable};
use octet_notes::FrontMatter;

use super::index::{Entry, KINDS};

pub const TYPES: [&str; 5] = ["finding", "decision", "note", "failed-approach", "workaround"];
pub const CONFIDENCES: [&str; 3] = ["unknown", "unverified", "verified"];

/// How an update's heading starts, up to the first digit of its date.
const UPDATE: &str = "\n## Update 2";

/// Attic's keys, then two that it keeps without knowing them.
const ORDER: [&str; 16] = [
    "title",
    "kind",
    "date",
    "tags",
    "pinned",
    "type",
    "confidence",
    "freshness",
    "status",
    "revision",
    "verified_at",
    "files",
    "commands",
    "source_url",
    "hook",
    "hashes",
];

#[derive(Clone, Debug, PartialEq)]
pub struct Item {
    pub slug: String,
    pub archived: bool,
    head: FrontMatter,
    pub body: String,
    /// If it is not, some letters were read as `\u{fffd}`, and the file must not be written back.
    pub is_utf8: bool,
}

/// `YYYY-MM-DD`, from that or from the timestamp that a YAML formatter makes of it.
pub fn date(text: &str) -> Option<&str> {
    let day = text.split(['T', ' ']).next()?;
    format!("{day}T00:00:00Z").parse::<Timestamp>().is_ok().then_some(day)
}

/// Indents by a space each line of some output that would pass for the start of a newer run.
pub fn as_one_run(output: &str) -> String {
    format!("\n{output}").replace(UPDATE, &UPDATE.replacen('\n', "\n ", 1)).split_off(1)
}

impl Item {
    pub fn new(slug: &str) -> Item {
        Item::from_bytes(slug, false, b"")
    }

    pub fn from_bytes(slug: &str, archived: bool, bytes: &[u8]) -> Item {
        let text = String::from_utf8_lossy(bytes);
        let (head, body) = FrontMatter::parse(&text);
        let is_utf8 = matches!(text, std::borrow::Cow::Borrowed(_));
        Item { slug: slug.to_owned(), archived, head: head.with_order(&ORDER), body, is_utf8 }
    }

    /// For an item that is going to be written back.
    pub fn editable(self) -> Result<Item> {
        ensure!(self.is_utf8, "the file of {} is not UTF-8; save it as that", self.slug);
        Ok(self)
    }

    pub fn to_text(&self) -> String {
        format!("{}\n{}\n", self.head, self.body)
    }

    pub fn keys(&self) -> impl Iterator<Item = &str> {
        self.head.keys()
    }

    /// Free text.
    pub fn get(&self, key: &str) -> Option<String> {
        self.head.get(key)
    }

    /// A value such as a kind or a date, without the comment that may follow it.
    pub fn word(&self, key: &str) -> Option<String> {
        self.head.word(key)
    }

    pub fn is(&self, key: &str, value: &str) -> bool {
        self.word(key).is_some_and(|own| own.eq_ignore_ascii_case(value))
    }

    /// The one of `known` that the key has, in any case.
    pub fn one_of(&self, key: &str, known: &[&'static str]) -> Option<&'static str> {
        let word = self.word(key)?;
        known.iter().copied().find(|value| value.eq_ignore_ascii_case(&word))
    }

    pub fn unset(&mut self, key: &str) {
        self.head.remove(key);
    }

    pub fn set(&mut self, key: &str, value: &str) {
        self.head.set(key, printable(value).trim());
    }

    /// Attic splits a list at every comma, so one inside a value is written `%2C`.
    pub fn list(&self, key: &str) -> Vec<String> {
        let values = self.head.list(key);
        values.iter().map(|value| value.replace("%2C", ",").replace("%25", "%")).collect()
    }

    /// Of empty lists only `tags` is written, as Attic does.
    pub fn set_list(&mut self, key: &str, values: &[String]) {
        if values.is_empty() && key != "tags" {
            return self.unset(key);
        }
        let escape = |value: &String| {
            value.replace("%25", "%2525").replace("%2C", "%252C").replace(',', "%2C")
        };
        self.head.set_list(key, &values.iter().map(escape).collect::<Vec<_>>());
    }

    /// Adds the values that a list lacks, until it has `most`.
    pub fn extend_list(
        &mut self,
        key: &str,
        values: impl IntoIterator<Item = String>,
        most: usize,
    ) {
        let mut all = self.list(key);
        let known = all.len();
        for value in values {
            if all.len() < most && !value.is_empty() && !all.contains(&value) {
                all.push(value);
            }
        }
        if all.len() > known {
            self.set_list(key, &all);
        }
    }

    pub fn title(&self) -> String {
        self.get("title").map_or_else(|| self.slug.clone(), |title| title.replace('\n', " "))
    }

    pub fn date(&self) -> Option<String> {
        date(&self.word("date")?).map(str::to_owned)
    }

    /// Only a commit's id, since it goes to git.
    pub fn revision(&self) -> Option<String> {
        let revision = self.word("revision")?.to_ascii_lowercase();
        revision.bytes().all(|byte| byte.is_ascii_hexdigit()).then_some(revision)
    }

    /// The index knows no other kinds, so any other is a note there.
    pub fn kind(&self) -> &'static str {
        self.one_of("kind", &KINDS).unwrap_or("note")
    }

    pub fn is_pinned(&self) -> bool {
        self.one_of("pinned", &["true", "yes", "on"]).is_some()
    }

    pub fn is_flagged(&self) -> bool {
        self.is("freshness", "needs-review") || self.is("type", "workaround")
    }

    /// Its index line's, if it has one: Attic changes only that. Else its own, else its title.
    pub fn hook(&self, line: Option<Entry>) -> String {
        let in_line = line.map(|line| line.hook.to_owned()).filter(|hook| !hook.is_empty());
        let is_damaged = in_line.as_ref().is_some_and(|hook| hook.contains('\u{fffd}'));
        let own = self.get("hook");
        let hook = if is_damaged { own.or(in_line) } else { in_line.or(own) };
        super::hook(&hook.unwrap_or_else(|| self.title()))
    }

    /// The body from its start, and from the start of each update.
    pub fn sections(&self) -> impl Iterator<Item = &str> {
        let updates = self.body.split(UPDATE).skip(1);
        let texts = updates.filter_map(|update| Some(update.split_once('\n')?.1));
        std::iter::once(self.body.as_str()).chain(texts)
    }

    pub fn lines_before_last_update(&self) -> usize {
        self.body.rfind(UPDATE).map_or(0, |at| self.body[..=at].lines().count())
    }

    pub fn append(&mut self, heading: &str, text: &str) {
        self.body = format!("{}\n\n## {heading}\n\n{text}", self.body);
        self.body = self.body.trim_start_matches('\n').trim_end().to_owned();
    }
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(8), ..Default::default() })]

        #[test]
        fn values_read_back_and_strange_lines_survive(
            title in "[\\[\\]a:\"語-]{1,9}", values in prop::collection::vec("(a|,|%|2C|25|\\]){1,6}", 0..4), body in "a(\n---\nd|b|\n  c){0,4}",
        ) {
            let own = "mine: [x]\n# a remark\nnested:\n  title: inner";
            let mut item = Item::from_bytes("a", false, format!("\u{feff}---\r\nTitle: old\r\n{own}\r\n--- \r\n\r\n{body}").as_bytes());
            item.set("title", &title);
            item.set_list("commands", &values);
            let text = item.to_text();
            let read = Item::from_bytes("a", false, text.as_bytes());
            prop_assert_eq!((read.title(), read.list("commands"), &read.body), (title, values, &body));
            prop_assert!(text.contains(own));
        }
    }
}
