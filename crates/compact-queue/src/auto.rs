//! The automatic rule, applied to a live session.

use anyhow::Result;
use octet_pricing::compaction::{self, Balance, Context, Guess};
use octet_session::compaction::Queue;
use octet_transcript::{Depth, Reading};

use crate::subject::Subject;

/// What compacting now would cost and save.
fn estimate(subject: &Subject, reading: &Reading, floor: u64) -> Option<Balance> {
    let context = Context {
        tokens: reading.tokens.filter(|_| !reading.compacted)?,
        floor,
        life: reading.cache_life.unwrap_or_default(),
        like: reading.usage,
    };
    compaction::balance(&subject.price(reading)?, &context, &Guess::USUAL)
}

/// As [`estimate`], with the floor looked up. It is kept, so that the next estimate is close.
pub fn balance(subject: &Subject, reading: &Reading) -> Result<Option<Balance>> {
    let first = subject.log()?.map(|log| log.first_prompt()).transpose()?.flatten();
    let floor = compaction::floor(first, subject.read(Depth::Recent)?.restarted_at);
    subject.edit(|queue| queue.floor = first)?;
    Ok(estimate(subject, reading, floor))
}

/// The balance, if the saving is over `margin` times the cost.
pub fn pays(
    subject: &Subject,
    queue: &Queue,
    reading: &Reading,
    margin: f64,
) -> Result<Option<Balance>> {
    let pays = |balance: &Balance| balance.pays() && balance.saving >= balance.cost() * margin;
    if !estimate(subject, reading, compaction::floor(queue.floor, None)).is_some_and(|it| pays(&it))
    {
        return Ok(None);
    }
    Ok(balance(subject, reading)?.filter(pays))
}
