//! The notes, and who is asking for them from where.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use octet_common::{Home, Host, SessionId, Timestamp, env, hook::Call};
use octet_notes::{Kind, Note, NoteId, Place, Store, this_window};
use octet_session::Selector;

pub struct Desk<'a> {
    pub store: Store<'a>,
    /// The newest first.
    pub notes: Vec<Note>,
    pub folder: PathBuf,
    pub place: Place,
    /// None of these three is known in a plain terminal.
    pub host: Option<Host>,
    pub session: Option<SessionId>,
    pub window: Option<String>,
    pub now: Timestamp,
}

impl<'a> Desk<'a> {
    pub fn for_command(home: &'a Home, selector: &Selector) -> Result<Desk<'a>> {
        // In a sandbox this fails, and what is waiting counts all the same.
        let _ = Store(home).collect();
        let mut desk =
            Desk::at(home, &std::env::current_dir().context("cannot tell the current folder")?);
        let around = Host::ALL.into_iter().rfind(|host| env(host.session_variable()).is_some());
        let selector = Selector { host: selector.host.or(around), ..selector.clone() };
        (desk.host, desk.window) = (selector.host, this_window());
        if selector.is_definite()
            && let Ok((id, log)) = selector.identify()
        {
            desk.session = Some(id);
            desk.host = log.as_ref().map(|log| log.host).or(desk.host);
            // Outside a repository, only the session tells the project from a folder in it.
            let start = log.and_then(|log| log.header().ok()?.project);
            if let Some(start) = start.filter(|start| desk.place.worktree.starts_with(start))
                && !desk.place.worktree.join(".git").exists()
            {
                desk.place = Place::of(&start);
            }
        }
        Ok(desk)
    }

    pub fn in_hook(call: &Call<'a>) -> Result<Desk<'a>> {
        Ok(Desk {
            host: Some(call.host),
            session: Some(call.event.session_id.clone()),
            window: this_window().filter(|_| call.host == Host::Claude),
            ..Desk::at(call.home, call.event.cwd.as_deref().context("the event has no cwd")?)
        })
    }

    fn at(home: &'a Home, folder: &Path) -> Desk<'a> {
        let (store, place, now) = (Store(home), Place::of(folder), Timestamp::now());
        let (host, session, window) = (None, None, None);
        Desk {
            store,
            notes: store.all(),
            folder: folder.to_owned(),
            place,
            host,
            session,
            window,
            now,
        }
    }

    pub fn find(&self, id: &NoteId) -> Result<&Note> {
        let found = self.notes.iter().find(|note| note.id == *id);
        found.with_context(|| format!("there is no note {id}; nap-note list --all shows them"))
    }

    /// The note that has taken this one's place. A handoff that the user passed over has not.
    pub fn successor(&self, note: &Note) -> Option<&Note> {
        let counts = |later: &&Note| !later.archived || later.woken || later.kind != Kind::Handoff;
        self.notes.iter().filter(|later| later.follows.as_ref() == Some(&note.id)).find(counts)
    }

    /// The notes that are neither archived nor replaced.
    pub fn current(&self) -> impl Iterator<Item = &Note> {
        self.notes.iter().filter(|note| !note.archived && self.successor(note).is_none())
    }

    pub fn in_worktree(&self, note: &Note) -> bool {
        note.place.as_ref().is_some_and(|place| place.worktree == self.place.worktree)
    }

    /// A checkpoint names no project, so it may be any one's.
    pub fn may_be_in_project(&self, note: &Note) -> bool {
        note.place.as_ref().is_none_or(|place| place.project == self.place.project)
    }

    /// How the user would wake a note from here.
    pub fn wake_command(&self) -> String {
        self.host.map_or("nap-note wake".to_owned(), |host| host.skill("oct-wake"))
    }
}
