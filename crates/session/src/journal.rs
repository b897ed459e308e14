//! A line for each time a hook acted, in `journal/YYYY-MM.jsonl`. It holds figures and no text of
//! any conversation. Lines are only ever added, and one that cannot be read is passed over.

use std::io::{BufRead, BufReader, ErrorKind};

use anyhow::Result;
use octet_common::{Home, SessionId, Share, Timestamp, files};
use octet_host::Host;
use serde::{Deserialize, Serialize};

use crate::compaction::{Asker, State};

pub(crate) const VERSION: u32 = 1;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Entry {
    pub(crate) version: u32,
    pub at: Timestamp,
    pub host: Host,
    pub session: SessionId,
    /// The subagent whose hook acted, if it was not the main agent's.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub agent: Option<SessionId>,
    pub model: Option<String>,
    pub action: Action,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Action {
    /// The context passed `threshold` of `of`.
    Crossed { threshold: Share, of: Scale, tokens: u64 },
    /// A Read's `bytes` were replaced by a notice.
    Withheld { bytes: u64, notice_bytes: u64 },
    /// The model asked again for lines that were withheld, which undoes that saving and took a
    /// request of about `context_tokens`.
    AskedAgain { bytes: u64, context_tokens: Option<u64> },
    /// A prompt was stopped on a cold context, and `note` offered in its place.
    Stopped { note: String, tokens: u64, model: Option<String>, long_cache: bool },
    /// The user went on in the old context all the same.
    WentOn { note: String },
    /// The user had a cold context of `tokens` replaced by its handoff.
    StartedClean { tokens: u64 },
    /// About `removed` tokens of tool output were taken out of a context of `tokens`.
    Shed { tokens: u64, removed: u64, warm: bool },
    /// A note was put into a context.
    Woke { note: String, bytes: u64 },
    /// A carry-over was put into a context that had been compacted.
    Carried { bytes: u64 },
    /// A request for a compaction came to its end.
    Compaction { by: Asker, outcome: State, before: Option<u64>, warm: Option<bool> },
}

/// What a threshold is a share of.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Scale {
    AutoCompaction,
    Window,
}

pub(crate) fn append(home: &Home, entry: &Entry) -> Result<()> {
    let day = entry.at.utc();
    let name = format!("{}-{:02}.jsonl", day.year(), day.month() as u8);
    // The newline comes first too, so that a line cut off by a full disk spoils no other.
    let line = format!("\n{}\n", serde_json::to_string(entry)?);
    files::append(&home.journal().join(name), line.as_bytes()).map(drop)
}

/// Every entry, oldest first.
pub fn entries(home: &Home) -> Result<Vec<Entry>> {
    let mut months = match fs_err::read_dir(home.journal()) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
        listing => listing?.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?,
    };
    months.retain(|path| path.extension().is_some_and(|ending| ending == "jsonl"));
    months.sort();
    let mut entries = Vec::new();
    for month in months {
        for line in BufReader::new(fs_err::File::open(month)?).split(b'\n') {
            entries.extend(
                serde_json::from_slice::<Entry>(&line?)
                    .ok()
                    .filter(|entry| entry.version == VERSION),
            );
        }
    }
    Ok(entries)
}
