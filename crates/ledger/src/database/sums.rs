//! The calls of a selection, kept added up for each log, quarter of an hour, model and branch.
//!
//! Each call is priced by itself before it is added, so tiers and dates hold. Sums are derived: those of a
//! group of linked logs are made again when one of them changes, and all of them when a price does.

use std::collections::{BTreeMap, HashSet};

use anyhow::Result;
use octet_common::Timestamp;
use octet_pricing::{Prices, Schedule};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::{links::Marks, selection::Selection};
use crate::{
    calls::{Log, Names, Tally},
    period::Period,
    unlogged,
};

/// Raise this with any change to the form of the sums, or to how calls are counted or priced.
const SUMS_VERSION: u32 = 3;
/// Fewer than one call in so many are a small part of the history.
const SMALL_PART: usize = 16;

/// The same calls, added up. Of their facts, the logs have only the title.
pub struct Sums {
    pub logs: Vec<Log>,
    /// By log.
    pub tallies: Vec<Tally>,
    /// Of all time. See [`crate::unlogged`].
    pub unlogged: Vec<Tally>,
    pub names: Names,
}

#[derive(Default, Serialize, Deserialize)]
struct Stored {
    names: Vec<String>,
    /// A hash of the prices that those names had.
    prices: u64,
    /// By the id of the row.
    logs: Vec<LogSums>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
struct LogSums {
    /// See [`source`]. A log that is not selected has none.
    source: Option<u64>,
    group: usize,
    tallies: Vec<Tally>,
    unlogged: Vec<Tally>,
}

/// Adds up calls under the names that the stored sums use.
struct Adder<'a> {
    selection: &'a Selection<'a>,
    table: &'a Prices,
    names: Names,
    prices: Vec<Schedule>,
}

pub fn of(mut selection: Selection, table: &Prices, period: Period) -> Result<Sums> {
    let mut adder =
        Adder { selection: &selection, table, names: Names::default(), prices: Vec::new() };
    let mut sums = up_to_date(&mut adder)?;

    let is_cut = |log: &&LogSums| {
        log.tallies.iter().any(|tally| period.cuts(tally.first_millis, tally.last_millis))
    };
    let cut = HashSet::from_iter(sums.iter().filter(is_cut).map(|log| log.group));
    adder.add_up(&mut sums, &cut, period)?;

    let (mut tallies, mut unlogged) = (Vec::new(), Vec::new());
    for (log, id) in selection.ids.iter().enumerate() {
        let covered = sums[*id]
            .tallies
            .iter()
            .filter(|tally| period.covers(Timestamp::from_millis(tally.first_millis)));
        tallies.extend(covered.map(|tally| Tally { log, ..*tally }));
        unlogged.extend(sums[*id].unlogged.iter().map(|tally| Tally { log, ..*tally }));
    }
    let names = adder.names;
    for log in 0..selection.logs.len() {
        selection.logs[log].facts.labels.title = selection.entry(log).title.clone();
    }
    Ok(Sums { logs: selection.logs, tallies, unlogged, names })
}

/// The sums of all time, by the id of the row.
fn up_to_date(adder: &mut Adder) -> Result<Vec<LogSums>> {
    let (selection, store) = (adder.selection, adder.selection.store);
    let (sums_part, marks_part) = (part_name("sums", selection), part_name("marks", selection));
    let stored = store.part(&sums_part, |bytes| postcard::from_bytes(bytes).ok())?.flatten();
    let Stored { names, prices, logs: mut sums } = stored.unwrap_or_default();
    names.iter().for_each(|name| _ = adder.names.of(name));
    if adder.hash_of_prices() != prices {
        sums.clear();
    }

    let mut sources = vec![None; store.catalog.entries.len()];
    let session_marks = session_marks(selection);
    for (log, id) in selection.ids.iter().enumerate() {
        sources[*id] = Some(source(selection, log, session_marks[log]));
    }
    sums.resize(sources.len(), LogSums::default());
    if sums.iter().map(|log| &log.source).eq(&sources) {
        return Ok(sums);
    }

    let marks = store.part(&marks_part, Marks::read)?;
    let is_stale = Vec::from_iter(
        sums.iter().zip(&sources).map(|(log, source)| marks.is_none() || log.source != *source),
    );
    let mut marks = marks.unwrap_or_default();
    marks.forget(|id| is_stale[id]);
    store.reading(|| {
        for (&id, session) in selection.ids.iter().zip(&session_marks) {
            if is_stale[id] {
                marks.add(id, &store.identities(id)?);
                marks.add(id, session.as_slice());
            }
        }
        Ok(())
    })?;

    // A log that has changed may also have left a group.
    let stale =
        sums.iter().zip(&is_stale).filter(|(log, is_stale)| **is_stale && log.source.is_some());
    let left: HashSet<usize> = stale.map(|(log, _)| log.group).collect();
    let mut changed = HashSet::new();
    for (id, group) in marks.groups(sums.len()).into_iter().enumerate() {
        if is_stale[id] || left.contains(&sums[id].group) {
            changed.insert(group);
        }
        sums[id].group = group;
        sums[id].source = sources[id];
    }
    adder.add_up(&mut sums, &changed, Period::default())?;

    // A log that has just grown is likely to grow again, and a write takes longer than adding it up.
    let calls_in = |id: &usize| store.catalog.entries[*id].calls;
    let added_up = selection.ids.iter().filter(|id| changed.contains(&sums[**id].group));
    let added_up: usize = added_up.map(calls_in).sum();
    if store.has_changed && added_up * SMALL_PART < selection.ids.iter().map(calls_in).sum() {
        return Ok(sums);
    }
    let stored =
        Stored { names: adder.names.texts.clone(), prices: adder.hash_of_prices(), logs: sums };
    store.put_derived(&[
        (&marks_part, &marks.bytes()),
        (&sums_part, &postcard::to_stdvec(&stored)?),
    ])?;
    Ok(stored.logs)
}

/// Which copy of a call counts depends on the roots, so each set of them has its own sums.
fn part_name(what: &str, selection: &Selection) -> String {
    let roots = Vec::from_iter(selection.roots.iter().map(|root| (&root.path, &root.hosts)));
    let roots = xxh3_64(format!("{roots:?}").as_bytes());
    format!("{what} {SUMS_VERSION} {} {roots:016x}", env!("CARGO_PKG_VERSION"))
}

/// For each log, a hash of its session if the host has given a total, which is of all the session's logs.
fn session_marks(selection: &Selection) -> Vec<Option<u64>> {
    let sessions = Vec::from_iter(selection.logs.iter().map(|log| xxh3_64(log.session.as_bytes())));
    let with_totals = (0..sessions.len()).filter(|log| selection.entry(*log).has_totals);
    let with_totals: HashSet<u64> = with_totals.map(|log| sessions[log]).collect();
    sessions.iter().map(|session| with_totals.get(session).copied()).collect()
}

/// A hash of all that a log brings to the sums of its group.
fn source(selection: &Selection, log: usize, session_mark: Option<u64>) -> u64 {
    let row = selection.entry(log).checksums.calls as u64;
    xxh3_64_with_seed(selection.families[log].as_bytes(), row ^ session_mark.unwrap_or(0))
}

impl Adder<'_> {
    /// Makes the tallies of these groups again, one group at a time.
    fn add_up(
        &mut self,
        sums: &mut [LogSums],
        groups: &HashSet<usize>,
        period: Period,
    ) -> Result<()> {
        let selection = self.selection;
        let mut members = BTreeMap::<usize, Vec<usize>>::new();
        for (log, id) in selection.ids.iter().enumerate() {
            if groups.contains(&sums[*id].group) {
                members.entry(sums[*id].group).or_default().push(log);
                sums[*id].tallies.clear();
                sums[*id].unlogged.clear();
            }
        }
        selection
            .store
            .reading(|| members.values().try_for_each(|logs| self.add_up_group(sums, logs, period)))
    }

    fn add_up_group(&mut self, sums: &mut [LogSums], logs: &[usize], period: Period) -> Result<()> {
        let selection = self.selection;
        let copies = selection.copies_in(logs, &mut self.names)?;
        let unlogged = unlogged::find(&selection.logs, &copies, &mut self.names, self.table);
        for tally in unlogged.into_iter().filter(|tally| tally.sum.usage.total() > 0) {
            sums[selection.ids[tally.log]].unlogged.push(tally);
        }

        let mut calls = selection.each_once(copies.calls);
        calls.retain(|call| period.covers(call.at));
        self.find_prices();
        calls.iter_mut().for_each(|call| call.set_price(&self.prices));
        for tally in Tally::all_of(&calls) {
            sums[selection.ids[tally.log]].tallies.push(tally);
        }
        Ok(())
    }

    fn find_prices(&mut self) {
        let new = &self.names.texts[self.prices.len()..];
        self.prices.extend(new.iter().map(|name| self.table.schedule(name)));
    }

    fn hash_of_prices(&mut self) -> u64 {
        self.find_prices();
        xxh3_64(format!("{:?}", self.prices).as_bytes())
    }
}
