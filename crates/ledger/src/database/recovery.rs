//! A new file with all that is sound of one that is damaged, or of version 1 or 2.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::Path,
};

use anyhow::{Result, ensure};
use octet_common::text::{count, printable};
use octet_transcript::bill::READER_VERSION;
use rusqlite::{Connection, types::ValueRef};

use super::{
    packed::Packed,
    pages,
    row::{self, Head, Kind, Row, UNCHECKED, column},
    store::{self, Catalog, Damaged, Entry, OwnRoot, Store},
    walk,
};
use crate::{facts::Facts, root::Root};

/// How many columns the tables of versions 1 and 2 have, which tells their records apart.
const LOGS_1: usize = 10;
const LOGS_2: usize = 13;
const READINGS_2: usize = 4;
const OWN_ROOTS_2: usize = 2;

const MAX_LOSSES_NAMED: usize = 20;

pub struct Recovered {
    pub file: Vec<u8>,
    /// What is gone for good, in sentences for the user.
    pub losses: String,
    /// The roots that have lost a row or a part of one, and so must be read again.
    pub roots: Vec<Root>,
}

/// Rows by their root and path.
#[derive(Default)]
struct Rows(BTreeMap<(String, String), Row>);

impl Rows {
    /// Of a row's copies the fullest stays. One may lack its facts, or be an earlier one in a free page.
    fn add(&mut self, row: Row) {
        let fullness = |row: &Row| (row.calls.len(), row.facts.is_some());
        if self.get(&row.head).is_none_or(|known| fullness(known) < fullness(&row)) {
            self.0.insert((row.head.root.clone(), row.head.path.clone()), row);
        }
    }

    fn get(&self, head: &Head) -> Option<&Row> {
        self.0.get(&(head.root.clone(), head.path.clone()))
    }

    fn has_whole(&self, entry: &Entry) -> bool {
        self.get(&entry.head).and_then(|row| row.checksums().ok()) == Some(entry.checksums)
    }

    fn into_file(self, own_roots: Vec<OwnRoot>) -> Result<Vec<u8>> {
        Store::file_of(self.0.into_values().collect(), own_roots)
    }
}

/// What a ledger of version 1 or 2 has.
#[derive(Default)]
struct Old {
    rows: Rows,
    own_roots: Vec<OwnRoot>,
    /// The paths of the logs whose rows are not whole.
    damaged: Vec<String>,
    has_damage: bool,
}

impl Old {
    fn take(&mut self, record: &[ValueRef]) {
        let taken = match record.len() {
            LOGS_1 | LOGS_2 => self.take_log(record),
            READINGS_2 => self.take_readings(record),
            OWN_ROOTS_2 => self.take_own_root(record),
            _ => None,
        };
        self.has_damage |= taken.is_none();
    }

    fn take_log(&mut self, record: &[ValueRef]) -> Option<()> {
        let Some(mut row) = Row::read_old(record).filter(|row| Packed::is_whole(&row.calls)) else {
            self.damaged.extend(column::<String>(record, 1));
            return None;
        };
        if row.head.reader >= READER_VERSION {
            row.head.reader = UNCHECKED;
        }
        let has_sound_facts = row.facts.as_deref().is_none_or(Facts::is_whole);
        row.facts.take_if(|_| !has_sound_facts);
        self.rows.add(row);
        has_sound_facts.then_some(())
    }

    fn take_readings(&mut self, record: &[ValueRef]) -> Option<()> {
        let head = Head {
            kind: Kind::Readings,
            root: column(record, 0)?,
            path: column(record, 1)?,
            stamp: column(record, 2)?,
            ..Head::default()
        };
        let readings = serde_json::from_str(&column::<String>(record, 3)?).ok()?;
        self.rows.add(Row::of_readings(head, readings).ok()?);
        Some(())
    }

    fn take_own_root(&mut self, record: &[ValueRef]) -> Option<()> {
        let host = column::<String>(record, 1)?.parse().ok()?;
        self.own_roots.push(OwnRoot { root: column(record, 0)?, host });
        Some(())
    }
}

/// The file of version 3 for a sound one of version 1 or 2.
pub fn migrated(db: &Connection, version: i32) -> Result<Vec<u8>> {
    store::check_structure(db)?;
    let tables: &[&str] = if version == 1 { &["logs"] } else { &["logs", "readings", "own_roots"] };
    let mut old = Old::default();
    for table in tables {
        store::each_record(db, table, |record| old.take(record))?;
    }
    ensure!(!old.has_damage, Damaged);
    old.rows.into_file(old.own_roots)
}

/// The file of version 3 for a damaged one of any version.
pub fn salvaged(file: &[u8]) -> Result<Recovered> {
    let (mut rows, mut catalog, mut old) = (Rows::default(), None, Old::default());
    pages::each_record(file, |record| match record.len() {
        row::COLUMNS => sound_row(record).into_iter().for_each(|row| rows.add(row)),
        _ => match Catalog::read(record) {
            Some(found) => catalog = Some(found),
            None => old.take(record),
        },
    });

    if let Some(Catalog { entries, own_roots }) = catalog {
        let hurt = Vec::from_iter(entries.iter().filter(|entry| !rows.has_whole(entry)));
        let losses = hurt.iter().filter_map(|entry| loss(entry, rows.get(&entry.head).is_some()));
        let losses = match listed(losses.collect()) {
            none if none.is_empty() => "Nothing was lost.".to_owned(),
            some => some,
        };
        let roots = roots_of(hurt.iter().map(|entry| &entry.head));
        return Ok(Recovered { file: rows.into_file(own_roots)?, losses, roots });
    }
    if !rows.0.is_empty() {
        old = Old { rows, ..Old::default() };
    }
    let gone =
        old.damaged.iter().filter(|it| Path::new(it).is_absolute() && !Path::new(it).exists());
    let named = listed(gone.map(|path| format!("the calls of {path}")).collect());
    let kept = old.rows.0.values().filter(|row| row.head.kind == Kind::Log).count();
    let losses = format!(
        "It still had the calls of {}. It has no sound list of its contents, so other history of \
         deleted transcripts may be lost.\n{named}",
        count(kept as u64, "transcript")
    );
    let roots = roots_of(old.rows.0.values().map(|row| &row.head));
    Ok(Recovered { file: old.rows.into_file(old.own_roots)?, losses, roots })
}

fn roots_of<'a>(heads: impl Iterator<Item = &'a Head>) -> Vec<Root> {
    let logs = heads.filter(|head| head.kind == Kind::Log);
    let places = BTreeSet::from_iter(logs.map(|head| (&head.root, head.host)));
    places.into_iter().map(|(path, host)| Root::named(path.into(), vec![host])).collect()
}

/// A row whose facts are damaged keeps its calls, and its file will be read again.
fn sound_row(record: &[ValueRef]) -> Option<Row> {
    let (mut row, stored) = Row::read(record)?;
    let actual = row.checksums().ok().filter(|actual| actual.calls == stored.calls)?;
    if actual.facts != stored.facts {
        row.facts = None;
        row.head.stamp = walk::length_in(&row.head.stamp).unwrap_or_default().to_string();
    }
    Some(row)
}

/// What the transcript cannot give back of a row that is damaged.
fn loss(entry: &Entry, has_its_calls: bool) -> Option<String> {
    let Head { kind, root, path, stamp, .. } = &entry.head;
    if *kind == Kind::Readings {
        return Some(format!("limit readings of {path} for {root} that are over 30 days old"));
    }
    let length = Path::new(path).metadata().ok().map(|file| file.len());
    if length >= walk::length_in(stamp) && !entry.has_lost_calls {
        return None;
    }
    Some(match (has_its_calls, length) {
        (true, _) => format!("the title, labels and limit readings of {path}, but no call"),
        (false, Some(_)) => format!("the calls that {path} no longer has"),
        (false, None) => format!("{} of {path}", count(entry.calls as u64, "call")),
    })
}

fn listed(losses: Vec<String>) -> String {
    let named = losses.iter().take(MAX_LOSSES_NAMED);
    let mut lines = Vec::from_iter(named.map(|it| format!("Not recovered: {}.", printable(it))));
    if losses.len() > lines.len() {
        lines.push(format!("There are {} more such losses.", losses.len() - lines.len()));
    }
    lines.join("\n")
}
