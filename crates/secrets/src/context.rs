//! Credentials that have no form of their own, and are known by what stands before them.

use std::sync::LazyLock;

use regex::bytes::Regex;

use crate::{
    Match,
    name::Meaning,
    pattern::{self, Pattern},
    value,
};

/// A value after a flag or a word, in quotes or bare.
const ARGUMENT: &str = r#"(?:"([^"\n]+)"|'([^'\n]+)'|`([^`\n]+)`|([^\s"'`;]+))"#;

/// A name and whatever binds a value to it.
static NAME: LazyLock<Regex> = LazyLock::new(|| {
    pattern::compile(concat!(
        r"(?i)((?:\b(?:api|access|secret|private|auth) )?[a-z_][\w.-]*)(?:",
        // An assignment in most languages, with a type or without, and in Markdown.
        r#"(?:\\?["'`\]]){0,2}\**[ \t]*(?:: ?&?(?:str|string) ?=|:=|=>|[:=])\**[ \t]*"#,
        // Two arguments, and the name and value of an XML or Kubernetes entry.
        r#"|["'], *|["']?\s+value(?:=|: *)|>)"#,
    ))
});

/// A credential may follow these words, with a few others between.
static MENTION: LazyLock<Regex> = LazyLock::new(|| {
    pattern::compile(concat!(
        r"(?i)\b((?:[\w-]+ )?[\w-]*(?:key|token|secret|credentials?|password))\b",
        r#"(?:[ \t|:(]+(?:[a-z']{1,12}[ \t:]+){0,4}?|:?\r?\n\s*)["'`]?([\w+/.~-]{20,}=*)"#,
    ))
});

static COMMANDS: LazyLock<Vec<Pattern>> = LazyLock::new(|| {
    let after =
        |kind, start: &str, accepts| Pattern::new(kind, &[start, ARGUMENT].concat(), accepts);
    let literal: fn(&str) -> bool = |text| value::is_literal_secret(text) && !text.starts_with('-');
    let bare: fn(&str) -> bool = |text| value::is_bare_secret(text) && !text.starts_with('-');
    let in_prose: fn(&str) -> bool = |text| value::is_bare_secret(text) && !is_measure(text);
    vec![
        Pattern::new("bearer token", r"(?i)\bbearer[ \t]+([\w.~+/|-]{11,}[\w+/-]=*)", bare),
        Pattern::new(
            "password",
            r#"(?i)authorization["']?[ \t]*[:=,][ \t]*["']?basic[ \t]+([a-z0-9+/]{8,}=*)"#,
            literal,
        ),
        Pattern::new(
            "token",
            r#"(?i)authorization["']?[ \t]*[:=,][ \t]*["']?[\w-]+ ([\w.~+/:=-]+)"#,
            value::is_token,
        ),
        Pattern::new(
            "password",
            r#"\b(?:curl|http)\b[^\n]{0,200}? (?:-u|--user|--auth)[ =]?["']?[^\s:"']*:([^\s"']+)"#,
            literal,
        ),
        after(
            "password",
            r"--(?:[a-z]+-)*(?:password|passwd|pass|passphrase|api-?key|secret)[ \t]+",
            bare,
        ),
        after("password", r"\b(?:mysql\w*|mariadb\w*)\b[^\n]{0,200}? -p", literal),
        after(
            "password",
            r"\b(?:sshpass|(?:docker|podman|az|oc|helm registry) login|mongo\w*)\b(?:[^\n]{0,200}?)? -p ?",
            literal,
        ),
        after(
            "password",
            r"\b(?:redis-cli\b[^\n]{0,200}? -a|sqlcmd\b[^\n]{0,200}? -P|-(?:store|key)pass) ",
            literal,
        ),
        after("password", r"(?:\b(?:requirepass|masterauth) |-pass(?:in|out)? pass:)", literal),
        after("password", r"\b(?:machine \S+|default)\s+login \S+\s+password\s+", literal),
        Pattern::new(
            "password",
            r"(?i)\b(?:identified (?:with \w+ )?by|password) '([^'\n]+)'",
            literal,
        ),
        Pattern::new(
            "password",
            r#"(?i)ConvertTo-SecureString (?:-String )?["']([^"'\n]+)["']"#,
            literal,
        ),
        // A line of PostgreSQL's password file.
        Pattern::new("password", r"(?m)^[\w.*-]+:\d{4,5}:[\w*-]+:[\w-]+:(\S+)\r?$", literal),
        Pattern::new(
            "password",
            r#"(?i)pass(?:word|phrase|wd)(?:(?: for| of| on| to)(?: [\w@.-]+){1,3}?)?(?: is| was| to|:)?(?: now)?:? +["'`]?([^\s"'`]*[^\s"'`.,;:)])"#,
            in_prose,
        ),
    ]
});

pub fn find(text: &str) -> Vec<Match> {
    let mut found: Vec<Match> = COMMANDS.iter().flat_map(|pattern| pattern.find(text)).collect();
    found.extend(named_values(text));
    found.extend(mentioned_tokens(text));
    found
}

/// After the word "password", prose has things such as `12-character` and `SHA-256`.
fn is_measure(word: &str) -> bool {
    word.chars().all(|c| c.is_ascii_alphanumeric() || "-/".contains(c))
        && word.contains(['-', '/'])
        && word.len() < 14
}

fn named_values(text: &str) -> Vec<Match> {
    let mut found: Vec<Match> = Vec::new();
    for groups in NAME.captures_iter(text.as_bytes()) {
        let (Some(whole), Some(name)) = (groups.get(0), groups.get(1)) else { continue };
        if found.last().is_some_and(|last| whole.end() <= last.bytes.end) {
            continue;
        }
        let is_in_an_arn =
            text[..name.start()].ends_with(':') && &text[name.end()..whole.end()] == ":";
        let Some(meaning) = Meaning::of(&text[name.range()]).filter(|_| !is_in_an_arn) else {
            continue;
        };
        let binding =
            Binding { name: &text[name.range()], operator: &text[name.end()..whole.end()] };
        let Some(value) = Value::at(&text[whole.end()..], &binding) else { continue };
        if value.is_secret(meaning, &binding) {
            let start = whole.end() + value.offset;
            found.push(Match { kind: meaning.kind(), bytes: start..start + value.text.len() });
        }
    }
    found
}

fn mentioned_tokens(text: &str) -> impl Iterator<Item = Match> {
    MENTION.captures_iter(text.as_bytes()).filter_map(|groups| {
        let (whole, name, value) = (groups.get(0)?, groups.get(1)?, groups.get(2)?);
        let meaning = Meaning::of(&text[name.range()])?;
        let token = text[value.range()].trim_end_matches('.');
        let words_between = text[whole.start()..value.start()].to_ascii_lowercase();
        let is_an_id = ["commit", " id", "hash", "sha", "fingerprint", " in ", " at ", "request"]
            .iter()
            .any(|word| words_between.contains(word));
        let is_secret = !is_an_id && value::is_token(token) && !value::is_code(token);
        is_secret.then(|| Match {
            kind: meaning.kind(),
            bytes: value.start()..value.start() + token.len(),
        })
    })
}

/// What stands before a value.
struct Binding<'a> {
    name: &'a str,
    operator: &'a str,
}

impl Binding<'_> {
    /// As in `.env` files and connection strings, where no value is code.
    fn is_of_a_setting(&self) -> bool {
        let is_variable = !self.name.starts_with(|c: char| c.is_ascii_lowercase())
            || self.name.contains(['.', '-']);
        self.is_element() || (self.operator == "=" && is_variable)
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
    /// The length of the opening quote.
    offset: usize,
}

impl<'a> Value<'a> {
    /// So much of a value is looked at, which keeps a scan linear on text without line breaks.
    const LONGEST: usize = 4096;

    fn at(rest: &'a str, binding: &Binding) -> Option<Value<'a>> {
        let rest = &rest
            [..(0..=Self::LONGEST.min(rest.len())).rfind(|&end| rest.is_char_boundary(end))?];
        let line = rest.split(['\r', '\n']).next()?;
        if binding.is_element() {
            return line.split_once("</").map(|(text, _)| Value { text, offset: 0 });
        }
        for (open, close) in
            [("\\\"", "\\\""), ("\"", "\""), ("b\"", "\""), ("'", "'"), ("b'", "'"), ("`", "`")]
        {
            if let Some((text, _)) =
                line.strip_prefix(open).and_then(|inside| inside.split_once(close))
            {
                return Some(Value { text, offset: open.len() });
            }
        }
        let word = line.split(|c: char| c.is_whitespace() || "\"'`,;\\".contains(c)).next()?;
        let text = before_next_parameter(word).trim_end_matches(['.', ')', '}', ']']);
        (!binding.is_in_a_list()).then_some(Value { text, offset: 0 })
    }

    fn is_secret(&self, meaning: Meaning, binding: &Binding) -> bool {
        let (text, is_quoted) = (self.text, self.offset > 0);
        match meaning {
            Meaning::Token => value::is_token(text) && !value::is_code(text),
            _ if binding.is_in_a_list() => value::is_bare_secret(text) && !text.contains(' '),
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
