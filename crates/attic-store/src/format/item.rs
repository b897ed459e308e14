//! An item: flat `key: value` lines between two `---` lines, then Markdown. It is not YAML.

use super::index::Entry;

pub const KINDS: [&str; 5] = ["finding", "decision", "plan", "output", "note"];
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

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Item {
    pub slug: String,
    pub archived: bool,
    /// Line by line as it was written, so that what we do not understand survives.
    head: Vec<String>,
    pub body: String,
}

fn key_of(line: &str) -> &str {
    line.split_once(':').map_or("", |(key, _)| key.trim_end())
}

/// Indents by a space each line of some output that would pass for the start of a newer run.
pub fn as_one_run(output: &str) -> String {
    format!("\n{output}").replace(UPDATE, &UPDATE.replacen('\n', "\n ", 1)).split_off(1)
}

impl Item {
    pub fn parse(slug: &str, archived: bool, text: &str) -> Item {
        let text = super::plain(text);
        let mut lines = text.trim_start().split_inclusive('\n');
        let is_fence = |line: &str| line.trim_end() == "---";
        let has_head = lines.next().is_some_and(is_fence) && lines.clone().any(is_fence);
        let (mut head, mut body) = (Vec::new(), &*text);
        if has_head {
            head.extend(
                lines
                    .by_ref()
                    .take_while(|line| !is_fence(line))
                    .map(|line| line.trim_end().to_owned()),
            );
            body = &text[text.len() - lines.map(str::len).sum::<usize>()..];
        }
        Item {
            slug: slug.to_owned(),
            archived,
            head,
            body: body.trim_start_matches('\n').trim_end().to_owned(),
        }
    }

    pub fn to_text(&self) -> String {
        format!("---\n{}\n---\n\n{}\n", self.head.join("\n"), self.body)
    }

    pub fn get(&self, key: &str) -> Option<&str> {
        let line = self.head.iter().rfind(|line| key_of(line).eq_ignore_ascii_case(key))?;
        Some(line.split_once(':')?.1.trim()).filter(|value| !value.is_empty())
    }

    pub fn is(&self, key: &str, value: &str) -> bool {
        self.get(key).is_some_and(|own| own.eq_ignore_ascii_case(value))
    }

    pub fn unset(&mut self, key: &str) {
        self.head.retain(|line| !key_of(line).eq_ignore_ascii_case(key));
    }

    pub fn set(&mut self, key: &str, value: &str) {
        self.unset(key);
        let rank = |key: &str| ORDER.iter().position(|known| known.eq_ignore_ascii_case(key));
        let after = self
            .head
            .iter()
            .rposition(|line| rank(key_of(line)).is_some_and(|it| Some(it) < rank(key)));
        let mut place = after.map_or(0, |line| line + 1);
        // Past any lines that go on from that one.
        while place > 0 && self.head.get(place).is_some_and(|line| line.starts_with([' ', '-'])) {
            place += 1;
        }
        self.head.insert(place, format!("{key}: {}", octet_common::text::printable(value).trim()));
    }

    /// A comma inside a value is written `%2C`.
    pub fn list(&self, key: &str) -> Vec<String> {
        let text = self.get(key).unwrap_or_default();
        let inner = text.strip_prefix('[').and_then(|it| it.strip_suffix(']')).unwrap_or(text);
        let values = inner.split(',').map(str::trim).filter(|value| !value.is_empty());
        values.map(|value| value.replace("%2C", ",").replace("%25", "%")).collect()
    }

    pub fn set_list(&mut self, key: &str, values: &[String]) {
        let escaped = values
            .iter()
            .map(|it| it.replace("%25", "%2525").replace("%2C", "%252C").replace(',', "%2C"));
        match values.is_empty() && key != "tags" {
            true => self.unset(key),
            false => self.set(key, &format!("[{}]", escaped.collect::<Vec<_>>().join(", "))),
        }
    }

    pub fn title(&self) -> &str {
        self.get("title").unwrap_or(&self.slug)
    }

    /// The index knows no other kinds, so any other is a note there.
    pub fn kind(&self) -> &'static str {
        KINDS.into_iter().find(|kind| self.is("kind", kind)).unwrap_or("note")
    }

    pub fn is_pinned(&self) -> bool {
        self.is("pinned", "true")
    }

    pub fn is_flagged(&self) -> bool {
        self.is("freshness", "needs-review") || self.is("type", "workaround")
    }

    /// Its index line's, if it has one: Attic changes only that. Else its own, else its title.
    pub fn hook(&self, line: Option<Entry>) -> String {
        let in_line = line.map(|line| line.hook).filter(|hook| !hook.is_empty());
        super::hook(in_line.or(self.get("hook")).unwrap_or(self.title()))
    }

    pub fn lines_before_last_update(&self) -> usize {
        self.body.rfind(UPDATE).map_or(0, |at| self.body[..=at].lines().count())
    }

    pub fn append(&mut self, heading: &str, text: &str) {
        self.body = format!("{}\n\n## {heading}\n\n{text}", self.body).trim().to_owned();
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
            let mut item = Item::parse("a", false, &format!("\u{feff}---\r\nTitle: old\r\n{own}\r\n--- \r\n\r\n{body}"));
            item.set("title", &title);
            item.set_list("commands", &values);
            let text = item.to_text();
            let read = Item::parse("a", false, &text);
            prop_assert_eq!((read.title(), read.list("commands"), &read.body), (&*title, values, &body));
            prop_assert!(text.contains(own));
        }
    }
}
