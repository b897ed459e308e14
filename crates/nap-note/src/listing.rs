//! What is shown of a note: its summary, its row in a table, and its text.

use octet_cli::{Output, table};
use octet_common::{
    SessionId, Span, Timestamp,
    text::{clip, printable},
};
use octet_host::Host;
use octet_notes::{Kind, Note, NoteId};
use serde::Serialize;

use crate::notebook::Notebook;

#[derive(Serialize)]
pub struct Summary {
    pub id: NoteId,
    kind: Kind,
    state: &'static str,
    pub title: String,
    created: Timestamp,
    due: Option<String>,
    open_todos: usize,
    project: Option<String>,
    worktree: Option<String>,
    branch: Option<String>,
    commit: Option<String>,
    host: Option<Host>,
    session: Option<SessionId>,
    pub path: String,
    #[serde(skip)]
    pub age: Span,
    #[serde(skip)]
    whereabouts: String,
}

impl Summary {
    pub fn of(notebook: &Notebook, note: &Note) -> Summary {
        let place = note.place.as_ref();
        Summary {
            id: note.id.clone(),
            kind: note.kind,
            state: state(notebook, note),
            title: note.title(),
            created: note.created,
            due: note.due(),
            open_todos: note.open_todos().count(),
            project: place.map(|place| place.project.display().to_string()),
            worktree: place.map(|place| place.worktree.display().to_string()),
            branch: place.and_then(|place| place.branch.clone()),
            commit: place.and_then(|place| place.commit.clone()),
            host: note.host,
            session: note.session.clone(),
            path: note.path.display().to_string(),
            age: notebook.now - note.created,
            whereabouts: whereabouts(note),
        }
    }

    fn row(&self, today: &str) -> String {
        let Summary { id, age, whereabouts, state, open_todos, .. } = self;
        let due = self.due.as_ref().map_or(String::new(), |due| match date_in(due) {
            Some(date) if *date < *today => format!("  [overdue: {date}]"),
            date => format!("  [due: {}]", date.as_ref().unwrap_or(due)),
        });
        format!("{id}\t{age}\t{whereabouts}\t{state}\t{open_todos}\t{}{due}", clip(&self.title, 60))
    }
}

#[derive(Serialize)]
#[serde(transparent)]
pub struct Listing {
    notes: Vec<Summary>,
    #[serde(skip)]
    now: Timestamp,
}

impl Listing {
    pub fn everywhere(notebook: &Notebook, with_archive: bool) -> Listing {
        let notes = notebook.notes.iter().filter(|note| with_archive || !note.archived);
        Listing::of(notebook, notes.collect())
    }

    /// Those that are due come first, the soonest on top. The rest keep their order.
    pub fn of(notebook: &Notebook, mut notes: Vec<&Note>) -> Listing {
        notes.sort_by_cached_key(|note| {
            let due = note.due().filter(|_| !note.archived);
            let date = due.as_deref().and_then(date_in);
            (due.is_none(), date.is_none(), date)
        });
        let notes = notes.iter().map(|note| Summary::of(notebook, note)).collect();
        Listing { notes, now: notebook.now }
    }
}

impl Output for Listing {
    fn text(&self) -> String {
        if self.notes.is_empty() {
            return "There are no notes.".into();
        }
        let today = self.now.local().date().to_string();
        let rows = self.notes.iter().map(|note| note.row(&today));
        table::from_tabbed(["ID\tAGE\tPROJECT\tSTATE\tOPEN\tTASK".into()].into_iter().chain(rows))
    }
}

#[derive(Serialize)]
pub struct Shown {
    #[serde(flatten)]
    pub summary: Summary,
    body: String,
}

impl Shown {
    /// Masked once more, since a note may have been edited and a checkpoint never was.
    pub fn of(notebook: &Notebook, note: &Note) -> Shown {
        Shown { summary: Summary::of(notebook, note), body: octet_secrets::mask(&note.body).0 }
    }
}

impl Output for Shown {
    fn text(&self) -> String {
        self.body.clone()
    }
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
