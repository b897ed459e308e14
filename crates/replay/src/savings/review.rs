//! A tune in hindsight: the calls that followed it, against what the old settings would have cost.
//!
//! Under the old threshold, the compactions that the new one caused would not have happened. The context
//! would have kept all that they removed, less what was read again, until it reached the old threshold.

use octet_common::{Span, Timestamp, Tokens};
use octet_host::{Host, Model};
use octet_ledger::{
    Call, History,
    unit::{Unit, Weights},
};
use octet_pricing::{CacheLife, Usage, canonical_id};
use octet_session::tuning::{Levers, Tune};
use octet_transcript::Payer;
use serde::Serialize;

use crate::{
    assumptions::USUAL,
    places::Places,
    policies::Policy,
    simulation,
    thread::{Extent, Step, Thread, Threads},
};

/// A host compacts just before the request that would pass its threshold, so the last one is below it.
const NEAR_THE_THRESHOLD: f64 = 0.8;
/// The share of the removed context that may come back as re-reads before the threshold counts as too low.
const TOO_MUCH_READ_AGAIN: f64 = 0.5;
/// Fewer calls or less time than this is too little to judge by.
const MIN_CALLS: u64 = 100;
const MIN_TIME: Span = Span::days(1);

#[derive(Serialize)]
pub struct Review {
    pub host: Host,
    pub since: Timestamp,
    pub calls: u64,
    /// What the calls since have cost, and would have cost.
    #[serde(rename = "paid_usd")]
    pub paid: f64,
    #[serde(rename = "old_settings_usd")]
    pub would_have_paid: f64,
    pub extra_compactions: u64,
    /// Their requests, and writing each new context to the cache.
    #[serde(skip)]
    pub compaction_cost: f64,
    /// The key of the first call after each.
    #[serde(skip)]
    pub restarts: Vec<u64>,
    #[serde(skip)]
    tokens_removed: u64,
    /// Tool results that came again unchanged after one of them.
    pub tokens_read_again: u64,
    pub verdict: Verdict,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    TooEarly,
    Keep,
    Undo,
}

impl Review {
    /// `tunes` are one host's, oldest first. The first knows the user's own settings.
    pub fn of(history: &History, tunes: &[&Tune]) -> Option<Review> {
        let first = tunes.first()?;
        let places = Places::of(history, first.host).ok()?;
        let (host, extent) = (first.host, Extent { start: Some(first.at), ..Extent::WHOLE });
        let threads = Threads::of(history, host, Unit::Weighed(Weights::ListPrices), extent);
        let mut review = Review {
            host,
            since: first.at,
            calls: 0,
            paid: threads.paid.total(),
            would_have_paid: threads.paid.total(),
            extra_compactions: 0,
            compaction_cost: 0.0,
            restarts: Vec::new(),
            tokens_removed: 0,
            tokens_read_again: 0,
            verdict: Verdict::TooEarly,
        };
        let old_threshold = old_threshold(history, first);
        for thread in &threads.all {
            let in_force = if has_users_threshold(history, &places, thread) { tunes } else { &[] };
            review.add_thread(history, thread, in_force, old_threshold);
        }
        if tunes.iter().any(|tune| tune.levers.cache_ttl.is_some()) {
            let with_short_cache =
                simulation::run(&threads, &[Policy::Cache(CacheLife::Short)], &USUAL);
            review.would_have_paid -= with_short_cache.saved.total();
        }
        review.verdict = review.judge(Timestamp::now());
        Some(review)
    }

    fn add_thread(
        &mut self,
        history: &History,
        thread: &Thread,
        tunes: &[&Tune],
        old_threshold: u64,
    ) {
        // What the old context would hold beyond the real one. It is negative once only the old has compacted.
        let mut surplus: i64 = 0;
        let mut follows_an_extra = false;
        for step in thread.steps.iter().filter(|step| step.half.is_some()) {
            let usage = step.call.usage;
            let mut old_cost = None;
            self.calls += 1;
            if let Some(before) =
                step.before.filter(|_| step.call.compacted).map(|call| call.usage.total())
            {
                let model = canonical_id(history.name(step.model()));
                let mut in_force = tunes.iter().rev().filter(|tune| tune.at <= step.call.at);
                let threshold = in_force.find_map(|tune| threshold(&tune.levers, &model));
                follows_an_extra = threshold.is_some_and(|size| {
                    before as f64 >= size as f64 * NEAR_THE_THRESHOLD && size < old_threshold
                });
                if follows_an_extra {
                    let removed = before.saturating_sub(usage.prompt());
                    surplus += removed as i64;
                    old_cost = Some(self.add_compaction(step, before, removed));
                } else {
                    surplus = 0;
                }
            }
            if follows_an_extra {
                let read_again = Tokens::in_bytes(step.call.read_again).0;
                self.tokens_read_again += read_again;
                surplus -= read_again as i64;
                // The old context had them cached.
                self.would_have_paid -= cold(step, read_again) - carrying(step, read_again as i64);
            }
            self.would_have_paid +=
                old_cost.unwrap_or(step.paid) - step.paid + carrying(step, surplus);

            let old_size = usage.total().saturating_add_signed(surplus);
            if surplus > 0 && old_size >= old_threshold && step.next.is_some() {
                let left = thread.floor + USUAL.summary + USUAL.reread;
                self.would_have_paid += compacting(step, old_size) + cold(step, left);
                surplus = left as i64 - usage.total() as i64;
            }
        }
    }

    /// Counts a compaction that the tune caused. Returns what the call after it would have cost without.
    fn add_compaction(&mut self, step: &Step, before: u64, removed: u64) -> f64 {
        let usage = step.call.usage;
        let without = step.cost(&Usage {
            cache_read: usage.prompt(),
            output: usage.output,
            ..usage.emptied()
        });
        // Older hosts do not log the compaction's own request.
        let is_logged = step.compaction_cost > 0.0;
        let request = if is_logged { step.compaction_cost } else { compacting(step, before) };
        if is_logged {
            self.would_have_paid -= request;
        } else {
            self.paid += request;
        }
        self.extra_compactions += 1;
        self.restarts.push(step.call.key);
        self.tokens_removed += removed;
        self.compaction_cost += request + step.paid - without;
        without
    }

    pub fn saved(&self) -> f64 {
        self.would_have_paid - self.paid
    }

    pub fn reads_too_much_again(&self) -> bool {
        self.tokens_read_again as f64 > self.tokens_removed as f64 * TOO_MUCH_READ_AGAIN
    }

    fn judge(&self, now: Timestamp) -> Verdict {
        if self.calls < MIN_CALLS || now - self.since < MIN_TIME {
            Verdict::TooEarly
        } else if self.saved() < 0.0 || self.reads_too_much_again() {
            Verdict::Undo
        } else {
            Verdict::Keep
        }
    }
}

/// False where a project, an administrator or a variable decides when the host compacts.
fn has_users_threshold(history: &History, places: &Places, thread: &Thread) -> bool {
    let first = &thread.steps[0];
    let id = canonical_id(history.name(first.model()));
    let place = places.of_session(history.session_of(history.log(first.call)));
    place.follows_users_threshold(&Model::largest(Some(&id)))
}

/// The automatic rule's compactions are compact-queue's, and the journal has them.
fn threshold(levers: &Levers, model: &str) -> Option<u64> {
    levers
        .compact_at_by_model
        .get(model)
        .copied()
        .or(levers.compact_at.filter(|_| !levers.automatic))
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

fn cold(step: &Step, tokens: u64) -> f64 {
    let usage = &step.call.usage;
    step.price.cold_cost(tokens, usage.cache_life().unwrap_or_default(), usage).unwrap_or_default()
}

fn compacting(step: &Step, tokens: u64) -> f64 {
    step.cost(&Usage { cache_read: tokens, output: USUAL.summary, ..step.call.usage.emptied() })
}
