//! Calls and their logs, as the ledger gives them to the reports.

use std::{collections::HashMap, fmt};

use octet_common::{Host, SessionId, Timestamp};
use octet_pricing::Usage;
use octet_transcript::{Payer, record::MissReason};
use time::Date;

use crate::ledger::facts::Facts;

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

/// Whose limits a call counts against. Octet reads no login, so a host's folder stands for it.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Account {
    pub host: Host,
    /// `None` for the host's own.
    pub folder: Option<String>,
}

impl fmt::Display for Account {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match &self.folder {
            Some(folder) => write!(f, "{} in {}", self.host, last_name(folder)),
            None => self.host.fmt(f),
        }
    }
}

/// The last part of a path of any system.
pub fn last_name(path: &str) -> &str {
    path.rsplit(['/', '\\']).find(|part| !part.is_empty()).unwrap_or("unknown")
}

pub struct Log {
    pub host: Host,
    pub account: Account,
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
    /// Empty unless the command has asked the ledger for them.
    pub facts: Facts,
}

impl Log {
    /// A worktree counts for its repository.
    pub fn project_folder(&self) -> &str {
        self.repository.as_ref().unwrap_or(&self.project)
    }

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
    /// A call before the period, or one that a filter leaves out, costs nothing in it, and still says what the context and the cache held.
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
