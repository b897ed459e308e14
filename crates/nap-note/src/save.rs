//! `save`.

use std::{
    collections::HashSet,
    io::{IsTerminal, Read, stdin},
    path::PathBuf,
};

use anyhow::{Context, Result, ensure};
use octet_cli::{self as cli, Output};
use octet_common::{links, text::count};
use octet_notes::{Change, Kept, Kind, Note, Store, handoff};
use octet_session::Selector;
use serde::Serialize;

use crate::{listing::Summary, notebook::Notebook};

pub enum Source {
    Stdin,
    File(PathBuf),
    Draft,
    Transcript,
}

#[derive(Serialize)]
pub struct Saved {
    #[serde(flatten)]
    note: Summary,
    masked: Vec<String>,
    /// The earlier note's open to-dos that this one lacks.
    vanished: Vec<String>,
    durable: bool,
    #[serde(skip)]
    wake_command: String,
}

impl Output for Saved {
    fn text(&self) -> String {
        let Summary { id, path, .. } = &self.note;
        let saved = match self.durable {
            true => format!("Saved {id}: {path}"),
            false => format!(
                "Saved {id} in the temp folder only, so it is not durable yet: the Octet home is read-only here.\nWhen this turn ends, Octet's hook stores it as {path} and says so."
            ),
        };
        format!("{saved}\nTo go on in a clean session: {} {id}", self.wake_command)
    }
}

pub fn run(notebook: &Notebook, source: &Source, selector: &Selector) -> Result<Saved> {
    let store = notebook.store;
    let mut note = match source {
        Source::Stdin => {
            ensure!(!stdin().is_terminal(), "give the note as a file or on standard input");
            written(notebook, stdin())?
        }
        Source::File(path) => written(notebook, fs_err::File::open(path)?)?,
        Source::Draft => {
            let session =
                notebook.session.as_ref().context("--draft works only inside a session")?;
            written(notebook, links::open(&store.0.draft(session)?)?)?
        }
        Source::Transcript => {
            let session = selector.resolve()?;
            let mut note =
                handoff::extract(store, store.new_id(), &session, None, &session.story()?, None)?;
            note.window = notebook.window.clone().filter(|_| session.id == notebook.session);
            note
        }
    };
    let (kept, findings) = store.save(&mut note)?;
    if let (Source::Draft, Some(session)) = (source, notebook.session.clone()) {
        store.change(&Change::DiscardDraft { session })?;
    }

    let masked: Vec<_> = findings.iter().map(ToString::to_string).collect();
    if !masked.is_empty() {
        cli::note(&format!("Masked: {}.", masked.join(", ")));
    }
    let earlier = earlier(notebook).filter(|_| note.kind == Kind::Nap);
    let vanished = earlier.map(|earlier| vanished(earlier, &note)).unwrap_or_default();
    if let Some(earlier) = earlier.filter(|_| !vanished.is_empty()) {
        let (number, items) =
            (count(vanished.len() as u64, "open to-do"), vanished.join("\n  - [ ] "));
        cli::note(&format!(
            "Warning: this note lacks {number} of note {}:\n  - [ ] {items}\nIf that is a slip, save again with each one open, ticked [x] or dropped [-].",
            earlier.id
        ));
    }
    Ok(Saved {
        note: Summary::of(notebook, &note),
        masked,
        vanished,
        durable: kept == Kept::Durably,
        wake_command: notebook.wake_command(),
    })
}

fn written(notebook: &Notebook, source: impl Read) -> Result<Note> {
    let mut bytes = Vec::new();
    source.take(Store::MAX_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    ensure!(bytes.len() <= Store::MAX_BYTES, "a note may have at most 256 KB; nothing was saved");
    let text = String::from_utf8(bytes).context("the note is not UTF-8; nothing was saved")?;
    let body = octet_notes::plain(&text).trim().to_owned();
    ensure!(!body.is_empty(), "the note is empty; nothing was saved");
    Ok(Note {
        place: Some(notebook.place.clone()),
        host: notebook.host,
        session: notebook.session.clone(),
        window: notebook.window.clone(),
        follows: linked(notebook).map(|earlier| earlier.id.clone()),
        ..Note::new(notebook.store.new_id(), Kind::Nap, notebook.now, body)
    })
}

/// The note that this session last wrote or loaded.
pub fn linked<'a>(notebook: &'a Notebook) -> Option<&'a Note> {
    notebook.store.latest_of(&notebook.notes, notebook.session.as_ref()?)
}

/// The note to hold a new one against. Another session's may be about other work.
fn earlier<'a>(notebook: &'a Notebook) -> Option<&'a Note> {
    let is_unclaimed = |note: &&Note| notebook.session.is_none() || note.session.is_none();
    linked(notebook)
        .or_else(|| notebook.current().filter(|note| notebook.in_worktree(note)).find(is_unclaimed))
}

/// Models reword a to-do when they copy it, so most of its words have to do.
fn vanished(earlier: &Note, new: &Note) -> Vec<String> {
    let words = |text: &str| -> HashSet<_> {
        let words = text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
        words.map(str::to_lowercase).collect()
    };
    let kept: Vec<_> = new.todos().map(|todo| words(todo.text)).collect();
    let is_kept = |text: &str| {
        let own = words(text);
        kept.iter().any(|other| own.intersection(other).count() * 10 >= own.len() * 7)
    };
    earlier.open_todos().filter(|text| !is_kept(text)).map(str::to_owned).collect()
}
