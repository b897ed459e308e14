//! The fixed overhead: what every request carries, part by part, and which parts were never used.

use std::collections::{BTreeMap, BTreeSet};

use octet_common::{Span, Timestamp, Tokens};
use octet_host::{Host, InForce};
use octet_transcript::{Payer, record::PartKind};

use crate::{calls::Call, causes, history::History, places::Places};

/// Before a part is listed by name alone, it has gone unused in so many sessions over so long.
const MIN_SESSIONS: u64 = 5;
const MIN_AGE: Span = Span::days(7);

/// `None` for a kind stands for what the logs do not itemise.
pub type Key<'a> = (Host, Option<PartKind>, &'a str);

#[derive(Clone)]
pub struct Part<'a> {
    pub key: Key<'a>,
    /// In the latest session that had it.
    pub tokens: u64,
    pub sessions: u64,
    pub usd: f64,
    /// When the first and the latest session that had it began.
    first_seen: Timestamp,
    last_seen: Timestamp,
    /// `None` for a part that is not called, such as the system prompt.
    pub is_used: Option<bool>,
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
        for (key @ (host, kind, name), tokens) in split(history, first) {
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
    let sized = log.facts.overhead.parts.iter().filter(|part| part.bytes > 0).map(|part| {
        let tokens = itemised as f64 * part.bytes as f64 / bytes as f64;
        ((log.host, Some(part.kind), part.name.as_str()), tokens as u64)
    });
    let mut parts = Vec::from_iter(sized);
    let rest =
        causes::overhead_in(first).saturating_sub(parts.iter().map(|(_, tokens)| tokens).sum());
    parts.extend((rest > 0).then_some(((log.host, None, ""), rest)));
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

/// A plugin's skill can be called with or without the plugin's name, and the hosts differ in how they write a sign in a server's.
fn plain_name(name: &str) -> String {
    let own = name.rsplit(':').next().unwrap_or(name);
    own.replace(|c: char| !c.is_alphanumeric(), "_")
}

/// The skills that are still described in every request, and have had every chance to be used.
pub fn unused_skills<'a>(parts: &[Part<'a>], host: Host) -> Vec<&'a str> {
    let skills =
        || parts.iter().filter(|part| (part.key.0, part.key.1) == (host, Some(PartKind::Skill)));
    let newest = skills().map(|part| part.last_seen).max();
    let is_due = |part: &&Part| {
        part.is_used == Some(false)
            && part.sessions >= MIN_SESSIONS
            && part.last_seen - part.first_seen >= MIN_AGE
            && newest.is_some_and(|newest| newest - part.last_seen <= Span::days(1))
    };
    skills().filter(is_due).map(|part| part.key.2).filter(|name| has_a_setting(name)).collect()
}

/// A plugin's skills have no setting, and the model has to know when to call Octet's own.
fn has_a_setting(name: &str) -> bool {
    let is_plain = name.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c));
    is_plain && !name.starts_with("attic-")
}
