//! One run of the history under some policies.

use octet_policy::compaction;
use octet_pricing::Usage;

use super::{
    assumptions::Assumptions,
    cache::Cache,
    context::{Context, Restart},
    policies::{Action, Interval, Policy},
    thread::{Step, Threads},
};

const HANDOFF_TOKENS: u64 = 2000;
const BYTES_PER_TOKEN: u64 = 4;

/// How much less the period would have cost.
pub fn saving(threads: &Threads, policies: &[Policy], assumed: &Assumptions) -> f64 {
    let mut saved = 0.0;
    for thread in &threads.all {
        let mut session = Session {
            context: Context::new(thread[0].call.usage.prompt()),
            cache: Cache::new(threads.host, policies.iter().find_map(Policy::cache_life)),
            policies,
            assumed,
        };
        for step in thread {
            let cost = session.play(step);
            if step.call.is_in_period {
                saved += step.paid - cost;
            }
        }
    }
    saved
}

struct Session<'a> {
    context: Context,
    cache: Cache,
    policies: &'a [Policy],
    assumed: &'a Assumptions,
}

impl Session<'_> {
    /// What a call costs, with whatever is done before the next.
    fn play(&mut self, step: &Step) -> f64 {
        let mut cost = 0.0;
        self.cache.meet(step);
        if step.call.compacted {
            cost -= self.context.meet_real_compaction(step, self.assumed);
        }
        let mut usage = self.context.with_added(step, self.cache.life);
        usage = self.cache.with_chosen_life(usage, step, self.context.added());
        usage = self.context.without_removed(usage);
        cost += self.withhold_repeats(step, &mut usage);
        cost += self.send(step, &usage);
        if let Some(action) = self.next_action(step, &usage) {
            cost += self.apply(action, step, &usage);
        }
        cost
    }

    /// Returns the cost of the requests in which the model asks for a withheld Read again.
    fn withhold_repeats(&mut self, step: &Step, usage: &mut Usage) -> f64 {
        let is_on = || self.policies.iter().any(|policy| matches!(policy, Policy::ReadDedup));
        if step.call.repeated == 0 || !is_on() {
            return 0.0;
        }
        let request = step.price.warm_cost(usage.prompt(), usage).unwrap_or_default();
        let tokens = (step.call.repeated / BYTES_PER_TOKEN) as f64 * self.assumed.accepted;
        *usage = self.context.withhold(*usage, tokens as u64);
        (1.0 - self.assumed.accepted) * request
    }

    fn send(&mut self, step: &Step, usage: &Usage) -> f64 {
        if self.context.note_request(usage) != Some(Restart::Simulated) {
            return step.cost(usage);
        }
        let surviving = self.context.floor as f64 * self.assumed.cached;
        self.cache.cost_of_restart(usage, step, surviving as u64)
    }

    fn next_action(&self, step: &Step, usage: &Usage) -> Option<Action> {
        let tokens = usage.total();
        let floor = self.context.apparent_floor();
        let interval = Interval {
            context: compaction::Context { tokens, floor, life: self.cache.life, like: *usage },
            price: &step.price,
            cache_lifetime: self.cache.lifetime(),
            length: step.pause_after(),
            ends_turn: step.ends_turn(),
            goes_on: step.next.is_some_and(|next| !next.compacted),
        };
        if interval.goes_on && self.context.is_at_hosts_limit(tokens) {
            return Some(Action::Compact);
        }
        self.policies.iter().filter_map(|policy| policy.between_calls(&interval)).min()
    }

    fn apply(&mut self, action: Action, step: &Step, usage: &Usage) -> f64 {
        let Assumptions { summary, reread, .. } = *self.assumed;
        let (kept, cost) = match action {
            Action::Compact => (
                summary,
                step.cost(&Usage { cache_read: usage.total(), output: summary, ..usage.emptied() }),
            ),
            Action::HandOff => (HANDOFF_TOKENS, 0.0),
        };
        self.context.start_again(step, usage.total(), kept + reread);
        cost
    }
}
