//! Reading logs on all cores.

use std::{
    cmp::Reverse,
    io::{self, ErrorKind},
    sync::{Mutex, mpsc},
    thread,
    time::{Duration, Instant},
};

use anyhow::Result;
use octet_cli as cli;
use octet_common::process::cores;
use octet_transcript::bill::Bill;
use serde::Serialize;

use super::{
    progress::Progress,
    row::Row,
    walk::{Found, stem},
};
use crate::masker::Masker;

/// What a run that is killed has to read again, at most.
const BATCH: Duration = Duration::from_secs(1);
/// A log is huge if it has more than one in so many of all bytes.
const HUGE_PART: u64 = 100;
/// So many may be read while a batch is written.
const WAITING_ROWS: usize = 256;

fn bill(log: &Found, progress: &Progress) -> io::Result<Bill> {
    let (file, name) = (fs_err::File::open(&log.path)?, stem(&log.path).unwrap_or_default());
    let file = progress.watch(file);
    if log.path.extension().is_some_and(|ending| ending == "zst") {
        Bill::read(log.host, name, zstd::Decoder::new(file)?)
    } else {
        Bill::read(log.host, name, file)
    }
}

/// The threads that read also pack, since a row is far smaller than a bill.
type RowOf = fn(&Found, Bill) -> Result<Row>;

/// What became of a log.
struct Reading<'a, 'root> {
    log: &'a Found<'root>,
    row: io::Result<Row>,
    work: Work,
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
    row_of: RowOf,
    mut store: impl FnMut(&mut dyn Iterator<Item = (&Found<'a>, Row)>) -> Result<()>,
) -> Result<()> {
    let total = logs.iter().map(|log| log.length).sum();
    put_in_order(&mut logs, total);
    let progress = Progress::new(total);
    let (mut work, mut left_out) = (Work::default(), Vec::new());
    let outcome = on_all_cores(&logs, row_of, &progress, |readings| {
        let readable = readings.into_iter().filter_map(|Reading { log, row, work: done }| {
            work.rows_parsed += done.rows_parsed;
            work.texts_masked += done.texts_masked;
            match &row {
                Ok(_) => {}
                Err(error) if error.kind() == ErrorKind::NotFound => {}
                Err(error) => left_out.push(format!("Left out {}: {error}", log.path.display())),
            }
            Some((log, row.ok()?))
        });
        let mut readable = readable.peekable();
        while readable.peek().is_some() {
            // A batch also ends shortly before the scan does, so that the disk works while the cores do.
            let (began, was_near_its_end) = (Instant::now(), progress.is_near_its_end());
            let is_open =
                || began.elapsed() < BATCH && progress.is_near_its_end() == was_near_its_end;
            store(&mut std::iter::from_fn(|| readable.next_if(|_| is_open())))?;
        }
        Ok(())
    });
    left_out.iter().for_each(|line| cli::note(line));
    if octet_common::env("OCTET_TEST_WORK").is_some() {
        cli::note(&serde_json::to_string(&work)?);
    }
    outcome
}

/// Huge logs come first, so that no core is left alone with one. The others go from small to large:
/// small ones make most of the rows, which can then be written while the rest is read.
fn put_in_order(logs: &mut [Found], total: u64) {
    logs.sort_by_key(|log| Reverse(log.length));
    let huge = logs.partition_point(|log| log.length > total / HUGE_PART);
    logs[huge..].reverse();
}

fn on_all_cores<'a, 'root>(
    logs: &'a [Found<'root>],
    row_of: RowOf,
    progress: &Progress,
    take: impl FnOnce(mpsc::Receiver<Reading<'a, 'root>>) -> Result<()>,
) -> Result<()> {
    let queue = Mutex::new(logs.iter());
    let read_some = |sender: mpsc::SyncSender<_>| {
        let mut masker = Masker::default();
        std::iter::from_fn(|| queue.lock().ok()?.next()).try_for_each(|log| {
            let mut work = Work::default();
            let row = bill(log, progress).and_then(|mut bill| {
                masker.mask(&mut bill.labels);
                work.rows_parsed = bill.rows_parsed;
                work.texts_masked = std::mem::take(&mut masker.texts_masked);
                row_of(log, bill).map_err(io::Error::other)
            });
            sender.send(Reading { log, row, work }).ok()
        })
    };
    thread::scope(|scope| {
        let (sender, readings) = mpsc::sync_channel(WAITING_ROWS);
        for sender in vec![sender; cores().min(logs.len())] {
            scope.spawn(move || read_some(sender));
        }
        progress.show_during(|| take(readings))
    })
}
