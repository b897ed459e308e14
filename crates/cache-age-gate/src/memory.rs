//! What the gate remembers of a session.

use std::path::PathBuf;

use octet_common::{Home, SessionId, Timestamp};
use octet_notes::NoteId;
use octet_session::state::{Kind, OfSession, kinds};
use octet_transcript::Reading;
use serde::{Deserialize, Serialize};

use crate::obstacle::Obstacle;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Memory {
    /// The response after which the latest stop came, which stands for that break.
    pub stopped_after: Option<Timestamp>,
    /// The stopped prompt, until the user's next.
    pub held: Option<Held>,
    /// What the keeper has done since the last prompt. Nothing can show that on an idle screen.
    pub keepers_news: Vec<String>,
    /// The user has been told what a short expiry costs.
    pub mentioned: bool,
    pub compaction: Option<HeldCompaction>,
}

/// The latest automatic compaction that was held back.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct HeldCompaction {
    pub turn: String,
    /// The response that it would have followed.
    pub after: Option<Timestamp>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Held {
    pub note: NoteId,
    pub at: Timestamp,
    /// What the user has been told stands in the way of `continue`.
    pub explained: Option<Obstacle>,
}

impl OfSession for Memory {
    const KIND: Kind<SessionId> = kinds::GATE;
}

impl Memory {
    /// A break has at most one stop.
    pub fn may_stop(&self, reading: &Reading) -> bool {
        self.held.is_none() && self.stopped_after != reading.at
    }
}

impl Held {
    /// Outside `state/`, which may be deleted at any time.
    pub fn file(&self, home: &Home) -> anyhow::Result<PathBuf> {
        home.prompt(self.note.as_str())
    }
}
