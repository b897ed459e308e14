//! `dream`, `archive` and `restore`. The proposal goes by a note's content, never by its age.

use anyhow::Result;
use octet_common::text::{clip, count};
use octet_notes::{Change, Kind, Note, NoteId};
use serde_json::json;

use crate::{Page, listing, notebook::Notebook, wake::commits_since};

pub fn run(notebook: &Notebook) -> Result<Page> {
    let notes =
        notebook.notes.iter().filter(|note| !note.archived && notebook.may_be_in_project(note));
    let (mut rows, mut json) = (vec!["#\tID\tAGE\tADVICE\tWHY\tTASK".to_owned()], Vec::new());
    for (number, note) in (1..).zip(notes) {
        let (advice, why) = advise(notebook, note);
        let (id, age, title) = (&note.id, notebook.now - note.created, clip(&note.title(), 60));
        rows.push(format!("{number}\t{id}\t{age}\t{advice}\t{why}\t{title}"));
        let mut fields = listing::fields(notebook, note);
        (fields["advice"], fields["why"]) = (advice.into(), why.into());
        json.push(fields);
    }
    let host = notebook.host.unwrap_or_default();
    let memory = match host.model_writes_files_outside() {
        true => notebook.memory_folder(host)?,
        false => notebook.place.worktree.join("AGENTS.md"),
    };
    let table = if json.is_empty() {
        "This project has no notes.\n".into()
    } else {
        octet_cli::table::from_tabbed(rows)
    };
    Ok(Page { text: format!("{table}Long-term memory: {}", memory.display()), json: json.into() })
}

fn advise(notebook: &Notebook, note: &Note) -> (&'static str, String) {
    let open = listing::open_todos(note);
    if let Some(later) = notebook.successor(note) {
        return ("archive", format!("replaced by {}", later.id));
    }
    if open == 0 && note.todos().next().is_some() && note.kind != Kind::Handoff {
        return ("archive", "every to-do is closed".into());
    }
    if note.kind == Kind::Handoff && note.woken {
        return ("archive", "a handoff that was taken up".into());
    }
    if note.place.as_ref().is_some_and(|place| !place.worktree.exists()) {
        return ("check", "its worktree is gone".into());
    }
    match (count(open as u64, "open to-do"), commits_since(note).map_or(0, |commits| commits.len()))
    {
        (open, 0) if note.todos().next().is_some() => ("keep", open),
        (_, 0) => ("check", "it has no to-dos".into()),
        (open, commits) => ("check", format!("{open}, {} since", count(commits as u64, "commit"))),
    }
}

/// Moves all of the notes, or if one is unknown, none.
pub fn shift(
    notebook: &Notebook,
    ids: &[NoteId],
    verb: &str,
    change: fn(NoteId) -> Change,
) -> Result<Page> {
    ids.iter().try_for_each(|id| notebook.find(id).map(drop))?;
    ids.iter().try_for_each(|id| notebook.store.change(&change(id.clone())).map(drop))?;
    let names: Vec<_> = ids.iter().map(NoteId::as_str).collect();
    Ok(Page { text: format!("{verb} {}.", names.join(", ")), json: json!(names) })
}
