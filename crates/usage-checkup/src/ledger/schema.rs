//! The ledger's tables, and the steps that bring an older ledger up to them.

use anyhow::{Result, ensure};
use rusqlite::{Connection, TransactionBehavior::Immediate};

/// Version N is what the first N steps leave. A step is never changed once it is released.
const STEPS: [&str; 2] = [
    "CREATE TABLE logs (
       root TEXT NOT NULL,
       path TEXT NOT NULL,
       stamp TEXT NOT NULL,    -- its length and times when it was last read
       born INTEGER NOT NULL,  -- milliseconds since 1970
       host TEXT NOT NULL,
       session TEXT NOT NULL,
       parent TEXT,
       is_subagent INTEGER NOT NULL,
       project TEXT NOT NULL,
       calls BLOB NOT NULL,    -- see packed.rs
       UNIQUE (root, path)
     );",
    // `reader` is the version of the reader that made the row. `repository` is the main working
    // tree of a project that is a worktree. See also facts.rs and readings.rs.
    "ALTER TABLE logs ADD COLUMN reader INTEGER NOT NULL DEFAULT 1;
     ALTER TABLE logs ADD COLUMN repository TEXT;
     ALTER TABLE logs ADD COLUMN facts TEXT;
     CREATE INDEX stamps ON logs (root, path, stamp, reader);
     CREATE TABLE own_roots (root TEXT PRIMARY KEY, host TEXT NOT NULL);
    CREATE TABLE readings (root TEXT, month TEXT, stamp TEXT, limits TEXT, UNIQUE (root, month));",
];

pub fn migrate(db: &mut Connection) -> Result<()> {
    let version =
        |db: &Connection| db.pragma_query_value(None, "user_version", |row| row.get::<_, usize>(0));
    if version(db)? < STEPS.len() {
        let migration = db.transaction_with_behavior(Immediate)?;
        // Another run may have come first.
        for (step, number) in STEPS.iter().zip(1..).skip(version(&migration)?) {
            migration.execute_batch(&format!("{step} PRAGMA user_version = {number};"))?;
        }
        migration.commit()?;
    }
    ensure!(version(db)? == STEPS.len(), "it is from a newer Octet");
    Ok(())
}
