//! The lines of a growing file, from either end, in bounded memory. A huge one comes abridged.

use std::{
    fs::File,
    io::{self, BufRead, BufReader, Read, Seek, SeekFrom},
    ops::Range,
};

use memchr::{memchr, memrchr};

use crate::abridge::{MAX_ROW, abridge};

/// A longer line is passed over. Even a row with a PDF in it twice stays below this.
const MAX_LINE: u64 = 96 << 20;
/// Two pages hold the newest response after most turns, and every further page costs a fault.
const FIRST_STEP: u64 = 8 << 10;
const LAST_STEP: u64 = 256 << 10;

/// Whether `line` has `text` in it. Much cheaper than parsing the line to find out.
pub(crate) fn mentions(line: &[u8], text: &str) -> bool {
    memchr::memmem::find(line, text.as_bytes()).is_some()
}

/// Where a fixed text starts. The search is set up once, which takes longer than a short one does.
macro_rules! place {
    ($line:expr, $text:literal) => {{
        static FINDER: std::sync::LazyLock<memchr::memmem::Finder> =
            std::sync::LazyLock::new(|| memchr::memmem::Finder::new($text));
        FINDER.find($line)
    }};
}

/// As [`mentions`], for any of some fixed texts.
macro_rules! has {
    ($line:expr, $($text:literal),+ $(,)?) => { ($($crate::lines::place!($line, $text).is_some())||+) };
}

/// What follows a fixed text.
macro_rules! after {
    ($line:expr, $text:literal) => {{
        let line: &[u8] = $line;
        $crate::lines::place!(line, $text).map(|start| &line[start + $text.len()..])
    }};
}

pub(crate) use {after, has, place};

/// Passes on every line of a stream whole, also a last one without its newline.
pub(crate) fn each_in(mut input: impl BufRead, mut each: impl FnMut(&[u8])) -> io::Result<()> {
    let mut long = Vec::new();
    loop {
        let held = input.fill_buf()?;
        let mut start = 0;
        for end in memchr::memchr_iter(b'\n', held) {
            each(&held[start..end]);
            start = end + 1;
        }
        input.consume(start);
        match read_long(&mut input, &mut long)? {
            0 => return Ok(()),
            MAX_LINE => drop(input.skip_until(b'\n')?),
            _ => each(&long),
        }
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

/// A row, or `None` for a line that is corrupt, half written or of another shape.
pub(crate) fn row<'a, T: serde::Deserialize<'a>>(line: &'a [u8]) -> Option<T> {
    serde_json::from_slice(content(line)).ok()
}

/// A line without a byte-order mark or the space around it.
pub(crate) fn content(line: &[u8]) -> &[u8] {
    line.strip_prefix(b"\xef\xbb\xbf").unwrap_or(line).trim_ascii()
}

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

#[cfg(test)]
mod tests {
    use std::io::Write;

    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { cases: 64, rng_seed: RngSeed::Fixed(8), ..Default::default() })]

        #[test]
        fn both_directions_give_the_lines_that_were_written(
            lengths in prop::collection::vec(prop_oneof![0..40usize, 8180..8200usize, 0..600_000usize], 0..12),
            finished: bool,
        ) {
            let mut lines: Vec<_> = lengths.iter().zip(b'a'..).map(|(&n, byte)| vec![byte; n]).collect();
            let mut text = lines.join(&b'\n');
            text.extend(finished.then_some(b'\n'));
            lines.retain(|line| !line.is_empty());
            let mut file = tempfile::tempfile()?;
            file.write_all(&text)?;

            let (mut backward, mut seen) = (Backward::new(&file, 0..text.len() as u64), Vec::new());
            while let Some((offset, line)) = backward.next()? {
                prop_assert!(text[offset as usize..].starts_with(line));
                seen.insert(0, line.to_vec());
            }
            seen.retain(|line| !line.is_empty());
            prop_assert!(seen == lines);

            let (mut forward, mut seen) = (Forward::new(&file, 0)?, Vec::new());
            while let Some(line) = forward.next()? {
                seen.push(line.trim_ascii_end().to_vec());
            }
            seen.retain(|line| !line.is_empty());
            prop_assert!(seen == lines);
            prop_assert_eq!(forward.offset as usize, memrchr(b'\n', &text).map_or(0, |at| at + 1));
        }
    }
}
