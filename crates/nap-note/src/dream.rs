//! `dream`, `archive` and `restore`. The proposal goes by a note's content, never by its age.

use std::path::PathBuf;

use anyhow::Result;
use octet_cli::{Output, table};
use octet_common::text::{clip, count};
use octet_notes::{Change, Kind, Note, NoteId};
use serde::Serialize;

use crate::{listing::Summary, notebook::Notebook, wake::commits_since};

#[derive(Serialize)]
#[serde(transparent)]
pub struct Dream {
    proposals: Vec<Proposal>,
    #[serde(skip)]
    memory: PathBuf,
}

#[derive(Serialize)]
struct Proposal {
    #[serde(flatten)]
    note: Summary,
    advice: &'static str,
    why: String,
}

impl Output for Dream {
    fn text(&self) -> String {
        let mut rows = vec!["#\tID\tAGE\tADVICE\tWHY\tTASK".to_owned()];
        for (number, Proposal { note, advice, why }) in (1..).zip(&self.proposals) {
            let title = clip(&note.title, 60);
            rows.push(format!("{number}\t{}\t{}\t{advice}\t{why}\t{title}", note.id, note.age));
        }
        let table = match self.proposals.is_empty() {
            true => "This project has no notes.\n".into(),
            false => table::from_tabbed(rows),
        };
        format!("{table}Long-term memory: {}", self.memory.display())
    }
}

pub fn run(notebook: &Notebook) -> Result<Dream> {
    let notes =
        notebook.notes.iter().filter(|note| !note.archived && notebook.may_be_in_project(note));
    let host = notebook.host.unwrap_or_default();
    let memory = match host.model_writes_files_outside() {
        true => notebook.memory_folder(host)?,
        false => notebook.place.worktree.join("AGENTS.md"),
    };
    Ok(Dream { proposals: notes.map(|note| propose(notebook, note)).collect(), memory })
}

fn propose(notebook: &Notebook, note: &Note) -> Proposal {
    let to = |advice, why| Proposal { note: Summary::of(notebook, note), advice, why };
    let (open, has_todos) = (note.open_todos().count(), note.todos().next().is_some());
    if let Some(later) = notebook.successor(note) {
        return to("archive", format!("replaced by {}", later.id));
    }
    if open == 0 && has_todos && note.kind != Kind::Handoff {
        return to("archive", "every to-do is closed".into());
    }
    if note.kind == Kind::Handoff && note.woken {
        return to("archive", "a handoff that was taken up".into());
    }
    if note.place.as_ref().is_some_and(|place| !place.worktree.exists()) {
        return to("check", "its worktree is gone".into());
    }
    let open = count(open as u64, "open to-do");
    match commits_since(note).map_or(0, |commits| commits.len()) {
        0 if has_todos => to("keep", open),
        0 => to("check", "it has no to-dos".into()),
        commits => to("check", format!("{open}, {} since", count(commits as u64, "commit"))),
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Shelf {
    Current,
    Archive,
}

#[derive(Serialize)]
#[serde(transparent)]
pub struct Moved {
    ids: Vec<NoteId>,
    #[serde(skip)]
    to: Shelf,
}

impl Output for Moved {
    fn text(&self) -> String {
        let verb = if self.to == Shelf::Archive { "Archived" } else { "Restored" };
        format!("{verb} {}.", Vec::from_iter(self.ids.iter().map(NoteId::as_str)).join(", "))
    }
}

/// Moves all of the notes, or if one is unknown, none.
pub fn shift(notebook: &Notebook, ids: Vec<NoteId>, to: Shelf) -> Result<Moved> {
    ids.iter().try_for_each(|id| notebook.find(id).map(drop))?;
    for id in ids.iter().cloned() {
        notebook.store.change(&match to {
            Shelf::Archive => Change::Archive { id },
            Shelf::Current => Change::Restore { id },
        })?;
    }
    Ok(Moved { ids, to })
}
