//! Small questions that a log's first or last rows answer.

use std::{collections::BTreeSet, ops::ControlFlow, path::PathBuf};

use anyhow::Result;
use octet_common::{Span, Timestamp};

use crate::{
    decoder,
    io::Search,
    log::{MAX_TAIL, Transcript},
    record::{Kinds, Limit, Limits, Origin, Record, Turn},
};

/// A prompt that was queued longer ago is an earlier one.
const JUST_NOW: Span = Span::seconds(30);
/// A response without limits may follow one with them. An account that has none never shows any.
const MAX_WITHOUT_LIMITS: usize = 4;
/// So many readings of one model's own allowance are passed over for the account's.
const MAX_OTHER_LIMITS: usize = 200;

/// So much of a log's end stands for all of it.
const SAMPLE_BYTES: u64 = 2 << 20;

/// What the first rows say about a session.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Header {
    /// The folder that the session started in.
    pub project: Option<PathBuf>,
    pub origin: Origin,
}

/// A request that a limit has refused.
#[derive(Clone, Debug, PartialEq)]
pub struct Refusal {
    pub at: Option<Timestamp>,
    pub is_usage_limit: bool,
    /// The limit that was hit, if the log says.
    pub window: Option<Limit>,
}

impl Transcript {
    pub fn header(&self) -> Result<Header> {
        let mut origin = None;
        let header = self.find_first(Kinds::ORIGIN, |record| match record {
            Record::Origin(found) => {
                origin = Some(found);
                None
            }
            Record::Place(place) => {
                Some(Header { project: place.folder.map(PathBuf::from), origin: origin.take()? })
            }
            _ => None,
        })?;
        Ok(header.unwrap_or_default())
    }

    /// The kinds of row near the log's end that Octet does not understand.
    pub fn unknown_rows(&self) -> Result<BTreeSet<String>> {
        let (mut kinds, from) = (BTreeSet::new(), self.length().saturating_sub(SAMPLE_BYTES));
        self.lines_back(self.length(), |offset, line| {
            kinds.extend(decoder::unknown_kind(self.host(), line));
            if offset > from { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        })?;
        Ok(kinds)
    }

    /// The size of the first request, which is mostly what every request carries.
    pub fn first_prompt(&self) -> Result<Option<u64>> {
        self.find_first(Kinds::RESPONSES, |record| match record {
            Record::Response(response) => Some(response.context?.prompt()),
            _ => None,
        })
    }

    /// Whether a compaction follows `offset`, and the offset to ask from next time.
    pub fn compacted_since(&self, offset: u64) -> Result<(bool, u64)> {
        let offset = offset.max(self.length().saturating_sub(MAX_TAIL));
        let mut cursor = match self.search(offset, crate::format(self.host()).compaction_word())? {
            Search::Found(line) => self.cursor(line),
            Search::Missing(end) => return Ok((false, end)),
        };
        let mut found = false;
        self.follow(&mut cursor, Kinds::COMPACTIONS, |record| {
            found |= matches!(record, Record::Compaction(_))
        })?;
        Ok((found, cursor.offset()))
    }

    /// Whether the host has ended a turn for the sake of another since `offset`.
    pub fn replaced_a_turn_since(&self, offset: u64) -> Result<bool> {
        let mut found = false;
        self.follow(&mut self.cursor(offset), Kinds::TURNS, |record| {
            found |= record == Record::Turn(Turn::Replaced)
        })?;
        Ok(found)
    }

    /// The offset of the row with which this turn begins, if that has been written.
    pub fn start_of_turn(&self, turn: Option<&str>) -> Result<Option<u64>> {
        let newest = self.find_last(Kinds::TURNS, |offset, record| match record {
            Record::Turn(Turn::Started { id }) => {
                Some((turn.is_none() || id == turn).then_some(offset))
            }
            _ => None,
        })?;
        Ok(newest.flatten())
    }

    /// True for a scheduled task, a notification, or a headless turn. No host tells its hooks.
    pub fn prompt_is_automatic(&self, now: Timestamp) -> Result<bool> {
        let answer =
            self.find_last(Kinds::TURNS.and(Kinds::RESPONSES), |_, record| match record {
                Record::Turn(Turn::Queued { at }) => {
                    Some(Some(at.is_some_and(|at| now - at < JUST_NOW)))
                }
                Record::Turn(Turn::Triggered { by_user }) => Some(Some(!by_user)),
                Record::Response(response) if response.context.is_some() => Some(None),
                Record::ContextSize(_) => Some(None),
                _ => None,
            })?;
        answer.flatten().map_or_else(|| Ok(self.header()?.origin.is_headless), Ok)
    }

    /// Whether a hook has added a text with `mark` in it since the last compaction.
    pub fn still_has_added(&self, mark: &str) -> Result<bool> {
        let found =
            self.find_last(Kinds::ADDED.and(Kinds::COMPACTIONS), |_, record| match record {
                Record::Added(text) => text.contains(mark).then_some(true),
                Record::Compaction(_) => Some(false),
                _ => None,
            })?;
        Ok(found == Some(true))
    }

    /// Whether the latest turn in the log is this one. A host that writes late may not have got to it.
    pub fn has_reached(&self, turn: &str) -> Result<bool> {
        let latest = self.find_last(Kinds::TURNS, |_, record| match record {
            Record::Turn(Turn::Started { id }) => Some(id.is_none_or(|id| id == turn)),
            _ => None,
        })?;
        Ok(latest == Some(true))
    }

    /// The keys of the responses since the last compaction, which a forked subagent's log repeats.
    pub fn responses_in_context(&self) -> Result<BTreeSet<u64>> {
        let mut keys = BTreeSet::new();
        self.find_last(Kinds::RESPONSES.and(Kinds::COMPACTIONS), |_, record| {
            if let Record::Response(response) = &record {
                keys.insert(response.key);
            }
            matches!(record, Record::Compaction(_)).then_some(())
        })?;
        Ok(keys)
    }

    /// The refusal that the log ends on, if no response has come since.
    pub fn refusal(&self) -> Result<Option<Refusal>> {
        let wanted = Kinds::LIMITS.and(Kinds::RESPONSES);
        let found = self.find_last(wanted, |offset, record| match record {
            Record::LimitHit { at, is_usage_limit } => {
                Some(Some((offset, Refusal { at, is_usage_limit, window: None })))
            }
            Record::Response(response) if response.context.is_some() => Some(None),
            _ => None,
        })?;
        let Some((offset, mut refusal)) = found.flatten() else { return Ok(None) };
        let mut named = None;
        self.follow(&mut self.cursor(offset), wanted, |record| match record {
            Record::Limits(limits) if limits.is_refusal => {
                named = limits.windows.into_iter().next()
            }
            _ => {}
        })?;
        refusal.window = match (named, refusal.at) {
            (None, Some(at)) => Limits::refused(&self.limits()?, at).cloned(),
            (named, _) => named,
        };
        Ok(Some(refusal))
    }

    /// The reading that came with the newest response. This reads far less than [`Self::limits`].
    pub fn limits_with_newest_response(&self) -> Result<Option<Limits>> {
        let found = self.find_last(Kinds::LIMITS, |_, record| match record {
            Record::Limits(limits) => Some(Some(limits)),
            Record::ContextSize(_) | Record::Window(_) => Some(None),
            _ => None,
        })?;
        Ok(found.flatten())
    }

    /// The account's latest reading in the log, and each model's own since then, the newest first.
    pub fn limits(&self) -> Result<Vec<Limits>> {
        let (mut found, mut responses, mut readings) = (Vec::<Limits>::new(), 0, 0);
        self.find_last(Kinds::LIMITS.and(Kinds::RESPONSES), |_, record| {
            match record {
                Record::Limits(limits) => {
                    (responses, readings) = (0, readings + 1);
                    if found.iter().all(|newer| newer.scope() != limits.scope()) {
                        found.push(limits);
                    }
                }
                Record::Response(_) => responses += 1,
                _ => {}
            }
            let is_complete = found.last().is_some_and(|it| it.scope().is_account());
            // A response may take two rows.
            let is_too_far = responses > 2 * MAX_WITHOUT_LIMITS || readings > MAX_OTHER_LIMITS;
            (is_complete || is_too_far).then_some(())
        })?;
        Ok(found)
    }
}
