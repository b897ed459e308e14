//! What requests were billed. Unlike the meter, this counts every pass and every side call.

use anyhow::Result;
use octet_common::{Host, Span, Timestamp};
use octet_pricing::{CacheLife, Usage};
use serde::{Deserialize, Serialize};

use crate::{Transcript, claude, codex, lines::has, meter::cache_lifetime};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Charge {
    pub id: Option<String>,
    /// Gateways reuse ids.
    pub id_is_unique: bool,
    pub at: Option<Timestamp>,
    pub model: String,
    pub usage: Usage,
    pub payer: Payer,
    /// It is a final answer, as far as the host says.
    pub ends_turn: bool,
    pub web_searches: u64,
    pub web_fetches: u64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Payer {
    #[default]
    Main,
    Subagent,
    Advisor,
    Compaction,
}

pub enum Item {
    Call(Charge),
    /// What a later row has added to a call that was passed on in an earlier reading.
    Rest(Charge),
    Compaction,
}

/// How far a live log has been billed.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Tab {
    pub offset: u64,
    rows: Rows,
    /// The latest response, unless it is finished.
    last: Vec<Charge>,
}

/// What earlier rows have said that later ones rely on.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Rows {
    pub model: String,
    /// Once Codex has written a record, its counts are only repeats.
    pub has_records: bool,
    pub total: Option<u64>,
    /// The latest response, if its usage is final. Its further rows need no reading.
    pub finished: Option<String>,
    /// Codex's records name their model.
    pub names_models: bool,
}

impl Tab {
    pub fn from(offset: u64, model: Option<&str>) -> Tab {
        let rows = Rows { model: model.unwrap_or_default().to_owned(), ..Rows::default() };
        Tab { offset, rows, last: Vec::new() }
    }
}

impl Charge {
    /// Whether two rows are about one response.
    pub fn is(&self, other: &Charge) -> bool {
        self.id.is_some()
            && self.id == other.id
            && (self.id_is_unique || self.usage.prompt() == other.usage.prompt())
    }
}

impl Transcript {
    /// Passes on each call since the tab's offset, once, and moves the tab on.
    pub fn charges(&self, tab: &mut Tab, mut each: impl FnMut(Item)) -> Result<()> {
        // The latest response, with its advisors, waits here for its further rows.
        let (mut held, mut billed) = (tab.last.clone(), tab.last.clone());
        let flush = |held: &[Charge], billed: &mut Vec<Charge>, each: &mut dyn FnMut(Item)| {
            for (index, charge) in held.iter().enumerate() {
                match billed.get(index) {
                    None => each(Item::Call(charge.clone())),
                    Some(old) if old == charge => {}
                    Some(old) => each(Item::Rest(Charge {
                        usage: charge.usage.less(&old.usage),
                        ..charge.clone()
                    })),
                }
            }
            *billed = held.to_vec();
        };
        let Tab { offset, rows, .. } = tab;
        self.each_line(*offset..u64::MAX, |place, line| {
            if place.is_empty() {
                return;
            }
            *offset = place.end;
            let new = match self.host() {
                Host::Claude => claude::charges::of(line, rows),
                Host::Codex => codex::charge(line, rows).into_iter().collect(),
            };
            match (new.first(), held.first()) {
                (Some(call), Some(old)) if call.is(old) => {
                    if call.usage.total() >= old.usage.total() {
                        held = new;
                    }
                }
                (Some(_), _) => {
                    flush(&held, &mut billed, &mut each);
                    (held, billed) = (new, Vec::new());
                }
                (None, _) if self.is_compaction(line) => {
                    flush(&held, &mut billed, &mut each);
                    each(Item::Compaction);
                }
                (None, _) => {}
            }
        })?;
        flush(&held, &mut billed, &mut each);
        tab.last = if tab.rows.finished.is_some() { Vec::new() } else { held };
        Ok(())
    }

    /// The offset of the row with which this turn begins, if that has been written.
    pub fn start_of_turn(&self, turn: Option<&str>) -> Result<Option<u64>> {
        let mut found = None;
        self.lines_back(|start, line| {
            let is_start = match self.host() {
                Host::Claude => claude::charges::is_prompt(line),
                Host::Codex => {
                    has!(line, "\"task_started\"")
                        && matches!(codex::kind(line).as_deref(), Some("task_started"))
                }
            };
            if is_start && turn.is_none_or(|turn| crate::lines::mentions(line, turn)) {
                found = Some(start);
            }
            !is_start
        })?;
        Ok(found)
    }
}

/// Why a call did not find its context in the cache.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Miss {
    Expired(Span),
    ModelSwitch,
    /// Something early in the request has changed, or the provider has dropped it.
    Other,
}

/// The last call of a conversation, against which the next is judged. A compaction resets it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Cached {
    at: Option<Timestamp>,
    model: String,
    tokens: u64,
    life: CacheLife,
}

impl Cached {
    /// Hosts cache in steps, so a little is always sent again.
    const NOISE: u64 = 4096;

    /// Takes the next call. If it missed the cache, returns by how many tokens and why.
    pub fn next(
        &mut self,
        host: Host,
        at: Option<Timestamp>,
        model: &str,
        usage: &Usage,
    ) -> Option<(u64, Miss)> {
        let could_hit = self.tokens.min(usage.prompt());
        let missed = could_hit.saturating_sub(usage.cache_read);
        let pause = at.zip(self.at).map(|(now, then)| now - then);
        let cause = match pause.filter(|pause| *pause > cache_lifetime(host, self.life)) {
            Some(pause) => Miss::Expired(pause),
            None if model != self.model => Miss::ModelSwitch,
            None => Miss::Other,
        };
        let life = usage.cache_life().unwrap_or(self.life);
        *self = Cached { at, model: model.to_owned(), tokens: usage.prompt(), life };
        (missed > Self::NOISE.max(could_hit / 20)).then_some((missed, cause))
    }
}
