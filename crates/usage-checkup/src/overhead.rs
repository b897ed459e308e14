//! The fixed overhead: what every request carries, part by part, and which parts were never used.

use std::collections::{BTreeMap, BTreeSet};

use octet_common::{Host, Span, Timestamp, Tokens};
use octet_transcript::{Payer, record::PartKind};

use crate::{calls::Call, causes, history::History};

/// Before a part is offered for switching off, it has gone unused in so many sessions over so long.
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
                kind.filter(is_callable).map(|kind| used.contains(&(host, kind, short_name(name))));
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

/// In any log, of any day and any agent.
fn used(history: &History) -> BTreeSet<(Host, PartKind, &str)> {
    let logs = history.logs.iter();
    logs.flat_map(|log| {
        log.facts.overhead.used.iter().map(|(kind, name)| (log.host, *kind, short_name(name)))
    })
    .collect()
}

/// A plugin's skill can be called with or without the plugin's name.
fn short_name(name: &str) -> &str {
    name.rsplit(':').next().unwrap_or(name)
}

/// The parts that are still sent, have had every chance to be used, and have a setting that stops them.
pub fn to_switch_off<'a>(parts: &[Part<'a>], host: Host) -> Vec<Part<'a>> {
    let of_host = || parts.iter().filter(|part| part.key.0 == host);
    let newest = of_host().filter(|part| part.is_used.is_some()).map(|part| part.last_seen).max();
    let is_due = |part: &&Part| {
        part.is_used == Some(false)
            && part.sessions >= MIN_SESSIONS
            && part.last_seen - part.first_seen >= MIN_AGE
            && newest.is_some_and(|newest| newest - part.last_seen <= Span::days(1))
    };
    of_host().filter(is_due).filter(|part| has_a_setting(part.key.2)).cloned().collect()
}

/// What a plugin or the user's account brings is switched off there, and Octet's own by uninstalling it.
fn has_a_setting(name: &str) -> bool {
    let is_plain = name.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c));
    let is_from_elsewhere = ["plugin_", "claude_ai_", "codex_apps", "attic-"]
        .iter()
        .any(|start| name.starts_with(start));
    is_plain && !is_from_elsewhere && !["octet", "ide"].contains(&name)
}
