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
/// What a pipe holds.
const FURTHER_READ: usize = 64 << 10;

/// What a host sends: all of it, or one byte more than `limit`, or what has come in time.
/// On Windows only the host's own timeout ends a silence.
pub fn from_host(limit: u64, expected: usize) -> Result<Vec<u8>> {
    let (mut input, started) = (Vec::with_capacity(expected), Instant::now());
    while input.len() as u64 <= limit
        && let Some(time) = PATIENCE.checked_sub(started.elapsed())
    {
        if input.len() == input.capacity() {
            input.reserve(FURTHER_READ);
        }
        match append_within(time, &mut input) {
            Ok(0) => break,
            Err(error) if error.kind() != io::ErrorKind::Interrupted => {
                return Err(error).context("cannot read standard input");
            }
            _ => {}
        }
    }
    input.truncate(limit as usize + 1);
    Ok(input)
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

#[cfg(unix)]
fn is_ready_within(time: Duration) -> bool {
    use rustix::event::{PollFd, PollFlags, poll};
    let mut input = [PollFd::from_borrowed_fd(rustix::stdio::stdin(), PollFlags::IN)];
    poll(&mut input, time.try_into().ok().as_ref()) != Ok(0)
}

/// Reads into the spare capacity, and so touches only the pages that it fills. A silence gives 0.
#[cfg(unix)]
fn append_within(time: Duration, input: &mut Vec<u8>) -> io::Result<usize> {
    if !is_ready_within(time) {
        return Ok(0);
    }
    // Past the buffer of `stdin()`, which poll could not see into.
    Ok(rustix::io::read(rustix::stdio::stdin(), rustix::buffer::spare_capacity(input))?)
}

#[cfg(not(unix))]
fn append_within(_: Duration, input: &mut Vec<u8>) -> io::Result<usize> {
    let mut stdin = stdin().lock();
    let held = stdin.fill_buf()?;
    let count = held.len();
    input.extend_from_slice(held);
    stdin.consume(count);
    Ok(count)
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
