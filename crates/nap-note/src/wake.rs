//! `wake`: a note, or the choice of notes.

use anyhow::{Result, bail};
use octet_cli::Output;
use octet_common::{
    Span,
    text::{clip, count, printable},
};
use octet_notes::{Change, Note, NoteId, git, handoff};
use octet_session::find;
use octet_transcript::Depth;
use serde::Serialize;

use crate::{
    choose,
    landing::stopped,
    listing::{Listing, Shown},
    matches, memory,
    notebook::Notebook,
};

const MAX_COMMITS: usize = 8;
const LATEST: usize = 5;
/// A note written this shortly before a session's last response has all that matters.
const FRESH: Span = Span::minutes(5);

pub enum Request {
    Best,
    List,
    ListAll,
    ListStopped,
    Memory,
    /// An id, or else keywords.
    Named(String),
}

impl Request {
    pub fn parse(text: &str) -> Request {
        match text.to_lowercase().split_whitespace().collect::<Vec<_>>()[..] {
            [] => Request::Best,
            ["--list"] => Request::List,
            ["--list", "all"] => Request::ListAll,
            ["--list", "stopped"] => Request::ListStopped,
            ["--memory"] => Request::Memory,
            _ => Request::Named(text.trim().to_owned()),
        }
    }
}

#[derive(Serialize)]
#[serde(untagged)]
pub enum Woken {
    Loaded {
        note: Box<Shown>,
        /// What the model is given: what has changed since, and then the note.
        text: String,
        #[serde(skip)]
        has_stopped_prompt: bool,
    },
    Choice(Choice),
    All(Listing),
    Stopped(stopped::List),
    Memory(Vec<memory::Index>),
    Matches(Matches),
}

#[derive(Serialize)]
#[serde(transparent)]
pub struct Choice {
    notes: Listing,
    #[serde(skip)]
    lead: String,
    #[serde(skip)]
    wake_command: String,
}

#[derive(Serialize)]
#[serde(transparent)]
pub struct Matches {
    best: Vec<matches::Match>,
    #[serde(skip)]
    words: String,
    #[serde(skip)]
    wake_command: String,
}

impl Output for Woken {
    fn text(&self) -> String {
        match self {
            Woken::Loaded { text, .. } => text.clone(),
            Woken::Choice(Choice { notes, lead, wake_command }) => {
                format!("{lead}\n{}Load one with {wake_command} ID", notes.text())
            }
            Woken::All(notes) => notes.text(),
            Woken::Stopped(sessions) => sessions.text(),
            Woken::Memory(all) => Vec::from_iter(all.iter().map(memory::Index::text)).join("\n\n"),
            Woken::Matches(Matches { best, words, wake_command }) => format!(
                "Best matches for {:?}:\n{}Load a note with {wake_command} ID. The others are files to read.",
                clip(words, 80),
                String::from_iter(best.iter().map(matches::Match::text)),
            ),
        }
    }
}

pub fn run(notebook: &mut Notebook, request: &Request) -> Result<Woken> {
    Ok(match request {
        Request::Best => best(notebook)?,
        Request::List => offer(notebook, "This project's latest notes:", latest(notebook))?,
        Request::ListAll => Woken::All(Listing::everywhere(notebook, true)),
        Request::ListStopped => Woken::Stopped(stopped::List::of(notebook)?),
        Request::Memory => Woken::Memory(memory::indexes(notebook)?),
        Request::Named(words) => match words.parse().and_then(|id| notebook.find(&id)) {
            Ok(note) => load(notebook, note),
            Err(_) => Woken::Matches(Matches {
                best: matches::run(notebook, words)?,
                words: words.clone(),
                wake_command: notebook.wake_command(),
            }),
        },
    })
}

fn best(notebook: &mut Notebook) -> Result<Woken> {
    let rescued = rescue(notebook)?;
    let notebook = &*notebook;
    let here: Vec<_> = notebook.current().filter(|note| notebook.in_worktree(note)).collect();
    // A window's own older note does not hide that another session was cut off.
    let sure = choose::one(&here, notebook.window.as_deref());
    if let Some(note) = sure.filter(|note| rescued.as_ref().is_none_or(|id| *id == note.id)) {
        return Ok(load(notebook, note));
    }
    let pending = here.iter().copied().filter(|note| !note.woken);
    let mut notes: Vec<_> = pending.collect();
    let others: Vec<_> =
        latest(notebook).into_iter().filter(|note| !notes.contains(note)).collect();
    notes.extend(others.into_iter().take(LATEST.saturating_sub(notes.len()).max(1)));
    let lead = match rescued {
        Some(id) => format!(
            "The latest session ended on a usage limit, and {id} has just been extracted from it. Which note is meant?"
        ),
        None => "It is not certain which note is meant:".to_owned(),
    };
    offer(notebook, &lead, notes)
}

fn latest<'a>(notebook: &'a Notebook) -> Vec<&'a Note> {
    notebook.current().filter(|note| notebook.may_be_in_project(note)).take(LATEST).collect()
}

fn offer(notebook: &Notebook, lead: &str, notes: Vec<&Note>) -> Result<Woken> {
    if notes.is_empty() {
        bail!(
            "{} has no notes; nap-note save --from-transcript makes one from its newest session",
            notebook.place.project.display()
        );
    }
    let (notes, wake_command) = (Listing::of(notebook, notes), notebook.wake_command());
    Ok(Woken::Choice(Choice { notes, lead: lead.to_owned(), wake_command }))
}

/// Saves a handoff of the project's latest other session, if a limit cut it off with no note.
fn rescue(notebook: &mut Notebook) -> Result<Option<NoteId>> {
    let is_other = |session: &octet_session::LogFile| {
        session.id != notebook.session
            && session
                .open()
                .and_then(|log| log.read(Depth::Latest))
                .is_ok_and(|it| it.at.is_some())
    };
    let Some(session) = find::newest_where(&notebook.folder, None, is_other)? else {
        return Ok(None);
    };
    let last = session.open()?.read(Depth::Latest)?.at;
    let covers = |note: &Note| note.session == session.id && Some(note.created + FRESH) >= last;
    if notebook.notes.iter().any(covers) {
        return Ok(None);
    }
    let story = session.story()?;
    if !story.ended_on_limit {
        return Ok(None);
    }
    let mut note =
        handoff::extract(notebook.store, notebook.store.new_id(), &session, None, &story, None)?;
    notebook.store.save(&mut note)?;
    notebook.reload();
    Ok(Some(note.id))
}

fn load(notebook: &Notebook, note: &Note) -> Woken {
    let Note { id, kind, place, .. } = note;
    let from = note.host.map(|host| format!(" from {host}")).unwrap_or_default();
    let mut lines =
        vec![format!("Note {id}: a {kind}{from}, saved {} ago.", notebook.now - note.created)];
    if let Some(place) = place.as_ref().filter(|_| !notebook.in_worktree(note)) {
        lines.push(format!("It is about another folder: {}", place.worktree.display()));
    }
    match (place.as_ref().and_then(|place| place.branch.as_ref()), &notebook.place.branch) {
        (Some(then), Some(now)) if then != now && notebook.in_worktree(note) => {
            lines.push(format!("The branch was {then} and is now {now}."));
        }
        _ => {}
    }
    match (notebook.successor(note), notebook.follower(note)) {
        (Some(later), _) => lines.push(format!("A later note, {}, takes its place.", later.id)),
        (None, Some(later)) => lines.push(format!("A later handoff, {}, adds to it.", later.id)),
        (None, None) => {}
    }
    lines.extend(note.follows.as_ref().map(|earlier| format!("It follows note {earlier}.")));
    lines.extend(commits_since(note).map(|commits| describe(&commits)));

    let carried = handoff::written_note(&notebook.notes, Some(note)).filter(|it| it.id != *id);
    for loaded in carried.into_iter().chain([note]) {
        let change = Change::Wake { id: loaded.id.clone(), session: notebook.session.clone() };
        // A note that cannot be marked is still worth having.
        let _ = notebook.store.change(&change);
    }
    let shown = Box::new(Shown::of(notebook, note));
    let text = format!("{}\n\n{}", lines.join("\n"), shown.text());
    Woken::Loaded { note: shown, text, has_stopped_prompt: note.has_stopped_prompt() }
}

/// A line for each, the newest first. `None` if the note has no commit, or git no longer has it.
pub fn commits_since(note: &Note) -> Option<Vec<String>> {
    let place = note.place.as_ref()?;
    let range = format!("{}..HEAD", place.commit.as_ref()?);
    let log = git(&place.worktree, &["rev-list", "--oneline", &range, "--"])?;
    Some(log.lines().map(str::to_owned).collect())
}

fn describe(commits: &[String]) -> String {
    if commits.is_empty() {
        return "No commits since.".to_owned();
    }
    let line =
        |commit: &String| format!("\n  {}", clip(&printable(&octet_secrets::mask(commit).0), 80));
    let shown: String = commits.iter().take(MAX_COMMITS).map(line).collect();
    let part = if commits.len() > MAX_COMMITS { ", the latest of them" } else { "" };
    format!("{} since{part}:{shown}", count(commits.len() as u64, "commit"))
}
