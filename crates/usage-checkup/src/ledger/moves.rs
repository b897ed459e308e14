//! Following a host's folder that has moved, so that the calls of deleted logs stay in its reports.

use std::{
    collections::HashSet,
    path::{MAIN_SEPARATOR_STR, Path},
};

use anyhow::Result;
use octet_common::files;
use rusqlite::{Connection, OptionalExtension, TransactionBehavior::Immediate, params};

use super::packed::Packed;
use crate::roots::Root;

/// A folder that is gone has moved to `root` if that has one of its logs, or if it was the host's own
/// and the host's own is now a folder that the ledger has never seen.
pub fn follow(db: &mut Connection, root: &Root) -> Result<()> {
    let (name, host) = (root.name(), root.hosts[0].id());
    let own: HashSet<String> =
        texts(db, "SELECT root FROM own_roots WHERE host = ?1", host)?.into_iter().collect();
    if own.contains(&name) && own.iter().all(|root| Path::new(root).exists() || *root == name) {
        return Ok(());
    }
    let is_new = !own.contains(&name) && root.path.exists();
    let mut moved = Vec::new();
    for old in texts(db, "SELECT DISTINCT root FROM logs WHERE host = ?1", host)? {
        // On Windows, version 1 of the ledger has `\\?\` before each path.
        let is_respelled = files::canonical(&old).is_ok_and(|real| real == root.path);
        if old == name || (Path::new(&old).exists() && !is_respelled) {
            continue;
        }
        let paths = texts(db, "SELECT path FROM logs WHERE root = ?1", &old)?;
        let mut inner = paths.iter().filter_map(|path| Path::new(path).strip_prefix(&old).ok());
        if is_respelled
            || (is_new && own.contains(&old))
            || inner.any(|inner| root.path.join(inner).is_file())
        {
            moved.push((old, paths));
        }
    }
    if !is_new && moved.is_empty() {
        return Ok(());
    }

    let change = db.transaction_with_behavior(Immediate)?;
    change.execute("INSERT OR IGNORE INTO own_roots VALUES (?1, ?2)", [&name, host])?;
    for (old, paths) in moved {
        change.execute("DELETE FROM own_roots WHERE root = ?1", [&old])?;
        change.execute("UPDATE OR IGNORE readings SET root = ?2 WHERE root = ?1", [&old, &name])?;
        for path in paths {
            let inner = path.strip_prefix(&old).unwrap_or(&path).replace('/', MAIN_SEPARATOR_STR);
            move_row(&change, [&old, &path], [&name, &format!("{name}{inner}")])?;
        }
    }
    Ok(change.commit()?)
}

/// Each is a root and a path. An earlier release may have read the log again in its new place.
fn move_row(db: &Connection, from: [&String; 2], to: [&String; 2]) -> Result<()> {
    let calls = |place| {
        let query = "SELECT calls FROM logs WHERE root = ?1 AND path = ?2";
        db.query_row(query, place, |row| {
            Ok(Packed::read(row.get_ref(0)?.as_bytes().unwrap_or_default()))
        })
        .optional()
    };
    match (calls(from)?, calls(to)?) {
        (Some(Ok(old)), Some(Ok(mut new))) => {
            new.keep_also(old);
            let update = "UPDATE logs SET calls = ?3 WHERE root = ?1 AND path = ?2";
            db.execute(update, params![to[0], to[1], new.bytes()?])?;
            db.execute("DELETE FROM logs WHERE root = ?1 AND path = ?2", from)?;
        }
        (Some(Err(_)), Some(Ok(_))) | (None, _) => {}
        _ => {
            let update =
                "UPDATE OR REPLACE logs SET root = ?3, path = ?4 WHERE root = ?1 AND path = ?2";
            db.execute(update, [from[0], from[1], to[0], to[1]])?;
        }
    }
    Ok(())
}

fn texts(db: &Connection, query: &str, parameter: &str) -> Result<Vec<String>> {
    let mut query = db.prepare(query)?;
    let rows = query.query_map([parameter], |row| row.get(0))?;
    Ok(rows.flatten().collect())
}
