//! Lines from the end of a file, which a hook reads only as far as it needs.

use std::{
    fs::File,
    io::{self, Read, Seek, SeekFrom},
    ops::Range,
};

use memchr::memrchr;

use super::abridge::{MAX_LINE, abridge};

/// Two pages hold the newest response after most turns, and every further page costs a fault.
const FIRST_STEP: u64 = 8 << 10;
const LAST_STEP: u64 = 256 << 10;

/// Newest line first.
pub(crate) struct Backward<'a> {
    file: &'a File,
    /// The bytes that have not been returned yet.
    left: Range<u64>,
    buffer: Vec<u8>,
    /// Where in the file `buffer` starts.
    start: u64,
    step: u64,
}

impl<'a> Backward<'a> {
    pub fn new(file: &'a File, bytes: Range<u64>) -> Backward<'a> {
        Backward { file, start: bytes.end, left: bytes, buffer: Vec::new(), step: FIRST_STEP }
    }

    /// A line without its newline, and its offset. The first is what follows the last newline.
    pub fn next(&mut self) -> io::Result<Option<(u64, &[u8])>> {
        while !self.left.is_empty() {
            let end = self.left.end;
            let start = self.line_start()?;
            self.left.end = start.saturating_sub(1);
            if end - start > MAX_LINE {
                continue;
            }
            if end > self.start + self.buffer.len() as u64 {
                self.load(start..end)?;
            }
            let line = &mut self.buffer[(start - self.start) as usize..(end - self.start) as usize];
            let length = abridge(line);
            return Ok(Some((start, &line[..length])));
        }
        Ok(None)
    }

    fn line_start(&mut self) -> io::Result<u64> {
        let mut end = self.left.end;
        let mut first_load = true;
        loop {
            let held = &self.buffer[..end.saturating_sub(self.start) as usize];
            if let Some(newline) = memrchr(b'\n', held) {
                return Ok(self.start + newline as u64 + 1);
            }
            if self.start <= self.left.start {
                return Ok(self.left.start);
            }
            // The first load takes in the line's end again, so most lines are then held whole.
            if !std::mem::take(&mut first_load) {
                end = self.start;
            }
            self.load(end.saturating_sub(self.step).max(self.left.start)..end)?;
            self.step = (self.step * 2).min(LAST_STEP);
        }
    }

    fn load(&mut self, bytes: Range<u64>) -> io::Result<()> {
        self.buffer.resize((bytes.end - bytes.start) as usize, 0);
        self.start = bytes.start;
        self.file.seek(SeekFrom::Start(bytes.start))?;
        self.file.read_exact(&mut self.buffer)
    }
}
