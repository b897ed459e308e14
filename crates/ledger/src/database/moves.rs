//! Following a host's folder that has moved, so that the calls of deleted logs stay in its reports.

use std::{
    collections::{BTreeMap, BTreeSet, btree_map::Entry},
    path::{MAIN_SEPARATOR_STR, Path},
};

use anyhow::Result;
use octet_common::files;

use super::{
    packed::Packed,
    row::{Kind, Row},
    store::{OwnRoot, Store},
};
use crate::root::Root;

/// A folder that is gone has moved to `root` if that has one of its logs, or if it was the host's own
/// and the host's own is now a folder that the ledger has never seen.
pub fn follow(store: &mut Store, root: &Root) -> Result<()> {
    if !root.path.exists() {
        return Ok(());
    }
    let (name, host) = (root.name(), root.hosts[0]);
    let own = store.catalog.own_roots.iter().filter(|own| own.host == host);
    let own = BTreeSet::from_iter(own.map(|own| &own.root));
    if own.contains(&name) && own.iter().all(|root| Path::new(root).exists() || **root == name) {
        return Ok(());
    }
    let is_new = !own.contains(&name);

    let mut paths_by_root = BTreeMap::<&String, Vec<&Path>>::new();
    let heads = store.catalog.entries.iter().map(|entry| &entry.head);
    for head in heads.filter(|head| head.kind == Kind::Log && head.host == host) {
        paths_by_root.entry(&head.root).or_default().push(Path::new(&head.path));
    }
    paths_by_root.retain(|old, paths| {
        // On Windows, version 1 of the ledger has `\\?\` before each path.
        let is_respelled = files::canonical(old).is_ok_and(|real| real == root.path);
        if **old == name || (Path::new(old).exists() && !is_respelled) {
            return false;
        }
        let mut inner = paths.iter().filter_map(|path| path.strip_prefix(old).ok());
        is_respelled
            || (is_new && own.contains(old))
            || inner.any(|inner| root.path.join(inner).is_file())
    });
    let moved = Vec::from_iter(paths_by_root.into_keys().cloned());
    if !is_new && moved.is_empty() {
        return Ok(());
    }

    store.change(|store| {
        let own_roots = &mut store.catalog.own_roots;
        let own = OwnRoot { root: name.clone(), host };
        own_roots.retain(|known| *known != own && !moved.contains(&known.root));
        own_roots.push(own);
        if moved.is_empty() { Ok(()) } else { move_rows(store, &moved, &name) }
    })
}

fn move_rows(store: &mut Store, from: &[String], to: &str) -> Result<()> {
    let mut rows: Vec<Row> =
        (0..store.catalog.entries.len()).map(|id| store.row(id)).collect::<Result<_>>()?;
    // A log may have been read again in its new place. That row comes first, and takes in the other.
    rows.sort_by_key(|row| from.contains(&row.head.root));
    let mut by_place = BTreeMap::new();
    for mut row in rows {
        let head = &mut row.head;
        if from.contains(&head.root) {
            if let Some(inner) = head.path.strip_prefix(&head.root) {
                head.path = format!("{to}{}", inner.replace('/', MAIN_SEPARATOR_STR));
            }
            to.clone_into(&mut head.root);
        }
        match by_place.entry((head.root.clone(), head.path.clone())) {
            Entry::Vacant(place) => _ = place.insert(row),
            Entry::Occupied(mut place) => take_in(place.get_mut(), row)?,
        }
    }
    store.replace_all(by_place.into_values().collect())
}

fn take_in(row: &mut Row, other: Row) -> Result<()> {
    match row.head.kind {
        Kind::Log => {
            let mut calls = Packed::read(&row.calls)?;
            calls.keep_also(Packed::read(&other.calls)?);
            row.calls = calls.bytes()?;
        }
        Kind::Readings => {
            let readings = [other.read_facts().limits, row.read_facts().limits].concat();
            *row = Row::of_readings(row.head.clone(), readings)?;
        }
    }
    Ok(())
}
