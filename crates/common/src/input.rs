//! Standard input, within bounds of size and time.

use std::{
    io::{self, BufRead, Read, stdin},
    time::{Duration, Instant},
};

use anyhow::{Context, Result, ensure};

/// Below the shortest timeout that a hook is registered with.
const PATIENCE: Duration = Duration::from_secs(3);
/// Far above any path, and any message to the MCP server.
const MAX_ITEM: u64 = 1 << 20;

/// What a host sends: all of it, or one byte more than `limit`, or what has come in time.
pub fn from_host(limit: u64, expected: usize) -> Result<Vec<u8>> {
    let mut input = Vec::with_capacity(expected);
    match Impatient(Instant::now()).take(limit + 1).read_to_end(&mut input) {
        Err(error) if error.kind() != io::ErrorKind::TimedOut => {
            Err(error).context("cannot read standard input")
        }
        _ => Ok(input),
    }
}

/// The items that `end` separates, without it.
pub fn items(end: u8) -> impl Iterator<Item = Result<Vec<u8>>> {
    let next = move || {
        let mut item = Vec::new();
        let length = stdin().lock().take(MAX_ITEM).read_until(end, &mut item)? as u64;
        let is_whole = item.pop_if(|last| *last == end).is_some() || length < MAX_ITEM;
        ensure!(is_whole, "a line on standard input is longer than 1 MB");
        Ok((length > 0).then_some(item))
    };
    std::iter::from_fn(move || next().transpose())
}

/// Standard input since a moment. On Windows only the host's own timeout ends a silence.
struct Impatient(Instant);

impl Read for Impatient {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let left = PATIENCE.checked_sub(self.0.elapsed()).ok_or(io::ErrorKind::TimedOut)?;
        read_within(left, buffer)
    }
}

#[cfg(unix)]
#[allow(unsafe_code)]
fn read_within(time: Duration, buffer: &mut [u8]) -> io::Result<usize> {
    let mut wait = libc::pollfd { fd: 0, events: libc::POLLIN, revents: 0 };
    // SAFETY: it points to one entry, which outlives the call.
    if unsafe { libc::poll(&mut wait, 1, time.as_millis() as i32) } == 0 {
        return Err(io::ErrorKind::TimedOut.into());
    }
    // Past the buffer of `stdin()`, which poll could not see into.
    // SAFETY: the length is the buffer's own.
    let count = unsafe { libc::read(0, buffer.as_mut_ptr().cast(), buffer.len()) };
    usize::try_from(count).map_err(|_| io::Error::last_os_error())
}

#[cfg(not(unix))]
fn read_within(_: Duration, buffer: &mut [u8]) -> io::Result<usize> {
    stdin().read(buffer)
}
