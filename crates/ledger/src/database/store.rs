//! The tables of version 3. Whatever is read from them is checked first.
//!
//! SQLite notices neither a changed byte nor a row that is gone. So the catalog lists every row with
//! its checksums, has a checksum itself, and is written in the same transaction as the rows.

use std::{collections::HashMap, fmt};

use anyhow::{Result, ensure};
use octet_host::{Host, repository::Remote};
use rusqlite::{Connection, OptionalExtension, params, types::ValueRef};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::{
    packed::Packed,
    row::{self, Checksums, Head, Row, column},
};
use crate::facts::Outline;

pub const VERSION: i32 = 3;

/// Each has every row. A page holds parts of several rows, and for a deleted log there is no other
/// source, so one bad page must not be the end of them. Only a check or a recovery reads the spares.
const ROW_TABLES: [&str; 2] = ["logs", "spares"];

/// The text is part of the stored format. A row's `rowid` is its position in the catalog.
fn schema() -> [String; 3] {
    let [logs, spares] = ROW_TABLES.map(|table| {
        format!(
            "CREATE TABLE {table} (checksum INTEGER, facts_checksum INTEGER, kind INTEGER, \
             root TEXT, path TEXT, stamp TEXT, born INTEGER, host TEXT, session TEXT, parent TEXT, \
             is_subagent INTEGER, project TEXT, calls BLOB, reader INTEGER, repository TEXT, facts TEXT)"
        )
    });
    [logs, spares, "CREATE TABLE parts (name TEXT, checksum INTEGER, value BLOB)".to_owned()]
}

/// Every other part is derived from the rows or the folders, and may be dropped or change its form at any time.
const CATALOG: &str = "catalog";
const MAX_PARTS: usize = 16;

/// What was read is not what was written.
#[derive(Debug)]
pub struct Damaged;

impl fmt::Display for Damaged {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("it is damaged")
    }
}

#[derive(Default, Serialize, Deserialize)]
pub struct Catalog {
    pub entries: Vec<Entry>,
    /// The folders that have been a host's own.
    pub own_roots: Vec<OwnRoot>,
}

/// What is known of a row without reading it.
#[derive(Serialize, Deserialize)]
pub struct Entry {
    pub head: Head,
    pub checksums: Checksums,
    pub title: Option<String>,
    pub remote: Option<Remote>,
    pub calls: usize,
    /// It has calls that the log itself no longer has.
    pub has_lost_calls: bool,
    /// It has the host's own total for its session.
    pub has_totals: bool,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct OwnRoot {
    pub root: String,
    pub host: Host,
}

impl Catalog {
    /// `None` unless this is a sound record of the catalog.
    pub fn read(record: &[ValueRef]) -> Option<Catalog> {
        let value = sound_part(record).filter(|_| record[0].as_str() == Ok(CATALOG))?;
        postcard::from_bytes(value).ok()
    }
}

pub struct Store {
    db: Connection,
    pub catalog: Catalog,
    /// Since it was opened.
    pub has_changed: bool,
    /// The [`Packed::identities`] of the rows that it has written, by their ids.
    written: HashMap<usize, Vec<u64>>,
}

impl Store {
    pub fn open(db: Connection) -> Result<Store> {
        // No old copy of a row stays behind for a recovery to find, and only a commit changes the file.
        db.execute_batch("PRAGMA secure_delete = ON; PRAGMA cache_spill = OFF")?;
        // Hardly a page is read twice, and fresh memory takes longer than the read.
        db.execute_batch("PRAGMA cache_size = 32")?;
        let catalog = read_part(&db, CATALOG, |bytes| postcard::from_bytes(bytes))?;
        Ok(Store {
            db,
            catalog: catalog.ok_or_else(damaged)??,
            has_changed: false,
            written: HashMap::new(),
        })
    }

    /// The bytes of a new file that has these rows.
    pub fn file_of(rows: Vec<Row>, own_roots: Vec<OwnRoot>) -> Result<Vec<u8>> {
        let db = Connection::open_in_memory()?;
        db.execute_batch(&format!("PRAGMA user_version = {VERSION}; {}", schema().join(";")))?;
        let catalog = Catalog { entries: Vec::new(), own_roots };
        let mut store = Store { db, catalog, has_changed: false, written: HashMap::new() };
        store.put_part(CATALOG, &[])?;
        store.change(|store| store.replace_all(rows))?;
        Ok(store.db.serialize(rusqlite::MAIN_DB)?.to_vec())
    }

    /// Reads all of it.
    pub fn check(&self) -> Result<()> {
        check_structure(&self.db)?;
        let mut tables = Vec::new();
        each_record(&self.db, "sqlite_schema", |record| tables.push(column::<String>(record, 4)))?;
        ensure!(tables == schema().map(Some), Damaged);

        let mut are_parts_sound = true;
        each_record(&self.db, "parts", |record| are_parts_sound &= sound_part(record).is_some())?;
        ensure!(are_parts_sound, Damaged);
        for table in ROW_TABLES {
            let count = format!("SELECT count(*) FROM {table}");
            let rows: usize = self.db.query_row(&count, [], |row| row.get(0))?;
            ensure!(rows == self.catalog.entries.len(), Damaged);
            self.reading(|| (0..rows).try_for_each(|id| self.row_in(table, id).map(drop)))?;
        }
        Ok(())
    }

    /// Makes many reads in one transaction, which saves locking the file for each.
    pub fn reading<T>(&self, read: impl FnOnce() -> Result<T>) -> Result<T> {
        let _transaction = self.db.unchecked_transaction()?;
        read()
    }

    /// Makes changes to the rows and the catalog, all or none. After a failure the store is of no use.
    pub fn change(&mut self, change: impl FnOnce(&mut Store) -> Result<()>) -> Result<()> {
        self.db.execute_batch("BEGIN IMMEDIATE")?;
        change(self)?;
        self.has_changed = true;
        // Of a value that keeps its length, an update writes only the pages that differ.
        let catalog = postcard::to_stdvec(&self.catalog)?;
        self.db.execute(
            "UPDATE parts SET checksum = ?2, value = ?3 WHERE name = ?1",
            params![CATALOG, part_checksum(CATALOG.as_bytes(), &catalog), catalog],
        )?;
        Ok(self.db.execute_batch("COMMIT")?)
    }

    pub fn row(&self, id: usize) -> Result<Row> {
        self.row_in("logs", id)
    }

    /// The [`Packed::identities`] of a row. One that has just been written is not read back for them.
    pub fn identities(&self, id: usize) -> Result<Vec<u64>> {
        match self.written.get(&id) {
            Some(identities) => Ok(identities.clone()),
            None => Ok(Packed::read(&self.row(id)?.calls)?.identities()),
        }
    }

    fn row_in(&self, table: &str, id: usize) -> Result<Row> {
        let mut query =
            self.db.prepare_cached(&format!("SELECT * FROM {table} WHERE rowid = ?1"))?;
        let found = query.query_row([id], |it| Ok(Row::read(&row::record(it)))).optional()?;
        let (row, stored) = found.flatten().ok_or_else(damaged)?;
        let listed = self.catalog.entries[id].checksums;
        ensure!(stored == listed && row.checksums()? == listed, Damaged);
        Ok(row)
    }

    /// Replaces the row that has this id, or adds one. Only within a [`Store::change`].
    pub fn put(&mut self, id: Option<usize>, row: Row) -> Result<()> {
        let checksums = row.checksums()?;
        let Row { head, calls, facts } = row;
        let values = params![
            id.unwrap_or(self.catalog.entries.len()),
            checksums.calls,
            checksums.facts,
            head.kind as u8,
            head.root,
            head.path,
            head.stamp,
            head.born,
            head.host.id(),
            head.session,
            head.parent,
            head.is_subagent,
            head.project,
            calls,
            head.reader,
            head.repository,
            facts,
        ];
        for table in ROW_TABLES {
            let insert = format!(
                "INSERT OR REPLACE INTO {table} (rowid, checksum, facts_checksum, kind, root, path, stamp,
                   born, host, session, parent, is_subagent, project, calls, reader, repository, facts)
                 VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"
            );
            self.db.prepare_cached(&insert)?.execute(values)?;
        }

        let packed = Packed::read(&calls)?;
        self.written.insert(id.unwrap_or(self.catalog.entries.len()), packed.identities());
        let outline = facts.as_deref().map(Outline::read).unwrap_or_default();
        let entry = Entry {
            head,
            checksums,
            title: outline.labels.title,
            remote: outline.remote,
            calls: packed.count(),
            has_lost_calls: packed.has_lost_calls(),
            has_totals: !packed.totals.is_empty(),
        };
        match id {
            Some(id) => self.catalog.entries[id] = entry,
            None => self.catalog.entries.push(entry),
        }
        Ok(())
    }

    /// The rows get new ids, so all that was derived from them goes. Only within a [`Store::change`].
    pub fn replace_all(&mut self, rows: Vec<Row>) -> Result<()> {
        self.db.execute_batch("DELETE FROM logs; DELETE FROM spares")?;
        self.db.execute("DELETE FROM parts WHERE name != ?1", [CATALOG])?;
        self.catalog.entries.clear();
        rows.into_iter().try_for_each(|row| self.put(None, row))
    }

    /// What `read` makes of a part, if there is one of this name.
    pub fn part<T>(&self, name: &str, read: impl FnOnce(&[u8]) -> T) -> Result<Option<T>> {
        read_part(&self.db, name, read)
    }

    /// Stores derived parts, all or none. Those that were written longest ago make room.
    pub fn put_derived(&self, parts: &[(&str, &[u8])]) -> Result<()> {
        self.db.execute_batch("BEGIN IMMEDIATE")?;
        parts.iter().try_for_each(|(name, value)| self.put_part(name, value))?;
        self.db.execute(
            "DELETE FROM parts WHERE name != ?1
             AND rowid NOT IN (SELECT rowid FROM parts ORDER BY rowid DESC LIMIT ?2)",
            params![CATALOG, MAX_PARTS],
        )?;
        Ok(self.db.execute_batch("COMMIT")?)
    }

    fn put_part(&self, name: &str, value: &[u8]) -> Result<()> {
        self.db.execute("DELETE FROM parts WHERE name = ?1", [name])?;
        let checksum = part_checksum(name.as_bytes(), value);
        self.db.execute("INSERT INTO parts VALUES (?1, ?2, ?3)", params![name, checksum, value])?;
        Ok(())
    }
}

fn read_part<T>(db: &Connection, name: &str, read: impl FnOnce(&[u8]) -> T) -> Result<Option<T>> {
    let value = |it: &rusqlite::Row| Ok(sound_part(&row::record(it)).map(read));
    let found = db.query_row("SELECT * FROM parts WHERE name = ?1", [name], value);
    found.optional()?.map(|value| value.ok_or_else(damaged)).transpose()
}

fn damaged() -> anyhow::Error {
    anyhow::Error::msg(Damaged)
}

fn part_checksum(name: &[u8], value: &[u8]) -> i64 {
    xxh3_64_with_seed(value, xxh3_64(name)) as i64
}

fn sound_part<'a>(record: &[ValueRef<'a>]) -> Option<&'a [u8]> {
    let [ValueRef::Text(name), ValueRef::Integer(checksum), ValueRef::Blob(value)] = *record else {
        return None;
    };
    (part_checksum(name, value) == checksum).then_some(value)
}

/// SQLite's own check, of its pages and indexes.
pub fn check_structure(db: &Connection) -> Result<()> {
    let verdict: String = db.query_row("PRAGMA integrity_check(1)", [], |row| row.get(0))?;
    ensure!(verdict == "ok", Damaged);
    Ok(())
}

pub fn each_record(db: &Connection, table: &str, mut take: impl FnMut(&[ValueRef])) -> Result<()> {
    let mut query = db.prepare(&format!("SELECT * FROM {table}"))?;
    let mut rows = query.query([])?;
    while let Some(row) = rows.next()? {
        take(&row::record(row));
    }
    Ok(())
}
