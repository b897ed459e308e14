//! The sessions that a limit has stopped: one handoff for each, and the list of them.

use std::path::PathBuf;

use anyhow::Result;
use octet_cli::Output;
use octet_common::{Home, SessionId, Timestamp, settings::Settings, text::printable};
use octet_host::Host;
use octet_notes::{Change, Kind, Note, NoteId, Store};
use octet_session::{
    Session, find,
    state::{Record, kinds},
};
use serde::{Deserialize, Serialize};

use super::{extract, limit::Hit};
use crate::{listing::Summary, notebook::Notebook};

/// A session's latest handoff at a limit.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Stopped {
    pub note: NoteId,
    log: PathBuf,
    host: Host,
    hit: Hit,
    /// The last response before the limit. More refusals after it need no further note.
    after: Option<Timestamp>,
    cause: Cause,
    /// The session's own window has said how to go on.
    pub is_told: bool,
}

/// A handoff for the second stands for the first too. Not so the other way round: it would lack the
/// prompt that was refused.
#[derive(Clone, Copy, PartialEq, PartialOrd, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Cause {
    AnothersRefusal,
    OwnRefusal,
}

pub fn record<'a>(home: &'a Home, session: &SessionId) -> Record<'a, Option<Stopped>> {
    kinds::STOPPED.of(home, &()).part(session.as_str()).record()
}

/// What has been saved for this cause since the session's last response.
pub fn saved(session: &Session, cause: Cause) -> Result<Option<Stopped>> {
    let after = session.reading()?.at;
    Ok(record(session.home, &session.id).load().filter(|it| it.stands_for(after, cause)))
}

/// Saves one handoff for each time that the session is stopped, however many ask for it.
pub fn save(session: &Session, hit: &Hit, cause: Cause, window: Option<String>) -> Result<NoteId> {
    let (store, after) = (Store(session.home), session.reading()?.at);
    match record(session.home, &session.id).load() {
        Some(stopped) if stopped.stands_for(after, cause) => return Ok(stopped.note),
        // Or it would be pending again once the new one is archived.
        Some(earlier) if !store.is_woken(&earlier.note) => {
            session.tolerate(store.change(&Change::Archive { id: earlier.note }));
        }
        _ => {}
    }
    let log = session.log_file()?;
    let mut story = log.story()?;
    story.ended_on_limit |= cause == Cause::OwnRefusal;
    let mut note = extract(session, &log, &story, window)?;
    record(session.home, &session.id).update(|stopped| {
        if let Some(stopped) = stopped.as_ref().filter(|it| it.stands_for(after, cause)) {
            return Ok(stopped.note.clone());
        }
        store.save(&mut note)?;
        *stopped = Some(Stopped {
            note: note.id.clone(),
            log: log.path,
            host: session.host,
            hit: hit.clone(),
            after,
            cause,
            is_told: false,
        });
        Ok(note.id)
    })
}

/// Saves a handoff of each other open session that the limit stops, and counts them.
pub fn save_the_others(session: &Session, hit: &Hit) -> Result<u64> {
    let mut open = session.host.control().open_sessions();
    open.retain(|other| other.id != session.id);
    if open.is_empty() {
        return Ok(0);
    }
    let mut count = 0;
    for log in find::all(Some(session.host))? {
        let Some(found) = open.iter().find(|it| Some(&it.id) == log.id.as_ref()) else { continue };
        let other = Session::of_log(session.home, session.settings, log);
        if session.tolerate(is_stopped_by(hit, &other)) == Some(true) {
            let note = save(&other, hit, Cause::AnothersRefusal, found.window.clone());
            count += u64::from(session.tolerate(note).is_some());
        }
    }
    Ok(count)
}

fn is_stopped_by(hit: &Hit, session: &Session) -> Result<bool> {
    let (Some(log), origin) = (session.log()?, &session.header()?.origin) else { return Ok(false) };
    let reading = session.reading()?;
    // A session on another provider logs no limits.
    let is_on_the_account = !session.format().has_limits() || !log.limits()?.is_empty();
    let is_the_users = !origin.is_subagent && !origin.is_headless && reading.at.is_some();
    Ok(is_the_users && is_on_the_account && hit.stops(reading.model.as_deref()))
}

/// If this is a session's handoff at a limit, the record of that.
pub fn of_note(home: &Home, note: &Note) -> Option<Stopped> {
    record(home, note.session.as_ref()?).load().filter(|stopped| stopped.note == note.id)
}

/// A limit saves a handoff of every open session, and most then go on without it. Returns whether
/// there was any such handoff.
pub fn archive_overtaken(store: Store, notes: &[Note]) -> bool {
    let waiting = notes.iter().filter(|it| it.kind == Kind::Handoff && !it.woken && !it.archived);
    let is_overtaken = |note: &&Note| {
        of_note(store.0, note).is_some_and(|it| it.has_gone_on(store.0, &Settings::load(store.0)))
    };
    let archive = |note: &Note| store.change(&Change::Archive { id: note.id.clone() });
    waiting.filter(is_overtaken).flat_map(archive).count() > 0
}

impl Stopped {
    fn stands_for(&self, after: Option<Timestamp>, cause: Cause) -> bool {
        self.after == after && self.cause >= cause
    }

    fn session<'a>(&self, home: &'a Home, settings: &'a Settings) -> Session<'a> {
        Session::new(home, settings, self.host, None, Some(self.log.clone()))
    }

    /// The session was not itself refused, so its handoff has no unanswered prompt.
    pub fn was_only_open(&self) -> bool {
        self.cause == Cause::AnothersRefusal
    }

    /// Whether the session has had a response since, so that its handoff is out of date.
    pub fn has_gone_on(&self, home: &Home, settings: &Settings) -> bool {
        self.session(home, settings).reading().is_ok_and(|reading| reading.at > self.after)
    }
}

/// Those that have gone on neither in their own window nor from their handoff.
#[derive(Serialize)]
#[serde(transparent)]
pub struct List(Vec<Entry>);

#[derive(Serialize)]
struct Entry {
    #[serde(flatten)]
    note: Summary,
    resets_at: Option<Timestamp>,
    how_to_go_on: Vec<String>,
    #[serde(skip)]
    heading: String,
}

impl List {
    pub fn of(notebook: &Notebook) -> Result<List> {
        let (home, mut entries) = (notebook.store.0, Vec::new());
        let settings = Settings::load(home);
        for note in notebook.current().filter(|note| !note.woken) {
            let Some(stopped @ Stopped { host, hit, .. }) = &of_note(home, note) else { continue };
            let folder = note.place.as_ref().map(|place| place.worktree.to_string_lossy());
            let folder = printable(&folder.unwrap_or_default());
            entries.push(Entry {
                note: Summary::of(notebook, note),
                resets_at: hit.reset(),
                how_to_go_on: hit.advice(&stopped.session(home, &settings), &note.id)?.lines,
                heading: format!("{host} in {folder}. {}", hit.cause(notebook.now)),
            });
        }
        Ok(List(entries))
    }
}

impl Output for List {
    fn text(&self) -> String {
        if self.0.is_empty() {
            return "No session is waiting at a usage limit.".into();
        }
        let paragraph = |Entry { note, heading, how_to_go_on, .. }: &Entry| {
            format!("{}\n  {heading}\n  {}", note.title, how_to_go_on.join("\n  "))
        };
        Vec::from_iter(self.0.iter().map(paragraph)).join("\n\n")
    }
}
