//! Getting from the ledger's file, in whatever state it is, to a sound [`Store`].
//!
//! A new, migrated or repaired ledger is made in memory and then replaces the file in one step, so a
//! kill leaves the old file or the new. Where the file cannot be changed, a copy in memory takes its place.

use std::{
    fmt,
    fs::File,
    io::{Read, Seek, SeekFrom, Write},
    path::{Path, PathBuf},
    time::Duration,
};

use anyhow::{Context, Result, bail, ensure};
use octet_cli as cli;
use octet_common::{Timestamp, files};
use rusqlite::{Connection, ErrorCode, MAIN_DB};
use xxhash_rust::xxh3::xxh3_64;

use super::{
    SECONDS_A_DAY,
    pages::PAGE,
    recovery,
    store::{Damaged, Store, VERSION},
    update, walk,
};

/// How long another program's lock is waited for.
const PATIENCE: Duration = Duration::from_secs(2);
/// How often a file is copied again that has changed during the copy.
const MAX_COPIES: usize = 5;

type Work<'a, T> = &'a dyn Fn(&mut Store) -> Result<T>;

#[derive(Debug)]
struct Newer;

impl fmt::Display for Newer {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("it is from a newer Octet")
    }
}

/// `work` starts again if it meets damage, or cannot write.
pub fn with_store<T>(path: &Path, work: Work<T>) -> Result<T> {
    let outcome = match on_disk(path, work) {
        Err(error) if !error.is::<Newer>() => {
            // In a host's sandbox that is the usual state, and needs no word.
            if !is_read_only(&error) {
                let (path, cause) = (path.display(), error.root_cause());
                cli::note(&format!(
                    "{path} could not be updated, so a copy in memory was used: {cause}"
                ));
            }
            in_memory(path, work)
        }
        outcome => outcome,
    };
    outcome.with_context(|| format!("cannot use {}", path.display()))
}

fn on_disk<T>(path: &Path, work: Work<T>) -> Result<T> {
    let mut lock = files::lock(&lock_of(path), PATIENCE)?;
    if !path.try_exists()? {
        replace(path, &Store::file_of(Vec::new(), Vec::new())?)?;
    }
    let mut last_seal = String::new();
    let is_sealed = lock.read_to_string(&mut last_seal).is_ok() && last_seal == seal(path);
    let connect = || Connection::open(path);

    let outcome = match attempt(connect()?, is_sealed, work) {
        Ok(Attempt::Done(outcome)) => outcome,
        Ok(Attempt::Migrated(file)) => {
            replace(path, &file)?;
            work(&mut open(connect()?)?)?
        }
        Err(error) if is_damage(&error) || has_bad_header(path, &error) => {
            work(&mut repaired(path)?)?
        }
        Err(error) => return Err(error),
    };
    let new_seal = seal(path);
    if new_seal != last_seal {
        // Without it, the next run only checks the file once more.
        let _ = lock.set_len(0).and(lock.rewind()).and(lock.write_all(new_seal.as_bytes()));
    }
    Ok(outcome)
}

fn in_memory<T>(path: &Path, work: Work<T>) -> Result<T> {
    let file = match path.exists() {
        true => snapshot(path)?,
        false => Store::file_of(Vec::new(), Vec::new())?,
    };
    let is_sealed = std::fs::read_to_string(lock_of(path)).is_ok_and(|last| last == seal(path));
    let sound = match connect_to(&file).and_then(|db| attempt(db, is_sealed, work)) {
        Ok(Attempt::Done(outcome)) => return Ok(outcome),
        Ok(Attempt::Migrated(file)) => file,
        Err(error) if error.is::<Newer>() => return Err(error),
        Err(_) => {
            let recovered = recovery::salvaged(&file)?;
            cli::note(&format!(
                "{} is damaged, and will be repaired once it can be written. This run used what is \
                 sound in it, and the transcripts.\n{}",
                path.display(),
                recovered.losses.trim_end()
            ));
            recovered.file
        }
    };
    work(&mut open(connect_to(&sound)?)?)
}

enum Attempt<T> {
    Done(T),
    /// It was of an older version, and this is the file to use in its place.
    Migrated(Vec<u8>),
}

fn attempt<T>(db: Connection, is_sealed: bool, work: Work<T>) -> Result<Attempt<T>> {
    db.busy_timeout(PATIENCE)?;
    match db.pragma_query_value(None, "user_version", |row| row.get::<_, i32>(0))? {
        VERSION => {}
        old @ (1 | 2) => return Ok(Attempt::Migrated(recovery::migrated(&db, old)?)),
        ..=0 => bail!(Damaged),
        // One flipped bit has made it seem newer, if all else is as this version writes it.
        other if (other ^ VERSION).count_ones() == 1 => {
            ensure!(open(db).and_then(|store| store.check()).is_ok(), Newer);
            bail!(Damaged)
        }
        _ => bail!(Newer),
    }
    let mut store = open(db)?;
    if !is_sealed {
        store.check()?;
    }
    work(&mut store).map(Attempt::Done)
}

fn open(db: Connection) -> Result<Store> {
    db.busy_timeout(PATIENCE)?;
    Store::open(db)
}

fn connect_to(file: &[u8]) -> Result<Connection> {
    ensure!(!file.is_empty(), Damaged);
    let mut db = Connection::open_in_memory()?;
    db.deserialize_read_exact(MAIN_DB, file, file.len(), false)?;
    Ok(db)
}

/// A run checks only what it reads, and leaves this in the lock file. The whole file is checked
/// when it no longer fits: after anything else has written to the file, and once a day.
fn seal(path: &Path) -> String {
    format!("{} {}", Timestamp::now().unix() / SECONDS_A_DAY, stamp(path).unwrap_or_default())
}

fn stamp(path: &Path) -> Option<String> {
    walk::stamp(&path.metadata().ok()?)
}

fn repaired(path: &Path) -> Result<Store> {
    let damaged = readable_bytes(path)?;
    let recovered = recovery::salvaged(&damaged)?;
    // Named by its bytes, so that a repair that was cut short makes no second copy.
    let archive = path.with_extension(format!("damaged-{:08x}.sqlite", xxh3_64(&damaged) as u32));
    files::replace(&archive, &damaged)?;
    replace(path, &recovered.file)?;
    cli::note(&format!(
        "The ledger was damaged. It has been rebuilt from its sound parts and the transcripts, and \
         the damaged file is kept as {}.\n{}",
        archive.display(),
        recovered.losses.trim_end()
    ));
    let mut store = open(Connection::open(path)?)?;
    update::logs(&mut store, &recovered.roots)?;
    Ok(store)
}

fn replace(path: &Path, file: &[u8]) -> Result<()> {
    // SQLite has undone what it could by now, and would apply what is left to the new file.
    let _ = std::fs::remove_file(journal_of(path));
    files::replace(path, file)
}

/// The file as its last whole transaction left it, without waiting for any lock.
fn snapshot(path: &Path) -> Result<Vec<u8>> {
    for _ in 0..MAX_COPIES {
        let before = stamp(path);
        let file = readable_bytes(path)?;
        let journal = std::fs::read(journal_of(path)).ok();
        if stamp(path) == before {
            return Ok(journal.and_then(|it| rolled_back(&file, &it).ok()).unwrap_or(file));
        }
    }
    bail!("another program keeps changing it")
}

/// SQLite undoes an unfinished transaction only in a file that it can write.
fn rolled_back(file: &[u8], journal: &[u8]) -> Result<Vec<u8>> {
    let folder = tempfile::tempdir()?;
    let copy = folder.path().join("ledger.sqlite");
    files::append(&copy, file)?;
    files::append(&journal_of(&copy), journal)?;
    Connection::open(&copy)?.pragma_query_value(None, "user_version", |_| Ok(()))?;
    Ok(std::fs::read(copy)?)
}

/// A block that the disk cannot give is zeroes.
fn readable_bytes(path: &Path) -> Result<Vec<u8>> {
    let mut file = File::open(path)?;
    let mut bytes = vec![0; file.metadata()?.len().try_into()?];
    if file.read_exact(&mut bytes).is_err() {
        for (block, start) in bytes.chunks_mut(PAGE).zip((0..).step_by(PAGE)) {
            file.seek(SeekFrom::Start(start))?;
            file.read_exact(block).unwrap_or_else(|_| block.fill(0));
        }
    }
    Ok(bytes)
}

fn lock_of(path: &Path) -> PathBuf {
    path.with_extension("lock")
}

fn journal_of(path: &Path) -> PathBuf {
    path.with_extension("sqlite-journal")
}

fn sqlite_code(error: &anyhow::Error) -> Option<ErrorCode> {
    error.downcast_ref().and_then(rusqlite::Error::sqlite_error_code)
}

/// A full disk, a lock or a lack of rights says nothing about what is in the file.
fn is_damage(error: &anyhow::Error) -> bool {
    match sqlite_code(error) {
        // The last is for a table or a column that is missing.
        Some(code) => {
            matches!(
                code,
                ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase | ErrorCode::Unknown
            )
        }
        None => {
            error.is::<Damaged>() || error.is::<rusqlite::Error>() || error.is::<postcard::Error>()
        }
    }
}

/// SQLite takes a file for read-only if its header asks for a writer that does not exist.
fn has_bad_header(path: &Path, error: &anyhow::Error) -> bool {
    const WRITE_VERSION: usize = 18;
    sqlite_code(error) == Some(ErrorCode::ReadOnly)
        && readable_bytes(path).is_ok_and(|file| file.get(WRITE_VERSION) > Some(&2))
}

fn is_read_only(error: &anyhow::Error) -> bool {
    files::is_refusal(error)
        || matches!(sqlite_code(error), Some(ErrorCode::ReadOnly | ErrorCode::CannotOpen))
}
