//! `wake WORDS`: notes, the hosts' memory and the project's attic, ranked together.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use octet_common::text::{clip, printable};
use octet_host::Host;
use octet_search::Query;
use serde_json::json;

use crate::{Page, listing::whereabouts, notebook::Notebook};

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

pub fn run(notebook: &Notebook, words: &str) -> Result<Page> {
    let (query, documents) = (Query::new(words), documents(notebook)?);
    let tally = |it: &Document| query.tally(&[(TITLE_WEIGHT, &it.title), (1.0, &it.text)]);
    let hits = query.rank(&documents.iter().map(tally).collect::<Vec<_>>());
    ensure!(
        !hits.is_empty(),
        "no note, memory file or attic item has the id or the words {words:?}"
    );

    let (mut lines, mut json) =
        (vec![format!("Best matches for {:?}:", clip(words, 80))], Vec::new());
    for hit in hits.iter().take(MAX_HITS) {
        let Document { source, handle, title, detail, text } = &documents[hit.index];
        let text = octet_secrets::mask(text).0;
        let excerpt = query.best_line(&text).map(|line| clip(printable(line).trim(), 120));
        let title = octet_secrets::mask(title).0;
        lines.push(format!("{handle} ({source}{detail}): {title}"));
        lines.extend(
            excerpt.iter().filter(|line| **line != title).map(|line| format!("    {line}")),
        );
        json.push(json!({ "source": source, "handle": handle, "title": title, "excerpt": excerpt, "score": hit.score }));
    }
    lines.push(format!(
        "Load a note with {} ID. The others are files to read.",
        notebook.wake_command()
    ));
    Ok(Page { text: lines.join("\n"), json: json.into() })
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
