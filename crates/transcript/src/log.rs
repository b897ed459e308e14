//! An open log, as records from either end.

use std::{
    fs::File,
    io,
    ops::{ControlFlow, Range},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use octet_host::Host;
use octet_pricing::Speed;
use serde::{Deserialize, Serialize};

use crate::{
    decoder::{self, Decoder},
    io::{Backward, Forward, Search, search},
    json,
    record::{Kinds, Record},
};

/// How far from the end a hook looks.
pub(crate) const MAX_TAIL: u64 = 128 << 20;
/// How many lines may come before the first that says whose log it is.
const MAX_PREAMBLE: usize = 200;

#[derive(Debug)]
pub struct Transcript {
    file: File,
    path: PathBuf,
    host: Host,
    /// The length when it was opened. Rows that come later are seen by [`Self::follow`] only.
    length: u64,
}

/// A place in a log, with what the rows before it have said. It can be saved, to go on later.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Cursor {
    offset: u64,
    decoder: Decoder,
}

impl Cursor {
    pub fn offset(&self) -> u64 {
        self.offset
    }

    /// For a cursor in the middle of a log, whose responses may not name their model and service tier.
    pub fn assuming(mut self, model: Option<&str>, speed: Speed) -> Cursor {
        self.decoder.assume_model(model.unwrap_or_default());
        self.decoder.assume_speed(speed);
        self
    }
}

impl Transcript {
    /// Opens a log. If the host is not given, the first rows tell.
    pub fn open(path: &Path, host: Option<Host>) -> Result<Transcript> {
        let mut log = Transcript::of(fs_err::File::open(path)?, host.unwrap_or_default())?;
        if host.is_none() {
            log.host = log.author()?;
        }
        Ok(log)
    }

    /// For a hook, which may run before the host has written a row, or in a session that keeps none.
    pub fn open_if_written(path: &Path, host: Host) -> Result<Option<Transcript>> {
        match fs_err::File::open(path) {
            Err(_) if !path.exists() => Ok(None),
            file => Transcript::of(file?, host).map(Some),
        }
    }

    fn of(file: fs_err::File, host: Host) -> Result<Transcript> {
        let metadata = file.metadata()?;
        let (file, path) = file.into_parts();
        ensure!(metadata.is_file(), "{} is not a file", path.display());
        let is_compressed = path.extension().is_some_and(|ending| ending == "zst");
        ensure!(!is_compressed, "{} is compressed; unpack a copy with `zstd -d`", path.display());
        Ok(Transcript { file, path, host, length: metadata.len() })
    }

    fn author(&self) -> Result<Host> {
        if let Some(host) = self.first_lines(decoder::author)? {
            return Ok(host);
        }
        // A log that has only just been created may hold half a row.
        let starts_like_a_row = self.first_lines(|line| {
            Some(json::trimmed(line))
                .filter(|text| !text.is_empty())
                .map(|text| text.starts_with(b"{\""))
        })?;
        ensure!(
            starts_like_a_row != Some(false),
            "{} is not a Claude Code or Codex transcript (JSON lines in UTF-8)",
            self.path.display()
        );
        Ok(Host::default())
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn host(&self) -> Host {
        self.host
    }

    pub fn length(&self) -> u64 {
        self.length
    }

    /// The log as it was when it had only this many bytes.
    pub fn cut_at(self, length: u64) -> Transcript {
        Transcript { length: length.min(self.length), ..self }
    }

    /// The same log with a position of its own, for another thread.
    pub fn reopen(&self) -> Result<Transcript> {
        Transcript::open(&self.path, Some(self.host))
    }

    pub fn cursor(&self, offset: u64) -> Cursor {
        Cursor { offset, decoder: self.decoder(offset == 0) }
    }

    pub(crate) fn decoder(&self, is_at_start: bool) -> Decoder {
        let name = self.path.file_stem().and_then(|name| name.to_str());
        Decoder::new(self.host, name.unwrap_or_default(), is_at_start)
    }

    /// Passes on the records from the cursor to the present end, and moves the cursor there.
    /// A last row that lacks its newline is passed on now and again next time.
    pub fn follow(
        &self,
        cursor: &mut Cursor,
        wanted: Kinds,
        each: impl FnMut(Record),
    ) -> Result<()> {
        self.follow_until(cursor, u64::MAX, wanted, each)
    }

    /// As [`Self::follow`], for the lines that start before `end`.
    pub(crate) fn follow_until(
        &self,
        cursor: &mut Cursor,
        end: u64,
        wanted: Kinds,
        mut each: impl FnMut(Record),
    ) -> Result<()> {
        let mut read = || {
            let bytes = end.min(self.length).saturating_sub(cursor.offset);
            let mut lines = Forward::over(&self.file, cursor.offset, bytes)?;
            while cursor.offset < end
                && let Some((place, line)) = lines.next_placed()?
            {
                if place.is_empty() {
                    cursor.decoder.clone().decode(line, wanted, &mut each);
                    break;
                }
                cursor.decoder.decode(line, wanted, &mut each);
                cursor.offset = place.end;
            }
            Ok(())
        };
        self.named(read())
    }

    /// Passes on each line that starts within `bytes`, with its offset.
    pub(crate) fn lines_within(
        &self,
        bytes: Range<u64>,
        mut each: impl FnMut(u64, &[u8]),
    ) -> Result<()> {
        let mut read = || {
            // From the byte before, which shows whether a line starts at the first.
            let mut lines =
                Forward::over(&self.file, bytes.start.saturating_sub(1), bytes.end - bytes.start)?;
            while lines.offset < bytes.end
                && let Some((place, line)) = lines.next_placed()?
            {
                if place.start >= bytes.start {
                    each(place.start, line);
                }
            }
            Ok(())
        };
        self.named(read())
    }

    /// Looks for a word in the lines from this offset on.
    pub(crate) fn search(&self, offset: u64, word: &str) -> Result<Search> {
        self.named(search(&self.file, offset, self.length.saturating_sub(offset), word))
    }

    /// The first thing that `find` makes of the records at the log's start.
    pub(crate) fn find_first<T>(
        &self,
        wanted: Kinds,
        mut find: impl FnMut(Record) -> Option<T>,
    ) -> Result<Option<T>> {
        let mut decoder = self.decoder(true);
        self.first_lines(|line| first_of(&mut decoder, line, wanted, &mut find))
    }

    /// The first thing that `find` makes of the records from the present end backwards, each with its
    /// line's offset. What a decoder takes from earlier rows, such as a request's time, is missing.
    pub(crate) fn find_last<T>(
        &self,
        wanted: Kinds,
        mut find: impl FnMut(u64, Record) -> Option<T>,
    ) -> Result<Option<T>> {
        let end = self.named(self.file.metadata())?.len();
        self.lines_back(end, |offset, line| {
            let found = first_of(&mut self.decoder(false), line, wanted, &mut |record| {
                find(offset, record)
            });
            found.map_or(ControlFlow::Continue(()), ControlFlow::Break)
        })
    }

    pub(crate) fn lines_back<T>(
        &self,
        end: u64,
        mut each: impl FnMut(u64, &[u8]) -> ControlFlow<T>,
    ) -> Result<Option<T>> {
        let mut lines = Backward::new(&self.file, end.saturating_sub(MAX_TAIL)..end);
        while let Some((offset, line)) = self.named(lines.next())? {
            if let ControlFlow::Break(found) = each(offset, line) {
                return Ok(Some(found));
            }
        }
        Ok(None)
    }

    fn first_lines<T>(&self, mut find: impl FnMut(&[u8]) -> Option<T>) -> Result<Option<T>> {
        let mut lines = self.named(Forward::new(&self.file, 0))?;
        for _ in 0..MAX_PREAMBLE {
            let Some(line) = self.named(lines.next())? else { break };
            if let Some(found) = find(line) {
                return Ok(Some(found));
            }
        }
        Ok(None)
    }

    fn named<T>(&self, result: io::Result<T>) -> Result<T> {
        result.with_context(|| format!("cannot read {}", self.path.display()))
    }
}

fn first_of<T>(
    decoder: &mut Decoder,
    line: &[u8],
    wanted: Kinds,
    find: &mut dyn FnMut(Record) -> Option<T>,
) -> Option<T> {
    let mut found = None;
    decoder.decode(line, wanted, &mut |record| {
        if found.is_none() {
            found = find(record);
        }
    });
    found
}
