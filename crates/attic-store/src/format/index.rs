//! `INDEX.md`: a line for each item, oldest first. Any other line stays where it is.

use std::fmt;

pub const HEADING: &str = "# Attic index";

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Entry<'a> {
    pub slug: &'a str,
    pub kind: &'a str,
    pub hook: &'a str,
}

impl<'a> Entry<'a> {
    pub fn parse(line: &'a str) -> Option<Entry<'a>> {
        let (_, rest) = line.trim().strip_prefix("- [")?.split_once("](items/")?;
        let (slug, rest) = rest.split_once(".md) · ")?;
        let (kind, hook) = rest.split_once(" ·").unwrap_or((rest, ""));
        Some(Entry { slug, kind, hook: hook.trim() })
    }
}

impl fmt::Display for Entry<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Entry { slug, kind, hook } = self;
        write!(f, "- [{slug}](items/{slug}.md) · {kind} · {hook}")
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Index(Vec<String>);

impl Index {
    pub fn parse(text: &str) -> Index {
        let text = super::plain(text);
        let text = Some(text.trim()).filter(|text| !text.is_empty()).unwrap_or(HEADING);
        let mut lines: Vec<_> = text.lines().map(str::to_owned).collect();
        lines.extend((lines.len() == 1 && text.starts_with('#')).then(String::new));
        Index(lines)
    }

    pub fn entries(&self) -> impl DoubleEndedIterator<Item = Entry<'_>> {
        self.0.iter().filter_map(|line| Entry::parse(line))
    }

    pub fn has_conflict(&self) -> bool {
        self.0.iter().any(|line| is_marker(line))
    }

    fn position(&self, slug: &str) -> Option<usize> {
        self.0.iter().position(|line| {
            line.contains(slug) && Entry::parse(line).is_some_and(|it| it.slug == slug)
        })
    }

    pub fn get(&self, slug: &str) -> Option<Entry<'_>> {
        Entry::parse(&self.0[self.position(slug)?])
    }

    pub fn remove(&mut self, slug: &str) {
        while let Some(position) = self.position(slug) {
            self.0.remove(position);
        }
    }

    /// In the place of the item's line, else as the newest.
    pub fn put(&mut self, entry: Entry) {
        match self.position(entry.slug) {
            Some(position) => self.0[position] = entry.to_string(),
            None => self.0.push(entry.to_string()),
        }
    }

    /// The user's own lines, and then these.
    pub fn with_only(&self, entries: impl Iterator<Item = String>) -> Index {
        let own = self.0.iter().filter(|line| Entry::parse(line).is_none() && !is_marker(line));
        Index(own.cloned().chain(entries).collect())
    }

    pub fn to_text(&self) -> String {
        self.0.join("\n") + "\n"
    }
}

fn is_marker(line: &str) -> bool {
    ["<<<<<<< ", "||||||| ", ">>>>>>> "].iter().any(|start| line.starts_with(start))
        || line == "======="
}
