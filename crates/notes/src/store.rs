//! `notes/ID.md`, `notes/archive/ID.md`, and `notes/woken/ID` for a note that has been loaded.
//!
//! A note is written once and then only moved. Where the home is read-only, a [`Change`] goes into
//! the inbox, and counts from then on although a hook has yet to carry it out.
//!
//! `notes/` may be a link. No link inside it is followed: such a file is no note, and a change that
//! would pass through one is refused.

use std::{
    cmp::Reverse,
    collections::BTreeMap,
    io::{ErrorKind, Read},
    path::{Path, PathBuf},
    time::{Duration, SystemTime},
};

use anyhow::{Result, ensure};
use octet_common::{Home, SessionId, Timestamp, files, links, text::printable_lines};
use octet_secrets::Finding;
use octet_session::inbox;
use serde::{Deserialize, Serialize};

use crate::{Note, NoteId, checkpoint};

const ARCHIVE: &str = "archive";
const INBOX: &str = "notes-1";
const PATIENCE: Duration = Duration::from_secs(3);

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Change {
    Save {
        id: NoteId,
        text: String,
    },
    Wake {
        id: NoteId,
        session: Option<SessionId>,
    },
    Archive {
        id: NoteId,
    },
    Restore {
        id: NoteId,
    },
    /// A draft is not masked, so it goes once its note is stored.
    DiscardDraft {
        session: SessionId,
    },
}

/// Where a change has got to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kept {
    Durably,
    /// It is lost if the temp folder is emptied before a hook has run.
    InTheInbox,
}

#[derive(Clone, Copy)]
pub struct Store<'a>(pub &'a Home);

impl Store<'_> {
    pub const MAX_BYTES: usize = 256 << 10;

    pub fn new_id(self) -> NoteId {
        let is_free = |id: &NoteId| self.folders().all(|folder| !file(&folder.path, id).exists());
        std::iter::repeat_with(NoteId::random).find(is_free).expect("ids do not run out")
    }

    /// Masks the note, stores it, and says where it is and what was masked.
    pub fn save(self, note: &mut Note) -> Result<(Kept, Vec<Finding>)> {
        let findings;
        (note.body, findings) = octet_secrets::mask(&printable_lines(&note.body));
        note.path = file(&self.0.notes(), &note.id);
        let kept = self.change(&Change::Save { id: note.id.clone(), text: note.to_text() })?;
        Ok((kept, findings))
    }

    pub fn change(self, change: &Change) -> Result<Kept> {
        match self.carry_out(change) {
            Err(error) if files::is_refusal(&error) => {
                inbox::post(self.0, INBOX, &serde_json::to_string(change)?)?;
                Ok(Kept::InTheInbox)
            }
            outcome => outcome.map(|()| Kept::Durably),
        }
    }

    /// Carries out what waits in the inbox, and names the notes that this stored.
    /// A letter that fails stays for the next time, and does not hold up another note.
    pub fn collect(self) -> Result<Vec<NoteId>> {
        let (mut stored, mut failure) = (Vec::new(), None);
        for (letter, text) in inbox::letters(self.0, INBOX) {
            let change = serde_json::from_str(&text).ok();
            if failure.is_some() && !matches!(change, Some(Change::Save { .. })) {
                continue;
            }
            match change.as_ref().map_or(Ok(()), |change| self.carry_out(change)) {
                Ok(()) => inbox::discard(&letter),
                Err(error) => failure = Some(error),
            }
            if let Some(Change::Save { id, .. }) = change {
                stored.push(id);
            }
        }
        failure.map_or(Ok(stored), Err)
    }

    /// Every note, the newest first.
    pub fn all(self) -> Vec<Note> {
        let mut notes = BTreeMap::new();
        for Folder { path, archived, is_foreign } in self.folders() {
            for note in std::fs::read_dir(path).into_iter().flatten().flatten().filter_map(read) {
                let note = if is_foreign { checkpoint::adopt(note) } else { note };
                notes.entry(note.id.clone()).or_insert(Note { archived, ..note });
            }
        }
        let last_woken = checkpoint::last_woken();
        for note in notes.values_mut() {
            note.woken = self.is_woken(&note.id) || last_woken.as_deref() == Some(note.id.as_str());
        }
        for change in self.waiting() {
            let (id, archived) = match change {
                Change::Save { id, text } => {
                    let path = file(&self.0.notes(), &id);
                    notes
                        .entry(id.clone())
                        .or_insert(Note { path, ..Note::parse(id, &text, Timestamp::now()) });
                    continue;
                }
                Change::DiscardDraft { .. } => continue,
                Change::Wake { id, .. } => (id, None),
                Change::Archive { id } => (id, Some(true)),
                Change::Restore { id } => (id, Some(false)),
            };
            if let Some(note) = notes.get_mut(&id) {
                note.woken |= archived.is_none();
                note.archived = archived.unwrap_or(note.archived);
            }
        }
        let mut notes: Vec<_> = notes.into_values().collect();
        notes.sort_by_key(|note| Reverse(note.created));
        notes
    }

    pub fn is_woken(self, id: &NoteId) -> bool {
        self.mark(id).is_ok_and(|mark| mark.exists())
    }

    /// The newest of `notes` that this session wrote, or else loaded.
    pub fn latest_of<'n>(self, notes: &'n [Note], session: &SessionId) -> Option<&'n Note> {
        let wrote = |note: &&Note| note.session.as_ref() == Some(session) && !note.archived;
        notes.iter().find(wrote).or_else(|| self.loaded_by(notes, session).next())
    }

    /// Those of `notes` that this session has loaded.
    pub fn loaded_by<'n>(
        self,
        notes: &'n [Note],
        session: &SessionId,
    ) -> impl Iterator<Item = &'n Note> {
        notes.iter().filter(|note| note.woken).filter(move |note| {
            let sessions = self.mark(&note.id).and_then(|mark| Ok(fs_err::read_to_string(mark)?));
            sessions.unwrap_or_default().lines().any(|line| line == session.as_str())
        })
    }

    /// Changes whenever a note is added, archived or loaded, and costs three system calls.
    pub fn stamp(self) -> [Option<SystemTime>; 3] {
        let folders =
            [Some(self.0.notes()), Some(self.0.notes().join("woken")), checkpoint::folder()];
        folders.map(|folder| folder?.metadata().ok()?.modified().ok())
    }

    fn carry_out(self, change: &Change) -> Result<()> {
        let notes = self.0.notes();
        let _lock = files::lock(&self.path(".lock")?, PATIENCE)?;
        match change {
            // If it is there, two hooks have collected one letter.
            Change::Save { id, .. } if self.has(id) => Ok(()),
            Change::Save { id, text } => files::replace(&self.path(name(id))?, text.as_bytes()),
            Change::Wake { id, session } => {
                let line = session.as_ref().map(|id| format!("{id}\n")).unwrap_or_default();
                files::append(&self.mark(id)?, line.as_bytes()).map(drop)
            }
            Change::DiscardDraft { session } => match fs_err::remove_file(self.0.draft(session)?) {
                Err(error) if error.kind() != ErrorKind::NotFound => Err(error.into()),
                _ => Ok(()),
            },
            Change::Archive { id } => self.shift(id, &notes, &self.path(ARCHIVE)?),
            Change::Restore { id } => self.shift(id, &self.path(ARCHIVE)?, &notes),
        }
    }

    /// A checkpoint is copied instead, and our copy then hides it.
    fn shift(self, id: &NoteId, from: &Path, to: &Path) -> Result<()> {
        let target = links::below(to, name(id))?;
        if let Some(source) = find_file(from, id) {
            ensure!(
                !target.exists(),
                "{} is there already; rename one of the two",
                target.display()
            );
            files::create_private_folder(to)?;
            return Ok(fs_err::rename(source, target)?);
        }
        let Some(note) = self.all().into_iter().find(|note| note.id == *id && !target.exists())
        else {
            return Ok(());
        };
        files::replace(&target, note.to_text().as_bytes())?;
        // Only a change to this folder shows in the stamp.
        files::replace(&self.path(".changed")?, b"")
    }

    fn waiting(self) -> impl Iterator<Item = Change> {
        let letters = inbox::letters(self.0, INBOX).into_iter();
        letters.filter_map(|(_, text)| serde_json::from_str(&text).ok())
    }

    fn has(self, id: &NoteId) -> bool {
        let mut own = self.folders().filter(|folder| !folder.is_foreign);
        own.any(|folder| is_note(&file(&folder.path, id)))
    }

    /// The first to have an id wins.
    fn folders(self) -> impl Iterator<Item = Folder> {
        let roots =
            [(self.0.notes(), false)].into_iter().chain(checkpoint::folder().map(|at| (at, true)));
        roots.flat_map(|(path, is_foreign)| {
            let archive = links::below(&path, ARCHIVE).ok();
            let archive = archive.map(|path| Folder { path, archived: true, is_foreign });
            [Folder { path, archived: false, is_foreign }].into_iter().chain(archive)
        })
    }

    fn mark(self, id: &NoteId) -> Result<PathBuf> {
        self.path(Path::new("woken").join(id.as_str()))
    }

    fn path(self, inner: impl AsRef<Path>) -> Result<PathBuf> {
        links::below(&self.0.notes(), inner)
    }
}

struct Folder {
    path: PathBuf,
    archived: bool,
    /// It is oct-toolkit's.
    is_foreign: bool,
}

fn name(id: &NoteId) -> String {
    format!("{id}.md")
}

fn is_note(path: &Path) -> bool {
    links::open(path).is_ok()
}

fn file(folder: &Path, id: &NoteId) -> PathBuf {
    folder.join(name(id))
}

/// A person may have changed the letter case of its name.
fn find_file(folder: &Path, id: &NoteId) -> Option<PathBuf> {
    Some(file(folder, id)).filter(|path| is_note(path)).or_else(|| {
        let entries = std::fs::read_dir(folder).ok()?.flatten();
        let named = entries.filter(|entry| id_of(entry).as_ref() == Some(id));
        named.map(|entry| entry.path()).find(|path| is_note(path))
    })
}

fn id_of(entry: &std::fs::DirEntry) -> Option<NoteId> {
    entry.file_name().to_str()?.to_ascii_lowercase().strip_suffix(".md")?.parse().ok()
}

fn read(entry: std::fs::DirEntry) -> Option<Note> {
    let (path, id) = (entry.path(), id_of(&entry)?);
    let mut file = links::open(&path).ok()?;
    let modified = file.metadata().ok()?.modified().ok()?;
    let mut bytes = Vec::new();
    file.read_to_end(&mut bytes).ok()?;
    let text = String::from_utf8_lossy(&bytes);
    Some(Note { path, ..Note::parse(id, &text, modified.into()) })
}
