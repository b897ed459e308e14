//! Credentials that are given to a name: in code, in settings, in markup and in headers.

use crate::{
    Match,
    list::is_in,
    name::Meaning,
    value,
    words::{self, Word},
};

pub fn find(text: &str) -> Vec<Match> {
    let whole = Word::new(text, 0);
    let mut found: Vec<Match> = Vec::new();
    let names = text.split(|c: char| !c.is_ascii_alphanumeric() && !matches!(c, '_' | '.' | '-'));
    for name in names.filter(|name| name.len() >= 2) {
        let name = whole.part(name.trim_start_matches(|c: char| !c.is_ascii_alphabetic()));
        if found.last().is_none_or(|last| name.start >= last.bytes.end) {
            found.extend(after_scheme(whole, name).or_else(|| assigned(whole, name)));
        }
    }
    found
}

fn assigned(whole: Word, name: Word) -> Option<Match> {
    let (before, after) = (&whole.text[..name.start], &whole.text[name.start + name.text.len()..]);
    let rest = after_operator(after)?;
    let operator = &after[..after.len() - rest.len()];
    let is_in_an_arn = before.ends_with(':') && operator == ":";
    if is_in_an_arn || after.starts_with("::") || before.ends_with("<masked ") {
        return None;
    }
    // "API key" is one name in two words.
    let qualifier = words::tail(before, 12).strip_suffix(' ').and_then(|it| it.rsplit(' ').next());
    let meaning = match qualifier {
        Some(qualifier) if is_in("key token", &name.text.to_ascii_lowercase()) => {
            Meaning::of(&format!("{qualifier} {}", name.text))
        }
        _ => Meaning::of(name.text),
    }?;
    let is_in_a_call = words::head(rest, 40).split([' ', '\n']).next()?.contains([',', ')']);
    let binding = Binding { name: name.text, operator, is_in_a_call };
    let value = Value::at(rest, &binding).filter(|value| value.is_secret(meaning, &binding))?;
    Some(whole.part(value.text).found(meaning.kind()))
}

/// What follows the operator that `text` starts with.
fn after_operator(text: &str) -> Option<&str> {
    const OPERATORS: &[&str] = &[
        ": &str =",
        ": str =",
        ": string =",
        ": String =",
        ":=",
        "=>",
        "===",
        "==",
        "<-",
        "?=",
        ":",
        "=",
    ];
    if let Some(content) = text.strip_prefix('>') {
        return Some(content);
    }
    let unquoted = text.trim_start_matches(['\\', '"', '\'', '`', ']', '*']);
    let spaced = unquoted.trim_start_matches([' ', '\t']);
    if let Some(rest) = OPERATORS.iter().find_map(|operator| spaced.strip_prefix(operator)) {
        return Some(rest.trim_start_matches("**").trim_start_matches([' ', '\t']));
    }
    // Two arguments, and the name and value of an XML or Kubernetes entry.
    let second_argument = unquoted.strip_prefix(',').filter(|_| text.starts_with(['"', '\'']));
    let entry = || unquoted.trim_start().strip_prefix("value")?.strip_prefix(['=', ':']);
    second_argument.or_else(entry).map(|rest| rest.trim_start_matches(' '))
}

/// The credential of an HTTP header, as in `Bearer …` and `Authorization: Basic …`.
fn after_scheme(whole: Word, scheme: Word) -> Option<Match> {
    let is_bearer = scheme.text.eq_ignore_ascii_case("bearer");
    if !is_bearer && !scheme.text.eq_ignore_ascii_case("basic") {
        return None;
    }
    let rest = whole.text[scheme.start + scheme.text.len()..].strip_prefix(' ')?;
    let mut parts = rest.split(|c: char| !c.is_ascii_alphanumeric() && !"_.~+/|=-".contains(c));
    let token = whole.part(parts.next()?.trim_end_matches('.'));
    if is_bearer {
        let is_token = token.text.len() >= 12 && value::is_bare_secret(token.text);
        return is_token.then(|| token.found("bearer token"));
    }
    let header = words::tail(&whole.text[..scheme.start], 20).to_ascii_lowercase();
    let is_encoded = token.text.len() >= 8 && value::is_mixed_case(&token.text[1..]);
    (header.contains("authorization") && is_encoded).then(|| token.found("password"))
}

/// What stands before a value.
struct Binding<'a> {
    name: &'a str,
    operator: &'a str,
    is_in_a_call: bool,
}

impl Binding<'_> {
    /// As in `.env` files and connection strings, where no value is code.
    fn is_of_a_setting(&self) -> bool {
        let is_variable = !self.name.starts_with(|c: char| c.is_ascii_lowercase())
            || self.name.contains(['.', '-']);
        self.is_element() || (self.operator == "=" && (is_variable || !self.is_in_a_call))
    }

    fn is_element(&self) -> bool {
        self.operator == ">"
    }

    /// Two strings in a row are more often a list of names than a name and its value.
    fn is_in_a_list(&self) -> bool {
        self.operator.contains(',')
    }
}

struct Value<'a> {
    text: &'a str,
    is_quoted: bool,
}

impl<'a> Value<'a> {
    /// So much of a value is looked at, which keeps a scan linear on text without line breaks.
    const LONGEST: usize = 4096;

    fn at(rest: &'a str, binding: &Binding) -> Option<Value<'a>> {
        let rest = words::head(rest, Self::LONGEST);
        let line = rest.split(['\r', '\n']).next()?;
        if binding.is_element() {
            return line.split_once("</").map(|(text, _)| Value { text, is_quoted: false });
        }
        for (open, close) in
            [("\\\"", "\\\""), ("\"", "\""), ("b\"", "\""), ("'", "'"), ("b'", "'"), ("`", "`")]
        {
            if let Some((text, _)) =
                line.strip_prefix(open).and_then(|inside| inside.split_once(close))
            {
                return Some(Value { text, is_quoted: true });
            }
        }
        let word = line.split(|c: char| c.is_whitespace() || "\"'`,;\\".contains(c)).next()?;
        let text = before_next_parameter(word).trim_end_matches(['.', ')', '}', ']']);
        (!binding.is_in_a_list()).then_some(Value { text, is_quoted: false })
    }

    fn is_secret(&self, meaning: Meaning, binding: &Binding) -> bool {
        let Value { text, is_quoted } = *self;
        match meaning {
            // This quote closes a string, as in `print("Password:", x, "…")`.
            _ if text.starts_with([' ', ',', ')']) => false,
            _ if binding.operator.contains("==") && !is_quoted => false,
            Meaning::Token if binding.name.eq_ignore_ascii_case("session") => {
                value::is_token(text) && !value::is_uuid(text)
            }
            Meaning::Token => value::is_token(text) && !value::is_code(text),
            _ if binding.is_in_a_list() => {
                let is_default =
                    !binding.name.contains(char::is_lowercase) && value::is_unusual_word(text);
                is_default || (value::is_bare_secret(text) && !text.contains(' '))
            }
            _ if is_quoted => value::is_literal_secret(text),
            Meaning::Password if binding.is_of_a_setting() => {
                value::is_literal_secret(text) && !value::is_code(text)
            }
            Meaning::Password => value::is_bare_secret(text) || value::is_passphrase(text),
            Meaning::Secret => {
                let is_long_setting = binding.is_of_a_setting() && value::is_passphrase(text);
                is_long_setting || (text.len() >= 8 && value::is_bare_secret(text))
            }
        }
    }
}

/// In a URL's query a value ends at `&name=`. A password may have an ampersand of its own.
fn before_next_parameter(word: &str) -> &str {
    let starts_a_parameter = |after: &str| {
        after
            .trim_start_matches(|c: char| c.is_ascii_alphabetic() || "_-".contains(c))
            .starts_with('=')
    };
    let end = word.match_indices('&').find(|(at, _)| starts_a_parameter(&word[at + 1..]));
    end.map_or(word, |(at, _)| &word[..at])
}
