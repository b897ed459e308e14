//! `INDEX.md`: a line for each item, oldest first. Any other line stays where it is.

use std::fmt;

pub const KINDS: [&str; 5] = ["finding", "decision", "plan", "output", "note"];
pub const HEADING: &str = "# Attic index";
/// The second is what is left of the first in a file that was cut, or saved in another encoding.
const SEPARATORS: [char; 2] = ['·', '\u{fffd}'];

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Entry<'a> {
    pub slug: &'a str,
    pub kind: &'a str,
    pub hook: &'a str,
}

impl<'a> Entry<'a> {
    pub fn parse(line: &'a str) -> Option<Entry<'a>> {
        let (_label, link) = super::bullet(line)?.strip_prefix('[')?.split_once("](")?;
        let link = link.trim_start_matches("./");
        let (slug, rest) = link.strip_prefix("items/")?.split_once(".md)")?;
        let rest = rest.trim_start().strip_prefix(SEPARATORS)?;
        let (kind, hook) = rest.split_once(SEPARATORS).unwrap_or((rest, ""));
        let kind = kind.trim();
        let known = KINDS.into_iter().find(|known| known.eq_ignore_ascii_case(kind));
        Some(Entry { slug, kind: known.unwrap_or(kind), hook: hook.trim() })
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
        super::has_conflict(self.0.iter().map(String::as_str))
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

    /// The heading and the user's own lines, and then these.
    pub fn with_only(&self, entries: impl Iterator<Item = String>) -> Index {
        let has_conflict = self.has_conflict();
        let is_own = |line: &&String| {
            let is_debris = line.contains(['\u{fffd}', '\0']) || (has_conflict && is_marker(line));
            !is_debris && Entry::parse(line).is_none()
        };
        let mut lines: Vec<_> = self.0.iter().filter(is_own).cloned().collect();
        if !lines.iter().any(|line| line.starts_with('#')) {
            lines.splice(..0, [HEADING.to_owned(), String::new()]);
        }
        lines.extend(entries);
        Index(lines)
    }

    pub fn to_text(&self) -> String {
        self.0.join("\n") + "\n"
    }
}

fn is_marker(line: &str) -> bool {
    let mark = line.split(' ').next().unwrap_or_default();
    ["<<<<<<<", "|||||||", "=======", ">>>>>>>"].contains(&mark)
}
