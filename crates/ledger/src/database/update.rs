//! Taking in what the logs and the hooks' spools have gained.
//!
//! A log is read again whole when it has changed, or when a newer reader than its row's has come.
//! Calls that a log has lost, and the rows of deleted logs, stay.

use std::{collections::HashMap, path::Path};

use anyhow::Result;
use octet_common::Home;
use octet_host::repository;
use octet_session::limits::spool;
use octet_transcript::bill::{Bill, READER_VERSION};

use super::{
    packed::{Packed, Reread},
    row::{Head, Kind, Row, UNCHECKED},
    scan,
    store::Store,
    walk::{self, Found},
};
use crate::{facts::Facts, root::Root};

pub fn logs(store: &mut Store, roots: &[Root]) -> Result<()> {
    let entries = &store.catalog.entries;
    let ids: HashMap<(&str, &str), usize> =
        entries.iter().zip(0..).map(|(it, id)| ((&*it.head.root, &*it.head.path), id)).collect();
    let mut logs = walk::find(store, roots)?;
    logs.retain_mut(|log| {
        log.row =
            ids.get(&(&*log.root.path.to_string_lossy(), &*log.path.to_string_lossy())).copied();
        let head = log.row.map(|id| &entries[id].head);
        head.is_none_or(|head| head.stamp != log.stamp || head.reader < READER_VERSION)
    });
    // A root may be named twice.
    logs.sort_by(|a, b| (&a.root.path, &a.path).cmp(&(&b.root.path, &b.path)));
    logs.dedup_by(|a, b| a.root.path == b.root.path && a.path == b.path);

    scan::read(logs, row_of, |batch| {
        store.change(|store| {
            for (log, mut row) in batch {
                if let Some(id) = log.row {
                    row = succeed(store.row(id)?, row, log)?;
                }
                store.put(log.row, row)?;
            }
            Ok(())
        })
    })
}

fn row_of(log: &Found, bill: Bill) -> Result<Row> {
    let head = Head {
        kind: Kind::Log,
        root: log.root.name(),
        path: log.path.display().to_string(),
        stamp: log.stamp.clone(),
        born: log.born.millis(),
        host: log.host,
        session: bill.session.clone(),
        parent: bill.origin.parent.clone(),
        is_subagent: bill.origin.is_subagent,
        project: bill.project.clone(),
        reader: READER_VERSION,
        repository: repository::top(Path::new(&bill.project))
            .and_then(repository::main_worktree)
            .and_then(|main| main.to_str().map(str::to_owned)),
    };
    Ok(Row { head, calls: Packed::of(&bill, log.born).bytes()?, facts: Facts::of(bill).text() })
}

/// A log's new row, with what must stay of the old one.
fn succeed(old: Row, new: Row, log: &Found) -> Result<Row> {
    let mut packed = Packed::read(&new.calls)?;
    let facts = old.read_facts().updated(new.read_facts(), packed.count() > 0).text();
    let (Row { head: old, calls, .. }, mut head) = (old, new.head);
    let reread = Reread {
        is_correction: match old.reader {
            // Where the row differs from the very file that it was made of, the row is wrong.
            UNCHECKED => old.stamp == log.stamp,
            reader => reader < READER_VERSION,
        },
        has_shrunk: walk::length_in(&old.stamp) > Some(log.length),
    };
    packed.succeed(Packed::read(&calls)?, reread);
    head.born = old.born;
    head.parent = head.parent.or(old.parent);
    head.repository = head.repository.or(old.repository);
    // A log that has been emptied no longer says whose it is.
    if head.project.is_empty() {
        head.session = old.session;
        head.is_subagent = old.is_subagent;
        head.project = old.project;
    }
    Ok(Row { head, calls: packed.bytes()?, facts })
}

/// The limit readings that no log has. Hooks spool them, and the ledger has a row for each month.
pub fn readings(store: &mut Store, home: &Home, roots: &[Root]) -> Result<()> {
    for root in roots {
        for (month, spool) in spool::months(home, &root.spelled) {
            take_in_month(store, root.name(), month, &spool)?;
        }
    }
    Ok(())
}

fn take_in_month(store: &mut Store, root: String, month: String, spool: &Path) -> Result<()> {
    let Some(stamp) = spool.metadata().ok().and_then(|file| walk::stamp(&file)) else {
        return Ok(());
    };
    let entries = &store.catalog.entries;
    let id = entries.iter().position(|it| it.head.path == month && it.head.root == root);
    if id.is_some_and(|id| entries[id].head.stamp == stamp) {
        return Ok(());
    }
    let Ok(spooled) = std::fs::read(spool) else { return Ok(()) };
    let old = id.map(|id| store.row(id)).transpose()?;
    let mut readings = old.map(|row| row.read_facts().limits).unwrap_or_default();
    readings.extend(spool::readings(&String::from_utf8_lossy(&spooled)));
    let head = Head { kind: Kind::Readings, root, path: month, stamp, ..Head::default() };
    store.change(|store| store.put(id, Row::of_readings(head, readings)?))
}
