//! The names of threads, which Codex keeps in an index beside its logs.

use std::{collections::HashMap, path::Path};

use octet_host::notice::Labelled;
use serde::Deserialize;

use crate::json;

const INDEX: &str = "session_index.jsonl";
/// A log lies this deep in the host's folder: `sessions/YEAR/MONTH/DAY/LOG`.
const DEPTH: usize = 5;

#[derive(Deserialize)]
struct Entry {
    id: String,
    thread_name: String,
}

/// The last line of a thread counts.
pub fn near(path: &Path) -> HashMap<String, String> {
    let mut folders = path.ancestors().take(DEPTH + 1);
    let index = folders.find_map(|folder| std::fs::read(folder.join(INDEX)).ok());
    let lines = index.iter().flat_map(|index| index.split(|byte| *byte == b'\n'));
    let entries = lines.filter_map(json::row::<Entry>);
    let own_name = |entry: Entry| (entry.id, Labelled::read(&entry.thread_name).name.to_owned());
    let mut names = HashMap::from_iter(entries.map(own_name));
    names.retain(|_, name: &mut String| !name.trim().is_empty());
    names
}
