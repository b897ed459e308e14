//! The calls that a command is about: each once, priced, and in the order of its conversation.

use std::collections::{BTreeSet, HashMap};

use anyhow::{Result, ensure};
use octet_common::{Home, Host, Timestamp, settings::Settings, text::printable};
use octet_pricing::{Model, Usage};
use octet_session::prices;
use octet_transcript::bill::Payer;
use serde_json::{Value, json};
use time::Date;

use crate::{
    ledger::{Ledger, Root},
    options::Options,
    table::Cell,
};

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
    pub project: String,
}

pub struct Call {
    pub log: usize,
    pub key: u64,
    pub counters: Option<u64>,
    pub at: Timestamp,
    /// In the local time zone.
    pub day: Date,
    pub model: Name,
    pub branch: Name,
    pub payer: Payer,
    pub usage: Usage,
    pub usd: Option<f64>,
    /// Searches and fetches.
    pub web: [u32; 2],
    pub prompted: bool,
    pub compacted: bool,
    pub outputs: Vec<(Name, u64)>,
    pub repeated: u64,
}

pub struct History {
    pub logs: Vec<Log>,
    /// By log, then by time.
    pub calls: Vec<Call>,
    names: Names,
    prices: Vec<Option<Model>>,
}

impl History {
    pub fn load(home: &Home, settings: &Settings, options: &Options) -> Result<History> {
        let (roots, mut ledger, mut names) =
            (roots(options)?, Ledger::open(home)?, Names::default());
        ledger.update(&roots)?;
        let (logs, calls) = ledger.load(&roots, &mut names)?;
        let table = prices(settings);
        let prices = names.texts.iter().map(|name| table.find(name)).collect();
        let mut history = History { logs, calls, names, prices };
        history.drop_replays();
        history.calls.sort_unstable_by_key(|call| (call.log, call.at, call.usage.prompt()));
        let mut last = (i64::MIN, Date::MIN);
        for call in &mut history.calls {
            // No zone changes its offset or its day within a quarter of an hour.
            if last.0 != call.at.unix() / 900 {
                last = (call.at.unix() / 900, call.at.local().date());
            }
            (call.day, call.usd) = (
                last.1,
                history.prices[call.model as usize].and_then(|price| price.cost(&call.usage)),
            );
        }
        history.calls.retain(|call| options.covers(call.day));
        if let Some(id) = &options.selector.session {
            history.keep_session(id.as_str())?;
        }
        Ok(history)
    }

    /// Gives each subagent its session, and drops what a fork of an older Codex has replayed.
    fn drop_replays(&mut self) {
        let known: HashMap<_, _> = self
            .logs
            .iter()
            .filter_map(|log| Some((&*log.session, (log.parent.as_deref()?, log.is_subagent))))
            .collect();
        let ancestor = |log: &Log, only_agents: bool| {
            let parent = |id: &&str| {
                known
                    .get(id)
                    .filter(|(_, is_agent)| *is_agent || !only_agents)
                    .map(|(parent, _)| *parent)
            };
            std::iter::successors(Some(&*log.session), parent)
                .take(100)
                .last()
                .unwrap_or_default()
                .to_owned()
        };
        let (families, sessions): (Vec<_>, Vec<_>) =
            self.logs.iter().map(|log| (ancestor(log, false), ancestor(log, true))).unzip();
        self.logs.iter_mut().zip(sessions).for_each(|(log, session)| log.session = session);
        let mut originals = HashMap::new();
        let mark = |call: &Call| Some((&families[call.log], call.counters?));
        for (mark, call) in self.calls.iter().filter_map(|call| Some((mark(call)?, call))) {
            let earliest = originals.entry(mark).or_insert((call.at, call.key));
            *earliest = (call.at, call.key).min(*earliest);
        }
        self.calls.retain(|call| mark(call).is_none_or(|mark| originals[&mark].1 == call.key));
    }

    /// By its id, or by a start or an end that only one id has. Returns the whole id.
    pub fn keep_session(&mut self, part: &str) -> Result<String> {
        let ids = self.logs.iter().map(|log| &*log.session);
        let fitting: BTreeSet<_> =
            ids.filter(|id| id.starts_with(part) || id.ends_with(part)).collect();
        ensure!(
            !fitting.is_empty(),
            "there is no session or command {part:?}; see usage-checkup --sessions"
        );
        ensure!(
            fitting.len() == 1 || fitting.contains(part),
            "{part} fits {} sessions; give more of the id",
            fitting.len()
        );
        let id = fitting.get(part).or(fitting.first()).map(|id| id.to_string()).unwrap_or_default();
        self.calls.retain(|call| self.logs[call.log].session == id);
        Ok(id)
    }

    pub fn name(&self, name: Name) -> &str {
        &self.names.texts[name as usize]
    }

    pub fn log(&self, call: &Call) -> &Log {
        &self.logs[call.log]
    }

    pub fn price(&self, call: &Call) -> Option<Model> {
        self.prices[call.model as usize]
    }

    /// The priced calls of each main conversation.
    pub fn threads(&self) -> impl Iterator<Item = Vec<&Call>> {
        let logs = self.calls.chunk_by(|a, b| a.log == b.log);
        logs.map(|calls| {
            Vec::from_iter(
                calls.iter().filter(|call| call.payer == Payer::Main && call.usd.is_some()),
            )
        })
        .filter(|it| !it.is_empty())
    }

    pub fn unpriced(&self) -> BTreeSet<&str> {
        let models =
            self.calls.iter().filter(|call| call.usd.is_none()).map(|call| self.name(call.model));
        models.map(|name| if name.is_empty() { "unknown" } else { name }).collect()
    }

    pub fn footnotes(&self) -> Vec<String> {
        match Vec::from_iter(self.unpriced()).join(", ") {
            _ if self.calls.is_empty() => vec!["No calls were found.".into()],
            models if models.is_empty() => vec!["Dollars are list prices.".into()],
            models => vec![format!(
                "Dollars are list prices, and partial. No price is known for: {}",
                printable(&models)
            )],
        }
    }
}

impl Log {
    /// Eight characters that tell sessions apart.
    pub fn short(&self) -> String {
        self.session
            .parse::<octet_common::SessionId>()
            .map_or(self.session.clone(), |id| id.short(self.host).to_owned())
    }
}

fn roots(options: &Options) -> Result<Vec<Root>> {
    let hosts = Vec::from_iter(
        Host::ALL.into_iter().filter(|host| options.selector.host.is_none_or(|only| only == *host)),
    );
    if options.selector.transcript.is_some() {
        let session = options.selector.resolve()?;
        return Ok(vec![Root {
            path: fs_err::canonicalize(session.path)?,
            hosts: vec![session.host],
        }]);
    }
    let given = Vec::from_iter(
        options.roots.iter().map(|path| Root { path: path.clone(), hosts: hosts.clone() }),
    );
    for root in &given {
        ensure!(
            root.folders().any(|(_, folder)| folder.is_dir()),
            "{} is no host's folder: it has neither projects/ nor sessions/",
            root.name()
        );
    }
    let own = |host: Host| {
        host.folder()
            .map(|path| Root { path: path.canonicalize().unwrap_or(path), hosts: vec![host] })
    };
    if given.is_empty() { hosts.into_iter().map(own).collect() } else { Ok(given) }
}

/// Calls added up.
#[derive(Clone, Copy, Default)]
pub struct Sum {
    pub calls: u64,
    pub usage: Usage,
    /// Of those that have a price.
    pub usd: f64,
    pub unpriced: u64,
}

impl Sum {
    pub const COLUMNS: [&str; 7] =
        ["calls", "input", "output", "cache_read", "cache_write_5m", "cache_write_1h", "usd"];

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

    /// `None` if no call has a price.
    pub fn cost(&self) -> Option<f64> {
        (self.calls == 0 || self.unpriced < self.calls).then_some(self.usd)
    }

    fn counts(&self) -> [u64; 5] {
        let Usage { input, output, cache_read, write_short, write_long, .. } = self.usage;
        [input, output, cache_read, write_short, write_long]
    }

    pub fn cells(&self, key: &str) -> Vec<Cell> {
        let tokens = self.counts().map(Cell::Tokens);
        [Cell::text(key), Cell::Count(self.calls)]
            .into_iter()
            .chain(tokens)
            .chain([Cell::Usd(self.cost())])
            .collect()
    }

    pub fn json(&self, key: &str) -> Value {
        let mut json = json!({"key": key, "calls": self.calls});
        Sum::COLUMNS[1..]
            .iter()
            .zip(self.counts())
            .for_each(|(name, count)| json[name] = count.into());
        (json["usd"], json["partial"]) =
            (json!(self.cost().map(|usd| (usd * 1e8).round() / 1e8)), (self.unpriced > 0).into());
        json
    }
}
