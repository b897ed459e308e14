//! `wake WORDS`: notes, the hosts' memory and the project's attic, ranked together.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use octet_common::text::{clip, printable};
use octet_host::Host;
use octet_search::Query;
use serde::Serialize;

use crate::{listing::whereabouts, notebook::Notebook};

const MAX_HITS: usize = 8;
const MAX_FILE: u64 = 1 << 20;
const TITLE_WEIGHT: f64 = 3.0;

struct Document {
    source: &'static str,
    /// How to get at it: a note's id, or a path.
    handle: String,
    title: String,
    detail: String,
    text: String,
}

#[derive(Serialize)]
pub struct Match {
    source: &'static str,
    handle: String,
    title: String,
    excerpt: Option<String>,
    score: f64,
    #[serde(skip)]
    detail: String,
}

impl Match {
    pub fn text(&self) -> String {
        let Match { source, handle, title, detail, .. } = self;
        match self.excerpt.as_ref().filter(|line| *line != title) {
            Some(line) => format!("{handle} ({source}{detail}): {title}\n    {line}\n"),
            None => format!("{handle} ({source}{detail}): {title}\n"),
        }
    }
}

pub fn run(notebook: &Notebook, words: &str) -> Result<Vec<Match>> {
    let (query, documents) = (Query::new(words), documents(notebook)?);
    let tally = |it: &Document| query.tally(&[(TITLE_WEIGHT, &it.title), (1.0, &it.text)]);
    let hits = octet_search::rank(&documents.iter().map(tally).collect::<Vec<_>>());
    ensure!(
        !hits.is_empty(),
        "no note, memory file or attic item has the id or the words {words:?}"
    );

    let best = hits.iter().take(MAX_HITS).map(|hit| {
        let document = &documents[hit.index];
        let text = octet_secrets::mask(&document.text).0;
        Match {
            source: document.source,
            handle: document.handle.clone(),
            title: octet_secrets::mask(&document.title).0,
            excerpt: query.best_line(&text).map(|line| clip(printable(line).trim(), 120)),
            score: hit.score,
            detail: document.detail.clone(),
        }
    });
    Ok(best.collect())
}

fn documents(notebook: &Notebook) -> Result<Vec<Document>> {
    let notes = notebook.notes.iter().map(|note| Document {
        source: if note.archived { "archive" } else { "note" },
        handle: note.id.to_string(),
        title: note.title(),
        detail: format!(", {}, {} old", whereabouts(note), notebook.now - note.created),
        text: note.body.clone(),
    });
    let mut all: Vec<_> = notes.collect();
    for host in Host::ALL.into_iter().filter(|_| !notebook.is_unapproved) {
        all.extend(files("memory", &notebook.memory_folder(host)?));
    }
    let mut attics = notebook
        .folder
        .ancestors()
        .chain([notebook.place.worktree.as_path()])
        .map(|at| at.join(".attic"));
    // A repository could bring a link to anywhere.
    let is_folder = |path: &PathBuf| path.symlink_metadata().is_ok_and(|found| found.is_dir());
    if let Some(attic) = attics.find(is_folder) {
        for folder in [attic.join("items"), attic.join("archive")].into_iter().filter(is_folder) {
            all.extend(files("attic", &folder));
        }
    }
    Ok(all)
}

fn files(source: &'static str, folder: &Path) -> impl Iterator<Item = Document> + use<> {
    std::fs::read_dir(folder).into_iter().flatten().flatten().filter_map(move |entry| {
        let name = entry.file_name().to_str()?.strip_suffix(".md")?.to_owned();
        entry.metadata().ok().filter(|file| file.is_file() && file.len() <= MAX_FILE)?;
        let text = String::from_utf8_lossy(&std::fs::read(entry.path()).ok()?).into_owned();
        let handle = entry.path().display().to_string();
        Some(Document { source, handle, title: name, detail: String::new(), text })
    })
}
