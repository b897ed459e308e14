//! The simulated context, kept as its difference from the real one.

use octet_policy::compaction;
use octet_pricing::{CacheLife, Usage};

use crate::{assumptions::Assumptions, thread::Step};

/// A context that is this much smaller would not have set off the host's compaction.
const WELL_BELOW: u64 = 20_000;
/// For so many calls after a restart, the live rule still sees what it left.
const MEMORY: usize = 20;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Restart {
    /// It also happened in the real conversation, and is in the real call's price.
    Real,
    Simulated,
}

pub struct Context {
    first_prompt: u64,
    /// What no compaction removes.
    pub floor: u64,
    /// The tokens that the real context holds and this one does not, and the other way round.
    removed: u64,
    added: u64,
    /// The next request is the first of a new context.
    pub restart: Option<Restart>,
    /// The first prompt after the latest restart, and how many calls ago that was.
    restarted: Option<(u64, usize)>,
    /// The size at which the host really compacted, once a policy has put that off.
    hosts_limit: Option<u64>,
}

impl Context {
    pub fn new(first_prompt: u64, floor: u64) -> Context {
        Context {
            first_prompt,
            floor,
            removed: 0,
            added: 0,
            restart: None,
            restarted: None,
            hosts_limit: None,
        }
    }

    /// Goes along with a real compaction before this call, or does without. Returns what that saves.
    pub fn meet_real_compaction(&mut self, step: &Step, assumed: &Assumptions) -> f64 {
        let removed = std::mem::take(&mut self.removed);
        let Some(before) = step.before.filter(|_| !step.call.prompted && removed >= WELL_BELOW)
        else {
            self.added = 0;
            self.restart = Some(Restart::Real);
            return 0.0;
        };
        // The real calls go on to add the summary and the files that were read again.
        let in_the_real_one = step.call.usage.cache_read + assumed.summary + assumed.reread;
        self.added = before.usage.total().saturating_sub(removed + in_the_real_one);
        self.hosts_limit = Some(before.usage.total());
        step.compaction_cost
    }

    /// The request with what only this context holds: read from the cache, or written after a miss.
    pub fn with_added(&self, step: &Step, life: CacheLife) -> Usage {
        let mut usage = step.call.usage;
        match (step.miss, life) {
            (None, _) => usage.cache_read += self.added,
            (Some(_), CacheLife::Short) => usage.write_short += self.added,
            (Some(_), CacheLife::Long) => usage.write_long += self.added,
        }
        usage
    }

    pub fn added(&self) -> u64 {
        self.added
    }

    /// The request less what only the real context holds, which is old and so mostly cached.
    pub fn without_removed(&self, mut usage: Usage) -> Usage {
        // After a rewind the real context may have lost it too.
        let tokens = self.removed.min(usage.prompt().saturating_sub(self.floor));
        let from_the_cache = tokens.min(usage.cache_read.saturating_sub(self.floor));
        usage.cache_read -= from_the_cache;
        without_new(usage, tokens - from_the_cache)
    }

    /// Keeps tokens that this request would have brought out of the context.
    pub fn withhold(&mut self, usage: Usage, tokens: u64) -> Usage {
        let tokens = tokens.min(usage.prompt() - usage.cache_read);
        self.removed += tokens;
        without_new(usage, tokens)
    }

    /// Notes a request that has been sent. Returns the restart that it came after, if any.
    pub fn note_request(&mut self, usage: &Usage) -> Option<Restart> {
        self.restarted = match self.restart {
            Some(_) => Some((usage.prompt(), 0)),
            None => self.restarted.map(|(prompt, calls)| (prompt, calls + 1)),
        };
        self.restart.take()
    }

    /// The floor as the live rule would see it now.
    pub fn apparent_floor(&self) -> u64 {
        let recent = self.restarted.filter(|(_, calls)| *calls < MEMORY);
        compaction::floor(Some(self.first_prompt), recent.map(|(prompt, _)| prompt))
    }

    /// Whether the host's own compaction, which a policy has put off, is due after all.
    pub fn is_at_hosts_limit(&self, tokens: u64) -> bool {
        self.added > 0 && self.hosts_limit.is_some_and(|limit| tokens >= limit)
    }

    /// Starts again after this call, from the floor and so many tokens more.
    pub fn start_again(&mut self, step: &Step, present: u64, kept: u64) {
        let (real, left) = (step.call.usage.total(), (self.floor + kept).min(present));
        self.removed = real.saturating_sub(left);
        self.added = left.saturating_sub(real);
        self.restart = Some(Restart::Simulated);
    }
}

/// Less these of the tokens that were not read from the cache.
fn without_new(mut usage: Usage, mut tokens: u64) -> Usage {
    for count in [&mut usage.write_long, &mut usage.write_short, &mut usage.input] {
        let taken = tokens.min(*count);
        *count -= taken;
        tokens -= taken;
    }
    usage
}
