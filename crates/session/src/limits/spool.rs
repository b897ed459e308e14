//! Readings that no log has, a line for each change, in a file for each account and month.

use std::path::{Path, PathBuf};

use anyhow::Result;
use octet_common::{Home, files};
use octet_state::kinds::SPOOL;
use octet_transcript::record::Limits;

pub(super) fn add(home: &Home, account: &Path, reading: &Limits) -> Result<()> {
    let day = reading.at.utc();
    let month = format!("{}-{:02}", day.year(), day.month() as u8);
    // The newline comes first too, so that a line cut off by a full disk spoils no other.
    let line = format!("\n{}\n", serde_json::to_string(reading)?);
    files::append(&SPOOL.of(home, account).part(&month).path(), line.as_bytes()).map(drop)
}

/// The files of the account in a host's folder, each with its month.
pub fn months(home: &Home, hosts_folder: &Path) -> Vec<(String, PathBuf)> {
    let spool = SPOOL.of(home, hosts_folder);
    spool.parts().into_iter().map(|month| (month.clone(), spool.part(&month).path())).collect()
}

/// A line that cannot be read is passed over.
pub fn readings(text: &str) -> Vec<Limits> {
    let mut readings = Vec::new();
    text.lines()
        .flat_map(serde_json::from_str::<Limits>)
        .for_each(|it| it.append_to(&mut readings));
    readings
}
