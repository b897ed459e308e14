//! The `key: value` lines between two `---` lines at the top of a note or an attic item.
//!
//! Programs write them flat and unquoted, which is not quite YAML: `title: Fix #12: [a]` means all
//! of its text. People and formatters write YAML. Both are read, and what is not set is kept as it
//! was written.

use std::fmt;

use octet_common::text::printable;

const FENCE: &str = "---";

/// A file's text with plain line ends.
pub fn plain(text: &str) -> String {
    let text = text.trim_start_matches('\u{feff}');
    if text.contains('\r') {
        text.replace("\r\n", "\n").replace('\r', "\n")
    } else {
        text.to_owned()
    }
}

/// Keys match in any case, and of two equal keys the last counts. It prints with both fences.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct FrontMatter {
    entries: Vec<Entry>,
    order: &'static [&'static str],
}

impl FrontMatter {
    /// The front matter and the body, which has LF line ends and no blank lines around it.
    /// A text without front matter is all body.
    pub fn parse(text: &str) -> (FrontMatter, String) {
        let text = plain(text);
        let is_padding = |c: char| c.is_whitespace() || c == '\u{feff}';
        let (head, body) = split(text.trim_start_matches(is_padding))
            .unwrap_or_else(|| (FrontMatter::default(), &text));
        let padding = &body[..body.len() - body.trim_start_matches(is_padding).len()];
        let first_line = padding.rfind(['\n', '\u{feff}']).unwrap_or(0);
        let body = body[first_line..].trim_start_matches(['\n', '\u{feff}']).trim_end();
        (head, body.to_owned())
    }

    /// Has a new key go after those that `order` lists before it. Any other new key goes last.
    pub fn with_order(self, order: &'static [&'static str]) -> FrontMatter {
        FrontMatter { order, ..self }
    }

    /// The keys as they are written.
    pub fn keys(&self) -> impl Iterator<Item = &str> {
        self.entries.iter().filter_map(Entry::key)
    }

    /// Free text, such as a title or a path. Without quotes, a `#` is part of it.
    /// `None` if it is absent or empty.
    pub fn get(&self, key: &str) -> Option<String> {
        Some(self.entry(key)?.text()).filter(|text| !text.is_empty())
    }

    /// A value that never holds a `#`, such as a date or a kind, so that one starts a comment.
    pub fn word(&self, key: &str) -> Option<String> {
        let text = self.get(key)?;
        Some(without_comment(&text).to_owned()).filter(|word| !is_null(word))
    }

    /// From `[a, b]`, from `a, b`, or from lines that start with a dash.
    pub fn list(&self, key: &str) -> Vec<String> {
        let mut values = self.entry(key).map(Entry::list).unwrap_or_default();
        values.retain(|value| !value.is_empty());
        values
    }

    /// Writes the value on one line, in quotes only if it would not read back without them.
    pub fn set(&mut self, key: &str, value: &str) {
        if self.get(key).as_deref() == Some(value) {
            return;
        }
        let is_plain = is_one_line(value) && scalar(value) == value;
        self.put(key, &if is_plain { value.to_owned() } else { quote(value) });
    }

    /// Writes `[a, b]`.
    pub fn set_list(&mut self, key: &str, values: &[String]) {
        let written = |value: &String| {
            let is_plain = is_one_line(value) && !value.contains(',');
            let looks_quoted = value.starts_with(['"', '\''])
                && unquote(value).is_none_or(|(_, rest)| rest.is_empty());
            if is_plain && !looks_quoted { value.clone() } else { quote(value) }
        };
        let values: Vec<_> = values.iter().map(written).collect();
        self.put(key, &format!("[{}]", values.join(", ")));
    }

    pub fn remove(&mut self, key: &str) {
        self.entries.retain(|entry| !entry.has_key(key));
    }

    fn entry(&self, key: &str) -> Option<&Entry> {
        self.entries.iter().rfind(|entry| entry.has_key(key))
    }

    fn put(&mut self, key: &str, written: &str) {
        let old_place = self.entries.iter().position(|entry| entry.has_key(key));
        let place = old_place.unwrap_or_else(|| self.place_for(key));
        let comments = self.entry(key).into_iter().flat_map(Entry::comments);
        let mut entries: Vec<_> = comments.map(Entry::new).collect();
        entries.push(Entry::new(format!("{key}: {written}").trim_end()));
        self.remove(key);
        self.entries.splice(place..place, entries);
    }

    fn place_for(&self, key: &str) -> usize {
        let Some(rank) = self.order.iter().position(|known| *known == key) else {
            return self.entries.len();
        };
        let goes_before = |entry: &Entry| self.order[..rank].iter().any(|key| entry.has_key(key));
        self.entries.iter().rposition(goes_before).map_or(0, |place| place + 1)
    }

    fn push_line(&mut self, line: &str) {
        // Blank lines and comments belong to a value only if it goes on after them.
        let last = self.entries.iter().rposition(|entry| !is_filler(&entry.first));
        match last.filter(|last| self.entries[*last].goes_on_with(line)) {
            Some(last) => {
                let filler = self.entries.split_off(last + 1);
                let rest = &mut self.entries[last].rest;
                rest.extend(filler.into_iter().map(|entry| entry.first));
                rest.push(line.to_owned());
            }
            None => self.entries.push(Entry::new(line)),
        }
    }
}

impl fmt::Display for FrontMatter {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        writeln!(f, "{FENCE}")?;
        for entry in &self.entries {
            writeln!(f, "{}", entry.first)?;
            entry.rest.iter().try_for_each(|line| writeln!(f, "{line}"))?;
        }
        writeln!(f, "{FENCE}")
    }
}

/// `None` unless the text starts with a fence and has another. Prose between two rules is no
/// front matter either.
fn split(text: &str) -> Option<(FrontMatter, &str)> {
    let (first, mut rest) = text.split_once('\n')?;
    if first.trim_end() != FENCE {
        return None;
    }
    let mut head = FrontMatter::default();
    while !rest.is_empty() {
        let (line, after) = rest.split_once('\n').unwrap_or((rest, ""));
        if line.trim_end() == FENCE {
            let is_blank = head.entries.iter().all(|entry| entry.first.trim().is_empty());
            return (is_blank || head.keys().next().is_some()).then_some((head, after));
        }
        head.push_line(line);
        rest = after;
    }
    None
}

/// A key's line with the lines that go on from it, or one line of any other sort.
#[derive(Clone, Debug, PartialEq)]
struct Entry {
    first: String,
    rest: Vec<String>,
}

impl Entry {
    fn new(line: &str) -> Entry {
        Entry { first: line.to_owned(), rest: Vec::new() }
    }

    fn key(&self) -> Option<&str> {
        Some(key_and_value(&self.first)?.0)
    }

    fn has_key(&self, key: &str) -> bool {
        self.key().is_some_and(|own| own.eq_ignore_ascii_case(key))
    }

    /// What follows the colon on the first line.
    fn start(&self) -> &str {
        key_and_value(&self.first).map_or("", |(_, value)| value)
    }

    /// `|` or `>`, perhaps with YAML's modifiers.
    fn is_block_text(&self) -> bool {
        let modifiers = without_comment(self.start()).strip_prefix(['|', '>']);
        modifiers.is_some_and(|text| text.chars().all(|c| "+-123456789".contains(c)))
    }

    fn goes_on_with(&self, line: &str) -> bool {
        let (start, text) = (without_comment(self.start()), line.trim());
        let is_deeper = indent(line) > indent(&self.first);
        if self.key().is_none() || text.is_empty() {
            return false;
        }
        if self.is_block_text() {
            return is_deeper;
        }
        if is_filler(line) {
            return false;
        }
        if start.is_empty() {
            return is_deeper || text.starts_with(['-', '[', ']']);
        }
        if start.starts_with('[') && !start.contains(']') {
            return is_deeper || text.starts_with(']');
        }
        // YAML allows no key under a plain value, so that one was indented by mistake.
        let is_open_quote = start.starts_with(['"', '\'']) && unquote(start).is_none();
        let is_key = key_and_value(line).is_some() && text.contains(": ");
        is_deeper && (is_open_quote || !is_key)
    }

    fn comments(&self) -> impl Iterator<Item = &str> {
        let lines = self.rest.iter().map(|line| line.trim());
        lines.filter(|line| line.starts_with('#') && !self.is_block_text())
    }

    /// The lines of the value, trimmed.
    fn lines(&self) -> impl Iterator<Item = &str> {
        let is_only_comment = self.start().starts_with('#') && !self.rest.is_empty();
        let start = Some(self.start()).filter(|start| !start.is_empty() && !is_only_comment);
        let rest = self.rest.iter().map(|line| line.trim()).filter(|line| !is_filler(line));
        start.into_iter().chain(rest)
    }

    fn text(&self) -> String {
        if self.is_block_text() && !self.rest.is_empty() {
            let lines: Vec<_> = self.rest.iter().map(|line| line.trim()).collect();
            return lines.join(if self.start().starts_with('|') { "\n" } else { " " });
        }
        scalar(&self.lines().collect::<Vec<_>>().join(" "))
    }

    fn list(&self) -> Vec<String> {
        let mut lines: Vec<_> = self.lines().collect();
        if !self.rest.is_empty() {
            if lines.first().is_some_and(|line| line.starts_with('-')) {
                return block_list(&lines);
            }
            lines.iter_mut().for_each(|line| *line = without_list_comment(line));
        }
        let text = lines.join(" ");
        let Some(inner) = text.strip_prefix('[') else {
            let text = without_comment(&text);
            return if is_null(text) { Vec::new() } else { flow_list(text) };
        };
        let before_comment = || without_comment(inner).strip_suffix(']');
        flow_list(inner.strip_suffix(']').or_else(before_comment).unwrap_or(inner))
    }
}

fn key_and_value(line: &str) -> Option<(&str, &str)> {
    let (key, value) = line.split_once(':')?;
    let key = key.trim().trim_matches(['"', '\'']);
    let is_name = key.starts_with(|c: char| c.is_alphanumeric() || c == '_')
        && key.chars().all(|c| c.is_alphanumeric() || "_-.".contains(c));
    is_name.then(|| (key, value.trim()))
}

fn indent(line: &str) -> usize {
    line.len() - line.trim_start().len()
}

/// A blank line or a comment.
fn is_filler(line: &str) -> bool {
    line.trim().is_empty() || line.trim_start().starts_with('#')
}

fn is_null(word: &str) -> bool {
    ["", "~", "null"].contains(&word)
}

fn is_one_line(value: &str) -> bool {
    printable(value).trim() == value
}

fn without_comment(text: &str) -> &str {
    let starts_comment = |at: &usize| *at == 0 || text[..*at].ends_with([' ', '\t']);
    let comment = text.match_indices('#').map(|(at, _)| at).find(starts_comment);
    text[..comment.unwrap_or(text.len())].trim_end()
}

/// For one line of a list, where a `#` may stand inside quotes.
fn without_list_comment(line: &str) -> &str {
    let quoted = unquote(line).map_or(0, |(_, rest)| line.len() - rest.len());
    line[..quoted + without_comment(&line[quoted..]).len()].trim_end()
}

/// Quotes count only around the whole value: `"Busy" means locked` keeps them.
fn scalar(text: &str) -> String {
    match unquote(text) {
        Some((value, rest)) if rest.is_empty() || rest.starts_with("# ") => value,
        _ => text.to_owned(),
    }
}

fn quote(value: &str) -> String {
    serde_json::Value::from(value).to_string()
}

/// The quoted value that a text starts with, and what follows it.
fn unquote(text: &str) -> Option<(String, &str)> {
    let mark = text.chars().next().filter(|c| ['"', '\''].contains(c))?;
    let mut chars = text.char_indices().skip(1).peekable();
    let end = loop {
        let (at, c) = chars.next()?;
        let is_escape = match mark {
            '"' => c == '\\',
            _ => c == mark && chars.peek().is_some_and(|(_, next)| *next == mark),
        };
        if is_escape {
            chars.next();
        } else if c == mark {
            break at;
        }
    };
    let inner = &text[1..end];
    let value = match mark {
        // A Windows path has backslashes that are no escapes.
        '"' => serde_json::from_str(&text[..=end]).unwrap_or_else(|_| inner.to_owned()),
        _ => inner.replace("''", "'"),
    };
    Some((value, text[end + 1..].trim_start()))
}

fn flow_list(text: &str) -> Vec<String> {
    let (mut values, mut rest) = (Vec::new(), text.trim());
    while !rest.is_empty() {
        let quoted = unquote(rest).filter(|(_, after)| after.is_empty() || after.starts_with(','));
        let (value, after) = quoted.unwrap_or_else(|| {
            let (value, after) = rest.split_at(rest.find(',').unwrap_or(rest.len()));
            (value.trim_end().to_owned(), after)
        });
        values.push(value);
        rest = after.strip_prefix(',').unwrap_or(after).trim_start();
    }
    values
}

fn block_list(lines: &[&str]) -> Vec<String> {
    let mut values: Vec<String> = Vec::new();
    for line in lines {
        let is_item = *line == "-" || line.starts_with("- ") || line.starts_with("-\t");
        match values.last_mut().filter(|_| !is_item) {
            Some(value) => *value = format!("{value} {line}"),
            None => values.push(line[1..].to_owned()),
        }
    }
    values.iter().map(|value| scalar(without_list_comment(value.trim()))).collect()
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    fn head(lines: &str) -> FrontMatter {
        FrontMatter::parse(&format!("---\n{lines}\n---\n")).0
    }

    #[test]
    fn a_file_as_editors_save_it_reads_the_same() {
        let clean = "---\nkind: plan\n---\n\n    code\n---\nend\n";
        assert_eq!(FrontMatter::parse(clean).1, "    code\n---\nend");
        for saved in [
            format!("\u{feff}\n\n{clean}"),
            format!("\n \n\u{feff}{clean}\n\n"),
            clean.replace('\n', "\r\n"),
            clean.replace('\n', "\r"),
            clean.replacen("---\n", "--- \t\n", 2),
        ] {
            assert_eq!(FrontMatter::parse(&saved), FrontMatter::parse(clean), "{saved:?}");
        }
    }

    #[test]
    fn text_without_front_matter_is_all_body() {
        for text in ["", "a: b", "---\na: b", "---\nSome prose.\n---\nMore."] {
            assert_eq!(FrontMatter::parse(text), (FrontMatter::default(), text.to_owned()));
        }
    }

    #[test]
    fn a_value_is_read_as_its_writer_meant_it() {
        for (lines, value) in [
            ("Title :  Fix #12: [a] ", "Fix #12: [a]"),
            ("title: \"Busy\" means locked", "\"Busy\" means locked"),
            ("title: \"a \\\"b\\\"\" # why", "a \"b\""),
            ("title: 'it''s'", "it's"),
            ("title: \"C:\\work\"", "C:\\work"),
            ("title: one\n  two", "one two"),
            ("title:\n  \"one\n  two: three\"", "one two: three"),
            ("title: >-\n  one\n  two", "one two"),
            ("title: |\n  one\n\n  # two\nkind: plan", "one\n\n# two"),
            ("title: old\ntitle: new\n# title: no\nnested:\n  title: inner", "new"),
            ("kind: plan\n  title: indented", "indented"),
        ] {
            assert_eq!(head(lines).get("title").as_deref(), Some(value), "{lines}");
        }
        assert_eq!(head("kind: plan # for now").word("kind").as_deref(), Some("plan"));
        assert_eq!(head("kind: ~").word("kind"), None);
    }

    #[test]
    fn lists_in_every_style() {
        for lines in [
            "tags: [a, b c]",
            "tags: a, b c",
            "tags: ['a', \"b c\"] # two",
            "tags:\n  - a\n  - b c",
            "tags: # two\n- a # first\n\n# second\n- 'b c'\nkind: plan",
            "tags:\n  - a\n  - b\n    c",
            "tags:\n  [\n    a, # first\n    \"b c\",\n  ]",
            "tags: [\n  a,\n  b c\n]",
        ] {
            assert_eq!(head(lines).list("tags"), ["a", "b c"], "{lines}");
        }
    }

    #[test]
    fn a_key_is_set_in_its_place() {
        let mut head = head("B: 1\nlist:\n  # why\n  - x\nmine: 2").with_order(&["a", "b", "c"]);
        for key in ["z", "c", "b", "a", "list"] {
            head.set(key, "3");
        }
        assert_eq!(head.to_string(), "---\na: 3\nb: 3\nc: 3\n# why\nlist: 3\nmine: 2\nz: 3\n---\n");
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(8), ..Default::default() })]

        #[test]
        fn what_is_set_reads_back_and_the_rest_survives(
            value in "(?s).{1,12}|[\\[\\]a:\"'#>|, \\\\\n-]{1,8}",
            values in prop::collection::vec("[\\[\\]a:\"'#, \\\\語-]{1,6}", 0..4),
            body in "a(\n---\nd|b|\n  c){0,4}",
        ) {
            let own = "mine: [x]\n# a remark\nnested:\n  title: inner\n\n?? what";
            let text = format!("---\nTitle: >\n  old\n{own}\nlist:\n- old\n---\n{body}");
            let (mut head, read_body) = FrontMatter::parse(&text);
            head.set("title", &value);
            head.set_list("list", &values);

            let text = format!("{head}\n{read_body}\n");
            let (head, read_body) = FrontMatter::parse(&text);
            prop_assert_eq!((head.get("title"), head.list("list")), (Some(value), values));
            prop_assert_eq!(read_body, body);
            prop_assert!(text.contains(own));
        }

        #[test]
        fn any_lines_are_read_and_written_back_unchanged(
            lines in "(( {0,2}(a:|b:|- |#)?[ \\[\\]\"'#>|,:\\\\é]{0,5})\n){0,8}",
        ) {
            let text = format!("---\nfirst: 1\n{lines}---\n");
            let (head, _) = FrontMatter::parse(&text);
            let _ = (head.get("a"), head.word("a"), head.list("a"));
            prop_assert_eq!(head.to_string(), text);
        }
    }
}
