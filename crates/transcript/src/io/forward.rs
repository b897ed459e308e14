//! Lines from an offset on, or from a stream.

use std::{
    fs::File,
    io::{self, BufRead, BufReader, Read, Seek, SeekFrom},
    ops::Range,
};

use memchr::memchr;

use super::abridge::{MAX_LINE, MAX_ROW, abridge};

/// How much of a stream is read at once.
const CHUNK: usize = 64 << 10;

/// Passes on every line of a stream whole and without its newline, also a last one that has none.
pub(crate) fn each_in(mut input: impl Read, mut each: impl FnMut(&[u8])) -> io::Result<()> {
    // The buffer starts with so many bytes of a line whose end has not come yet.
    let (mut buffer, mut held, mut is_too_long) = (Vec::new(), 0, false);
    loop {
        if held >= MAX_ROW {
            // Left to grow by itself, it would take up to twice the limit.
            buffer.reserve_exact(MAX_LINE as usize + CHUNK - buffer.len());
        }
        buffer.resize(buffer.len().max(held + CHUNK), 0);
        let filled = held + input.read(&mut buffer[held..][..CHUNK])?;
        let is_at_end = filled == held;
        let newlines = memchr::memchr_iter(b'\n', &buffer[held..filled]).map(|it| held + it);
        let mut start = 0;
        for end in newlines.chain((is_at_end && held > 0).then_some(held)) {
            if !std::mem::take(&mut is_too_long) {
                each(&buffer[start..end]);
            }
            start = end + 1;
        }
        if is_at_end {
            return Ok(());
        }
        if start > 0 {
            buffer.copy_within(start..filled, 0);
        }
        is_too_long |= (filled - start) as u64 >= MAX_LINE;
        held = if is_too_long { 0 } else { filled - start };
    }
}

/// Replaces `line` with the next one, or with the first [`MAX_LINE`] bytes of it.
fn read_long(input: &mut impl BufRead, line: &mut Vec<u8>) -> io::Result<u64> {
    line.clear();
    input.take(MAX_ROW as u64).read_until(b'\n', line)?;
    if line.len() == MAX_ROW && !line.ends_with(b"\n") {
        // Left to grow by itself, it would take up to twice the limit.
        line.reserve_exact(MAX_LINE as usize - MAX_ROW);
        input.take(MAX_LINE - MAX_ROW as u64).read_until(b'\n', line)?;
    }
    Ok(line.len() as u64)
}

/// Oldest line first.
pub(crate) struct Forward<'a> {
    reader: BufReader<&'a File>,
    /// How much of the reader's buffer the previous line still occupies.
    lent: usize,
    line: Vec<u8>,
    /// The end of the last whole line: where a later reading should start.
    pub offset: u64,
}

impl<'a> Forward<'a> {
    pub fn new(file: &'a File, offset: u64) -> io::Result<Forward<'a>> {
        Forward::over(file, offset, 0)
    }

    /// For about so many bytes. A hook pays for each page of the buffer, a long scan for each refill.
    pub fn over(mut file: &'a File, offset: u64, bytes: u64) -> io::Result<Forward<'a>> {
        file.seek(SeekFrom::Start(offset))?;
        Ok(Forward {
            reader: BufReader::with_capacity(
                (bytes / 16).clamp(16 << 10, 256 << 10) as usize,
                file,
            ),
            lent: 0,
            line: Vec::new(),
            offset,
        })
    }

    /// The last line may lack its newline, and then does not move [`Self::offset`].
    pub fn next(&mut self) -> io::Result<Option<&[u8]>> {
        Ok(self.next_placed()?.map(|(_, line)| line))
    }

    /// As [`Self::next`], with the bytes that it moved over.
    pub fn next_placed(&mut self) -> io::Result<Option<(Range<u64>, &[u8])>> {
        let start = self.offset;
        self.reader.consume(std::mem::take(&mut self.lent));
        if let Some(newline) = memchr(b'\n', self.reader.fill_buf()?) {
            self.lent = newline + 1;
            self.offset += self.lent as u64;
            return Ok(Some((start..self.offset, &self.reader.buffer()[..self.lent])));
        }
        let length = read_long(&mut self.reader, &mut self.line)?;
        if self.line.ends_with(b"\n") {
            self.offset += length;
        } else if length == MAX_LINE {
            self.offset += length + self.reader.skip_until(b'\n')? as u64;
            self.line.clear();
        }
        let kept = abridge(&mut self.line);
        self.line.truncate(kept);
        self.line.shrink_to(MAX_ROW);
        Ok((length > 0).then_some((start..self.offset, &self.line)))
    }
}
