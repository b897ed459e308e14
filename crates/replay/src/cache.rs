//! The simulated cache.

use octet_common::Span;
use octet_host::Host;
use octet_pricing::{CacheLife, Usage};
use octet_transcript::cache::{self, Cause, Miss};

use crate::{assumptions::Assumptions, thread::Step};

pub struct Cache {
    host: Host,
    /// The lifetime that a policy has chosen. Without one, each call buys what it really bought.
    chosen: Option<CacheLife>,
    pub life: CacheLife,
    /// How far into the present pause requests have kept it warm.
    pub kept_warm_for: Option<Span>,
}

impl Cache {
    pub fn new(host: Host, chosen: Option<CacheLife>) -> Cache {
        Cache { host, chosen, life: CacheLife::Short, kept_warm_for: None }
    }

    pub fn lifetime(&self) -> Span {
        cache::lifetime(self.host, self.life)
    }

    pub fn meet(&mut self, step: &Step) {
        self.life = self.chosen.or(step.call.usage.cache_life()).unwrap_or(self.life);
    }

    /// The chance that it is still there after this long without a request.
    pub fn survival(&self, unused_for: Span, assumed: &Assumptions) -> f64 {
        match unused_for {
            _ if unused_for > self.lifetime() => 0.0,
            _ if unused_for > Span::minutes(30) => assumed.long_cache_survives,
            _ => 1.0,
        }
    }

    /// The request as this cache would have met it. `added` of its tokens were not in the real one.
    pub fn serve(&mut self, usage: Usage, step: &Step, added: u64, assumed: &Assumptions) -> Usage {
        let kept_warm_for = self.kept_warm_for.take();
        if self.chosen.is_none() && kept_warm_for.is_none() {
            return usage;
        }
        let seconds = |span: Option<Span>| span.map_or(0, Span::whole_seconds);
        let unused_for = seconds(step.pause_before()).saturating_sub(seconds(kept_warm_for));
        let survival = self.survival(Span::seconds(unused_for as u32), assumed);
        let life = self.life;
        let (mut read, mut written) = (usage.cache_read, usage.write_short + usage.write_long);
        match step.miss {
            Some(Miss { tokens, cause: Cause::Expired(_) }) => {
                let still_there = ((tokens + added).min(written) as f64 * survival) as u64;
                read += still_there;
                written -= still_there;
            }
            None if survival == 0.0
                && self.chosen.is_some()
                && usage.cache_life() != Some(life) =>
            {
                written += std::mem::take(&mut read);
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
