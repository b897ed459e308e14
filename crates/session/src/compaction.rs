//! A session's compaction status. `compact-queue` changes it, and any binary may show it.

use std::path::PathBuf;

use octet_common::{SessionId, Timestamp};
use octet_state::{Kind, OfSession, kinds};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Queue {
    /// The latest, which stays after it has ended.
    pub request: Option<Request>,
    pub route: Option<Route>,
    /// Agents were at work in the background when the last turn ended.
    pub has_agents: bool,
    pub when_idle: WhenIdle,
    pub offer: Option<Offer>,
    /// An offer may stand in front of the session's name.
    pub has_banner: bool,
    /// The user has been told that the automatic mode would have paid.
    pub hinted: bool,
    /// The size of the first request, once it has been needed.
    pub floor: Option<u64>,
}

impl OfSession for Queue {
    const KIND: Kind<SessionId> = kinds::QUEUE;
}

impl Queue {
    pub fn state(&self) -> Option<&State> {
        self.request.as_ref().map(|request| &request.state)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Request {
    pub by: Asker,
    pub focus: Option<String>,
    pub min_tokens: Option<u64>,
    /// The transcript and its length at the time. Only a compaction after that is news.
    pub log: PathBuf,
    pub mark: u64,
    pub state: State,
    pub changed: Timestamp,
    /// The context's size, and whether it was cached, when its turn came.
    pub before: Option<u64>,
    pub warm: Option<bool>,
    /// The user has seen how it ended.
    pub seen: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Asker {
    Model,
    User,
    Idle,
    Auto,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum State {
    /// It is `due` from a final answer until the next prompt.
    Queued {
        due: bool,
    },
    Compacting,
    /// `usd` is the price of the request, if the host has told its usage.
    Compacted {
        after: Option<u64>,
        usd: Option<f64>,
    },
    BelowMinimum,
    /// The host or the user compacted first.
    Superseded,
    Cancelled {
        by_prompt: bool,
    },
    Failed {
        reason: String,
    },
}

impl State {
    pub fn is_open(&self) -> bool {
        matches!(self, State::Queued { .. } | State::Compacting)
    }

    pub fn name(&self) -> &'static str {
        match self {
            State::Queued { .. } => "queued",
            State::Compacting => "compacting",
            State::Compacted { .. } => "compacted",
            State::BelowMinimum => "below_minimum",
            State::Superseded => "superseded",
            State::Cancelled { .. } => "cancelled",
            State::Failed { .. } => "failed",
        }
    }
}

/// What can start a compaction in this session. Codex's daemon is asked each time.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Route {
    Mod,
    Sidecar,
    /// With the values of `TMUX` and `TMUX_PANE`.
    Tmux {
        server: String,
        pane: String,
    },
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum WhenIdle {
    #[default]
    Ask,
    Always,
    Mute,
}

/// A break has at most one.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Offer {
    /// The last response before the break.
    pub after: Timestamp,
    pub is_open: bool,
}
