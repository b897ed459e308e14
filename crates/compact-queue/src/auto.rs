//! The automatic rule, applied to a live session.

use anyhow::Result;
use octet_pricing::compaction::{self, Balance, Context, Guess};
use octet_session::compaction::Queue;
use octet_transcript::{Depth, Reading};

use crate::subject::Subject;

/// No host's first request is smaller.
const LEAST_FLOOR: u64 = 10_000;
/// A larger one holds a long paste or a fork's history, which a compaction does remove.
const MOST_FLOOR: u64 = 50_000;

/// What compacting now would cost and save, going by the smallest floor that is known.
fn estimate(subject: &Subject, reading: &Reading, floor: Option<u64>) -> Option<Balance> {
    let context = Context {
        tokens: reading.tokens.filter(|_| !reading.compacted)?,
        floor: floor.unwrap_or_default().max(LEAST_FLOOR),
        life: reading.cache_life.unwrap_or_default(),
        like: reading.usage,
    };
    compaction::balance(&subject.price(reading)?, &context, &Guess::USUAL)
}

/// As [`estimate`], with the floor looked up. It is kept, so that the next estimate is close.
pub fn balance(subject: &Subject, reading: &Reading) -> Result<Option<Balance>> {
    let first = subject.log()?.map(|log| log.first_prompt()).transpose()?.flatten();
    let first = first.map(|size| size.min(MOST_FLOOR));
    // If a compaction has just left much, so would the next.
    let left = subject.read(Depth::Recent)?.restarted_at;
    let floor = first.max(left.map(|size| size.saturating_sub(Guess::USUAL.summary)));
    subject.edit(|queue| queue.floor = first)?;
    Ok(estimate(subject, reading, floor))
}

/// The balance, if it is in favour.
pub fn pays(subject: &Subject, queue: &Queue, reading: &Reading) -> Result<Option<Balance>> {
    if !estimate(subject, reading, queue.floor).is_some_and(|it| it.pays()) {
        return Ok(None);
    }
    Ok(balance(subject, reading)?.filter(Balance::pays))
}
