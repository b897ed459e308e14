//! What a lower threshold has saved.
//!
//! Under the old threshold, the compactions that the new one caused would not have happened. The context
//! would have kept all that they removed, less what was read again, until it reached the old threshold.

use octet_common::Tokens;
use octet_host::Model;
use octet_ledger::{Call, History, Name};
use octet_pricing::{CacheLife, Usage, canonical_id};
use octet_session::tuning::Tune;
use octet_transcript::Payer;

use super::{hindsight::Hindsight, hooks::Tally};
use crate::{
    assumptions::USUAL,
    setting::Setting,
    thread::{Step, Thread},
};

/// A host compacts just before the request that would pass its threshold, so the last one is below it.
const NEAR_THE_THRESHOLD: f64 = 0.8;
/// The share of the removed context that may come back as re-reads before the threshold counts as too low.
const TOO_MUCH_READ_AGAIN: f64 = 0.5;

/// The compactions that a tune's threshold has caused.
#[derive(Default)]
pub struct Compactions {
    /// The key of the first call after each.
    pub restarts: Vec<u64>,
    /// Their requests, and writing each new context to the cache.
    cost: f64,
    /// The part of that for requests which are in no log, as on older hosts.
    pub unlogged_cost: f64,
    /// How much more the calls would have cost without them, once they are paid for.
    net: f64,
    tokens_removed: u64,
    /// Tool results that came again unchanged after one of them.
    pub tokens_read_again: u64,
}

impl Compactions {
    pub fn of(hindsight: &Hindsight, first: &Tune) -> Compactions {
        let old_threshold = old_threshold(hindsight.history, first);
        let mut compactions = Compactions::default();
        for thread in &hindsight.threads.all {
            if has_users_threshold(hindsight, thread) {
                compactions.add_thread(hindsight, thread, old_threshold);
            }
        }
        compactions
    }

    /// `carried` is what their carry-overs have cost, which has a row of its own.
    pub fn tally(&self, carried: f64) -> Tally {
        let times = self.restarts.len() as u64;
        Tally { times, saved: self.net + self.cost + carried, added: self.cost }
    }

    pub fn too_much_is_read_again(&self) -> bool {
        self.tokens_read_again as f64 > self.tokens_removed as f64 * TOO_MUCH_READ_AGAIN
    }

    fn add_thread(&mut self, hindsight: &Hindsight, thread: &Thread, old_threshold: u64) {
        // What the old context would hold beyond the real one. It is negative once only the old has compacted.
        let mut surplus: i64 = 0;
        let mut follows_an_extra = false;
        for step in thread.steps.iter().filter(|step| step.half.is_some()) {
            let usage = step.call.usage;
            if let Some(before) =
                step.before.filter(|_| step.call.compacted).map(|call| call.usage.total())
            {
                follows_an_extra = is_extra(hindsight, thread, step, before, old_threshold);
                if follows_an_extra {
                    let removed = before.saturating_sub(usage.prompt());
                    surplus += removed as i64;
                    self.add_compaction(step, before, removed);
                } else {
                    surplus = 0;
                }
            }
            if follows_an_extra {
                let read_again = Tokens::in_bytes(step.call.read_again).0;
                self.tokens_read_again += read_again;
                surplus -= read_again as i64;
                // The old context had them cached.
                self.net -= step.cold_cost(read_again) - carrying(step, read_again as i64);
            }
            self.net += carrying(step, surplus);

            let old_size = usage.total().saturating_add_signed(surplus);
            if surplus > 0 && old_size >= old_threshold && step.next.is_some() {
                let left = thread.floor + USUAL.summary + USUAL.reread;
                self.net += compacting(step, old_size) + step.cold_cost(left);
                surplus = left as i64 - usage.total() as i64;
            }
        }
    }

    fn add_compaction(&mut self, step: &Step, before: u64, removed: u64) {
        let usage = step.call.usage;
        let without = step.cost(&Usage {
            cache_read: usage.prompt(),
            output: usage.output,
            ..usage.emptied()
        });
        let unlogged = if step.compaction_cost > 0.0 { 0.0 } else { compacting(step, before) };
        let cost = step.compaction_cost + unlogged + step.paid - without;
        self.restarts.push(step.call.key);
        self.tokens_removed += removed;
        self.unlogged_cost += unlogged;
        self.cost += cost;
        self.net -= cost;
    }
}

/// Whether a tune's threshold caused the compaction of so many tokens before this call.
fn is_extra(
    hindsight: &Hindsight,
    thread: &Thread,
    step: &Step,
    tokens: u64,
    old_threshold: u64,
) -> bool {
    let reaches = |size: u64| tokens as f64 >= size as f64 * NEAR_THE_THRESHOLD;
    let explains = |time| {
        threshold(hindsight.applied.at(time), step.model())
            .is_some_and(|size| reaches(size) && size < old_threshold)
    };
    // A session keeps the threshold with which it started, unless it is resumed. So where the two
    // differ, it counts only if the user's own threshold cannot have caused it.
    let is_explained = [hindsight.start_of(thread.steps[0].call), step.call.at].map(explains);
    let is_the_tunes = match is_explained {
        [true, true] => true,
        [false, false] => false,
        _ => !reaches(old_threshold),
    };
    is_the_tunes && !hindsight.hooks.restarts.contains_key(&step.call.key)
}

/// False where a project, an administrator or a variable decides when the host compacts.
fn has_users_threshold(hindsight: &Hindsight, thread: &Thread) -> bool {
    let (history, first) = (hindsight.history, thread.steps[0].call);
    let id = canonical_id(history.name(first.model));
    let place = hindsight.reach.places.of_session(history.session_of(history.log(first)));
    place.follows_users_threshold(&Model::largest(Some(&id)))
}

/// A model's own beats the general one.
fn threshold(in_force: &[Setting], model: Name) -> Option<u64> {
    let mut general = None;
    for setting in in_force {
        match *setting {
            Setting::ModelCompactsAt(name, size) if name == model => return Some(size),
            Setting::CompactAt(size) => general = Some(size),
            _ => {}
        }
    }
    general
}

/// The user's own setting, but no more than the largest context that they had before.
fn old_threshold(history: &History, tune: &Tune) -> u64 {
    let is_earlier = |call: &Call| {
        call.payer == Payer::Main && call.at < tune.at && history.log(call).host == tune.host
    };
    let sizes =
        history.calls_of_any_day().filter(|call| is_earlier(call)).map(|call| call.usage.total());
    sizes.max().into_iter().chain(tune.old_compact_at).min().unwrap_or_default()
}

/// What so many more tokens would have added to a call. A long prompt may reprice all of it.
fn carrying(step: &Step, tokens: i64) -> f64 {
    let mut usage = step.call.usage;
    let like_the_rest = match (step.miss, usage.cache_life()) {
        (None, _) => &mut usage.cache_read,
        (Some(_), None) => &mut usage.input,
        (Some(_), Some(CacheLife::Short)) => &mut usage.write_short,
        (Some(_), Some(CacheLife::Long)) => &mut usage.write_long,
    };
    *like_the_rest = like_the_rest.saturating_add_signed(tokens);
    step.cost(&usage) - step.paid
}

fn compacting(step: &Step, tokens: u64) -> f64 {
    step.cost(&Usage { cache_read: tokens, output: USUAL.summary, ..step.call.usage.emptied() })
}
