//! The fixed overhead: what every request carries, part by part, and which parts were never used.

use std::collections::{BTreeMap, BTreeSet};

use octet_cli::{Cell, Page, Table, Tabular};
use octet_common::{Span, Timestamp, Tokens};
use octet_host::{Host, InForce};
use octet_ledger::{Call, History, Log, Sum, Unpriced, causes};
use octet_transcript::{Payer, record::PartKind};
use serde::{Serialize, Serializer};

use crate::places::Places;

/// Before a part is listed by name alone, it has gone unused in so many sessions over so long.
const MIN_SESSIONS: u64 = 5;
const MIN_AGE: Span = Span::days(7);

#[derive(Serialize)]
pub struct Overhead<'a> {
    parts: Vec<Part<'a>>,
    overhead_usd: f64,
    unused_usd: f64,
    total_usd: f64,
    unpriced: Unpriced,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Key<'a> {
    host: Host,
    /// `None` stands for what the logs do not itemise.
    #[serde(serialize_with = "kind_or_other")]
    pub kind: Option<PartKind>,
    pub name: &'a str,
}

fn kind_or_other<S: Serializer>(kind: &Option<PartKind>, serializer: S) -> Result<S::Ok, S::Error> {
    match kind {
        Some(kind) => kind.serialize(serializer),
        None => serializer.serialize_str("other"),
    }
}

#[derive(Serialize)]
pub struct Part<'a> {
    #[serde(flatten)]
    key: Key<'a>,
    /// In the latest session that had it.
    tokens: u64,
    sessions: u64,
    usd: f64,
    /// When the first and the latest session that had it began.
    #[serde(skip)]
    first_seen: Timestamp,
    #[serde(skip)]
    last_seen: Timestamp,
    /// `None` for a part that is not called, such as the system prompt.
    #[serde(rename = "used")]
    is_used: Option<bool>,
}

impl Overhead<'_> {
    pub fn of(history: &History) -> Overhead<'_> {
        let parts = parts(history);
        let unused = parts.iter().filter(|part| part.is_used == Some(false));
        Overhead {
            overhead_usd: parts.iter().fold(0.0, |sum, part| sum + part.usd),
            unused_usd: unused.fold(0.0, |sum, part| sum + part.usd),
            total_usd: Sum::of(history.calls()).usd,
            unpriced: history.unpriced(),
            parts,
        }
    }
}

impl Tabular for Overhead<'_> {
    fn page(&self) -> Page {
        let Overhead { parts, total_usd: paid, .. } = self;
        let share = |usd: f64| Cell::Share(if *paid > 0.0 { usd / paid } else { 0.0 });

        let row = |part: &Part| {
            let Key { host, kind, name } = part.key;
            vec![
                Cell::text(host.id()),
                Cell::text(title(kind)),
                Cell::text(name),
                Cell::Tokens(part.tokens),
                Cell::Count(part.sessions),
                Cell::usd(part.usd),
                share(part.usd),
                Cell::text(
                    part.is_used.map_or("", |is_used| if is_used { "yes" } else { "never" }),
                ),
            ]
        };
        let columns = ["host", "part", "name", "tokens", "sessions", "usd", "share", "used"];
        let table = Table {
            spare: &["sessions", "share", "host"],
            ..Table::new(&columns, parts.iter().map(row))
        };

        let mut notes = vec![self.unpriced.footnote()];
        if !parts.is_empty() {
            let [all, all_share] =
                [Cell::usd(self.overhead_usd), share(self.overhead_usd)].map(|cell| cell.shown());
            notes.push(format!("Every request carries these parts. They cost about {all}, or {all_share} of all spend. Their tokens are estimated from their text."));
        }
        if parts.iter().any(|part| part.is_used == Some(false)) {
            let cost = Cell::usd(self.unused_usd).shown();
            notes.push(format!(
            "Those that look unused cost about {cost}. On Claude Code, octet tune offers to list such skills by name alone. It leaves MCP servers to you."
        ));
        }
        Page { tables: vec![table], notes }
    }
}

fn title(kind: Option<PartKind>) -> &'static str {
    match kind {
        Some(PartKind::SystemPrompt) => "system prompt",
        Some(PartKind::Tools) => "tools",
        Some(PartKind::McpServer) => "MCP server",
        Some(PartKind::Skill) => "skill",
        Some(PartKind::Instructions) => "instructions",
        None => "not itemised in the log",
    }
}

/// The most expensive first.
pub fn parts(history: &History) -> Vec<Part<'_>> {
    let usd_per_token = causes::split(history).overhead_per_token;
    let mut parts: BTreeMap<Key, Part> = BTreeMap::new();
    let mut first_calls = Vec::from_iter(
        history.threads_of(|call| call.payer == Payer::Main).map(|thread| thread[0]),
    );
    first_calls.sort_by_key(|call| call.at);
    let used = used(history);
    for first in first_calls {
        for (key @ Key { host, kind, name }, tokens) in split(history, first) {
            let is_callable =
                |kind: &PartKind| matches!(kind, PartKind::Skill | PartKind::McpServer);
            let is_used =
                kind.filter(is_callable).map(|kind| used.contains(&(host, kind, plain_name(name))));
            let (first_seen, last_seen) = (first.at, first.at);
            let new = Part { key, tokens, sessions: 0, usd: 0.0, first_seen, last_seen, is_used };
            let part = parts.entry(key).or_insert(new);
            part.tokens = tokens;
            part.last_seen = last_seen;
            part.sessions += 1;
            part.usd += tokens as f64 * usd_per_token.get(&first.log).unwrap_or(&0.0);
        }
    }
    let mut parts = Vec::from_iter(parts.into_values());
    parts.sort_by(|a, b| b.usd.total_cmp(&a.usd).then(b.tokens.cmp(&a.tokens)));
    parts
}

/// A conversation's overhead, in tokens. The parts are known in bytes, and never add up to more than
/// the first request had.
pub fn split<'a>(history: &'a History, first: &Call) -> Vec<(Key<'a>, u64)> {
    let log = history.log(first);
    let bytes: u64 = log.facts.overhead.parts.iter().map(|part| part.bytes).sum();
    let itemised = Tokens::in_bytes(bytes).0.min(first.usage.prompt());
    let mut sizes = BTreeMap::<Key, u64>::new();
    for part in log.facts.overhead.parts.iter().filter(|part| part.bytes > 0) {
        let is_hosts_own = matches!(part.kind, PartKind::Tools | PartKind::SystemPrompt);
        let name = if is_hosts_own { "" } else { &part.name };
        *sizes.entry(Key { host: log.host, kind: Some(part.kind), name }).or_default() +=
            part.bytes;
    }
    let in_tokens = |size: u64| (itemised as f64 * size as f64 / bytes as f64) as u64;
    let mut parts = Vec::from_iter(sizes.into_iter().map(|(key, size)| (key, in_tokens(size))));
    let rest =
        causes::overhead_in(first).saturating_sub(parts.iter().map(|(_, tokens)| tokens).sum());
    parts.extend((rest > 0).then_some((Key { host: log.host, kind: None, name: "" }, rest)));
    parts
}

/// In any log, of any day and any agent, or by a hook in any of their folders.
fn used(history: &History) -> BTreeSet<(Host, PartKind, String)> {
    let mut used = BTreeSet::new();
    for log in &history.logs {
        let called = log.facts.overhead.used.iter();
        used.extend(called.map(|(kind, name)| (log.host, *kind, plain_name(name))));
    }
    for host in Host::ALL {
        let Ok(places) = Places::of(history, host) else { continue };
        let servers = places.all().flat_map(InForce::servers_of_hooks);
        used.extend(servers.map(|name| (host, PartKind::McpServer, plain_name(&name))));
    }
    used
}

/// Of any day and any agent.
pub fn logs_using(history: &History, host: Host, kind: PartKind, name: &str) -> usize {
    let name = plain_name(name);
    let uses_it = |log: &&Log| {
        log.facts.overhead.used.iter().any(|(its, used)| *its == kind && plain_name(used) == name)
    };
    history.logs.iter().filter(|log| log.host == host).filter(uses_it).count()
}

/// A plugin's skill can be called with or without the plugin's name, and the hosts differ in how they write a sign in a server's.
fn plain_name(name: &str) -> String {
    let own = name.rsplit(':').next().unwrap_or(name);
    own.replace(|c: char| !c.is_alphanumeric(), "_")
}

/// The skills that are still described in every request, and have had every chance to be used.
pub fn unused_skills<'a>(parts: &[Part<'a>], host: Host) -> Vec<&'a str> {
    let skills = || {
        parts.iter().filter(|part| part.key.host == host && part.key.kind == Some(PartKind::Skill))
    };
    let newest = skills().map(|part| part.last_seen).max();
    let is_due = |part: &&Part| {
        part.is_used == Some(false)
            && part.sessions >= MIN_SESSIONS
            && part.last_seen - part.first_seen >= MIN_AGE
            && newest.is_some_and(|newest| newest - part.last_seen <= Span::days(1))
    };
    skills().filter(is_due).map(|part| part.key.name).filter(|name| has_a_setting(name)).collect()
}

/// A plugin's skills have no setting, and the model has to know when to call Octet's own.
fn has_a_setting(name: &str) -> bool {
    let is_plain = name.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c));
    is_plain && !name.starts_with("attic-")
}
