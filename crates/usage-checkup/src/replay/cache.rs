//! The simulated cache.

use octet_common::{Host, Span};
use octet_pricing::{CacheLife, Usage};
use octet_transcript::cache::{self, Cause, Miss};

use super::thread::Step;

pub struct Cache {
    host: Host,
    /// The lifetime that a policy has chosen. Without one, each call buys what it really bought.
    chosen: Option<CacheLife>,
    pub life: CacheLife,
}

impl Cache {
    pub fn new(host: Host, chosen: Option<CacheLife>) -> Cache {
        Cache { host, chosen, life: CacheLife::Short }
    }

    pub fn lifetime(&self) -> Span {
        cache::lifetime(self.host, self.life)
    }

    pub fn meet(&mut self, step: &Step) {
        self.life = self.chosen.or(step.call.usage.cache_life()).unwrap_or(self.life);
    }

    /// The request under the chosen lifetime. `added` of its tokens were not in the real one.
    pub fn with_chosen_life(&self, usage: Usage, step: &Step, added: u64) -> Usage {
        let Some(life) = self.chosen else { return usage };
        let has_expired = step.pause_before() > Some(self.lifetime());
        let (mut read, mut written) = (usage.cache_read, usage.write_short + usage.write_long);
        match step.miss {
            Some(Miss { tokens, cause: Cause::Expired(_) }) if !has_expired => {
                let still_there = (tokens + added).min(written);
                read += still_there;
                written -= still_there;
            }
            None if has_expired && usage.cache_life() != Some(life) => {
                written += std::mem::take(&mut read)
            }
            _ => {}
        }
        match life {
            CacheLife::Short => {
                Usage { cache_read: read, write_short: written, write_long: 0, ..usage }
            }
            CacheLife::Long => {
                Usage { cache_read: read, write_short: 0, write_long: written, ..usage }
            }
        }
    }

    /// What the first request of a new context costs, of which at most `surviving` tokens are cached.
    pub fn cost_of_restart(&self, usage: &Usage, step: &Step, surviving: u64) -> f64 {
        let is_warm = step.miss.is_none() && step.pause_before() <= Some(self.lifetime());
        let cache_read = if is_warm { usage.cache_read.min(surviving) } else { 0 };
        let written = step.price.cold_cost(usage.prompt() - cache_read, self.life, usage);
        written.unwrap_or(step.cost(usage))
            + step.cost(&Usage { cache_read, output: usage.output, ..usage.emptied() })
    }
}
