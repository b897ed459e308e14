//! The notes, and who is asking for them from where.

use std::{
    collections::HashMap,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
use octet_cli as cli;
use octet_common::{Home, SessionId, Timestamp};
use octet_host::{Host, InForce, Slash};
use octet_notes::{Kind, Note, NoteId, Place, Store};
use octet_session::{Selector, hook::Invocation};

use crate::landing::stopped;

pub struct Notebook<'a> {
    pub store: Store<'a>,
    /// The newest first.
    pub notes: Vec<Note>,
    pub folder: PathBuf,
    pub place: Place,
    /// None of these three is known in a plain terminal.
    pub host: Option<Host>,
    pub session: Option<SessionId>,
    pub window: Option<String>,
    /// A model may be asking, under an allow rule. It gets nothing but Octet's own files.
    pub is_unapproved: bool,
    pub now: Timestamp,
    /// For a note's id, the position of the newest note that follows it.
    followers: HashMap<NoteId, usize>,
}

impl<'a> Notebook<'a> {
    pub fn for_command(home: &'a Home, selector: &Selector) -> Result<Notebook<'a>> {
        // In a sandbox this fails, and what is waiting counts all the same.
        let _ = Store(home).collect();
        let mut notebook =
            Notebook::at(home, &std::env::current_dir().context("cannot tell the current folder")?);
        let around = Host::ALL.into_iter().rfind(|host| host.session_of_shell().is_some());
        let selector = Selector { host: selector.host.or(around), ..selector.clone() };
        notebook.host = selector.host;
        notebook.window = around.unwrap_or_default().window();
        notebook.is_unapproved = cli::is_a_hosts_shell();
        if selector.is_definite()
            && let Ok((id, log)) = selector.identify()
        {
            notebook.session = Some(id);
            notebook.host = log.as_ref().map(|log| log.host).or(notebook.host);
            // Outside a repository, only the session tells the project from a folder in it.
            let start = log.and_then(|log| log.header().ok()?.project);
            if let Some(start) = start.filter(|start| notebook.place.worktree.starts_with(start))
                && !notebook.place.worktree.join(".git").exists()
            {
                notebook.place = Place::of(&start);
                notebook.claim_moved();
            }
        }
        Ok(notebook)
    }

    pub fn in_hook(hook: &Invocation<'a>) -> Result<Notebook<'a>> {
        Ok(Notebook {
            host: Some(hook.host),
            session: Some(hook.event.session_id.clone()),
            window: hook.host.window(),
            ..Notebook::at(hook.home, hook.event.cwd.as_deref().context("the event has no cwd")?)
        })
    }

    fn at(home: &'a Home, folder: &Path) -> Notebook<'a> {
        let mut notebook = Notebook {
            store: Store(home),
            notes: Vec::new(),
            folder: folder.to_owned(),
            place: Place::of(folder),
            host: None,
            session: None,
            window: None,
            is_unapproved: false,
            now: Timestamp::now(),
            followers: HashMap::new(),
        };
        notebook.reload();
        notebook
    }

    pub fn reload(&mut self) {
        self.notes = self.store.all();
        if stopped::archive_overtaken(self.store, &self.notes) {
            self.notes = self.store.all();
        }
        self.claim_moved();
        // A handoff that the user passed over follows nothing.
        let counts = |note: &Note| !note.archived || note.woken || note.kind != Kind::Handoff;
        let oldest_first = self.notes.iter().enumerate().rev().filter(|(_, note)| counts(note));
        self.followers =
            oldest_first.filter_map(|(index, note)| Some((note.follows.clone()?, index))).collect();
    }

    fn claim_moved(&mut self) {
        self.place.claim_moved(self.notes.iter_mut().filter_map(|note| note.place.as_mut()));
    }

    pub fn find(&self, id: &NoteId) -> Result<&Note> {
        let found = self.notes.iter().find(|note| note.id == *id);
        found.with_context(|| format!("there is no note {id}; nap-note list --all shows them"))
    }

    /// The next note of the same work.
    pub fn follower(&self, note: &Note) -> Option<&Note> {
        self.followers.get(&note.id).map(|&index| &self.notes[index])
    }

    /// The note that has taken this one's place. A handoff only adds to a note that was written.
    pub fn successor(&self, note: &Note) -> Option<&Note> {
        let later = std::iter::successors(self.follower(note), |note| self.follower(note));
        let replaces = |later: &&Note| note.kind == Kind::Handoff || later.kind != Kind::Handoff;
        later.take(self.notes.len()).find(replaces)
    }

    /// The newest note of each piece of work, unless it is archived.
    pub fn current(&self) -> impl Iterator<Item = &Note> {
        let is_newest = |note: &&Note| match self.follower(note) {
            Some(later) if later.archived => self.successor(note).is_none(),
            later => later.is_none(),
        };
        self.notes.iter().filter(|note| !note.archived).filter(is_newest)
    }

    pub fn memory_folder(&self, host: Host) -> Result<PathBuf> {
        InForce::of_session(host, Some(&self.folder))?.memory_folder(&self.place.project)
    }

    pub fn in_worktree(&self, note: &Note) -> bool {
        note.place.as_ref().is_some_and(|place| place.worktree == self.place.worktree)
    }

    /// A checkpoint names no project, so it may be any one's.
    pub fn may_be_in_project(&self, note: &Note) -> bool {
        note.place.as_ref().is_none_or(|place| place.project == self.place.project)
            || self.in_worktree(note)
    }

    /// How the user would wake a note from here.
    pub fn wake_command(&self) -> String {
        self.host.map_or("nap-note wake".to_owned(), |host| Slash::Wake.on(host))
    }
}

/// What the user sends to load a note.
pub fn wake_prompt(host: Host, id: &NoteId) -> String {
    format!("{} {id}", Slash::Wake.on(host))
}
