//! Notes as rows of a table, and as JSON.

use anyhow::Result;
use octet_common::{
    Timestamp,
    text::{clip, printable},
};
use octet_notes::Note;
use serde_json::{Value, json};

use crate::{Page, notebook::Notebook};

pub fn everywhere(notebook: &Notebook, with_archive: bool) -> Result<Page> {
    let notes: Vec<_> =
        notebook.notes.iter().filter(|note| with_archive || !note.archived).collect();
    if notes.is_empty() {
        return Ok(Page { text: "There are no notes.".into(), json: json!([]) });
    }
    table(notebook, notes)
}

/// Those that are due come first, the soonest on top. The rest keep their order.
pub fn table(notebook: &Notebook, mut notes: Vec<&Note>) -> Result<Page> {
    notes.sort_by_cached_key(|note| {
        let due = note.due().filter(|_| !note.archived);
        let date = due.as_deref().and_then(date_in);
        (due.is_none(), date.is_none(), date)
    });
    let row = |note: &&Note| {
        let today = notebook.now.local().date().to_string();
        let due = note.due().map(|due| match date_in(&due) {
            Some(date) if date < today => format!("  [overdue: {date}]"),
            date => format!("  [due: {}]", date.unwrap_or(due)),
        });
        let (id, age, state) = (&note.id, notebook.now - note.created, state(notebook, note));
        let (open, title) = (open_todos(note), clip(&note.title(), 60));
        format!(
            "{id}\t{age}\t{}\t{state}\t{open}\t{title}{}",
            whereabouts(note),
            due.unwrap_or_default()
        )
    };
    let header = "ID\tAGE\tPROJECT\tSTATE\tOPEN\tTASK".to_owned();
    Ok(Page {
        text: octet_cli::table::from_tabbed([header].into_iter().chain(notes.iter().map(row))),
        json: notes.iter().map(|note| fields(notebook, note)).collect(),
    })
}

/// Masked once more, since a note may have been edited and a checkpoint never was.
pub fn show(notebook: &Notebook, note: &Note) -> Page {
    let (text, mut json) = (octet_secrets::mask(&note.body).0, fields(notebook, note));
    json["body"] = text.as_str().into();
    Page { text, json }
}

pub fn fields(notebook: &Notebook, note: &Note) -> Value {
    let place = note.place.as_ref();
    json!({
        "id": note.id,
        "kind": note.kind,
        "state": state(notebook, note),
        "title": note.title(),
        "created": note.created,
        "due": note.due(),
        "open_todos": open_todos(note),
        "project": place.map(|place| place.project.to_string_lossy()),
        "worktree": place.map(|place| place.worktree.to_string_lossy()),
        "branch": place.map(|place| &place.branch),
        "commit": place.map(|place| &place.commit),
        "host": note.host,
        "session": note.session,
        "path": note.path.to_string_lossy(),
    })
}

pub fn open_todos(note: &Note) -> usize {
    note.todos().filter(|todo| todo.open).count()
}

pub fn whereabouts(note: &Note) -> String {
    let name = note.place.as_ref().and_then(|place| place.worktree.file_name());
    clip(&printable(&name.map_or("?".into(), |name| name.to_string_lossy())), 24)
}

fn state(notebook: &Notebook, note: &Note) -> &'static str {
    match note {
        Note { archived: true, .. } => "archived",
        _ if notebook.successor(note).is_some() => "replaced",
        Note { woken: true, .. } => "woken",
        _ => "pending",
    }
}

/// Only `YYYY-MM-DD` is taken for a date, since `01/02` could be either.
fn date_in(text: &str) -> Option<String> {
    let is_date = |word: &&str| format!("{word}T00:00:00Z").parse::<Timestamp>().is_ok();
    text.split(|c: char| !c.is_ascii_digit() && c != '-').find(is_date).map(str::to_owned)
}
