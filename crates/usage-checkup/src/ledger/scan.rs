//! Finding logs, and reading them on all cores.

use std::{
    io::{BufReader, ErrorKind, IsTerminal, stderr},
    path::{Path, PathBuf},
    sync::{Mutex, mpsc},
    thread,
    time::{Duration, Instant},
};

use anyhow::Result;
use octet_common::{Host, Timestamp, cli};
use octet_transcript::spend::{self, Spend};

const BUFFER: usize = 256 << 10;
/// What a run that is killed has to read again, at most.
const BATCH: Duration = Duration::from_secs(1);

/// A host's folder, or a single log.
pub struct Root {
    pub path: PathBuf,
    pub hosts: Vec<Host>,
}

impl Root {
    pub fn name(&self) -> String {
        self.path.display().to_string()
    }

    pub fn folders(&self) -> impl Iterator<Item = (Host, PathBuf)> {
        let all = [
            (Host::Claude, "projects"),
            (Host::Codex, "sessions"),
            (Host::Codex, "archived_sessions"),
        ];
        all.into_iter()
            .filter(|(host, _)| self.hosts.contains(host))
            .map(|(host, name)| (host, self.path.join(name)))
    }
}

pub struct Found<'a> {
    pub root: &'a Root,
    pub host: Host,
    pub path: PathBuf,
    pub stamp: String,
    pub born: Timestamp,
    length: u64,
}

/// Hosts move and delete logs while we look, so what cannot be listed is not there.
pub fn find(roots: &[Root]) -> Vec<Found<'_>> {
    let mut found = Vec::new();
    for root in roots {
        let mut paths = Vec::from_iter(root.folders().map(|(host, path)| (host, path, 0)));
        if root.path.is_file() {
            paths = [root.path.clone(), root.path.with_extension("")]
                .map(|path| (root.hosts[0], path, 0))
                .into();
        }
        while let Some((host, path, depth)) = paths.pop() {
            let Ok(file) = path.metadata() else { continue };
            // The depth ends a loop of links.
            if file.is_dir() && depth < 12 {
                paths.extend(
                    std::fs::read_dir(path)
                        .into_iter()
                        .flatten()
                        .flatten()
                        .map(|it| (host, it.path(), depth + 1)),
                );
            } else if let (true, Some(_), Ok(modified)) =
                (file.is_file(), stem(&path), file.modified())
            {
                let born = file.created().unwrap_or(modified);
                let nanos = |time: std::time::SystemTime| {
                    time.duration_since(std::time::UNIX_EPOCH).unwrap_or_default().as_nanos()
                };
                let stamp = format!("{} {} {}", file.len(), nanos(modified), changed(&file));
                found.push(Found {
                    root,
                    host,
                    path,
                    stamp,
                    born: born.into(),
                    length: file.len(),
                });
            }
        }
    }
    found
}

/// A rewrite shows here even if it keeps the length and puts the time back.
#[cfg(unix)]
fn changed(file: &std::fs::Metadata) -> i64 {
    use std::os::unix::fs::MetadataExt;
    file.ctime().wrapping_mul(1_000_000_000).wrapping_add(file.ctime_nsec())
}

#[cfg(not(unix))]
fn changed(_: &std::fs::Metadata) -> i64 {
    0
}

fn stem(path: &Path) -> Option<&str> {
    let name = path.file_name()?.to_str()?;
    [".jsonl", ".jsonl.zst", ".jsonl.record"].iter().find_map(|ending| name.strip_suffix(ending))
}

fn one(log: &Found) -> std::io::Result<Spend> {
    let (file, name) = (fs_err::File::open(&log.path)?, stem(&log.path).unwrap_or_default());
    match log.path.extension().is_some_and(|ending| ending == "zst") {
        true => {
            spend::read(log.host, name, BufReader::with_capacity(BUFFER, zstd::Decoder::new(file)?))
        }
        false => spend::read(log.host, name, BufReader::with_capacity(BUFFER, file)),
    }
}

/// Gives `store` the logs in batches, as they are read. One that cannot be is named and tried again next time.
pub fn read<'a>(
    mut logs: Vec<Found<'a>>,
    mut store: impl FnMut(&mut dyn Iterator<Item = (&Found<'a>, Spend)>) -> Result<()>,
) -> Result<()> {
    logs.sort_by_key(|log| std::cmp::Reverse(log.length));
    let (total, started, queue) =
        (logs.iter().map(|log| log.length).sum::<u64>(), Instant::now(), &Mutex::new(logs.iter()));
    thread::scope(|scope| {
        let (sender, results) = mpsc::sync_channel(64);
        for _ in 0..thread::available_parallelism().map_or(1, usize::from).min(logs.len()) {
            let sender = sender.clone();
            scope.spawn(move || {
                std::iter::from_fn(|| queue.lock().ok()?.next())
                    .try_for_each(|log| sender.send((log, one(log))).ok())
            });
        }
        drop(sender);
        let (mut done, mut shown) = (0, None);
        let readable = results.into_iter().filter_map(|(log, spend)| {
            done += log.length;
            let percent = Some(done * 100 / total.max(1));
            if percent != shown
                && started.elapsed() > Duration::from_millis(400)
                && stderr().is_terminal()
            {
                shown = percent;
                eprint!(
                    "\r\x1b[K{}",
                    if done < total {
                        format!("Reading transcripts: {}%", done * 100 / total)
                    } else {
                        String::new()
                    }
                );
            }
            let complain = |error: std::io::Error| {
                (error.kind() != ErrorKind::NotFound)
                    .then(|| cli::note(&format!("Left out {}: {error}", log.path.display())))
            };
            Some((log, spend.map_err(complain).ok()?))
        });
        let mut readable = readable.peekable();
        while readable.peek().is_some() {
            let began = Instant::now();
            store(&mut std::iter::from_fn(|| readable.next_if(|_| began.elapsed() < BATCH)))?;
        }
        Ok(())
    })
}
