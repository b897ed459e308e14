//! The paths, symbols, commands and hashes that the work is using, ranked by recent use.

use std::{
    collections::{HashMap, HashSet},
    path::Path,
};

use octet_common::text::{head, tail};
use octet_transcript::story::Activity;

pub const SEPARATOR: &str = ", ";

/// A use counts half as much after so many later events.
const HALF_LIFE: f64 = 60.0;
/// The model has only seen a name in a tool's output, and has not used it.
const WEIGHT_OF_OUTPUT: f64 = 0.2;
const LENGTHS: std::ops::RangeInclusive<usize> = 5..=80;
/// A longer path is given as its folder and its file.
const LONGEST_WHOLE_PATH: usize = 44;
/// So much around a name shows whether it is a secret.
const CONTEXT_BYTES: usize = 80;

/// Programs whose next word says what they do.
const RUNNERS: [&str; 18] = [
    "cargo", "npm", "pnpm", "yarn", "bun", "npx", "uv", "mise", "mix", "make", "just", "go",
    "docker", "gh", "poetry", "dotnet", "gradle", "mvn",
];
/// Without a folder or one of these endings, `item.name` is more likely code than a file.
const ENDINGS: [&str; 32] = [
    "rs", "go", "py", "ts", "tsx", "js", "jsx", "ex", "exs", "heex", "rb", "java", "kt", "swift",
    "c", "h", "cpp", "cs", "php", "md", "json", "toml", "yml", "yaml", "sh", "sql", "css", "html",
    "txt", "vue", "lock", "mjs",
];

#[derive(Default)]
struct Use<'a> {
    weight: f64,
    /// The event that last counted for it, since each counts once.
    event: Option<usize>,
    /// For a path, the fullest spelling that has been seen.
    spelling: &'a str,
    /// The text around its first and its latest use.
    contexts: [&'a str; 2],
}

/// As many as fit into `room`, less those that `known` has already.
pub fn ranked(
    activity: &[Activity],
    project: Option<&Path>,
    known: &str,
    room: usize,
) -> Vec<String> {
    let project = project.map(|folder| format!("{}/", folder.display())).unwrap_or_default();
    let mut uses: HashMap<&str, Use> = HashMap::new();
    for (event, Activity { text, is_output }) in activity.iter().enumerate() {
        let age = (activity.len() - 1 - event) as f64;
        let weight = 0.5f64.powf(age / HALF_LIFE) * if *is_output { WEIGHT_OF_OUTPUT } else { 1.0 };
        each_name(text, &project, |name, spelling| {
            let it = uses.entry(name).or_default();
            if it.event != Some(event) {
                let context = around(text, name);
                it.contexts = [if it.event.is_none() { context } else { it.contexts[0] }, context];
                it.event = Some(event);
                it.weight += weight;
            }
            if spelling.len() > it.spelling.len() {
                it.spelling = spelling;
            }
        });
    }
    let mut ranked = Vec::from_iter(uses);
    ranked.sort_unstable_by(|(a, one), (b, other)| {
        other.weight.total_cmp(&one.weight).then(a.cmp(b))
    });

    let (mut names, mut left, mut given) = (Vec::new(), room, HashSet::new());
    each_name(known, &project, |name, _| _ = given.insert(name));
    for (name, it) in ranked {
        let Some(rest) = left.checked_sub(it.spelling.len() + SEPARATOR.len()) else { break };
        if !given.contains(name) && !is_secret(name, &it) {
            each_name(it.spelling, &project, |name, _| _ = given.insert(name));
            names.push(it.spelling.to_owned());
            left = rest;
        }
    }
    names
}

/// A key looks much like a hash or a symbol, and only the words around it tell.
fn is_secret(name: &str, it: &Use) -> bool {
    let masks = |context: &str| {
        octet_secrets::mask(context).0.matches(name).count() < context.matches(name).count()
    };
    masks(it.contexts[0]) || (it.contexts[1] != it.contexts[0] && masks(it.contexts[1]))
}

/// `name` is a part of `text`.
fn around<'a>(text: &'a str, name: &str) -> &'a str {
    let at = name.as_ptr() as usize - text.as_ptr() as usize;
    let start = at - tail(&text[..at], CONTEXT_BYTES).len();
    head(&text[start..], at - start + name.len() + CONTEXT_BYTES)
}

/// Passes on each name, and the way to write it.
fn each_name<'a>(text: &'a str, project: &str, mut take: impl FnMut(&'a str, &'a str)) {
    let is_in_word =
        |c: char| c.is_ascii_alphanumeric() || matches!(c, '_' | '-' | '.' | '/' | '@' | '+');
    let mut take = |name: &'a str, spelling| {
        if LENGTHS.contains(&name.len()) {
            take(name, spelling);
        }
    };
    for word in text.split(|c| !is_in_word(c)).filter(|word| word.len() >= 2 && !is_encoded(word)) {
        if RUNNERS.contains(&word) {
            let command = command_from(text, word);
            take(command, command);
        }
        let word = word.trim_end_matches(['.', '-', '+']).trim_start_matches(['-', '+']);
        if let Some(file) = file_in(word) {
            let whole = word.strip_prefix(project).unwrap_or(word);
            let is_useful = whole.len() <= LONGEST_WHOLE_PATH && whole.len() >= file.len();
            take(file, if is_useful { whole } else { file });
        }
        // The parts of an id with several dashes are no hashes.
        let may_be_hash = word.matches('-').count() < 4;
        for part in word.split(['-', '.', '/', '@', '+']) {
            if is_symbol(part) || (may_be_hash && is_hash(part)) {
                take(part, part);
            }
        }
    }
}

/// As Base64 is, whose pieces look like symbols and may be those of a key.
fn is_encoded(word: &str) -> bool {
    let count = |kind: fn(&u8) -> bool| word.bytes().filter(kind).count();
    word.len() >= 20
        && count(u8::is_ascii_uppercase).min(count(u8::is_ascii_lowercase)) * 4 >= word.len()
        && count(u8::is_ascii_digit) > 0
}

/// The file that a path ends in, with its folder.
fn file_in(word: &str) -> Option<&str> {
    let (stem, ending) = word.rsplit_once('.')?;
    let is_ending =
        (1..=5).contains(&ending.len()) && ending.bytes().all(|b| b.is_ascii_lowercase());
    let folder_start = word.rmatch_indices('/').nth(1).map_or(0, |(at, _)| at + 1);
    (is_ending && !stem.is_empty() && (ENDINGS.contains(&ending) || stem.contains('/')))
        .then(|| &word[folder_start..])
}

/// As `parse_row`, `parseRow` or `E0308`.
fn is_symbol(word: &str) -> bool {
    let bytes = word.trim_matches('_').as_bytes();
    let has_hump =
        bytes.windows(2).any(|it| it[0].is_ascii_lowercase() && it[1].is_ascii_uppercase());
    let number = word.trim_start_matches(|c: char| c.is_ascii_uppercase());
    let is_code = word.len() - number.len() <= 2
        && number.len() == 4
        && number.bytes().all(|b| b.is_ascii_digit());
    let count = |kind: fn(&u8) -> bool| bytes.iter().copied().filter(kind).count();
    let is_random = has_hump
        && ((bytes.len() >= 20 && count(u8::is_ascii_digit) >= 3)
            || (bytes.len() >= 12 && 2 * count(u8::is_ascii_uppercase) > bytes.len()));
    bytes.first().is_some_and(u8::is_ascii_alphabetic)
        && !is_random
        && (has_hump || is_code || bytes.contains(&b'_'))
}

fn is_hash(word: &str) -> bool {
    let is_hex = word.bytes().all(|b| matches!(b, b'0'..=b'9' | b'a'..=b'f'));
    let digits = word.bytes().filter(u8::is_ascii_digit).count();
    is_hex
        && ((7..=12).contains(&word.len()) || word.len() == 40)
        && (1..word.len()).contains(&digits)
}

/// `runner` is a part of `text`. After `run`, or `gh`'s subject, one more word belongs to it.
fn command_from<'a>(text: &'a str, runner: &'a str) -> &'a str {
    let (before, rest) = text.split_at(runner.as_ptr() as usize - text.as_ptr() as usize);
    let is_in_a_sentence = before.trim_end_matches(' ').ends_with(char::is_alphabetic);
    if is_in_a_sentence && ["make", "just", "go"].contains(&runner) {
        return "";
    }
    let word_after = |end: usize| {
        let next = rest[end..]
            .strip_prefix(' ')
            .filter(|it| it.starts_with(|c: char| c.is_ascii_lowercase()))?;
        let length = next.find(|c: char| !c.is_ascii_alphanumeric() && !"_:.-".contains(c));
        Some(end + 1 + length.unwrap_or(next.len()))
    };
    let Some(end) = word_after(runner.len()) else { return "" };
    let has_third = runner == "gh" || rest[..end].ends_with(" run");
    rest[..word_after(end).filter(|_| has_third).unwrap_or(end)].trim_end_matches(['.', ':'])
}
