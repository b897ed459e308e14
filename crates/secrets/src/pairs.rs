//! A password that is told by the user beside it, as in `admin / hunter2`.

use crate::{
    Match,
    list::is_in,
    name::{self, Meaning},
    place::{CLOSE, Place},
    shape::{self, Shape},
    vocabulary::{ACCOUNT_STEMS, ACCOUNTS, IDS, USUAL_USERS},
};

pub fn find(place: &Place) -> Option<Match> {
    if place.shape == Shape::Ordinary {
        return joined(place);
    }
    let is_password = match place.previous().text {
        "/" => follows_a_slash(place),
        _ => place.shape >= Shape::Likely && follows_a_user(place),
    };
    is_password.then(|| place.word.found("password"))
}

pub fn is_user(word: &str) -> bool {
    let is_email =
        word.split_once('@').is_some_and(|(user, host)| user != "git" && host.contains('.'));
    is_email || USUAL_USERS.has(word)
}

fn follows_a_slash(place: &Place) -> bool {
    let user = place.before(2);
    let is_chosen = place.shape >= Shape::Strong || shape::has_number(place.word.text);
    let is_unlike_the_user = is_chosen && Shape::of(&user) == Shape::Ordinary;
    is_user(&user)
        || (place.before(3).starts_with("cred") && Shape::of(&user) == Shape::Ordinary)
        || (place.shape >= Shape::Likely && (is_unlike_the_user || is_about_an_account(place)))
}

/// As in "log in as bob with Summer2026" and "the wifi is coffee2go".
fn follows_a_user(place: &Place) -> bool {
    let is_access = |back| is_in("wifi wi-fi wlan creds credentials p", &place.before(back));
    if place.is_linked() && (1..=2).any(is_access) {
        return true;
    }
    let previous = place.before(1);
    let is_offered = is_in("with and using use try mit und avec et con y com e с и", &previous);
    let is_second_argument = place.word.is_quoted && place.previous().is_quoted;
    if place.shape == Shape::Likely {
        let is_offered_for_an_account =
            previous == "using" && shape::has_number(place.word.text) && is_about_an_account(place);
        let is_argument = is_second_argument && shape::has_number(place.word.text);
        return is_offered_for_an_account
            || (is_offered && is_user(&place.before(2)))
            || (is_argument && is_about_an_account(place));
    }
    let has_sign =
        place.word.text.contains(['!', '@', '#', '$', '%']) && !shape::is_address(place.word.text);
    let is_near_a_user = (1..=3).any(|back| is_user(&place.before(back)));
    let is_led_to = is_offered || (is_near_a_user && place.is_linked());
    (previous.contains('@') && is_user(&previous))
        || (is_led_to && is_near_a_user)
        || ((is_offered || has_sign) && is_about_an_account(place))
}

/// As in `admin:hunter2` and `bob/Summer2026`.
fn joined(place: &Place) -> Option<Match> {
    let (user, password) = place.word.text.split_once([':', '/'])?;
    let shape = Shape::of(password);
    if shape < Shape::Likely || password.contains('/') || user.contains([' ', '=', '(']) {
        return None;
    }
    let is_named = || place.mentions().any(|it| it.is_before && it.meaning == Meaning::Password);
    let is_an_id = name::words(user).last().is_none_or(|last| IDS.has(last));
    let is_offered = is_in("use try", &place.before(1)) && password.starts_with(char::is_uppercase);
    let is_pair = shape == Shape::Unmistakable
        || is_user(user)
        || (is_offered && !is_an_id)
        || (!is_an_id && (is_about_an_account(place) || is_named()));
    let is_an_owner = (1..=2).any(|back| place.before(back) == "chown");
    (is_pair && !is_an_owner).then(|| place.word.part(password).found("password"))
}

fn is_about_an_account(place: &Place) -> bool {
    (1..=CLOSE).map(|back| place.before(back)).any(|word| {
        ACCOUNTS.has(&word)
            || word.ends_with("_auth")
            || (!word.is_ascii() && ACCOUNT_STEMS.occurs_in(&word))
    })
}
