//! A value that looks like a credential, near a word that names one, in any language.
//!
//! The less a value looks like a credential, the more plainly the sentence must give it as one.

use crate::{
    Match,
    list::is_in,
    name::{self, Meaning},
    place::{CLOSE, Mention, Place},
    shape::{self, Shape},
    value,
    vocabulary::{ABOUT, IDS, PREPOSITIONS, TECHNICAL},
};

pub fn find(place: &Place) -> Option<Match> {
    if place.word.text.len() < 4 {
        return None;
    }
    if let Some(mention) = naming_mention(place) {
        return Some(place.word.found(mention.meaning.kind()));
    }
    let is_password = place.shape == Shape::Unmistakable
        || is_pin(place)
        || is_stated_word(place)
        || is_stated_oddity(place)
        || is_stray_key(place);
    is_password.then(|| place.word.found("password"))
}

fn naming_mention(place: &Place) -> Option<Mention> {
    let text = place.word.text;
    let is_random = text.len() >= 16
        && text
            .trim_end_matches('=')
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || "_+/.~-".contains(c))
        && value::is_token(text)
        && !value::is_code(text);
    let could_be_spelled_out =
        place.word.is_quoted || is_number(text) || value::is_passphrase(text);
    if place.shape == Shape::Ordinary && !is_random && !could_be_spelled_out {
        return None;
    }
    place.mentions().filter(|it| !has_another_label(place, it)).find(|it| match it.meaning {
        _ if is_random => is_token(place, it),
        Meaning::Password => is_password(place, it),
        Meaning::Secret => {
            let is_phrase =
                place.shape == Shape::Possible && text.len() >= 20 && !value::is_code(text);
            (place.shape >= Shape::Likely || is_phrase) && place.is_given_by(it)
        }
        Meaning::Token => {
            place.shape >= Shape::Strong && !text.contains('+') && place.is_given_by(it)
        }
    })
}

/// As in `"event": "token", "run": "…"` and in "the user is alice99, and the password…".
fn has_another_label(place: &Place, mention: &Mention) -> bool {
    let has_key =
        place.follows_a_colon() && (place.previous().is_quoted || ABOUT.has(&place.before(1)));
    let is_its_key = (mention.is_before && mention.distance == 1) || place.before(1) == "value";
    let is_user = |back| is_in("user username login name", &place.before(back));
    let names_a_user = is_user(1) || (is_user(2) && place.is_linked());
    (has_key && !is_its_key) || (names_a_user && !mention.is_before)
}

fn is_token(place: &Place, mention: &Mention) -> bool {
    let is_an_id = IDS.has(&place.before(1))
        || (IDS.has(&place.before(2)) && !place.is_linked())
        || (1..mention.distance.min(4)).any(|back| ABOUT.has(&place.before(back)));
    let is_like_a_hash = !value::is_mixed_case(place.word.text);
    let is_near = if is_like_a_hash && mention.is_in_another_sentence {
        false
    } else if mention.is_before {
        !is_like_a_hash || mention.distance <= 5 || place.is_linked()
    } else {
        mention.distance <= 4
    };
    mention.is_direct && is_near && !is_an_id
}

fn is_password(place: &Place, mention: &Mention) -> bool {
    let text = place.word.text;
    let is_a_place = PREPOSITIONS.has(&place.before(1)) && !place.is_linked();
    let is_named_after = || mention.distance <= 4 && is_in("as is", &place.after());
    match place.shape {
        Shape::Unmistakable => true,
        Shape::Strong => !is_a_place || value::is_random(text),
        Shape::Likely if !mention.is_direct => {
            place.word.is_quoted && mention.is_before && mention.distance <= 3
        }
        Shape::Likely if mention.is_in_another_sentence => {
            mention.is_before && place.is_linked() && shape::has_number(text)
        }
        Shape::Likely => {
            let is_a_variable = place.previous().text.ends_with(['=', '(']) && value::is_code(text);
            let is_a_person = !mention.is_before && place.after() == "for";
            let is_near = place.is_given_by(mention) || (mention.distance <= CLOSE && !is_a_place);
            is_near && !is_a_variable && !is_a_person
        }
        Shape::Possible if !mention.is_before => mention.is_direct && is_named_after(),
        Shape::Possible => {
            let is_prose = place.previous().text.chars().all(char::is_alphabetic)
                && !place.follows_a_colon()
                && !place.word.is_quoted;
            place.is_given_by(mention) && (is_prose || !value::is_code(text))
        }
        Shape::Ordinary => place.is_given_by(mention) && is_spelled_out(place),
    }
}

/// Words in quotes or with hyphens, or a long number. Code has those too, but after a sign.
fn is_spelled_out(place: &Place) -> bool {
    let (text, previous) = (place.word.text, place.previous());
    let is_words = text.chars().all(|c| c.is_alphanumeric() || " -!'".contains(c));
    let follows_a_word =
        previous.text.starts_with(|c: char| c.is_alphabetic() || !c.is_ascii() || c == '|')
            && !previous.is_quoted
            && (previous.closing.is_empty() || place.follows_a_colon());
    let is_short = !text.contains(' ') && text.len() < 20;
    let is_a_name = is_short && (text.contains('-') || value::is_mixed_case(text));
    is_words
        && follows_a_word
        && !is_a_name
        && !text.starts_with('-')
        && !is_in("pass be", &place.before(1))
        && !place.word.closing.starts_with(':')
        && value::is_literal_secret(text)
}

/// Plain letters that end a statement, as in "the password is swordfish".
///
/// This knows only English, where a remark such as "expired" can be told from a password.
fn is_stated_word(place: &Place) -> bool {
    let (word, previous) = (place.word, place.previous());
    let is_said = (is_in("is lautet", previous.text) || previous.text.ends_with("word's"))
        && (place.is_last() || !word.closing.is_empty());
    let is_labelled = previous.closing == ":"
        && place.is_last()
        && word.closing.is_empty()
        && is_in("password pw pwd pass passwd passphrase", &place.before(1));
    if !is_said && !is_labelled {
        return false;
    }
    let letters = word.text.trim_end_matches('!');
    let is_phrase = is_said && letters.len() >= 15 && name::words(letters).len() >= 3;
    let is_capitalised = letters.starts_with(char::is_uppercase)
        && letters.chars().all(|c| c.is_alphabetic() || c == '-')
        && value::is_mixed_case(letters)
        && value::is_literal_secret(word.text);
    let is_chosen =
        is_capitalised && (is_phrase || word.text.ends_with('!') || previous.text == "lautet");
    let names_it =
        |it: Mention| it.meaning == Meaning::Password && it.distance <= 5 && place.is_given_by(&it);
    (is_chosen || value::is_unusual_word(word.text)) && place.mentions().any(names_it)
}

/// Whatever ends "the password is" with a number or a sign, even if it has another thing's shape.
fn is_stated_oddity(place: &Place) -> bool {
    let text = place.word.text;
    // In "the password library is…" the subject is another.
    let names_it =
        |it: Mention| it.meaning == Meaning::Password && it.distance != 3 && place.is_given_by(&it);
    let is_technical = |word: &String| TECHNICAL.has(word) || Meaning::of(word).is_some();
    text.len() >= 8
        && (place.is_last() || place.word.closing == ".")
        && (shape::has_number(text) || text.contains(['!', '#', '%', '^', '*']))
        && !is_in("= == := => -> | to", place.previous().text)
        && place.is_linked()
        && !text.contains([' ', '/'])
        && text.matches(char::is_alphabetic).count() >= 3
        && !name::words(text).iter().any(is_technical)
        && value::is_literal_secret(text)
        && (!place.follows_a_colon() || !value::is_code(text))
        && place.mentions().any(names_it)
}

fn is_pin(place: &Place) -> bool {
    if !is_number(place.word.text) {
        return false;
    }
    let is_named = |back| is_in("pin pin-code pincode passcode пин пин-код", &place.before(back));
    // One also pins a version to a number.
    let reach = if place.before(1) == "to" { 2 } else { 6 };
    let is_linked = place.is_linked() || place.previous().text == "|";
    is_named(1) || (is_linked && (2..=reach).any(is_named))
}

/// Random characters that stand alone in a sentence or a command, and are not called an id.
fn is_stray_key(place: &Place) -> bool {
    let is_an_id = |back| name::words(&place.before(back)).iter().any(|word| IDS.has(word));
    shape::is_generated(place.word.text)
        && place.is_among_words()
        && !place.word.is_quoted
        && !place.follows_a_colon()
        && !(1..=4).any(is_an_id)
}

fn is_number(text: &str) -> bool {
    text.len() <= 12 && text.chars().all(|c| c.is_ascii_digit())
}
