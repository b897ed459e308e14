//! Readings that no log has, a line for each change, in a file for each account and month.

use std::path::{Path, PathBuf};

use anyhow::Result;
use octet_common::{Home, files, text::fingerprint};
use octet_transcript::record::Limits;

pub(super) fn account_id(folder: &Path) -> String {
    fingerprint(folder.as_os_str().as_encoded_bytes())
}

fn folder(home: &Home) -> PathBuf {
    home.state().join("limits")
}

pub(super) fn add(home: &Home, account: &str, reading: &Limits) -> Result<()> {
    let day = reading.at.utc();
    let name = format!("{account}-{}-{:02}.jsonl", day.year(), day.month() as u8);
    // The newline comes first too, so that a line cut off by a full disk spoils no other.
    let line = format!("\n{}\n", serde_json::to_string(reading)?);
    files::append(&folder(home).join(name), line.as_bytes()).map(drop)
}

/// The files of the account in a host's folder, each with its month.
pub fn months(home: &Home, hosts_folder: &Path) -> Vec<(String, PathBuf)> {
    let start = format!("{}-", account_id(hosts_folder));
    let month = |path: PathBuf| {
        let name = path.file_name()?.to_str()?;
        Some((name.strip_prefix(&start)?.strip_suffix(".jsonl")?.to_owned(), path))
    };
    let entries = std::fs::read_dir(folder(home)).into_iter().flatten().flatten();
    entries.filter_map(|entry| month(entry.path())).collect()
}

/// A line that cannot be read is passed over.
pub fn readings(text: &str) -> impl Iterator<Item = Limits> {
    text.lines().flat_map(serde_json::from_str)
}
