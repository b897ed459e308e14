//! A row of the ledger, and the checksums that tell whether it is still what was written.

use anyhow::Result;
use octet_host::Host;
use octet_transcript::record::Limits;
use rusqlite::types::{FromSql, ValueRef};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::packed::Packed;
use crate::facts::{self, Facts};

/// How many columns a row has, and how many of them come before those that version 2 had.
pub const COLUMNS: usize = 16;
const NEW_COLUMNS: usize = 3;

/// In place of a reader's version: the row is from a ledger that had no checksums.
pub const UNCHECKED: u32 = 0;

/// The ledger holds a variant's position.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub enum Kind {
    #[default]
    Log,
    /// The limit readings that hooks spooled in one month. The month stands in for a path.
    Readings,
}

/// Whose calls a row has. The order and types of the fields are part of the stored format.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Head {
    pub kind: Kind,
    pub root: String,
    pub path: String,
    /// The file's length and times when it was last read.
    pub stamp: String,
    /// When the file was created, in milliseconds since 1970.
    pub born: i64,
    pub host: Host,
    pub session: String,
    pub parent: Option<String>,
    pub is_subagent: bool,
    pub project: String,
    /// The version of the reader that made the row.
    pub reader: u32,
    /// The main working tree, if the project is a worktree.
    pub repository: Option<String>,
}

pub struct Row {
    pub head: Head,
    /// See [`super::packed`].
    pub calls: Vec<u8>,
    /// See [`crate::facts`].
    pub facts: Option<String>,
}

/// There are two, so that damage to a log's facts does not cost its calls. Their width is fixed, so
/// that the catalog keeps its length when a log grows.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Checksums {
    /// Of the head too.
    #[serde(with = "postcard::fixint::le")]
    pub calls: i64,
    #[serde(with = "postcard::fixint::le")]
    pub facts: i64,
}

impl Row {
    pub fn of_readings(head: Head, readings: Vec<Limits>) -> Result<Row> {
        let mut facts = Facts::default();
        facts.limits = facts::without_repeats(readings.iter());
        let facts = Some(serde_json::to_string(&facts)?);
        Ok(Row { head, calls: Packed::default().bytes()?, facts })
    }

    pub fn read_facts(&self) -> Facts {
        self.facts.as_deref().map(Facts::read).unwrap_or_default()
    }

    pub fn checksums(&self) -> Result<Checksums> {
        let head = xxh3_64(&postcard::to_stdvec(&self.head)?);
        Ok(Checksums {
            calls: xxh3_64_with_seed(&self.calls, head) as i64,
            facts: xxh3_64(self.facts.as_deref().unwrap_or_default().as_bytes()) as i64,
        })
    }

    /// The row, and the checksums that were stored with it.
    pub fn read(record: &[ValueRef]) -> Option<(Row, Checksums)> {
        let stored = Checksums { calls: column(record, 0)?, facts: column(record, 1)? };
        let mut row = Row::read_old(record.get(NEW_COLUMNS..)?)?;
        row.head.kind = *[Kind::Log, Kind::Readings].get(column::<usize>(record, 2)?)?;
        Some((row, stored))
    }

    /// From the columns of version 2, of which version 1 lacks the last three.
    pub fn read_old(record: &[ValueRef]) -> Option<Row> {
        let head = Head {
            kind: Kind::Log,
            root: column(record, 0)?,
            path: column(record, 1)?,
            stamp: column(record, 2)?,
            born: column(record, 3)?,
            host: column::<String>(record, 4)?.parse().ok()?,
            session: column(record, 5)?,
            parent: column(record, 6)?,
            is_subagent: column(record, 7)?,
            project: column(record, 8)?,
            reader: column(record, 10).unwrap_or(1),
            repository: column(record, 11),
        };
        Some(Row { head, calls: column(record, 9)?, facts: column(record, 12) })
    }
}

/// `None` if it is missing, or of another type.
pub fn column<T: FromSql>(record: &[ValueRef], position: usize) -> Option<T> {
    T::column_result(*record.get(position)?).ok()
}

/// All columns of a query's row.
pub fn record<'a>(row: &'a rusqlite::Row) -> Vec<ValueRef<'a>> {
    (0..).map_while(|position| row.get_ref(position).ok()).collect()
}
