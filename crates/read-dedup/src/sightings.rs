//! The Reads of one agent. They are spread over 16 files by the path's hash, so that a hook reads few.
//!
//! Parallel Reads run their hooks at once. Each appends its own line and then looks at those before
//! it, so the file's order says which came first, and no lock is needed.

use std::{
    io::{Read, Seek, SeekFrom},
    ops::Range,
    path::PathBuf,
};

use anyhow::{Context, Result};
use memchr::{memchr, memmem, memrchr};
use octet_common::{SessionId, Timestamp, files};
use octet_host::hook::FileRead;
use octet_session::{
    hook::Invocation,
    state::{self, Kind, OfSession, kinds},
};
use serde::{Deserialize, Serialize};

const VERSION: u32 = 1;
/// How much of a file is looked at: about 200 Reads.
const MEMORY: u64 = 40 << 10;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Sighting {
    v: u32,
    /// Of the path, so that the file holds no names.
    path: String,
    pub lines: Range<u64>,
    /// The lines in the whole file.
    pub total: u64,
    pub hash: String,
    pub call: String,
    /// The transcript's length at the time. The result comes later in it.
    pub offset: u64,
    pub at: Timestamp,
    /// The bytes that the model did not get. Such a line replaces the call's first.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub withheld: Option<u64>,
}

/// The time of the session's latest compaction.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
struct Voided(Option<Timestamp>);

impl OfSession for Voided {
    const KIND: Kind<SessionId> = kinds::SIGHTINGS_VOIDED;
}

impl Sighting {
    pub fn of(read: &FileRead, call: &str, offset: u64, at: Timestamp) -> Sighting {
        let digest = |text: &str, digits| blake3::hash(text.as_bytes()).to_hex()[..digits].into();
        let count = memchr::memchr_iter(b'\n', read.content.as_bytes()).count() as u64 + 1;
        Sighting {
            v: VERSION,
            path: digest(&read.file_path, 16),
            lines: read.start_line..read.start_line.saturating_add(count),
            total: read.total_lines,
            hash: digest(&read.content, 32),
            call: call.to_owned(),
            offset,
            at,
            withheld: None,
        }
    }

    pub fn overlaps(&self, other: &Sighting) -> bool {
        self.lines.start < other.lines.end && other.lines.start < self.lines.end
    }

    pub fn covers(&self, other: &Sighting) -> bool {
        self.lines.start <= other.lines.start && other.lines.end <= self.lines.end
    }
}

/// Notes a Read, and returns the agent's earlier Reads of that file, oldest first.
pub fn note(hook: &Invocation, sighting: &Sighting) -> Result<Vec<Sighting>> {
    let (path, line) = (path(hook, sighting), line(sighting)?);
    let mut file = files::append(&path, line.as_bytes())?;
    let mut read = || {
        let end = file.stream_position()?.saturating_sub(line.len() as u64);
        let start = file.seek(SeekFrom::Start(end.saturating_sub(MEMORY)))?;
        let mut before = vec![0; (end - start) as usize];
        file.read_exact(&mut before).map(|()| before)
    };
    let before = read().with_context(|| format!("cannot read {}", path.display()))?;
    if before.is_empty() {
        state::prune(hook.home);
    }

    let mut earlier: Vec<Sighting> = Vec::new();
    for at in memmem::find_iter(&before, &sighting.path) {
        let Some(start) = memrchr(b'\n', &before[..at]) else { continue };
        let end = memchr(b'\n', &before[at..]).map_or(before.len(), |length| at + length);
        let found = serde_json::from_slice::<Sighting>(&before[start..end]);
        match found.ok().filter(|found| found.v == VERSION) {
            Some(found) => {
                earlier.retain(|first| first.call != found.call);
                earlier.push(found);
            }
            // It may have said anything, so what came before it cannot be relied on.
            None => earlier.clear(),
        }
    }
    if !earlier.is_empty() {
        let Voided(compacted) = hook.load();
        earlier.retain(|found| found.call != sighting.call && Some(found.at) > compacted);
    }
    Ok(earlier)
}

/// Voids what all the session's agents have read. Deleting their files would take much longer.
pub fn note_compaction(hook: &Invocation) -> Result<()> {
    Voided::of(hook.home, &hook.id).store(Voided(Some(hook.now)))
}

pub fn note_withheld(hook: &Invocation, sighting: Sighting, bytes: u64) -> Result<()> {
    let withheld = Sighting { withheld: Some(bytes), ..sighting };
    files::append(&path(hook, &withheld), line(&withheld)?.as_bytes()).map(drop)
}

/// The newline comes first, so that a line cut off by a full disk spoils no other.
fn line(sighting: &Sighting) -> Result<String> {
    Ok(format!("\n{}", serde_json::to_string(sighting)?))
}

fn path(hook: &Invocation, sighting: &Sighting) -> PathBuf {
    let agent = hook.event.agent_id.as_ref().map_or("main".into(), |id| format!("agent-{id}"));
    let bucket = &sighting.path[..1];
    kinds::SIGHTINGS.of(hook.home, &hook.id).part(&format!("{agent}.{bucket}")).path()
}
