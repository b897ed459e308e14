//! The automatic rule, applied to a live session.

use anyhow::Result;
use octet_policy::compaction::{self, Balance, Context, Guess};
use octet_pricing::Model;
use octet_session::{Session, compaction::Queue};
use octet_transcript::{Depth, Transcript};

use crate::queue;

/// What compacting now would cost and save.
fn estimate(session: &Session, model: &Model, floor: u64) -> Result<Option<Balance>> {
    let reading = session.reading()?;
    let Some(tokens) = reading.tokens.filter(|_| !reading.compacted) else { return Ok(None) };
    let life = reading.cache_life.unwrap_or_default();
    let context = Context { tokens, floor, life, like: reading.usage };
    Ok(compaction::balance(model, &context, &Guess::USUAL))
}

/// As [`estimate`], with the floor looked up. It is kept, so that the next estimate is close.
pub fn balance(session: &Session) -> Result<Option<Balance>> {
    let first = session.log()?.map_or(Ok(None), Transcript::first_prompt)?;
    if session.load::<Queue>().floor != first {
        queue::edit(session, |queue| queue.floor = first)?;
    }
    let floor = compaction::floor(first, session.read(Depth::Recent)?.restarted_at);
    estimate(session, &session.pricing()?.model(), floor)
}

/// The balance, if the saving is over `margin` times the cost.
pub fn pays(session: &Session, margin: f64) -> Result<Option<Balance>> {
    let pays = |balance: &Balance| balance.pays() && balance.saving >= balance.cost() * margin;
    let known_floor = compaction::floor(session.load::<Queue>().floor, None);
    // A service tier scales the cost and the saving alike, so the usual turn need not find it.
    let listed = session.prices().find(session.reading()?.model.as_deref().unwrap_or_default());
    if estimate(session, &listed.unwrap_or(Model::IN_TOKENS), known_floor)?.filter(pays).is_none() {
        return Ok(None);
    }
    Ok(balance(session)?.filter(pays))
}
