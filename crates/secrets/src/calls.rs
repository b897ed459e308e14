//! Credentials among the arguments of a call, as in `login("bob", "hunter2")`, or in a tuple.

use crate::{
    Match,
    list::{List, is_in},
    name::{self, Meaning},
    pairs,
    shape::{self, Shape},
    value,
    words::{self, Quote, Word},
};

/// A function with one of these words in its name takes a user and then a password.
static LOGINS: List = List::new(
    "login logon signin auth authenticate authentication credential credentials creds basic bind \
    sign encrypt decrypt",
);

/// These may take a credential, among hosts and other names.
static CLIENTS: List = List::new(
    "connect connection pdo mysqli client ftp smtp imap ssh sftp driver source sequelize user \
    session open unlock load hashpw checkpw compare verify secure \
    api sdk fi wifi ldap redis mongo mysql bot twilio stripe cipher fernet hmac",
);

/// So much of the text after a bracket is looked at, which keeps a scan linear.
const LONGEST_CALL: usize = 400;

pub fn find(text: &str) -> Vec<Match> {
    let whole = Word::new(text, 0);
    let calls = text.match_indices(['(', '[', '{']).filter_map(|(at, _)| {
        let arguments = arguments(whole.part(words::head(&text[at + 1..], LONGEST_CALL)));
        let last_literal = arguments.iter().rposition(|argument| argument.is_quoted)?;
        credential(callee(&text[..at]), &arguments[..=last_literal])
    });
    calls.collect()
}

/// The name before a bracket, with its receiver. A tuple has the name that it is assigned to.
fn callee(before: &str) -> &str {
    let before = words::tail(before, 60).trim_end_matches([' ', '=', ':', '>', '"', '\'']);
    let before = before.trim_end_matches("::new");
    before
        .rsplit(|c: char| !c.is_ascii_alphanumeric() && !"_.:".contains(c))
        .next()
        .unwrap_or_default()
}

/// Each argument up to the next bracket. Only a string that is a whole argument counts as quoted.
fn arguments(inside: Word<'_>) -> Vec<Word<'_>> {
    let mut arguments = Vec::new();
    let mut rest = inside.text;
    loop {
        rest = rest.trim_start();
        let unprefixed = rest.trim_start_matches(['b', '@', '\\']);
        let quoted = unprefixed.strip_prefix("Some(").unwrap_or(unprefixed);
        if let Some(Quote { inside: text, after }) = words::quote(quoted) {
            let is_key = after.trim_start().starts_with([':', '=']);
            arguments.push(Word { is_quoted: !is_key, ..inside.part(text) });
            rest = after;
        } else {
            arguments.push(inside.part(&rest[..0]));
        }
        loop {
            let Some(end) = rest.find([',', '(', ')', '[', ']', '{', '}']) else {
                return arguments;
            };
            if let Some(after) = rest[end..].strip_prefix("()") {
                rest = after;
            } else if let Some(after) = rest[end..].strip_prefix(',') {
                rest = after;
                break;
            } else {
                return arguments;
            }
        }
    }
}

fn credential(callee: &str, arguments: &[Word]) -> Option<Match> {
    let function = callee.rsplit(['.', ':']).next()?;
    let (names, path) = (name::words(function), name::words(callee));
    let is_hashing = path.iter().any(|word| word == "bcrypt" || word == "argon");
    let meaning = Meaning::of(function).or(is_hashing.then_some(Meaning::Password));
    let is_login = names.iter().any(|word| LOGINS.has(word));
    let is_client = path.iter().any(|word| CLIENTS.has(word) || LOGINS.has(word));
    let is_connection = names.iter().any(|word| is_in("connect connection mysqli pdo", word));
    let is_setter = meaning == Some(Meaning::Password)
        && !names.iter().any(|word| is_in("get ask read prompt", word));

    let literals = arguments.iter().enumerate().filter(|(_, argument)| argument.is_quoted);
    let credentials = literals.filter_map(|(position, argument)| {
        let shape = Shape::of(argument.text);
        let user = position.checked_sub(1).map(|position| arguments[position].text);
        let follows_a_user = user.is_some_and(pairs::is_user);
        let is_last = position + 1 == arguments.len();
        let is_plain_password = || {
            !argument.text.contains(['_', '.', '/', ':'])
                && !argument.text.contains(char::is_uppercase)
                && value::is_literal_secret(argument.text)
        };
        let is_credential = match shape {
            Shape::Strong | Shape::Unmistakable => {
                let is_made_up = position > 0 || value::is_random(argument.text);
                follows_a_user || is_login || meaning.is_some() || (is_client && is_made_up)
            }
            Shape::Likely => {
                is_setter
                    || (follows_a_user && shape::has_number(argument.text))
                    || (position > 0 && (is_login || is_client))
            }
            Shape::Possible => {
                let is_key = (meaning.is_some() || (is_client && position > 0))
                    && value::is_token(argument.text);
                let is_second = position > 0 && (is_login || (is_client && follows_a_user));
                is_setter || is_key || is_second
            }
            Shape::Ordinary => {
                let is_pair = is_login
                    && position == 1
                    && (argument.text.len() >= 12
                        || (arguments[0].is_quoted && value::is_unusual_word(argument.text)));
                // The host and the user come first.
                let is_third = is_connection
                    && position == 2
                    && arguments[1].is_quoted
                    && user != Some("localhost");
                let is_announced = is_third || (is_login && follows_a_user);
                (is_announced || is_last && (is_setter || is_pair)) && is_plain_password()
            }
        };
        is_credential.then_some((argument, shape))
    });
    let (argument, _) = credentials.max_by_key(|(_, shape)| *shape)?;
    Some(argument.found(meaning.filter(|_| !is_login).map_or("password", Meaning::kind)))
}
