//! How much a word looks like a password, where no syntax says that it is one.

use crate::{
    list::is_in,
    name, value,
    vocabulary::{NUMBERED, TECHNICAL},
};

/// The more a word looks like a password, the less needs to be said around it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Shape {
    /// A plain word, a number, or something known, such as a path or a version.
    Ordinary,
    /// As much like the name of a host or a branch: `blue-harbour-7`, or hexadecimal digits.
    Possible,
    /// A word and a number: `hunter2`.
    Likely,
    /// Capitals with a number or a sign, or random characters: `Summer2026`.
    Strong,
    /// Capitals, digits and signs together, as little else has them: `Summer2026!`.
    Unmistakable,
}

const SIGNS: [char; 8] = ['!', '@', '#', '$', '%', '^', '&', '*'];

impl Shape {
    pub fn of(word: &str) -> Shape {
        if !(6..=128).contains(&word.len()) {
            return Shape::Ordinary;
        }
        let has_digit = word.contains(|c: char| c.is_ascii_digit());
        let has_sign = word.trim_matches(SIGNS).contains(SIGNS);
        let is_random_letters = || word.len() >= 12 && value::is_random(word);
        if !(has_digit || has_sign || is_random_letters()) || is_something_else(word) {
            return Shape::Ordinary;
        }
        let has_capital = word.contains(char::is_uppercase);
        let is_mixed_case = has_capital && word.contains(char::is_lowercase);
        let is_joined = word.contains(['-', '_', '.', '/']);
        let has_any_sign = word.contains(SIGNS);
        if is_numbered_name(word) {
            Shape::Possible
        } else if is_mixed_case && has_digit && has_any_sign && is_unmistakable(word) {
            Shape::Unmistakable
        } else if has_any_sign && has_digit
            || is_mixed_case && !reads_as_a_name(word)
            || is_respelled(word)
        {
            Shape::Strong
        } else if is_joined || is_camel_case(word) || word.chars().all(|c| c.is_ascii_hexdigit()) {
            Shape::Possible
        } else {
            Shape::Likely
        }
    }
}

/// Not so a reference such as `Shop#123`, nor an encoded or a mangled name.
fn is_unmistakable(word: &str) -> bool {
    let is_reference = word.split_once(['#', '@']).is_some_and(|(name, number)| {
        !name.contains(|c: char| c.is_ascii_digit()) && number.parse::<u32>().is_ok()
    });
    let letters = word.matches(char::is_alphabetic).count();
    (8..=32).contains(&word.len())
        && letters >= 4
        && word.starts_with(char::is_alphanumeric)
        && (word.contains(['!', '@', '#']) || is_respelled(word))
        && word.chars().all(|c| c.is_alphanumeric() || SIGNS.contains(&c) || "-_".contains(c))
        && !is_reference
        && !is_address(word)
}

/// An account on a machine, as ssh takes it: `deploy@build-07`.
pub fn is_address(word: &str) -> bool {
    let is_name = |name: &str| {
        name.len() >= 2
            && name.starts_with(|c: char| c.is_ascii_lowercase())
            && name
                .chars()
                .all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || "-_.".contains(c))
    };
    word.split_once('@').is_some_and(|(user, host)| is_name(user) && is_name(host))
}

/// Digits stand for letters inside a word, as in `s3cret`.
fn is_respelled(word: &str) -> bool {
    let is_letter_like = |it: &[u8]| {
        it[0].is_ascii_alphabetic() && b"013".contains(&it[1]) && it[2].is_ascii_lowercase()
    };
    let digits = word.matches(|c: char| c.is_ascii_digit()).count();
    digits > 0 && word.as_bytes().windows(3).filter(|it| is_letter_like(it)).count() == digits
}

/// A machine or an account: `worker3`, `deploy@web01`.
fn is_numbered_name(word: &str) -> bool {
    let host = word.split_once('@').map_or(word, |(_, host)| host);
    let name = host.trim_end_matches(|c: char| c.is_ascii_digit());
    host.len() - name.len() <= 2 && NUMBERED.has(name.trim_end_matches('-'))
}

fn is_camel_case(word: &str) -> bool {
    word.starts_with(char::is_lowercase) && word.contains(char::is_uppercase)
}

/// Code has such names as `getUser2` and `Auth2Provider`.
fn reads_as_a_name(word: &str) -> bool {
    let ends_in_a_number = word.ends_with(|c: char| c.is_ascii_digit());
    let is_chosen = ends_in_a_number && has_number(word);
    !word.contains(SIGNS) && !is_chosen && !value::is_random(word)
}

fn is_something_else(word: &str) -> bool {
    let is_syntax = word.contains([' ', '"', '\'', '`', '\\', ',', ';', '|', ':', '<', '>'])
        || word.trim_end_matches('=').contains('=')
        || word.ends_with("%s")
        || word.contains(".#")
        || word.starts_with(['-', '.', '/', '~', '^', '&']);
    let has_brackets = word.contains(['(', ')', '[', ']', '{', '}']);
    let number = word.trim_start_matches(|c: char| c.is_ascii_lowercase());
    let is_initials_and_number =
        number != word && number.len() >= 6 && number.parse::<u32>().is_ok();
    let is_generated = word.contains(SIGNS) && value::is_random(word);
    is_syntax
        || (word.matches(char::is_alphabetic).count() < 3 && !is_initials_and_number)
        || (has_brackets && !is_generated)
        || is_dotted_name(word)
        || (word.contains('/') && !is_generated && !value::is_token(word))
        || is_technical(word)
        || !value::is_literal_secret(word)
}

/// A host, an address, a file, a field or a version.
fn is_dotted_name(word: &str) -> bool {
    let Some((start, end)) = word.rsplit_once('.') else { return false };
    let is_version = start.ends_with(|c: char| c.is_ascii_digit())
        && end.starts_with(|c: char| c.is_ascii_digit());
    let is_name = end.trim_end_matches(['?', '!']).chars().all(|c| c.is_alphabetic() || c == '_');
    is_version
        || is_name
        || (end.len() <= 3 && !end.contains(SIGNS) && end.contains(char::is_alphabetic))
}

/// A standard, a measure, a ticket or a constant: `argon2id`, `12-character`, `AUTH-123`, `KEY_V2`.
fn is_technical(word: &str) -> bool {
    let word = word.trim_end_matches('?');
    if word.trim_start_matches(['#', '@', '$']).contains(SIGNS) {
        // A package and its version, as in `react@18`.
        return word.split_once('@').is_some_and(|(name, version)| {
            name.chars().all(|c| c.is_ascii_lowercase())
                && version.len() <= 2
                && version.parse::<u8>().is_ok()
        });
    }
    let pieces: Vec<String> = name::pieces(word).map(str::to_ascii_lowercase).collect();
    let is_number = |piece: &str| piece.starts_with(|c: char| c.is_ascii_digit());
    let has_standard = pieces.windows(2).any(|it| is_standard(&it[0], &it[1]));
    if value::is_random(word) {
        let has_word = pieces.iter().any(|piece| piece.len() >= 5 && value::is_word(piece));
        return word.len() < 24 && (word.starts_with("0x") || (has_standard && has_word));
    }
    // In `java4life` the digit is a word.
    let is_pun =
        pieces.len() == 3 && is_in("2 4", &pieces[1]) && is_in("life ever you me", &pieces[2]);
    let is_measure = is_number(word) && (pieces.len() == 2 || word.contains('-'));
    let is_constant = !word.contains(char::is_lowercase) && word.contains(['-', '_']);
    (has_standard && !is_pun) || is_measure || is_constant || word.starts_with(['#', '@'])
}

/// Letters of both cases and digits, in no order, and of the length that generators choose.
pub fn is_generated(word: &str) -> bool {
    (14..=48).contains(&word.len())
        && word.chars().all(|c| c.is_ascii_alphanumeric())
        && word.contains(|c: char| c.is_ascii_digit())
        && name::pieces(word).count() * 3 > word.len()
        && name::pieces(word).all(|piece| piece.len() < 6 || !value::is_word(piece))
        && !word.starts_with("0x")
        && !word.starts_with("AAAA")
        && value::is_mixed_case(word)
}

/// People end a password with a year or a few digits, where a name has one digit.
pub fn has_number(word: &str) -> bool {
    word.matches(|c: char| c.is_ascii_digit()).count() >= 2
}

/// So `sha256` and `redis7`, and not `redis123` or `python2026`.
fn is_standard(name: &str, number: &str) -> bool {
    let is_chosen = number.starts_with("123") || (number.len() == 4 && number.starts_with('2'));
    TECHNICAL.has(name)
        && number.starts_with(|c: char| c.is_ascii_digit())
        && (!is_chosen || is_in("rfc cve iso rsa windows issue ticket pr line port", name))
}
