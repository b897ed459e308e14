//! The words that a program's `--help` offers, for completions and for holding the docs to them.

use std::collections::BTreeSet;

/// The first word of each indented line above the options, after the program's name if that is there.
pub fn commands<'a>(program: &str, help: &'a str) -> BTreeSet<&'a str> {
    let listing = without_examples(help).lines().take_while(|line| *line != "Options:");
    let first = |line: &'a str| line.strip_prefix("  ")?.split(' ').find(|word| *word != program);
    listing.filter_map(first).filter(|word| !word.is_empty()).collect()
}

pub fn options(help: &str) -> BTreeSet<&str> {
    let words = without_examples(help).split(|c: char| !c.is_ascii_alphanumeric() && c != '-');
    let is_option = |word: &&str| {
        word.strip_prefix("--").is_some_and(|name| name.starts_with(char::is_alphabetic))
    };
    words.filter(is_option).collect()
}

/// The values of a word, from an indented line like `--by:  day | week`.
pub fn values(help: &str) -> impl Iterator<Item = (&str, Vec<&str>)> {
    let lines = without_examples(help).lines().filter_map(|line| line.trim_start().split_once(':'));
    let choices = lines.filter(|(word, rest)| word.starts_with("--") && rest.contains(" | "));
    choices.map(|(word, rest)| (word, rest.split('|').map(str::trim).collect()))
}

fn without_examples(help: &str) -> &str {
    help.split_once("\nExamples:").map_or(help, |(rest, _)| rest)
}
