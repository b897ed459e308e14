//! An open log, and how much of it each question needs.

use std::{
    fs::File,
    io,
    ops::Range,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use octet_common::Host;

use crate::{
    Event, Header, Meter, Reading, claude, codex,
    lines::{Backward, Forward, content},
    meter::PACE_TURNS,
};

/// How far from the end a hook looks.
const MAX_TAIL: u64 = 128 << 20;
/// How many lines may come before the first that says whose log it is.
const MAX_PREAMBLE: usize = 200;

/// How much history a [`Reading`] rests on. Size, model and cache are right at every depth.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Depth {
    /// The newest response. The cost does not grow with the log.
    Latest,
    /// Enough turns for the pace.
    Recent,
    /// The whole log, for the number of turns and the peak.
    Whole,
}

#[derive(Debug)]
pub struct Transcript {
    file: File,
    path: PathBuf,
    host: Host,
    /// The length when it was opened. Rows that come later are seen by [`Self::follow`] only.
    length: u64,
    /// Whether it is a Claude Code subagent's own log.
    agent: bool,
}

impl Transcript {
    /// Opens a log. If the host is not given, the first rows tell.
    pub fn open(path: &Path, host: Option<Host>) -> Result<Transcript> {
        Transcript::of(fs_err::File::open(path)?.into_parts(), host)
    }

    fn of((file, path): (File, PathBuf), host: Option<Host>) -> Result<Transcript> {
        let metadata = file.metadata()?;
        ensure!(metadata.is_file(), "{} is not a file", path.display());
        let compressed = path.extension().is_some_and(|ending| ending == "zst");
        ensure!(!compressed, "{} is compressed; unpack a copy with `zstd -d`", path.display());
        let agent = claude::is_agent_log(&path);
        let mut log = Transcript {
            file,
            path,
            host: host.unwrap_or_default(),
            length: metadata.len(),
            agent,
        };
        if host.is_none() {
            match log.first(codex::wrote)? {
                Some(true) => log.host = Host::Codex,
                Some(false) => {}
                // A log that has only just been created may hold half a row.
                None => ensure!(
                    log.first(starts_like_a_row)? != Some(false),
                    "{} is not a Claude Code or Codex transcript (JSON lines in UTF-8)",
                    log.path.display()
                ),
            }
        }
        Ok(log)
    }

    /// For a hook, which may run before the host has written a row, or in a session that keeps none.
    pub fn open_if_written(path: &Path, host: Host) -> Result<Option<Transcript>> {
        match fs_err::File::open(path) {
            Err(_) if !path.exists() => Ok(None),
            file => Transcript::of(file?.into_parts(), Some(host)).map(Some),
        }
    }

    pub fn host(&self) -> Host {
        self.host
    }

    pub fn length(&self) -> u64 {
        self.length
    }

    pub fn header(&self) -> Result<Header> {
        let header = self.first(|line| match self.host {
            Host::Claude => claude::header(line, self.agent),
            Host::Codex => codex::header(line),
        })?;
        Ok(header.unwrap_or_default())
    }

    /// The size of the first request, which is mostly what every request carries.
    pub fn first_prompt(&self) -> Result<Option<u64>> {
        self.first(|line| match self.event(line)? {
            Event::Response(response) => Some(response.usage.prompt()),
            Event::Count(count) => Some(count.last?.prompt()),
            _ => None,
        })
    }

    pub fn read(&self, depth: Depth) -> Result<Reading> {
        let mut meter = Meter::new(self.host);
        if depth == Depth::Whole {
            self.follow(0, |event| meter.take(event))?;
        } else {
            let events = self.named(self.tail(depth))?;
            events.into_iter().rev().for_each(|event| meter.take(event));
        }
        Ok(meter.reading().clone())
    }

    /// Passes on every event from `offset` to the end, and returns the offset to go on from.
    /// A last row that lacks its newline is passed on now and again next time.
    pub fn follow(&self, offset: u64, mut each: impl FnMut(Event)) -> Result<u64> {
        let mut read = || {
            let mut lines = Forward::new(&self.file, offset)?;
            while let Some(line) = lines.next()? {
                self.event(line).map(&mut each);
            }
            Ok(lines.offset)
        };
        self.named(read())
    }

    /// Whether a compaction follows `offset`, and the offset to ask from next time.
    pub fn compacted_since(&self, offset: u64) -> Result<(bool, u64)> {
        let read = || {
            let mut lines =
                Forward::new(&self.file, offset.max(self.length.saturating_sub(MAX_TAIL)))?;
            let mut found = false;
            while let Some(line) = lines.next()? {
                found |= self.is_compaction(line);
            }
            Ok((found, lines.offset))
        };
        self.named(read())
    }

    /// The log as it was when it had only this many bytes.
    pub fn cut_at(self, length: u64) -> Transcript {
        Transcript { length: length.min(self.length), ..self }
    }

    pub(crate) fn is_agents(&self) -> bool {
        self.agent
    }

    /// The same log with a position of its own, for another thread.
    pub(crate) fn reopen(&self) -> Result<Transcript> {
        Transcript::open(&self.path, Some(self.host))
    }

    /// Passes on the lines that start within `bytes`, each with its place in the file.
    /// The place of an unfinished line is empty.
    pub(crate) fn each_line(
        &self,
        bytes: Range<u64>,
        mut each: impl FnMut(Range<u64>, &[u8]),
    ) -> Result<()> {
        let mut read = || {
            let mut lines = Forward::over(
                &self.file,
                bytes.start,
                bytes.end.min(self.length).saturating_sub(bytes.start),
            )?;
            while lines.offset < bytes.end
                && let Some((place, line)) = lines.next_placed()?
            {
                each(place, line);
            }
            Ok(())
        };
        self.named(read())
    }

    /// Passes on lines from the present end backwards, each with its offset, while `more` says so.
    pub(crate) fn lines_back(&self, mut more: impl FnMut(u64, &[u8]) -> bool) -> Result<()> {
        let mut read = || {
            let end = self.file.metadata()?.len();
            let mut lines = Backward::new(&self.file, end.saturating_sub(MAX_TAIL)..end);
            while lines.next()?.is_some_and(|(start, line)| more(start, line)) {}
            Ok(())
        };
        self.named(read())
    }

    pub(crate) fn event(&self, line: &[u8]) -> Option<Event> {
        match self.host {
            Host::Claude => claude::event(line, self.agent),
            Host::Codex => codex::event(line),
        }
    }

    /// The newest events, newest first, as far back as the meter needs them.
    fn tail(&self, depth: Depth) -> io::Result<Vec<Event>> {
        let mut lines =
            Backward::new(&self.file, self.length.saturating_sub(MAX_TAIL)..self.length);
        let (mut events, mut need) = (Vec::new(), Need::default());
        while let Some((_, line)) = lines.next()? {
            let Some(event) = self.event(line) else { continue };
            need.note(&event);
            events.push(event);
            if need.is_met(self.host, depth) {
                break;
            }
        }
        Ok(events)
    }

    fn first<T>(&self, find: impl Fn(&[u8]) -> Option<T>) -> Result<Option<T>> {
        let read = || {
            let mut lines = Forward::new(&self.file, 0)?;
            for _ in 0..MAX_PREAMBLE {
                let Some(line) = lines.next()? else { break };
                if let Some(found) = find(line) {
                    return Ok(Some(found));
                }
            }
            Ok(None)
        };
        self.named(read())
    }

    fn named<T>(&self, result: io::Result<T>) -> Result<T> {
        result.with_context(|| format!("cannot read {}", self.path.display()))
    }
}

/// `None` for a blank line.
fn starts_like_a_row(line: &[u8]) -> Option<bool> {
    Some(content(line)).filter(|text| !text.is_empty()).map(|text| text.starts_with(b"{\""))
}

/// What a backward reading has seen so far.
#[derive(Default)]
struct Need {
    responses: usize,
    /// Enough to tell one response from the next: its id and its prompt.
    response: Option<(Option<String>, u64)>,
    cache_known: bool,
    model_known: bool,
    compaction: bool,
    /// How many different running totals Codex has given, and the last one seen.
    totals: usize,
    total: Option<u64>,
    /// The size in Codex's newest count, and whether the newest record bears it out.
    counted: Option<u64>,
    confirmed: bool,
}

impl Need {
    fn note(&mut self, event: &Event) {
        match event {
            Event::Response(response) => {
                let usage = response.usage;
                self.confirmed |= self.responses == 0
                    && self.totals == 1
                    && !self.compaction
                    && self.counted == Some(usage.total());
                let this = Some((response.id.clone(), usage.prompt()));
                self.responses += usize::from(this != self.response);
                self.response = this;
                // A response that only read the cache does not say how long it lasts.
                self.cache_known |=
                    usage.write_short > 0 || usage.write_long > 0 || usage.cache_read == 0;
                self.model_known |= response.model.is_some();
            }
            Event::Count(count) => {
                self.totals += usize::from(self.total.replace(count.running_total) != self.total);
                self.counted = self.counted.or(count.size);
            }
            Event::Compaction { .. } => self.compaction = true,
            Event::Model(_) => self.model_known = true,
            Event::Window(_) => {}
        }
    }

    fn is_met(&self, host: Host, depth: Depth) -> bool {
        let turns = self.responses.max(self.totals);
        let latest = match host {
            Host::Claude => self.cache_known || turns > PACE_TURNS,
            // Only an earlier total shows that a count was a response and not a repeat.
            Host::Codex => self.model_known && (self.confirmed || self.totals > 1),
        };
        latest && (depth == Depth::Latest || self.compaction || turns > PACE_TURNS + 1)
    }
}
