//! Calls and their logs, as the ledger gives them to the reports.

use std::collections::HashMap;

use octet_common::{Host, SessionId, Timestamp};
use octet_pricing::Usage;
use octet_transcript::{Payer, bill::Overhead, record::MissReason};
use time::Date;

/// A position among the [`Names`].
pub type Name = u32;

/// The few texts that many calls share: models, branches and tools.
#[derive(Default)]
pub struct Names {
    pub texts: Vec<String>,
    places: HashMap<String, Name>,
}

impl Names {
    pub fn of(&mut self, text: &str) -> Name {
        self.places.get(text).copied().unwrap_or_else(|| {
            self.texts.push(text.to_owned());
            *self.places.entry(text.to_owned()).or_insert(self.texts.len() as Name - 1)
        })
    }
}

pub struct Log {
    pub host: Host,
    /// Once loaded, a subagent's is that of the session that it worked for.
    pub session: String,
    pub parent: Option<String>,
    pub is_subagent: bool,
    /// For a subagent's own log in its session's folder: that subagent.
    pub agent: Option<String>,
    /// The folder that the session started in.
    pub project: String,
    /// The main working tree, if that folder is in another worktree.
    pub repository: Option<String>,
    /// Empty unless the command has asked the ledger for it.
    pub overhead: Overhead,
}

impl Log {
    /// Eight characters that tell sessions apart.
    pub fn short(&self) -> String {
        self.session
            .parse::<SessionId>()
            .map_or(self.session.clone(), |id| id.short(self.host).to_owned())
    }
}

pub struct Call {
    /// A position among the logs.
    pub log: usize,
    pub key: u64,
    pub counters: Option<u64>,
    /// When the response came, and how many milliseconds earlier its request was sent, if that is known.
    pub at: Timestamp,
    pub wait_millis: u32,
    /// In the local time zone.
    pub day: Date,
    /// A call before the period costs nothing in it, and still says what the context and the cache held.
    pub is_in_period: bool,
    pub model: Name,
    pub branch: Name,
    pub payer: Payer,
    pub usage: Usage,
    pub usd: Option<f64>,
    pub miss_reason: Option<MissReason>,
    pub web_searches: u32,
    pub web_fetches: u32,
    pub prompted: bool,
    pub compacted: bool,
    /// The bytes of the tool results that came before it, by tool.
    pub outputs: Vec<(Name, u64)>,
    /// Of those, the bytes of Reads that the context already had.
    pub repeated: u64,
    /// Of those, the bytes that the context had until a compaction took them out.
    pub read_again: u64,
}

impl Call {
    pub fn requested_at(&self) -> Timestamp {
        Timestamp::from_millis(self.at.millis() - i64::from(self.wait_millis))
    }
}
