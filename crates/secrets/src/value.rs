//! Telling a credential from what stands in its place in code and documentation.

use crate::{list::is_in, name, vocabulary::REMARKS};

const SHORTEST_PASSWORD: usize = 6;

/// Words that describe a value, and that nobody would choose as one.
const DESCRIPTIONS: &str = "password passwd pass pwd secret token key string str text none null nil true \
    false undefined required optional empty hidden unset missing invalid test postgres mysql root admin \
    user username guest default boolean number bytes credentials creds cert tls \
    expired changed rotated disabled enabled locked unknown unchanged incorrect correctly encrypted \
    hashed generated stored masked vault prompt option flag argument value secrets passphrase";

/// A variable, a template's field, a mask, or words that tell the reader to fill something in.
pub fn is_placeholder(value: &str) -> bool {
    const STARTS: &[&str] =
        &["<", "{", "%", "#{", "*", "...", "…", "•", "[", "((", "!vault", "ENC[", "@{", "op://"];
    const PARTS: &[&str] = &[
        "placeholder",
        "redacted",
        "example",
        "changeme",
        "change_me",
        "change-me",
        "changeit",
        "xxxxx",
        "*****",
        "...",
        "…",
        "${",
        "{{",
    ];
    const WORDS: &str = "your here dummy fake sample replace insert todo tbd masked";
    let lower = value.to_ascii_lowercase();
    // Nobody writes a placeholder with both cases and a year, as in `$uperMan77`.
    let is_chosen = is_mixed_case(value)
        && value.matches(|c: char| c.is_ascii_digit()).count() >= 2
        && !value.contains([' ', '{', '(', '<', '_', '/', '.']);
    let is_variable = value.strip_prefix('$').is_some_and(|name| !is_random(name) && !is_chosen);
    let is_one_character = value.chars().all(|c| value.starts_with(c) && !matches!(c, '1'..='9'));
    let says_so =
        name::words(value).iter().any(|word| is_in(WORDS, word)) && !is_random(value) && !is_chosen;
    is_variable
        || is_one_character
        || says_so
        || (STARTS.iter().any(|start| lower.starts_with(start)) && !is_generated_password(value))
        || PARTS
            .iter()
            .any(|part| lower.contains(part) && !(is_chosen && part.starts_with("change")))
}

/// A generator of passwords may start one with a sign that otherwise opens a placeholder.
fn is_generated_password(value: &str) -> bool {
    !value.contains(' ') && !value.ends_with(['>', '}', ']', '%', ')']) && is_random(value)
}

/// Whether a machine made this up: enough of it reads as neither words nor numbers.
///
/// Shannon entropy cannot tell at these lengths, where a long identifier scores as high as a key.
pub fn is_random(value: &str) -> bool {
    let pieces: Vec<&str> = name::pieces(value).collect();
    let length: usize = pieces.iter().map(|piece| piece.len()).sum();
    let in_words: usize = pieces.iter().filter(|it| is_word(it)).map(|word| word.len()).sum();
    let separators = value.split(|c: char| !c.is_ascii_alphanumeric()).filter(|it| !it.is_empty());
    let switches = pieces.len() - separators.count();
    let is_unpronounceable = pieces.iter().any(|piece| piece.len() >= 14 && !is_word(piece));
    let is_choppy = switches >= 3 && length < pieces.len() * 4;
    length >= 8 && (is_unpronounceable || (is_choppy && in_words * 3 < length * 2))
}

/// Four letters or more that could be pronounced.
pub fn is_word(piece: &str) -> bool {
    let is_vowel = |c: char| "aeiouyAEIOUY".contains(c);
    let vowels = piece.matches(is_vowel).count();
    let is_hex = piece.chars().all(|c| c.is_ascii_hexdigit());
    piece.len() >= 4
        && !is_hex
        && vowels * 4 >= piece.len().min(24) - 1
        && piece.split(is_vowel).all(|consonants| consonants.len() <= 4)
}

/// After a provider's prefix, anything but a placeholder or a name, as in `sk-spinner-double-bounce`.
pub fn could_be_generated(body: &str) -> bool {
    let has_long_run = body.split(['-', '_', '.', '/']).any(|run| run.len() >= 20);
    let is_camel_case = name::pieces(body).all(|piece| piece.len() <= 3 || is_word(piece));
    !is_placeholder(body) && (is_random(body) || (has_long_run && !is_camel_case))
}

/// Random, and too long to be an id that a person reads.
pub fn is_token(value: &str) -> bool {
    let is_hash =
        ["sha1", "sha256", "sha384", "sha512", "ssh-"].iter().any(|it| value.starts_with(it));
    let is_wallet_address = value.starts_with("0x") && value.len() == 42;
    let has_long_run =
        value.split(['-', '_', '.', '/', ':']).any(|run| run.len() >= 10 && is_random(run));
    value.len() >= 16
        && (has_long_run
            || is_uuid(value)
            || (value.len() >= 20 && is_mixed_case(value) && is_random(value)))
        && !is_hash
        && !is_wallet_address
        && value.contains(char::is_alphabetic)
        && !value.contains(' ')
        && !is_placeholder(value)
        && !is_location(value)
}

pub fn is_mixed_case(value: &str) -> bool {
    value.contains(|c: char| c.is_ascii_lowercase())
        && value.contains(|c: char| c.is_ascii_uppercase())
}

pub fn is_uuid(value: &str) -> bool {
    value.split('-').map(str::len).eq([8, 4, 4, 4, 12])
}

pub fn is_url_password(value: &str) -> bool {
    !is_placeholder(value) && !is_description(value)
}

/// Text that someone could have chosen as a password, where the syntax says that it is a value.
pub fn is_literal_secret(value: &str) -> bool {
    value.len() >= SHORTEST_PASSWORD
        && !is_placeholder(value)
        && !is_description(value)
        && !is_location(value)
}

/// The same where it could be code or prose too: there, a plain word or name is no secret.
pub fn is_bare_secret(value: &str) -> bool {
    let has_digit = value.contains(|c: char| c.is_ascii_digit());
    let has_letter = value.contains(|c: char| c.is_ascii_alphabetic());
    let has_sign = value
        .trim_start_matches(['&', '*'])
        .trim_end_matches(['!', '?', '*'])
        .contains(['!', '@', '#', '$', '%', '^', '&', '*']);
    let stands_out = has_letter && (has_digit || has_sign) || is_random(value);
    stands_out && is_literal_secret(value) && !is_code(value)
}

/// Several words with no case or digits to mark them as a name, as in `correct-horse-battery-staple`.
pub fn is_passphrase(value: &str) -> bool {
    let is_lower_case = value.chars().all(|c| c.is_ascii_lowercase() || c == '-');
    is_lower_case && value.len() >= 20 && is_literal_secret(value)
}

/// A word that is neither a remark on a password, as "expired" is, nor a variable that holds one.
pub fn is_unusual_word(value: &str) -> bool {
    const ENDINGS: &str = "ed ing ly ble ive al ent ant ous ory ary less ful ic ion ity ate ter \
        pass password pwd hash";
    value.len() >= 7
        && value.chars().all(|c| c.is_ascii_lowercase())
        && !ENDINGS.split(' ').any(|ending| value.ends_with(ending))
        && !REMARKS.has(value)
        && is_literal_secret(value)
}

/// A label, a message or another name: `"Confirm password"`, `"is required"`, `"JWT_SECRET"`.
fn is_description(value: &str) -> bool {
    const IN_MESSAGES: &str = "must should cannot please enter least characters match not your";
    let words = name::words(value);
    let has_digit = value.contains(|c: char| c.is_ascii_digit());
    let describes = |word: &String| is_in(DESCRIPTIONS, word);
    let is_constant = value.chars().all(|c| c.is_ascii_uppercase() || c == '_');
    let is_rule = value.contains('|') && words.first().is_some_and(describes);
    if value.contains(' ') {
        let is_sentence = value.starts_with(char::is_uppercase)
            && words.iter().any(|word| is_in("is be the", word));
        let is_numbered = has_digit && words.len() <= 3;
        let has_label = words.iter().any(describes) && !is_numbered;
        return is_sentence || has_label || words.iter().any(|word| is_in(IN_MESSAGES, word));
    }
    let is_name = value.chars().all(|c| c.is_ascii_alphabetic() || "_-.".contains(c));
    let is_short_name = is_name && words.len() <= 2 && words.last().is_some_and(describes);
    is_rule || (!has_digit && (is_short_name || (is_constant && value.contains('_'))))
}

/// A call, an index, a type, a path of fields, or a variable that is named after what it holds.
pub fn is_code(value: &str) -> bool {
    const IN_NAMES: &str =
        "hash hashed encoded base utf uint int vec array buffer sha argon bcrypt oauth";
    let value = value.trim_start_matches(['&', '*', '(', '[', '=', '!', '@', ':']);
    let end = value.find(|c: char| !c.is_ascii_alphanumeric() && !"_.?".contains(c));
    let (names, rest) = value.split_at(end.unwrap_or(value.len()));
    let names = names.trim_end_matches('.');
    let is_name = |name: &str| name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_');
    if !names.split('.').all(is_name) || is_random(names) {
        return false;
    }
    let is_call = ["(", "[", "<", "::", "->", "!("].iter().any(|start| rest.starts_with(start));
    let words = name::words(names);
    let is_variable = names.starts_with(|c: char| c.is_ascii_lowercase())
        && names.matches(|c: char| c.is_ascii_digit()).count() <= 1
        && words.iter().any(|word| is_in(DESCRIPTIONS, word));
    let ends_as_a_type = names.ends_with(|c: char| c.is_ascii_alphabetic())
        && names.starts_with(|c: char| c.is_ascii_uppercase())
        && words.last().is_some_and(|word| is_in("key type types error kind", word));
    let is_type = ends_as_a_type || words.iter().any(|word| is_in(IN_NAMES, word));
    is_call || names.contains('.') || (rest.is_empty() && (is_variable || is_type))
}

/// Where a credential is kept: a path, a URL or a cloud resource.
fn is_location(value: &str) -> bool {
    const STARTS: &[&str] = &["./", "../", "~/", "arn:", "projects/", "vault:", "env:", "file:"];
    const FILE_TYPES: &str = "pem key json txt crt p12 pfx jks yml yaml env gpg png jpg js";
    let is_path = value.starts_with('/') && !is_random(value);
    let is_file = value.rsplit_once('.').is_some_and(|(_, ending)| is_in(FILE_TYPES, ending));
    is_path
        || is_file
        || value.contains("://")
        || value.contains(":\\")
        || STARTS.iter().any(|start| value.starts_with(start))
}
