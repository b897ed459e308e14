//! Calls and their logs, as the ledger gives them to the reports.

use std::fmt;

use foldhash::HashMap;
use octet_common::{SessionId, Timestamp};
use octet_host::Host;
use octet_pricing::{Schedule, Usage};
use octet_transcript::{Payer, record::MissReason};
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;
use time::Date;

use crate::facts::Facts;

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
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Account {
    pub host: Host,
    /// `None` for the host's own.
    #[serde(rename = "root")]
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
            .map_or(self.session.clone(), |id| self.host.short_id(&id).to_owned())
    }
}

/// The order and types of the fields are part of the stored format.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct ToolOutput {
    pub tool: Name,
    pub bytes: u64,
}

/// Most calls follow one result or none, and so need no allocation.
pub type ToolOutputs = SmallVec<[ToolOutput; 1]>;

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
    /// The tool results that came before it.
    pub outputs: ToolOutputs,
    /// Of those, the bytes of Reads that the context already had.
    pub repeated: u64,
    /// Of those, the bytes that the context had until a compaction took them out.
    pub read_again: u64,
}

impl Call {
    /// `prices` has one for each of the [`Names`].
    pub fn set_price(&mut self, prices: &[Schedule]) {
        let price = prices[self.model as usize].at(self.at);
        self.usd = price.and_then(|price| price.cost(&self.usage));
    }

    pub fn requested_at(&self) -> Timestamp {
        Timestamp::from_millis(self.at.millis() - i64::from(self.wait_millis))
    }
}

/// No time zone changes its offset, its hour or its day within a quarter of an hour.
pub fn quarter_hour(time: Timestamp) -> i64 {
    time.unix() / 900
}

/// Calls added up.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Sum {
    pub calls: u64,
    pub usage: Usage,
    /// Of those that have a price.
    pub usd: f64,
    pub unpriced: u64,
}

impl Sum {
    pub fn of<'a>(calls: impl IntoIterator<Item = &'a Call>) -> Sum {
        let mut sum = Sum::default();
        calls.into_iter().for_each(|call| sum.add(call));
        sum
    }

    pub fn add(&mut self, call: &Call) {
        (self.calls, self.usage) = (self.calls + 1, self.usage.plus(&call.usage));
        self.usd += call.usd.unwrap_or(0.0);
        self.unpriced += u64::from(call.usd.is_none());
    }

    pub fn plus(&self, other: &Sum) -> Sum {
        Sum {
            calls: self.calls + other.calls,
            usage: self.usage.plus(&other.usage),
            usd: self.usd + other.usd,
            unpriced: self.unpriced + other.unpriced,
        }
    }

    /// `None` if no call has a price.
    pub fn cost(&self) -> Option<f64> {
        (self.calls == 0 || self.unpriced < self.calls).then_some(self.usd)
    }
}

/// The sum of calls that no report tells apart: of one log, quarter of an hour, model and branch.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Tally {
    pub log: usize,
    /// The times of its first and its last call, since 1970.
    pub first_millis: i64,
    pub last_millis: i64,
    pub model: Name,
    pub branch: Name,
    pub sum: Sum,
}

impl Tally {
    /// `calls` are by log, then by time.
    pub fn all_of<'a>(calls: impl IntoIterator<Item = &'a Call>) -> Vec<Tally> {
        let mut tallies: Vec<Tally> = Vec::new();
        // The log and the quarter of an hour that the tallies from `first_open` on are of.
        let (mut open, mut first_open) = (None, 0);
        for call in calls {
            let Call { log, model, branch, .. } = *call;
            if open.replace((log, quarter_hour(call.at))) != open {
                first_open = tallies.len();
            }
            let millis = call.at.millis();
            match tallies[first_open..]
                .iter_mut()
                .find(|it| it.model == model && it.branch == branch)
            {
                Some(tally) => {
                    tally.last_millis = millis;
                    tally.sum.add(call);
                }
                None => {
                    let sum = Sum::of([call]);
                    tallies.push(Tally {
                        log,
                        first_millis: millis,
                        last_millis: millis,
                        model,
                        branch,
                        sum,
                    });
                }
            }
        }
        tallies
    }
}
