//! How a session's cache is being kept warm. `cache-age-gate` changes this, and the idle offer waits for it.

use octet_common::{Home, SessionId, Timestamp};
use serde::{Deserialize, Serialize};

use crate::state::Record;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Warmth {
    /// The user has asked for a warm cache up to this time.
    pub until: Option<Timestamp>,
    pub pause: Pause,
    /// When the next request is due, if there is to be one.
    pub next_at: Option<Timestamp>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Pause {
    /// The last response before it.
    pub after: Option<Timestamp>,
    /// Each is counted before it is sent.
    pub requests: u32,
    /// When the latest was sent. The host logs it only once it is answered.
    pub last_sent: Option<Timestamp>,
    /// Nothing more is sent in it.
    pub has_stopped: bool,
}

impl Warmth {
    pub fn of<'a>(home: &'a Home, session: &SessionId) -> Record<'a, Warmth> {
        Record::new(home, "warmth", session)
    }
}
