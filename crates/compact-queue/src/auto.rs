//! The automatic rule, applied to a live session.

use anyhow::Result;
use octet_policy::compaction::{self, Balance, Context, Guess};
use octet_session::compaction::Queue;
use octet_transcript::{Depth, Reading};

use crate::live_session::LiveSession;

/// What compacting now would cost and save.
fn estimate(session: &LiveSession, reading: &Reading, floor: u64) -> Option<Balance> {
    let context = Context {
        tokens: reading.tokens.filter(|_| !reading.compacted)?,
        floor,
        life: reading.cache_life.unwrap_or_default(),
        like: reading.usage,
    };
    compaction::balance(&session.pricing(reading).model(), &context, &Guess::USUAL)
}

/// As [`estimate`], with the floor looked up. It is kept, so that the next estimate is close.
pub fn balance(session: &LiveSession, reading: &Reading) -> Result<Option<Balance>> {
    let first = session.log()?.map(|log| log.first_prompt()).transpose()?.flatten();
    let floor = compaction::floor(first, session.read(Depth::Recent)?.restarted_at);
    session.edit(|queue| queue.floor = first)?;
    Ok(estimate(session, reading, floor))
}

/// The balance, if the saving is over `margin` times the cost.
pub fn pays(
    session: &LiveSession,
    queue: &Queue,
    reading: &Reading,
    margin: f64,
) -> Result<Option<Balance>> {
    let pays = |balance: &Balance| balance.pays() && balance.saving >= balance.cost() * margin;
    if !estimate(session, reading, compaction::floor(queue.floor, None)).is_some_and(|it| pays(&it))
    {
        return Ok(None);
    }
    Ok(balance(session, reading)?.filter(pays))
}
