//! What the journal says that hooks did, priced by the calls that really followed.

use std::{
    cell::OnceCell,
    collections::{HashMap, HashSet},
};

use octet_common::{Timestamp, Tokens};
use octet_host::Host;
use octet_ledger::{Call, History};
use octet_policy::{compaction::Guess, shed};
use octet_pricing::{CacheLife, Usage};
use octet_session::{
    compaction::{Asker, State},
    journal::{Action, Entry},
};
use octet_transcript::{Payer, cache};
use serde::Serialize;

use super::{applied::Applied, lever::Lever};
use crate::setting::Setting;

/// What Octet's tools and listed skills add to each request.
const OVERHEAD_TOKENS: u64 = 260;

#[derive(Clone, Copy, Default, Serialize)]
pub struct Tally {
    pub times: u64,
    #[serde(rename = "saved_usd")]
    pub saved: f64,
    #[serde(rename = "added_usd")]
    pub added: f64,
}

impl Tally {
    pub fn add(&mut self, other: Tally) {
        self.times += other.times;
        self.saved += other.saved;
        self.added += other.added;
    }

    pub fn net(self) -> f64 {
        self.saved - self.added
    }
}

#[derive(Default)]
pub struct Hooks {
    pub read_dedup: Tally,
    pub gate: Tally,
    pub compaction: Tally,
    pub shed: Tally,
    pub keep_warm: Tally,
    pub carry_over: Tally,
    pub overhead: Tally,
    /// The parts of those that a tune had asked for.
    pub by_lever: HashMap<Lever, Tally>,
    /// The key of the first call after each of compact-queue's compactions, and the lever that caused it.
    pub restarts: HashMap<u64, Option<Lever>>,
    /// What each carry-over has cost, by the key of the first call that had it.
    carry_costs: HashMap<u64, f64>,
}

impl Hooks {
    pub fn add(&mut self, other: &Hooks) {
        self.read_dedup.add(other.read_dedup);
        self.gate.add(other.gate);
        self.compaction.add(other.compaction);
        self.shed.add(other.shed);
        self.keep_warm.add(other.keep_warm);
        self.carry_over.add(other.carry_over);
        self.overhead.add(other.overhead);
    }

    /// What the carry-overs in the contexts that start with these calls have cost. Whatever is priced by
    /// the real size of such a context takes this off, since the carry-over has a row of its own.
    pub fn carried_into(&self, first_calls: impl IntoIterator<Item = u64>) -> f64 {
        first_calls.into_iter().filter_map(|key| self.carry_costs.get(&key)).sum()
    }

    pub fn net(&self) -> f64 {
        let Hooks { read_dedup, gate, compaction, shed, keep_warm, carry_over, overhead, .. } =
            self;
        [read_dedup, gate, compaction, shed, keep_warm, carry_over, overhead]
            .iter()
            .map(|it| it.net())
            .sum()
    }
}

/// Of one host. `installed` says since when every request has had our overhead.
pub fn tally(
    history: &History,
    host: Host,
    entries: &[Entry],
    installed: Option<Timestamp>,
    applied: &Applied,
) -> Hooks {
    let book = Book::new(history, host, entries);
    let mut hooks = Hooks::default();
    let counts = |entry: &Entry| {
        history.period().covers(entry.at) && book.sessions.contains(entry.session.as_str())
    };
    for entry in entries.iter().filter(|entry| counts(entry)) {
        let Action::Carried { bytes } = entry.action else { continue };
        let added = book.cost_of_carrying(entry, bytes / Tokens::BYTES_EACH);
        hooks.carry_over.add(Tally { times: 1, saved: 0.0, added });
        if let Some(first) = book.after(entry).first() {
            *hooks.carry_costs.entry(first.key).or_default() += added;
        }
    }
    let mut last_withheld = HashMap::new();
    for entry in entries {
        if matches!(entry.action, Action::Withheld { .. }) {
            last_withheld.insert(agent_of(entry), entry);
        }
        if !counts(entry) {
            continue;
        }
        match &entry.action {
            Action::Withheld { bytes, notice_bytes } => hooks.read_dedup.add(Tally {
                times: 1,
                saved: book.cost_of_carrying(entry, bytes / Tokens::BYTES_EACH),
                added: book.cost_of_carrying(entry, notice_bytes / Tokens::BYTES_EACH),
            }),
            Action::AskedAgain { bytes, context_tokens } => {
                let Some(withheld) = last_withheld.get(&agent_of(entry)) else { continue };
                let request =
                    |call: &&Call| book.warm(call, context_tokens.unwrap_or(call.usage.prompt()));
                hooks.read_dedup.add(Tally {
                    times: 0,
                    saved: -book.cost_of_carrying(withheld, bytes / Tokens::BYTES_EACH),
                    added: book.after(entry).first().map_or(0.0, request),
                });
            }
            Action::Stopped { note, tokens, long_cache, .. } => {
                let life = if *long_cache { CacheLife::Long } else { CacheLife::Short };
                hooks.gate.add(book.stop(entry, note, *tokens, life));
            }
            Action::StartedClean { tokens } => hooks.gate.add(book.clean_start(entry, *tokens)),
            Action::Shed { tokens, removed, warm } => {
                hooks.shed.add(book.shed(entry, *tokens, *removed, *warm))
            }
            Action::Compaction {
                outcome: State::Compacted { usd, .. },
                before: Some(before),
                by,
                ..
            } => {
                let Some(mut tally) = book.compaction(entry, *before, *usd) else { continue };
                let restart = book.after(entry).first().map(|call| call.key);
                tally.added -= hooks.carried_into(restart);
                hooks.compaction.add(tally);
                let lever = lever_behind(*by, *before, applied.at(entry.at));
                hooks.restarts.extend(restart.map(|key| (key, lever)));
                if let Some(lever) = lever {
                    hooks.by_lever.entry(lever).or_default().add(tally);
                }
            }
            _ => {}
        }
    }
    hooks.keep_warm = book.keep_warm(|_| true);
    if applied.levers().contains(&Lever::KeepWarm) {
        let by_tune = book.keep_warm(|request| applied.has(Lever::KeepWarm, request.at));
        hooks.by_lever.insert(Lever::KeepWarm, by_tune);
    }
    if let Some(since) = installed {
        hooks.overhead = book.overhead(since);
    }
    hooks
}

/// That of a compaction of so many tokens, unless the user or the model asked for it.
fn lever_behind(asker: Asker, tokens: u64, in_force: &[Setting]) -> Option<Lever> {
    let has_asked = |setting: &&Setting| match **setting {
        Setting::Automatic => asker == Asker::Auto,
        Setting::IdleCompactAt(size) => asker == Asker::Idle && tokens >= size,
        _ => false,
    };
    in_force.iter().find(has_asked).map(Lever::of)
}

/// A session's main agent, or one of its subagents.
#[derive(PartialEq, Eq, Hash)]
struct Agent<'a> {
    session: &'a str,
    subagent: Option<&'a str>,
}

fn agent_of(entry: &Entry) -> Agent<'_> {
    Agent { session: entry.session.as_str(), subagent: entry.agent.as_ref().map(|it| it.as_str()) }
}

/// An agent's calls, in order.
struct Thread<'a> {
    calls: Vec<&'a Call>,
    /// The positions of those that follow a compaction.
    restarts: Vec<usize>,
    /// What one cached token cost in all the calls up to each. No session before the install needs it.
    read_so_far: OnceCell<Vec<f64>>,
}

impl<'a> Thread<'a> {
    fn of(mut calls: Vec<&'a Call>) -> Thread<'a> {
        calls.sort_by_key(|call| call.at);
        let restarts = (0..calls.len()).filter(|index| calls[*index].compacted).collect();
        Thread { calls, restarts, read_so_far: OnceCell::new() }
    }

    /// The calls from this time up to the next compaction.
    fn after(&self, at: Timestamp) -> std::ops::Range<usize> {
        let start = self.calls.partition_point(|call| call.at < at);
        let end = self.restarts.get(self.restarts.partition_point(|restart| *restart <= start));
        start..end.copied().unwrap_or(self.calls.len())
    }
}

/// The history and the journal, indexed so that no entry has to search either.
struct Book<'a> {
    history: &'a History,
    sessions: HashSet<&'a str>,
    threads: HashMap<Agent<'a>, Thread<'a>>,
    keep_warm_requests: Vec<&'a Call>,
    /// By note: whether its user went on all the same, and its first waking.
    went_on: HashSet<&'a str>,
    woken: HashMap<&'a str, &'a Entry>,
}

impl<'a> Book<'a> {
    fn new(history: &'a History, host: Host, entries: &'a [Entry]) -> Book<'a> {
        let mut book = Book {
            history,
            sessions: HashSet::new(),
            threads: HashMap::new(),
            keep_warm_requests: Vec::new(),
            went_on: HashSet::new(),
            woken: HashMap::new(),
        };
        let mut calls_by_agent: HashMap<Agent, Vec<&Call>> = HashMap::new();
        for calls in history.by_log().filter(|calls| history.log(&calls[0]).host == host) {
            let log = history.log(&calls[0]);
            let mut calls = calls.iter().filter(|call| call.is_in_period).peekable();
            if calls.peek().is_none() {
                continue;
            }
            book.sessions.insert(&log.session);
            let payer = if log.agent.is_some() { Payer::Subagent } else { Payer::Main };
            let agent = Agent { session: &log.session, subagent: log.agent.as_deref() };
            let of_agent = calls_by_agent.entry(agent).or_default();
            for call in calls {
                if call.payer == payer && call.usd.is_some() {
                    of_agent.push(call);
                } else if call.payer == Payer::KeepWarm {
                    book.keep_warm_requests.push(call);
                }
            }
        }
        book.threads =
            calls_by_agent.into_iter().map(|(agent, calls)| (agent, Thread::of(calls))).collect();
        for entry in entries.iter().rev() {
            match &entry.action {
                Action::WentOn { note } => drop(book.went_on.insert(note)),
                Action::Woke { note, .. } => drop(book.woken.insert(note, entry)),
                _ => {}
            }
        }
        book
    }

    fn after<'b>(&'b self, entry: &'b Entry) -> &'b [&'b Call] {
        let thread = self.threads.get(&agent_of(entry));
        thread.map_or(&[], |thread| &thread.calls[thread.after(entry.at)])
    }

    fn warm(&self, call: &Call, tokens: u64) -> f64 {
        self.history
            .price(call)
            .and_then(|price| price.warm_cost(tokens, &call.usage))
            .unwrap_or(0.0)
    }

    fn cold(&self, call: &Call, tokens: u64, life: Option<CacheLife>) -> f64 {
        let life = life.or(call.usage.cache_life()).unwrap_or_default();
        self.history
            .price(call)
            .and_then(|price| price.cold_cost(tokens, life, &call.usage))
            .unwrap_or(0.0)
    }

    /// Of writing these tokens with the first of some calls, and reading them with the rest.
    fn carry(&self, thread: &Thread, calls: std::ops::Range<usize>, tokens: u64) -> f64 {
        if calls.is_empty() {
            return 0.0;
        }
        let running_sum = |sum: &mut f64, call: &&Call| {
            *sum += self.warm(call, 1);
            Some(*sum)
        };
        let read_so_far =
            thread.read_so_far.get_or_init(|| thread.calls.iter().scan(0.0, running_sum).collect());
        let per_token = read_so_far[calls.end - 1] - read_so_far[calls.start];
        self.cold(thread.calls[calls.start], tokens, None) + per_token * tokens as f64
    }

    fn cost_of_carrying(&self, entry: &Entry, tokens: u64) -> f64 {
        let thread = self.threads.get(&agent_of(entry));
        thread.map_or(0.0, |thread| self.carry(thread, thread.after(entry.at), tokens))
    }

    fn stop(&self, entry: &Entry, note: &str, tokens: u64, life: CacheLife) -> Tally {
        let Some(first) = self.woken.get(note).and_then(|woke| self.after(woke).first()) else {
            return Tally { times: 1, ..Tally::default() };
        };
        let went_on = !self.after(entry).is_empty() || self.went_on.contains(note);
        Tally {
            times: 1,
            saved: if went_on { 0.0 } else { self.cold(first, tokens, Some(life)) },
            added: self.cold(first, first.usage.prompt() + Guess::USUAL.reread, Some(life)),
        }
    }

    fn clean_start(&self, entry: &Entry, tokens: u64) -> Tally {
        let Some(first) = self.after(entry).first() else {
            return Tally { times: 1, ..Tally::default() };
        };
        let added = self.cold(first, first.usage.prompt() + Guess::USUAL.reread, None);
        Tally { times: 1, saved: self.cold(first, tokens, None), added }
    }

    /// A shed of a warm cache has all that it keeps written again, and what it removes was only being read.
    fn shed(&self, entry: &Entry, tokens: u64, removed: u64, was_warm: bool) -> Tally {
        let carried = self.cost_of_carrying(entry, removed);
        let rewriting = |first: &&Call| self.cold(first, tokens, None) - self.warm(first, tokens);
        let rewriting = self.after(entry).first().filter(|_| was_warm).map_or(0.0, rewriting);
        Tally { times: 1, saved: carried, added: carried * shed::FETCHED_AGAIN + rewriting }
    }

    /// The requests of a pause save if the call after it found a cache that would have expired.
    fn keep_warm(&self, counts: impl Fn(&Call) -> bool) -> Tally {
        let mut tally = Tally::default();
        let mut judged = HashSet::new();
        for request in self.keep_warm_requests.iter().filter(|request| counts(request)) {
            tally.add(Tally { times: 1, saved: 0.0, added: request.usd.unwrap_or_default() });
            let log = self.history.log(request);
            let agent = Agent { session: &log.session, subagent: None };
            let Some(Thread { calls, .. }) = self.threads.get(&agent) else {
                continue;
            };
            let (earlier, later) =
                calls.split_at(calls.partition_point(|call| call.at <= request.at));
            let (Some(before), Some(after)) = (earlier.last(), later.first()) else { continue };
            let life = before.usage.cache_life().or(after.usage.cache_life()).unwrap_or_default();
            let would_have_expired =
                after.requested_at() - before.requested_at() > cache::lifetime(log.host, life);
            if would_have_expired && !after.compacted && judged.insert(after.key) {
                let tokens = after.usage.cache_read;
                tally.saved += self.cold(after, tokens, Some(life)) - self.warm(after, tokens);
            }
        }
        tally
    }

    /// `usd` is the price of its request, where that was recorded.
    fn compaction(&self, entry: &Entry, before: u64, usd: Option<f64>) -> Option<Tally> {
        let calls = &self.threads.get(&agent_of(entry))?.calls;
        let like = calls[..calls.partition_point(|call| call.at <= entry.at)].last()?;
        let request =
            Usage { cache_read: before, output: Guess::USUAL.summary, ..like.usage.emptied() };
        let request = usd.or_else(|| self.history.price(like)?.cost(&request))?;

        let later = self.after(entry);
        let after = later.first().map_or(0, |first| first.usage.prompt() + Guess::USUAL.reread);
        let saved = later
            .iter()
            .fold(0.0, |sum, call| sum + self.warm(call, before) - self.warm(call, after));
        let restart = later.first().map_or(0.0, |first| self.cold(first, after, None));
        Some(Tally { times: 1, saved, added: request + restart })
    }

    fn overhead(&self, since: Timestamp) -> Tally {
        let mut tally = Tally::default();
        for (_, thread) in self.threads.iter().filter(|(agent, _)| agent.subagent.is_none()) {
            let calls = thread.calls.partition_point(|call| call.at < since)..thread.calls.len();
            tally.add(Tally {
                times: calls.len() as u64,
                saved: 0.0,
                added: self.carry(thread, calls, OVERHEAD_TOKENS),
            });
        }
        tally
    }
}
