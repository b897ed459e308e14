//! What a name such as `DB_PASSWORD` or `nextPageToken` says about the value that it is given.

use crate::{
    list::is_in,
    vocabulary::{
        ABOUT, PASSWORD_PARTS, PASSWORD_STEMS, PASSWORDS, PRIVATE, PUBLIC, SECRETS, TOKEN_STEMS,
        TOKENS,
    },
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Meaning {
    /// A person may have chosen the value, so it need not look random.
    Password,
    Secret,
    /// Lexers have tokens and maps have keys, so only a random value counts.
    Token,
}

impl Meaning {
    pub fn of(name: &str) -> Option<Meaning> {
        if !name.is_ascii() {
            return Meaning::of_stems(&name.to_lowercase());
        }
        let words = words(name);
        let (last, before) = words.split_last()?;
        if ABOUT.has(last) {
            return None;
        }
        let qualifier = before.last().map_or("", String::as_str);
        let is_key = last == "key" || last == "token";
        match Meaning::of_word(last) {
            _ if is_key && PUBLIC.has(qualifier) => None,
            // Helm's `existingSecret` and the like hold the name of one.
            _ if last == "secret" && is_in("existing pull tls", qualifier) => None,
            _ if is_key && is_in("fi wifi wlan wpa", qualifier) => Some(Meaning::Password),
            _ if is_key && PRIVATE.has(qualifier) => Some(Meaning::Secret),
            Some(meaning) => Some(meaning),
            // As in `SECRET_KEY_BASE` and `PASSWORD_PROD`.
            None => before.iter().find_map(|word| Meaning::of_word(word)).map(|_| Meaning::Token),
        }
    }

    fn of_stems(name: &str) -> Option<Meaning> {
        if PASSWORD_STEMS.occurs_in(name) || has_password_part(name) || name.starts_with("parola") {
            Some(Meaning::Password)
        } else {
            TOKEN_STEMS.occurs_in(name).then_some(Meaning::Token)
        }
    }

    fn of_word(word: &str) -> Option<Meaning> {
        let is_compound = word.len() >= 7 && has_password_part(word);
        if ["password", "passwd", "pwd"].iter().any(|ending| word.ends_with(ending))
            || is_compound
            || PASSWORDS.has(word)
        {
            Some(Meaning::Password)
        } else if word.ends_with("secret") || SECRETS.has(word) {
            Some(Meaning::Secret)
        } else if word.ends_with("token")
            || word.ends_with("key")
            || word.ends_with("sleutel")
            || word.starts_with("anahtar")
            || TOKENS.has(word)
        {
            Some(Meaning::Token)
        } else {
            None
        }
    }

    pub fn kind(self) -> &'static str {
        match self {
            Meaning::Password => "password",
            Meaning::Secret => "secret",
            Meaning::Token => "token",
        }
    }
}

fn has_password_part(word: &str) -> bool {
    PASSWORD_PARTS.iter().any(|part| word.contains(part))
}

/// The words of a name in lower case: `getAPIKey_2` has "get", "api" and "key".
pub fn words(name: &str) -> Vec<String> {
    let pieces = pieces(name).filter(|piece| piece.starts_with(|c: char| c.is_ascii_alphabetic()));
    pieces.map(str::to_ascii_lowercase).collect()
}

/// The runs of letters and of digits, cut again where camel case starts a word.
pub fn pieces(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_ascii_alphanumeric()).flat_map(|mut rest| {
        std::iter::from_fn(move || {
            let bytes = rest.as_bytes();
            let end = (1..bytes.len()).find(|&at| starts_a_piece(bytes, at)).unwrap_or(bytes.len());
            let (piece, after) = rest.split_at(end);
            rest = after;
            (!piece.is_empty()).then_some(piece)
        })
    })
}

fn starts_a_piece(bytes: &[u8], at: usize) -> bool {
    let (before, this) = (bytes[at - 1], bytes[at]);
    let is_before_lower = bytes.get(at + 1).is_some_and(u8::is_ascii_lowercase);
    let starts_a_word =
        this.is_ascii_uppercase() && (before.is_ascii_lowercase() || is_before_lower);
    starts_a_word || before.is_ascii_digit() != this.is_ascii_digit()
}
