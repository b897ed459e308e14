//! The logs of some roots, and the rules by which each of their calls counts once.

use std::{collections::HashMap, path::Path};

use anyhow::Result;
use octet_host::Host;
use octet_pricing::Prices;
use octet_transcript::record::Limits;

use super::{
    packed::Packed,
    row::{Head, Kind},
    store::{Entry, Store},
};
use crate::{
    calls::{Account, Call, Log, Names, Tally},
    facts::Facts,
    root::Root,
    unlogged::{self, Copies},
    worktrees,
};

/// Parents can be made to form a circle.
const MAX_GENERATIONS: usize = 100;

/// Each call once: as the log has it that owns it, with the largest usage that any has shown.
pub struct Calls {
    pub logs: Vec<Log>,
    /// By log, then by time.
    pub calls: Vec<Call>,
    /// See [`crate::unlogged`].
    pub unlogged: Vec<Tally>,
    pub names: Names,
    /// The readings that no log has. Like the logs' facts, they are loaded only on request.
    pub readings: Vec<Spooled>,
}

pub struct Spooled {
    pub account: Account,
    pub readings: Vec<Limits>,
}

pub struct Selection<'a> {
    pub store: &'a Store,
    /// By their names, each once.
    pub roots: Vec<&'a Root>,
    /// By root, then by path. The next two lists are in the same order.
    pub logs: Vec<Log>,
    /// The id of each one's row.
    pub ids: Vec<usize>,
    /// The earliest session that each one descends from.
    pub families: Vec<String>,
}

impl<'a> Selection<'a> {
    pub fn of(store: &'a Store, roots: &'a [Root]) -> Selection<'a> {
        let mut roots = Vec::from_iter(roots);
        roots.sort_by_key(|root| root.name());
        roots.dedup_by(|a, b| a.path == b.path && a.hosts == b.hosts);
        let (mut logs, mut ids) = (Vec::with_capacity(store.catalog.entries.len()), Vec::new());
        let mut repositories = HashMap::new();
        for root in &roots {
            for (id, head) in rows_of(store, root, Kind::Log) {
                if root.hosts.contains(&head.host) {
                    let repository = *repositories.entry(&head.project).or_insert_with(|| {
                        Host::ALL.iter().find_map(|host| host.repository_of(&head.project))
                    });
                    logs.push(log_of(head, root, repository));
                    ids.push(id);
                }
            }
        }
        let remotes =
            Vec::from_iter(ids.iter().map(|id| store.catalog.entries[*id].remote.as_ref()));
        worktrees::find_repositories(&mut logs, &remotes);
        Selection { store, roots, ids, families: ancestors(&logs, |_| true), logs }
    }

    pub fn entry(&self, log: usize) -> &'a Entry {
        &self.store.catalog.entries[self.ids[log]]
    }

    pub fn all_calls(mut self, prices: &Prices, with_facts: bool) -> Result<Calls> {
        let (mut names, mut readings, store) = (Names::default(), Vec::new(), self.store);
        let count = (0..self.logs.len()).map(|log| self.entry(log).calls).sum();
        let mut copies = Copies { calls: Vec::with_capacity(count), ..Copies::default() };
        store.reading(|| {
            for (position, log) in self.logs.iter_mut().enumerate() {
                let row = store.row(self.ids[position])?;
                add(&mut copies, position, &row.calls, &mut names)?;
                if with_facts {
                    log.facts = row.read_facts();
                }
            }
            for root in self.roots.iter().filter(|_| with_facts) {
                let mut spooled = Vec::new();
                for (id, _) in rows_of(store, root, Kind::Readings) {
                    spooled.extend(store.row(id)?.read_facts().limits);
                }
                readings.push(Spooled { account: root.account(root.hosts[0]), readings: spooled });
            }
            Ok(())
        })?;
        let unlogged = unlogged::find(&self.logs, &copies, &mut names, prices);
        let calls = self.each_once(copies.calls);
        Ok(Calls { logs: self.logs, calls, unlogged, names, readings })
    }

    /// What these logs' rows have.
    pub fn copies_in(&self, logs: &[usize], names: &mut Names) -> Result<Copies> {
        let mut copies = Copies::default();
        for &log in logs {
            add(&mut copies, log, &self.store.row(self.ids[log])?.calls, names)?;
        }
        Ok(copies)
    }

    /// `calls` are by log, and have every copy of each. The result is by log, then by time.
    pub fn each_once(&self, mut calls: Vec<Call>) -> Vec<Call> {
        self.drop_copies(&mut calls);
        self.drop_replays(&mut calls);
        for of_one_log in calls.chunk_by_mut(|a, b| a.log == b.log) {
            of_one_log.sort_by_key(|call| (call.at, call.usage.prompt()));
        }
        calls
    }

    /// A fork has only a copy, and so has the parent of a subagent.
    fn drop_copies(&self, calls: &mut Vec<Call>) {
        let rank = |call: &Call| (call.payer, call.at, self.entry(call.log).head.born);
        let mut by_key = Vec::from_iter(calls.iter().map(|call| call.key).zip(0..));
        by_key.sort_unstable_by_key(|(key, _)| *key);
        let mut is_copy = vec![false; calls.len()];
        for copies in by_key.chunk_by_mut(|(one, _), (other, _)| one == other) {
            copies.sort_unstable();
            let (_, mut owner) = copies[0];
            for &(_, mut copy) in &copies[1..] {
                if rank(&calls[copy]) < rank(&calls[owner]) {
                    std::mem::swap(&mut owner, &mut copy);
                }
                is_copy[copy] = true;
                let Call { usage, web_searches, web_fetches, .. } = calls[copy];
                let owned = &mut calls[owner];
                if usage.total() > owned.usage.total() {
                    owned.usage = usage;
                    owned.web_searches = web_searches;
                    owned.web_fetches = web_fetches;
                }
            }
        }
        let mut is_copy = is_copy.into_iter();
        calls.retain(|_| is_copy.next() == Some(false));
    }

    /// A fork of an older Codex replays its parent's calls. Of equal ones in a family the earliest stays.
    fn drop_replays(&self, calls: &mut Vec<Call>) {
        let mark = |call: &Call| Some((call.counters?, &self.families[call.log]));
        let mut originals = HashMap::new();
        for (mark, call) in calls.iter().filter_map(|call| Some((mark(call)?, call))) {
            let earliest = originals.entry(mark).or_insert((call.at, call.key));
            *earliest = (call.at, call.key).min(*earliest);
        }
        if !originals.is_empty() {
            calls.retain(|call| mark(call).is_none_or(|mark| originals[&mark].1 == call.key));
        }
    }
}

fn add(copies: &mut Copies, log: usize, packed: &[u8], names: &mut Names) -> Result<()> {
    let mut packed = Packed::read(packed)?;
    if !packed.totals.is_empty() {
        copies.totals.insert(log, std::mem::take(&mut packed.totals));
    }
    copies.calls.extend(packed.calls(log, names));
    Ok(())
}

/// With their ids, by path.
fn rows_of<'a>(store: &'a Store, root: &Root, kind: Kind) -> Vec<(usize, &'a Head)> {
    let (name, heads) = (root.name(), store.catalog.entries.iter().map(|it| &it.head).enumerate());
    let mut rows = Vec::from_iter(heads.filter(|(_, head)| head.kind == kind && head.root == name));
    rows.sort_by_key(|(_, head)| &head.path);
    rows
}

fn log_of(head: &Head, root: &Root, repository: Option<&str>) -> Log {
    Log {
        host: head.host,
        account: root.account(head.host),
        session: head.session.clone(),
        parent: head.parent.clone(),
        is_subagent: head.is_subagent,
        agent: octet_transcript::format(head.host)
            .agent_of(Path::new(&head.path))
            .map(str::to_owned),
        project: head.project.clone(),
        repository: repository.map(str::to_owned).or_else(|| head.repository.clone()),
        facts: Facts::default(),
    }
}

/// For each log, its earliest ancestor that can be reached through logs for which `passes` holds.
pub fn ancestors(logs: &[Log], passes: fn(&Log) -> bool) -> Vec<String> {
    let children = logs.iter().filter(|log| passes(log));
    let parents: HashMap<&str, &str> =
        children.filter_map(|log| Some((&*log.session, log.parent.as_deref()?))).collect();
    let earliest = |log: &Log| {
        let line = std::iter::successors(Some(&*log.session), |id| parents.get(id).copied());
        line.take(MAX_GENERATIONS).last().unwrap_or_default().to_owned()
    };
    logs.iter().map(earliest).collect()
}
