//! A percentage on the terminal, for a scan that takes a while.

use std::{
    io::{self, IsTerminal, Read, stderr},
    sync::{
        atomic::{AtomicU64, Ordering::Relaxed},
        mpsc::{self, RecvTimeoutError},
    },
    thread,
    time::Duration,
};

const TICK: Duration = Duration::from_millis(400);
const LONG_SCAN: u64 = 100 << 20;
const CLEAR_LINE: &str = "\r\x1b[K";

/// In bytes of the logs.
pub struct Progress {
    total: u64,
    done: AtomicU64,
}

impl Progress {
    pub fn new(total: u64) -> Progress {
        Progress { total, done: AtomicU64::new(0) }
    }

    /// What is read from it counts as done.
    pub fn watch(&self, file: impl Read) -> impl Read {
        Watched { file, done: &self.done }
    }

    /// A long scan has only its last quarter left.
    pub fn is_near_its_end(&self) -> bool {
        self.total > LONG_SCAN && self.done.load(Relaxed) > self.total / 4 * 3
    }

    /// It is gone from the screen when this returns.
    pub fn show_during<T>(&self, work: impl FnOnce() -> T) -> T {
        if self.total == 0 || !stderr().is_terminal() {
            return work();
        }
        thread::scope(|scope| {
            let (_working, end) = mpsc::channel::<()>();
            scope.spawn(move || {
                let mut is_shown = false;
                while end.recv_timeout(TICK) == Err(RecvTimeoutError::Timeout) {
                    let percent = (self.done.load(Relaxed) * 100 / self.total).min(100);
                    eprint!("{CLEAR_LINE}Reading transcripts: {percent}%");
                    is_shown = true;
                }
                if is_shown {
                    eprint!("{CLEAR_LINE}");
                }
            });
            work()
        })
    }
}

struct Watched<'a, R> {
    file: R,
    done: &'a AtomicU64,
}

impl<R: Read> Read for Watched<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.file.read(buffer).inspect(|bytes| _ = self.done.fetch_add(*bytes as u64, Relaxed))
    }
}
