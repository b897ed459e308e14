//! `save`.

use std::{
    collections::HashSet,
    io::{IsTerminal, Read, stdin},
    path::PathBuf,
};

use anyhow::{Context, Result, ensure};
use octet_common::{Home, SessionId, cli, text::count};
use octet_notes::{Kind, Note, Store, handoff};
use octet_session::Selector;
use serde_json::json;

use crate::{Page, desk::Desk, listing, options::Source};

pub fn draft(home: &Home, session: &SessionId) -> PathBuf {
    home.drafts().join(format!("{session}.md"))
}

pub fn run(desk: &Desk, source: &Source, selector: &Selector) -> Result<Page> {
    let store = desk.store;
    let own_draft = desk.session.as_ref().map(|session| draft(store.0, session));
    let mut note = match source {
        Source::Stdin => {
            ensure!(!stdin().is_terminal(), "give the note as a file or on standard input");
            written(desk, stdin())?
        }
        Source::File(path) => written(desk, fs_err::File::open(path)?)?,
        Source::Draft => {
            let path = own_draft.as_ref().context("--draft works only inside a session")?;
            written(desk, fs_err::File::open(path)?)?
        }
        Source::Transcript => {
            let session = selector.resolve()?;
            let mut note =
                handoff::extract(store, store.new_id(), &session, None, &session.story()?, None)?;
            note.window = desk.window.clone().filter(|_| session.id == desk.session);
            note
        }
    };
    let masked: Vec<_> = store.save(&mut note)?.iter().map(ToString::to_string).collect();
    if let (Source::Draft, Some(path)) = (source, own_draft) {
        // It is not masked.
        let _ = fs_err::remove_file(path);
    }

    if !masked.is_empty() {
        cli::note(&format!("Masked: {}.", masked.join(", ")));
    }
    let earlier = earlier(desk).filter(|_| note.kind == Kind::Nap);
    let vanished = earlier.map(|earlier| vanished(earlier, &note)).unwrap_or_default();
    if let Some(earlier) = earlier.filter(|_| !vanished.is_empty()) {
        let (number, items) =
            (count(vanished.len() as u64, "open to-do"), vanished.join("\n  - [ ] "));
        cli::note(&format!(
            "Warning: this note lacks {number} of note {}:\n  - [ ] {items}\nIf that is a slip, save again with each one open, ticked [x] or dropped [-].",
            earlier.id
        ));
    }
    let mut json = listing::fields(desk, &note);
    (json["masked"], json["vanished"]) = (json!(masked), json!(vanished));
    let (id, wake) = (&note.id, desk.wake_command());
    Ok(Page {
        text: format!(
            "Saved {id}: {}\nTo go on in a clean session: {wake} {id}",
            note.path.display()
        ),
        json,
    })
}

fn written(desk: &Desk, source: impl Read) -> Result<Note> {
    let mut bytes = Vec::new();
    source.take(Store::MAX_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    ensure!(bytes.len() <= Store::MAX_BYTES, "a note may have at most 256 KB; nothing was saved");
    let text = String::from_utf8(bytes).context("the note is not UTF-8; nothing was saved")?;
    let body = text.trim_start_matches('\u{feff}').trim().replace("\r\n", "\n").replace('\r', "\n");
    ensure!(!body.is_empty(), "the note is empty; nothing was saved");
    Ok(Note {
        place: Some(desk.place.clone()),
        host: desk.host,
        session: desk.session.clone(),
        window: desk.window.clone(),
        follows: linked(desk).map(|earlier| earlier.id.clone()),
        ..Note::new(desk.store.new_id(), Kind::Nap, desk.now, body)
    })
}

/// The note that this session last wrote or loaded.
pub fn linked<'a>(desk: &'a Desk) -> Option<&'a Note> {
    desk.store.latest_of(&desk.notes, desk.session.as_ref()?)
}

/// The note to hold a new one against. Another session's may be about other work.
fn earlier<'a>(desk: &'a Desk) -> Option<&'a Note> {
    let is_unclaimed = |note: &&Note| desk.session.is_none() || note.session.is_none();
    linked(desk).or_else(|| desk.current().filter(|note| desk.in_worktree(note)).find(is_unclaimed))
}

/// Models reword a to-do when they copy it, so most of its words have to do.
fn vanished<'a>(earlier: &'a Note, new: &Note) -> Vec<&'a str> {
    let words = |text: &str| -> HashSet<_> {
        let words = text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
        words.map(str::to_lowercase).collect()
    };
    let kept: Vec<_> = new.todos().map(|todo| words(todo.text)).collect();
    let is_kept = |text: &str| {
        let own = words(text);
        kept.iter().any(|other| own.intersection(other).count() * 10 >= own.len() * 7)
    };
    earlier.todos().filter(|todo| todo.open && !is_kept(todo.text)).map(|todo| todo.text).collect()
}
