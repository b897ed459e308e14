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
fn is_ready_within(time: Duration) -> bool {
    use rustix::event::{PollFd, PollFlags, poll};
    let mut input = [PollFd::from_borrowed_fd(rustix::stdio::stdin(), PollFlags::IN)];
    poll(&mut input, time.try_into().ok().as_ref()) != Ok(0)
}

#[cfg(unix)]
fn read_within(time: Duration, buffer: &mut [u8]) -> io::Result<usize> {
    if !is_ready_within(time) {
        return Err(io::ErrorKind::TimedOut.into());
    }
    // Past the buffer of `stdin()`, which poll could not see into.
    Ok(rustix::io::read(rustix::stdio::stdin(), buffer)?)
}

#[cfg(not(unix))]
fn read_within(_: Duration, buffer: &mut [u8]) -> io::Result<usize> {
    stdin().read(buffer)
}

/// How standard input starts.
pub enum Peeked {
    /// It has ended, or has stayed silent.
    Nothing,
    Byte(u8),
    /// Only reading would tell, as for a pipe on macOS.
    #[cfg_attr(not(unix), allow(dead_code))]
    Unknown,
}

/// Waits for the first byte, and leaves it for the next reader.
#[cfg(unix)]
pub fn peek(time: Duration) -> Peeked {
    if !is_ready_within(time) {
        return Peeked::Nothing;
    }
    let (input, mut byte) = (rustix::stdio::stdin(), [0]);
    // A file, a socket and a pipe each have a call of their own, which fails on the other two.
    let count = match rustix::fs::tell(input) {
        Ok(offset) => rustix::io::pread(input, &mut byte, offset),
        Err(_) => rustix::net::recv(input, &mut byte, rustix::net::RecvFlags::PEEK)
            .map(|(count, _)| count),
    };
    match count.ok().or_else(|| peek_pipe(&mut byte)) {
        Some(0) => Peeked::Nothing,
        Some(_) => Peeked::Byte(byte[0]),
        None => Peeked::Unknown,
    }
}

#[cfg(target_os = "linux")]
fn peek_pipe(byte: &mut [u8; 1]) -> Option<usize> {
    let (mut copy, writer) = io::pipe().ok()?;
    rustix::pipe::tee(stdin(), writer, 1, rustix::pipe::SpliceFlags::empty()).ok()?;
    copy.read(byte).ok()
}

#[cfg(all(unix, not(target_os = "linux")))]
fn peek_pipe(_: &mut [u8; 1]) -> Option<usize> {
    None
}

/// Waits for the first byte, and leaves it for this process's next read.
#[cfg(not(unix))]
pub fn peek(time: Duration) -> Peeked {
    let (sender, receiver) = std::sync::mpsc::channel();
    std::thread::spawn(move || {
        let first = stdin().lock().fill_buf().ok().and_then(|bytes| bytes.first().copied());
        sender.send(first)
    });
    receiver.recv_timeout(time).ok().flatten().map_or(Peeked::Nothing, Peeked::Byte)
}
