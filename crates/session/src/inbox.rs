//! Where a sandboxed command leaves what it cannot write to the Octet home, for a hook to collect.
//!
//! Both hosts' sandboxes may write to the temp folder, so the inbox is there. Other users may too,
//! so a folder that is not ours alone is never used.

use std::{
    io::{self, Read},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};

use octet_common::{Home, Timestamp, files, links};
use octet_host::Host;

/// Anything in the sandbox may write there, so a larger letter is not read.
const MAX_LETTER: u64 = 4 << 20;

/// Leaves a letter for the binary named `to`.
pub fn post(home: &Home, to: &str, text: &str) -> Result<()> {
    let folder = std::env::temp_dir().join(folder_name(home));
    files::create_private_folder(&folder)
        .with_context(|| format!("cannot write {}", folder.display()))?;
    ensure!(is_private(&folder), "{} is not yours alone; remove it", folder.display());
    // In the order of posting.
    let (time, count) = (Timestamp::now().utc().unix_timestamp_nanos(), letters(home, to).len());
    files::replace(
        &folder.join(format!("{to}.{time}-{count:04}-{}", std::process::id())),
        text.as_bytes(),
    )
}

/// The letters for `to`, oldest first. The collector deletes each once it has acted on it.
pub fn letters(home: &Home, to: &str) -> Vec<(PathBuf, String)> {
    let read = |entry: std::fs::DirEntry| {
        entry.file_name().to_str()?.strip_prefix(to)?.strip_prefix('.')?;
        let file = links::open(&entry.path()).ok()?;
        file.metadata().ok().filter(|found| found.len() <= MAX_LETTER)?;
        Some((entry.path(), io::read_to_string(file.take(MAX_LETTER)).ok()?))
    };
    let listings = folders(home).flat_map(std::fs::read_dir);
    let mut letters: Vec<_> = listings.flatten().flatten().filter_map(read).collect();
    letters.sort_by(|(one, _), (other, _)| one.file_name().cmp(&other.file_name()));
    letters.dedup_by(|(one, _), (other, _)| one.file_name() == other.file_name());
    letters
}

/// The folders that hold this home's letters.
pub fn folders(home: &Home) -> impl Iterator<Item = PathBuf> {
    let name = folder_name(home);
    temp_folders().map(move |temp| temp.join(&name)).filter(|folder| is_private(folder))
}

/// Deletes a letter, and with the last one the folder, which spares later hooks a listing.
pub fn discard(letter: &Path) {
    let _ = std::fs::remove_file(letter);
    let _ = letter.parent().map(std::fs::remove_dir);
}

fn folder_name(home: &Home) -> String {
    format!(
        "octet-inbox-{}",
        octet_common::text::fingerprint(home.path().as_os_str().as_encoded_bytes())
    )
}

fn temp_folders() -> impl Iterator<Item = PathBuf> {
    let of_hosts = Host::ALL.into_iter().flat_map(|host| host.temp_folders());
    [std::env::temp_dir()].into_iter().chain(of_hosts)
}

fn is_private(folder: &Path) -> bool {
    folder.symlink_metadata().is_ok_and(|found| found.is_dir() && is_only_ours(&found))
}

#[cfg(unix)]
fn is_only_ours(folder: &std::fs::Metadata) -> bool {
    use std::os::unix::fs::MetadataExt;
    folder.mode() & 0o077 == 0 && folder.uid() == rustix::process::geteuid().as_raw()
}

/// On Windows the temp folder is the user's own.
#[cfg(not(unix))]
fn is_only_ours(_: &std::fs::Metadata) -> bool {
    true
}
