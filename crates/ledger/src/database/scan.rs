//! Finding logs, and reading them on all cores.

use std::{
    fs::Metadata,
    io::{self, BufReader, ErrorKind, IsTerminal, stderr},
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

use crate::{facts, root::Root};

const BUFFER: usize = 256 << 10;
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

/// Hosts move and delete logs while we look, so what cannot be listed is not there.
pub fn find(roots: &[Root]) -> Vec<Found<'_>> {
    let mut found = Vec::new();
    for root in roots {
        for (host, place) in root.places() {
            visit(&place, place.metadata(), 0, &mut |path, file| {
                let Some(stamp) = stamp(file) else { return };
                let born = file.created().or(file.modified()).unwrap_or(UNIX_EPOCH).into();
                let (path, length) = (path.to_owned(), file.len());
                found.push(Found { root, host, path, stamp, born, length, row: None });
            });
        }
    }
    found
}

fn visit(
    path: &Path,
    file: io::Result<Metadata>,
    depth: u8,
    take: &mut dyn FnMut(&Path, &Metadata),
) {
    match file {
        Ok(link) if link.is_symlink() => visit(path, path.metadata(), depth, take),
        Ok(folder) if folder.is_dir() && depth < MAX_DEPTH => {
            // Asking the entry saves the system a walk down the whole path.
            for entry in std::fs::read_dir(path).into_iter().flatten().flatten() {
                visit(&entry.path(), entry.metadata(), depth + 1, take);
            }
        }
        Ok(file) if file.is_file() && stem(path).is_some() => take(path, &file),
        _ => {}
    }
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

fn bill(log: &Found) -> io::Result<Bill> {
    let (file, name) = (fs_err::File::open(&log.path)?, stem(&log.path).unwrap_or_default());
    let mut bill = if log.path.extension().is_some_and(|ending| ending == "zst") {
        Bill::read(log.host, name, BufReader::with_capacity(BUFFER, zstd::Decoder::new(file)?))?
    } else {
        Bill::read(log.host, name, BufReader::with_capacity(BUFFER, file))?
    };
    facts::mask(&mut bill.labels);
    Ok(bill)
}

/// Gives `store` the logs in batches, as they are read. One that cannot be is named and tried again next time.
pub fn read<'a>(
    mut logs: Vec<Found<'a>>,
    mut store: impl FnMut(&mut dyn Iterator<Item = (&Found<'a>, Bill)>) -> Result<()>,
) -> Result<()> {
    logs.sort_by_key(|log| std::cmp::Reverse(log.length));
    let mut progress = Progress::new(logs.iter().map(|log| log.length).sum());
    let queue = &Mutex::new(logs.iter());
    thread::scope(|scope| {
        let (sender, results) = mpsc::sync_channel(64);
        for _ in 0..thread::available_parallelism().map_or(1, usize::from).min(logs.len()) {
            let sender = sender.clone();
            let mut work = std::iter::from_fn(|| queue.lock().ok()?.next());
            scope.spawn(move || work.try_for_each(|log| sender.send((log, bill(log))).ok()));
        }
        drop(sender);

        let readable = results.into_iter().filter_map(|(log, bill)| {
            progress.add(log.length);
            if let Some(error) =
                bill.as_ref().err().filter(|error| error.kind() != ErrorKind::NotFound)
            {
                cli::note(&format!("Left out {}: {error}", log.path.display()));
            }
            Some((log, bill.ok()?))
        });
        let mut readable = readable.peekable();
        while readable.peek().is_some() {
            let began = Instant::now();
            store(&mut std::iter::from_fn(|| readable.next_if(|_| began.elapsed() < BATCH)))?;
        }
        Ok(())
    })
}

/// A percentage on the terminal, for a scan that takes a while.
struct Progress {
    started: Instant,
    total: u64,
    done: u64,
    shown: Option<u64>,
}

impl Progress {
    fn new(total: u64) -> Progress {
        Progress { started: Instant::now(), total, done: 0, shown: None }
    }

    fn add(&mut self, bytes: u64) {
        self.done += bytes;
        let percent = self.done * 100 / self.total.max(1);
        let is_slow = self.started.elapsed() > Duration::from_millis(400);
        if is_slow && self.shown.replace(percent) != Some(percent) && stderr().is_terminal() {
            let text = if self.done < self.total {
                format!("Reading transcripts: {percent}%")
            } else {
                String::new()
            };
            eprint!("\r\x1b[K{text}");
        }
    }
}
