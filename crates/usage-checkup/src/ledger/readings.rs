//! The limit readings that no log has. Hooks spool them, and the ledger keeps them for each month.

use anyhow::Result;
use octet_common::Home;
use octet_session::limits::spool;
use octet_transcript::record::Limits;
use rusqlite::{Connection, OptionalExtension, TransactionBehavior::Immediate, params};

use super::{facts::without_repeats, scan};
use crate::roots::Root;

/// Takes in what has been spooled since the last time.
pub fn update(db: &mut Connection, home: &Home, root: &Root) -> Result<()> {
    for (month, path) in spool::months(home, &root.spelled) {
        let Some(stamp) = path.metadata().ok().and_then(|file| scan::stamp(&file)) else {
            continue;
        };
        let query = "SELECT 1 FROM readings WHERE root = ?1 AND month = ?2 AND stamp = ?3";
        if db.prepare_cached(query)?.exists([&root.name(), &month, &stamp])? {
            continue;
        }
        let Ok(spooled) = std::fs::read(&path) else { continue };
        let change = db.transaction_with_behavior(Immediate)?;
        let query = "SELECT limits FROM readings WHERE root = ?1 AND month = ?2";
        let stored = change.query_row(query, [&root.name(), &month], stored_in).optional()?;
        let mut readings = stored.unwrap_or_default();
        readings.extend(spool::readings(&String::from_utf8_lossy(&spooled)));
        let json = serde_json::to_string(&without_repeats(readings.iter()))?;
        change.execute(
            "INSERT OR REPLACE INTO readings VALUES (?1, ?2, ?3, ?4)",
            params![root.name(), month, stamp, json],
        )?;
        change.commit()?;
    }
    Ok(())
}

pub fn load(db: &Connection, root: &Root) -> Result<Vec<Limits>> {
    let mut query = db.prepare("SELECT limits FROM readings WHERE root = ?1")?;
    Ok(query.query_map([root.name()], stored_in)?.flatten().flatten().collect())
}

/// A row that cannot be read has none.
fn stored_in(row: &rusqlite::Row) -> rusqlite::Result<Vec<Limits>> {
    Ok(serde_json::from_slice(row.get_ref(0)?.as_bytes().unwrap_or_default()).unwrap_or_default())
}
