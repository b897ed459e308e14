//! Credentials in URLs and connection strings.

use crate::{
    Match,
    shape::Shape,
    value,
    words::{self, Word},
};

/// So much is looked at before an `@`, which keeps a scan linear.
const LONGEST_LOGIN: usize = 400;

pub fn find(text: &str) -> Vec<Match> {
    let whole = Word::new(text, 0);
    let ends_a_word = |c: char| c.is_whitespace() || "\"'`".contains(c);
    let logins = text.match_indices('@').filter_map(|(at, _)| {
        let login = words::tail(&text[..at], LONGEST_LOGIN).rsplit(ends_a_word).next()?;
        let host = words::head(&text[at + 1..], 100).split(ends_a_word).next()?;
        match login.rsplit_once("://") {
            Some((_, login)) => in_url(whole.part(login)),
            None => before_host(whole.part(login), host),
        }
    });
    logins.collect()
}

fn in_url(login: Word) -> Option<Match> {
    let (user, password) = login.text.split_once(':').unwrap_or((login.text, ""));
    if user.contains('/') {
        return None;
    }
    if password.is_empty() || password == "x-oauth-basic" {
        let is_token = user.len() >= 20 && !user.contains(['.', '-']) && value::is_random(user);
        return is_token.then(|| login.part(user).found("token"));
    }
    let is_port_and_path = password.split_once('/').is_some_and(|(port, _)| {
        port.parse::<u16>().is_ok() || Shape::of(password) < Shape::Strong
    });
    let is_password = !is_port_and_path && value::is_url_password(password);
    is_password.then(|| login.part(password).found("URL password"))
}

/// Oracle's `scott/tiger@db`, Go's `app:secret@tcp(db)`, and a URL without its scheme.
fn before_host(login: Word, host: &str) -> Option<Match> {
    let (user, password) = login.text.rsplit_once([':', '/'])?;
    let is_driver = user.contains("jdbc:") || host.starts_with("tcp(") || host.starts_with("unix(");
    let is_digest = host.starts_with("sha256:");
    let is_host = host.starts_with(|c: char| c.is_ascii_alphabetic() || c == '/')
        || host.split('.').count() == 4;
    let is_version = host.starts_with('v') && host[1..].starts_with(|c: char| c.is_ascii_digit());
    let is_path = user.contains('/') && Shape::of(password) < Shape::Strong;
    let is_login = !user.is_empty() && !is_path && !user.contains('@') && !user.ends_with("mailto");
    let is_password = match is_driver {
        true => !password.is_empty() && value::is_url_password(password),
        false => is_host && !is_digest && !is_version && Shape::of(password) >= Shape::Likely,
    };
    (is_login && is_password).then(|| login.part(password).found("password"))
}

/// A line of PostgreSQL's password file: `host:5432:database:user:password`.
pub fn in_password_file(word: &Word) -> Option<Match> {
    let mut fields = word.text.splitn(5, ':');
    let (host, port, password) = (fields.next()?, fields.next()?, fields.nth(2)?);
    let is_port = port == "*" || ((4..=5).contains(&port.len()) && port.parse::<u16>().is_ok());
    let is_entry = is_port && !host.contains(['/', ' ']) && !password.contains([':', ' ']);
    (is_entry && value::is_literal_secret(password)).then(|| word.part(password).found("password"))
}
