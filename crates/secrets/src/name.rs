//! What a name such as `DB_PASSWORD` or `nextPageToken` says about the value that it is given.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Meaning {
    /// A person may have chosen the value, so it need not look random.
    Password,
    Secret,
    /// Lexers have tokens and maps have keys, so only a random value counts.
    Token,
}

const PASSWORDS: &str =
    "pass pwd pw passwd passphrase passcode requirepass masterauth storepass keypass sshpass psk";
const SECRETS: &str = "secret secrets apikey secretkey accesskey privatekey";
const TOKENS: &str = "key keys tokens auth authorization credential credentials creds pat sig signature \
    cookie session sessionid sessid phpsessid jsessionid sid jwt bearer hmac salt pepper license dsn";

/// Before "key" or "token", these make it a secret beyond doubt.
const PRIVATE: &str = "api access secret private signing encryption account master auth refresh";
/// Before "key" or "token", these make it something that anyone may see.
const PUBLIC: &str = "public pub publishable site cache idempotency primary foreign partition sort \
    row object routing dedup host gpg page next continuation pagination sync cursor";
/// At the end of a name, these make it a fact about a credential.
const ABOUT: &str = "id ids name names file path dir url uri endpoint type length len size count \
    hash digest sha checksum fingerprint header field env var ref arn ttl expiry expires at \
    policy label prompt hint version algorithm alg prefix pattern regex error address";

impl Meaning {
    pub fn of(name: &str) -> Option<Meaning> {
        let words = words(name);
        let (last, before) = words.split_last()?;
        if is_in(ABOUT, last) {
            return None;
        }
        let qualifier = before.last().map_or("", String::as_str);
        let is_key = last == "key" || last == "token";
        match Meaning::of_word(last) {
            _ if is_key && is_in(PUBLIC, qualifier) => None,
            // Helm's `existingSecret` and the like hold the name of one.
            _ if last == "secret" && is_in("existing pull tls", qualifier) => None,
            _ if is_key && is_in(PRIVATE, qualifier) => Some(Meaning::Secret),
            Some(meaning) => Some(meaning),
            // As in `SECRET_KEY_BASE` and `PASSWORD_PROD`.
            None => before.iter().find_map(|word| Meaning::of_word(word)).map(|_| Meaning::Token),
        }
    }

    fn of_word(word: &str) -> Option<Meaning> {
        if word.ends_with("password") || is_in(PASSWORDS, word) {
            Some(Meaning::Password)
        } else if word.ends_with("secret") || is_in(SECRETS, word) {
            Some(Meaning::Secret)
        } else if word.ends_with("token") || word.ends_with("key") || is_in(TOKENS, word) {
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

pub fn is_in(list: &str, word: &str) -> bool {
    list.split_ascii_whitespace().any(|listed| listed == word)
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
