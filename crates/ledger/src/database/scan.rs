//! Finding logs, and reading them on all cores.

use std::{
    fs::{DirEntry, Metadata},
    io::{self, BufReader, ErrorKind},
    path::{Path, PathBuf},
    sync::{Mutex, mpsc},
    thread,
    time::{Duration, Instant, UNIX_EPOCH},
};

use anyhow::Result;
use octet_cli as cli;
use octet_common::Timestamp;
use octet_host::Host;
use octet_transcript::bill::Bill;
use serde::Serialize;

use super::progress::Progress;
use crate::{masker::Masker, root::Root};

const BUFFER: u64 = 128 << 10;
/// More threads than this only wait for each other in the file system.
const MAX_WALKERS: usize = 4;
/// What a run that is killed has to read again, at most.
const BATCH: Duration = Duration::from_secs(1);
/// It ends a loop of links.
const MAX_DEPTH: u8 = 12;

pub struct Found<'a> {
    pub root: &'a Root,
    pub host: Host,
    pub path: PathBuf,
    /// Its length and times, which change whenever it does.
    pub stamp: String,
    pub born: Timestamp,
    pub length: u64,
    /// The id of its row, once that has been looked up.
    pub row: Option<usize>,
}

/// In no order. Hosts move and delete logs while we look, so what cannot be listed is not there.
pub fn find(roots: &[Root]) -> Vec<Found<'_>> {
    let mut found = Vec::new();
    for root in roots {
        for (host, place) in root.places() {
            found.extend(Walk { root, host }.of(place));
        }
    }
    found
}

#[derive(Clone, Copy)]
struct Walk<'a> {
    root: &'a Root,
    host: Host,
}

impl<'a> Walk<'a> {
    /// The threads share out the entries of the top folder.
    fn of(self, place: PathBuf) -> Vec<Found<'a>> {
        let Ok(entries) = place.read_dir() else {
            return Vec::from_iter(place.metadata().ok().and_then(|file| self.log(place, &file)));
        };
        let queue = Mutex::new(entries.flatten());
        let walk = || {
            let mut found = Vec::new();
            std::iter::from_fn(|| queue.lock().ok()?.next())
                .for_each(|entry| _ = self.visit(&entry, 1, &mut found));
            found
        };
        thread::scope(|scope| {
            let others = Vec::from_iter((1..cores().min(MAX_WALKERS)).map(|_| scope.spawn(walk)));
            let mut found = walk();
            for other in others {
                found.extend(other.join().expect("a panic ends the program"));
            }
            found
        })
    }

    fn visit(self, entry: &DirEntry, depth: u8, found: &mut Vec<Found<'a>>) -> io::Result<()> {
        let (path, kind) = (entry.path(), entry.file_type()?);
        let target = kind.is_symlink().then(|| path.metadata()).transpose()?;
        if target.as_ref().map_or(kind.is_dir(), Metadata::is_dir) {
            for inner in path.read_dir()?.flatten().take_while(|_| depth < MAX_DEPTH) {
                _ = self.visit(&inner, depth + 1, found);
            }
        } else if stem(&path).is_some() {
            // Asking the entry saves the system a walk down the whole path.
            let file = target.map_or_else(|| entry.metadata(), Ok)?;
            found.extend(self.log(path, &file));
        }
        Ok(())
    }

    fn log(self, path: PathBuf, file: &Metadata) -> Option<Found<'a>> {
        let Walk { root, host } = self;
        let stamp = stamp(file).filter(|_| file.is_file() && stem(&path).is_some())?;
        let born = file.created().or(file.modified()).unwrap_or(UNIX_EPOCH).into();
        Some(Found { root, host, path, stamp, born, length: file.len(), row: None })
    }
}

fn cores() -> usize {
    thread::available_parallelism().map_or(1, usize::from)
}

pub fn stamp(file: &Metadata) -> Option<String> {
    let nanos = file.modified().ok()?.duration_since(UNIX_EPOCH).unwrap_or_default().as_nanos();
    Some(format!("{} {nanos} {}", file.len(), changed(file)))
}

pub fn length_in(stamp: &str) -> Option<u64> {
    stamp.split(' ').next()?.parse().ok()
}

/// A rewrite shows here even if it keeps the length and puts the time back.
#[cfg(unix)]
fn changed(file: &Metadata) -> i64 {
    use std::os::unix::fs::MetadataExt;
    file.ctime().wrapping_mul(1_000_000_000).wrapping_add(file.ctime_nsec())
}

#[cfg(not(unix))]
fn changed(_: &Metadata) -> i64 {
    0
}

fn stem(path: &Path) -> Option<&str> {
    let name = path.file_name()?.to_str()?;
    [".jsonl", ".jsonl.zst", ".jsonl.record"].iter().find_map(|ending| name.strip_suffix(ending))
}

fn bill(log: &Found, progress: &Progress) -> io::Result<Bill> {
    let (file, name) = (fs_err::File::open(&log.path)?, stem(&log.path).unwrap_or_default());
    // A buffer is zeroed before its first use, and most logs are small.
    let (file, buffer) = (progress.watch(file), log.length.clamp(4 << 10, BUFFER) as usize);
    if log.path.extension().is_some_and(|ending| ending == "zst") {
        Bill::read(log.host, name, BufReader::with_capacity(buffer, zstd::Decoder::new(file)?))
    } else {
        Bill::read(log.host, name, BufReader::with_capacity(buffer, file))
    }
}

/// What became of a log.
struct Reading<'a, 'root> {
    log: &'a Found<'root>,
    bill: io::Result<Bill>,
    texts_masked: u64,
}

/// With `OCTET_TEST_WORK` set, a scan prints this, so that a test can hold it to a budget.
#[derive(Default, Serialize)]
struct Work {
    rows_parsed: u64,
    texts_masked: u64,
}

/// Gives `store` the logs in batches, as they are read. One that cannot be is named and tried again next time.
pub fn read<'a>(
    mut logs: Vec<Found<'a>>,
    mut store: impl FnMut(&mut dyn Iterator<Item = (&Found<'a>, Bill)>) -> Result<()>,
) -> Result<()> {
    logs.sort_by_key(|log| std::cmp::Reverse(log.length));
    let progress = Progress::new(logs.iter().map(|log| log.length).sum());
    let (mut work, mut left_out) = (Work::default(), Vec::new());
    let outcome = on_all_cores(&logs, &progress, |readings| {
        let readable = readings.into_iter().filter_map(|Reading { log, bill, texts_masked }| {
            work.texts_masked += texts_masked;
            match &bill {
                Ok(bill) => work.rows_parsed += bill.rows_parsed,
                Err(error) if error.kind() == ErrorKind::NotFound => {}
                Err(error) => left_out.push(format!("Left out {}: {error}", log.path.display())),
            }
            Some((log, bill.ok()?))
        });
        let mut readable = readable.peekable();
        while readable.peek().is_some() {
            let began = Instant::now();
            store(&mut std::iter::from_fn(|| readable.next_if(|_| began.elapsed() < BATCH)))?;
        }
        Ok(())
    });
    left_out.iter().for_each(|line| cli::note(line));
    if octet_common::env("OCTET_TEST_WORK").is_some() {
        cli::note(&serde_json::to_string(&work)?);
    }
    outcome
}

fn on_all_cores<'a, 'root>(
    logs: &'a [Found<'root>],
    progress: &Progress,
    take: impl FnOnce(mpsc::Receiver<Reading<'a, 'root>>) -> Result<()>,
) -> Result<()> {
    let queue = Mutex::new(logs.iter());
    let read_some = |sender: mpsc::SyncSender<_>| {
        let mut masker = Masker::default();
        std::iter::from_fn(|| queue.lock().ok()?.next()).try_for_each(|log| {
            let mut bill = bill(log, progress);
            bill.iter_mut().for_each(|bill| masker.mask(&mut bill.labels));
            let texts_masked = std::mem::take(&mut masker.texts_masked);
            sender.send(Reading { log, bill, texts_masked }).ok()
        })
    };
    thread::scope(|scope| {
        let (sender, readings) = mpsc::sync_channel(64);
        for sender in vec![sender; cores().min(logs.len())] {
            scope.spawn(move || read_some(sender));
        }
        progress.show_during(|| take(readings))
    })
}
