//! A JSON file that is edited by splicing its text, so that all other bytes stay as they are.
//!
//! Places are JSON pointers. Removing what was just added gives the earlier text back, except for
//! the white space inside a container that was empty.

use std::ops::Range;

use anyhow::{Result, anyhow, bail, ensure};
use jsonc_parser::{ast, common::Ranged, parse_to_ast};
use serde_json::Value;

const BOM: &str = "\u{feff}";

#[derive(Clone, Debug)]
pub struct Document {
    bom: &'static str,
    text: String,
    value: Value,
}

/// Where a value lies in the text.
struct Place {
    range: Range<usize>,
    /// An array's items, or an object's keys with their values.
    members: Vec<(String, Range<usize>)>,
}

/// The pointer to a key or an index below `parent`.
pub fn child(parent: &str, name: impl ToString) -> String {
    format!("{parent}/{}", name.to_string().replace('~', "~0").replace('/', "~1"))
}

fn split(pointer: &str) -> (&str, String) {
    let (parent, name) = pointer.rsplit_once('/').unwrap_or_default();
    (parent, unescape(name))
}

fn unescape(name: &str) -> String {
    name.replace("~1", "/").replace("~0", "~")
}

impl Document {
    /// Takes strict JSON with an object at the top. A blank file counts as an empty object.
    pub fn parse(file: &str) -> Result<Document> {
        let bom = if file.starts_with(BOM) { BOM } else { "" };
        let text =
            Some(&file[bom.len()..]).filter(|text| !text.trim().is_empty()).unwrap_or("{}\n");
        let value = serde_json::from_str(text).map_err(|error| anyhow!("invalid JSON: {error}"))?;
        tree(text)?;
        let document = Document { bom, text: text.to_owned(), value };
        document.require("", Value::is_object, "an object")?;
        Ok(document)
    }

    pub fn to_text(&self) -> String {
        [self.bom, &self.text].concat()
    }

    pub fn get(&self, pointer: &str) -> Option<&Value> {
        self.value.pointer(pointer)
    }

    /// The items of an array, and none of anything else.
    pub fn items(&self, pointer: &str) -> &[Value] {
        self.get(pointer).and_then(Value::as_array).map_or(&[], Vec::as_slice)
    }

    pub fn is_empty(&self, pointer: &str) -> bool {
        match self.get(pointer) {
            Some(Value::Array(items)) => items.is_empty(),
            Some(Value::Object(fields)) => fields.is_empty(),
            _ => false,
        }
    }

    /// A value as it is spelled in the file.
    pub fn source(&self, pointer: &str) -> &str {
        &self.text[self.place(pointer).range]
    }

    /// Fails, with the position, if a value is of another kind or its key is there twice.
    pub fn require(&self, pointer: &str, fits: fn(&Value) -> bool, kind: &str) -> Result<()> {
        let Some(value) = self.get(pointer) else { return Ok(()) };
        let before = &self.text[..self.place(pointer).range.start];
        let line = before.matches('\n').count() + 1;
        let column = before.chars().rev().take_while(|c| *c != '\n').count() + 1;
        ensure!(fits(value), "expected {kind} at line {line} column {column}");
        let (parent, name) = split(pointer);
        let copies = self.place(parent).members.iter().filter(|(key, _)| *key == name).count();
        if copies > 1 && !pointer.is_empty() {
            bail!("a second {name:?} at line {line} column {column} hides the first");
        }
        Ok(())
    }

    /// Replaces a value, or adds it at the end of its parent. Missing parents become objects.
    pub fn set(&mut self, pointer: &str, value: &Value) {
        match self.get(pointer) {
            Some(old) if old == value => {}
            Some(_) => {
                let range = self.place(pointer).range;
                let text = self.render(value, self.margin_at(range.start));
                self.splice(range, &text);
            }
            None => self.add(pointer, value),
        }
    }

    /// Replaces a value with JSON text.
    pub fn set_source(&mut self, pointer: &str, source: &str) {
        self.splice(self.place(pointer).range, source);
    }

    /// Removes a value, with its key and one comma.
    pub fn remove(&mut self, pointer: &str) {
        let (parent, name) = split(pointer);
        let Place { range, members } = self.place(parent);
        let Some(index) = members.iter().rposition(|(key, _)| *key == name) else { return };
        let gone = match index {
            0 if members.len() == 1 => range.start + 1..range.end - 1,
            0 => members[0].1.start..members[1].1.start,
            _ => members[index - 1].1.end..members[index].1.end,
        };
        self.splice(gone, "");
    }

    fn add(&mut self, pointer: &str, value: &Value) {
        let (parent, name) = split(pointer);
        if self.get(parent).is_none() {
            return self.add(parent, &Value::Object([(name, value.clone())].into_iter().collect()));
        }
        let member = |margin: Option<&str>| {
            let (value, space) = (self.render(value, margin), margin.map_or("", |_| " "));
            match self.get(parent) {
                Some(Value::Array(_)) => value,
                _ => format!("{}:{space}{value}", Value::from(name.as_str())),
            }
        };
        let Place { range, members } = self.place(parent);
        if let Some((_, last)) = members.last() {
            let gap = &self.text[self.text[..last.start].trim_end().len()..last.start];
            let margin = gap.rsplit_once('\n').map(|(_, margin)| margin);
            let lead = margin.map_or(gap.to_owned(), |margin| [self.newline(), margin].concat());
            return self.splice(last.end..last.end, &format!(",{lead}{}", member(margin)));
        }
        let inside = match self.margin_at(range.start) {
            Some(outer) => {
                let (inner, newline) = ([outer, self.indent()].concat(), self.newline());
                format!("{newline}{inner}{}{newline}{outer}", member(Some(&inner)))
            }
            None => member(None),
        };
        self.splice(range.start + 1..range.end - 1, &inside);
    }

    /// A value in the file's style: on one line if there is no margin.
    fn render(&self, value: &Value, margin: Option<&str>) -> String {
        let Some(margin) = margin else { return value.to_string() };
        let restyle =
            |line: &str| self.indent().repeat(margin_of(line).len() / 2) + line.trim_start();
        let lines: Vec<_> = format!("{value:#}").lines().map(restyle).collect();
        lines.join(&[self.newline(), margin].concat())
    }

    /// The indentation of the line at `offset`, or `None` in a file that is all one line.
    fn margin_at(&self, offset: usize) -> Option<&str> {
        let start = self.text[..offset].rfind('\n').map_or(0, |newline| newline + 1);
        (self.text.trim().contains('\n') || self.is_empty(""))
            .then(|| margin_of(&self.text[start..]))
    }

    fn indent(&self) -> &str {
        let keys = self.text.lines().filter(|line| line.trim_start().starts_with('"'));
        keys.map(margin_of).find(|margin| !margin.is_empty()).unwrap_or("  ")
    }

    fn newline(&self) -> &'static str {
        if self.text.contains("\r\n") { "\r\n" } else { "\n" }
    }

    fn place(&self, pointer: &str) -> Place {
        let root = tree(&self.text).expect("the text was parsed before");
        let found = pointer.split('/').skip(1).map(unescape).try_fold(&root, |node, name| {
            members(node).into_iter().rfind(|(key, ..)| *key == name).map(|(.., value)| value)
        });
        let node = found.expect("callers name a value that is there");
        let members = members(node).into_iter().map(|(key, range, _)| (key, range)).collect();
        Place { range: node.start()..node.end(), members }
    }

    fn splice(&mut self, range: Range<usize>, text: &str) {
        self.text.replace_range(range, text);
        self.value = serde_json::from_str(&self.text).expect("an edit keeps the JSON valid");
    }
}

fn margin_of(line: &str) -> &str {
    &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]
}

fn tree(text: &str) -> Result<ast::Value<'_>> {
    let parsed = parse_to_ast(text, &Default::default(), &Default::default());
    parsed.map_err(|error| anyhow!("invalid JSON: {error}"))?.value.ok_or(anyhow!("no JSON value"))
}

fn members<'a>(node: &'a ast::Value<'a>) -> Vec<(String, Range<usize>, &'a ast::Value<'a>)> {
    match node {
        ast::Value::Object(object) => (object.properties.iter())
            .map(|field| (field.name.as_str().to_owned(), field.start()..field.end(), &field.value))
            .collect(),
        ast::Value::Array(array) => (array.elements.iter().enumerate())
            .map(|(index, item)| (index.to_string(), item.start()..item.end(), item))
            .collect(),
        _ => Vec::new(),
    }
}
