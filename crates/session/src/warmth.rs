//! How a session's cache is being kept warm. `cache-age-gate` changes this, and the idle offer waits for it.

use octet_common::{SessionId, Timestamp};
use octet_state::{Kind, OfSession, kinds};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Warmth {
    pub wish: Option<Wish>,
    pub pause: Pause,
    /// When the next request is due, if there is to be one.
    pub next_at: Option<Timestamp>,
}

/// The user has asked for a warm cache. Until its time is up, its cap is the only one that counts.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Wish {
    pub until: Timestamp,
    pub cap: Cap,
    /// Nothing more is sent for it.
    pub has_stopped: bool,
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
    /// A wish has covered some of it, so it gets no requests unasked.
    pub was_wished: bool,
    /// Of the requests that it gets unasked, from the first of them on.
    pub cap: Option<Cap>,
}

/// What the user was told that requests would come to at most, and what they have come to.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Cap {
    pub requests: u32,
    pub cost: f64,
    /// The most in all if a request misses the cache. That request is the last.
    pub cost_with_miss: f64,
    /// For a model without a price, costs are counted in input tokens.
    pub is_in_dollars: bool,
    pub sent: u32,
    pub spent: f64,
}

impl OfSession for Warmth {
    const KIND: Kind<SessionId> = kinds::WARMTH;
}

impl Warmth {
    /// The cap that the next request counts against, if one has been stated.
    pub fn cap(&mut self) -> Option<&mut Cap> {
        self.wish.as_mut().map(|wish| &mut wish.cap).or(self.pause.cap.as_mut())
    }
}
