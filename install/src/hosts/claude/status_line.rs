//! Claude Code's `statusLine`. One of the user's is changed only on request, and can be given back.

use anyhow::{Result, ensure};
use octet_host::Host;
use serde_json::{Value, json};

use crate::{
    binaries::PULSE,
    hosts::integration::{StatusLine, Wish},
    json::Document,
    merge::Outcome,
};

const LINE: &str = "/statusLine";
const COMMAND: &str = "/statusLine/command";
/// So that the clocks move while the session is idle.
const REFRESH_SECONDS: u32 = 20;

pub fn find(document: &Document) -> StatusLine {
    if document.get(LINE).is_none_or(Value::is_null) {
        return StatusLine::None;
    }
    let command = document.get(COMMAND).and_then(Value::as_str).unwrap_or_default();
    let words = Host::Claude.shell().words(command);
    let is_ours =
        |program: &String| std::path::Path::new(program).file_stem().is_some_and(|it| it == PULSE);
    // One that the user has built into a pipeline is theirs.
    let is_shell = |word: &String| ["|", "&&", "||", ";"].contains(&word.as_str());
    if !words.first().is_some_and(is_ours) || words.iter().any(is_shell) {
        return StatusLine::Theirs;
    }
    let (mut options, mut after, mut words) = (Vec::new(), None, words.into_iter().skip(1));
    while let Some(word) = words.next() {
        match word.as_str() {
            "--home" => drop(words.next()),
            "--after" => after = words.next(),
            _ => options.push(word),
        }
    }
    StatusLine::Ours { handler: document.get(LINE).cloned().unwrap_or_default(), options, after }
}

/// `saved` is the user's own line, as it was spelled, for as long as ours has its place.
pub fn merge(
    document: &mut Document,
    saved: &mut Option<String>,
    wish: Wish,
    program: &str,
    outcome: &mut Outcome,
) -> Result<()> {
    let before = document.to_text();
    let (options, after) = match (find(document), wish) {
        (StatusLine::None | StatusLine::Theirs, Wish::Update | Wish::Remove)
        | (StatusLine::Theirs, Wish::AddIfNone) => {
            *saved = None;
            return Ok(());
        }
        (StatusLine::Ours { after, .. }, Wish::Remove) => {
            match (saved.take(), after) {
                (Some(source), _) => document.set_source(LINE, &source),
                (None, Some(theirs)) => document.set(COMMAND, &theirs.into()),
                (None, None) => document.remove(LINE),
            }
            outcome.removed.push("the status line".into());
            return Ok(());
        }
        (StatusLine::None, _) => {
            *saved = document.get(LINE).map(|_| "null".into());
            (Vec::new(), None)
        }
        (StatusLine::Theirs, _) => {
            document.require(LINE, Value::is_object, "an object")?;
            *saved = Some(document.source(LINE).to_owned());
            (Vec::new(), None)
        }
        (StatusLine::Ours { options, after, .. }, _) => (options, after),
    };
    let after = match wish {
        Wish::Append => after.or_else(|| command_in(saved.as_ref()?)),
        Wish::Replace => None,
        _ => after,
    };
    ensure!(
        wish != Wish::Append || after.is_some() || saved.is_none(),
        "your status line has no command to append to"
    );
    let words =
        options.into_iter().chain(after.into_iter().flat_map(|theirs| ["--after".into(), theirs]));
    let words = words
        .map(|word| Ok(format!(" {}", Host::Claude.shell().word(&word)?)))
        .collect::<Result<String>>()?;
    let (command, is_new) =
        (Value::from(format!("{program}{words}")), document.get(COMMAND).is_none());
    if is_new {
        document.set(
            LINE,
            &json!({"type": "command", "command": command, "refreshInterval": REFRESH_SECONDS}),
        );
    } else if document.get(COMMAND) != Some(&command) {
        document.set(COMMAND, &command);
        if document.get("/statusLine/refreshInterval").is_none() && saved.is_some() {
            document.set("/statusLine/refreshInterval", &REFRESH_SECONDS.into());
        }
    }
    if document.to_text() != before {
        if is_new { &mut outcome.added } else { &mut outcome.updated }
            .push("the status line".into());
    }
    Ok(())
}

fn command_in(source: &str) -> Option<String> {
    Some(serde_json::from_str::<Value>(source).ok()?["command"].as_str()?.to_owned())
}
