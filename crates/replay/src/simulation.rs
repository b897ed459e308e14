//! One run of the history under some policies.

use octet_common::{Span, Tokens};
use octet_host::Host;
use octet_policy::{compaction, warm};
use octet_pricing::Usage;
use octet_transcript::cache::Cause;

use crate::{
    assumptions::Assumptions,
    cache::Cache,
    context::{Context, Restart},
    policies::{self, Action, Interval, Policy},
    thread::{Halves, Step, Thread, Threads},
};

const HANDOFF_TOKENS: u64 = 2000;

#[derive(Clone, Default)]
pub struct Outcome {
    /// How much less each half of the period would have cost.
    pub saved: Halves,
    /// The size of the context at each compaction that the policies added.
    pub compactions: Vec<u64>,
    pub compactions_of_subagents: usize,
    pub capped_results: u64,
    pub keep_warm_requests: u64,
}

/// `policies_of` gives those that are in force in a conversation, by its position.
pub fn run_each<'a>(
    threads: &Threads,
    policies_of: impl Fn(usize) -> &'a [Policy],
    assumed: &Assumptions,
) -> Outcome {
    let mut outcome = Outcome::default();
    for (position, thread) in threads.all.iter().enumerate() {
        outcome.add(threads.host, thread, policies_of(position), assumed);
    }
    outcome
}

impl Outcome {
    /// Runs one more conversation.
    pub fn add(&mut self, host: Host, thread: &Thread, policies: &[Policy], assumed: &Assumptions) {
        let applies = |policy: &Policy| !thread.is_subagent || policy.reaches_subagents();
        let policies = Vec::from_iter(policies.iter().copied().filter(applies));
        if policies.is_empty() {
            return;
        }
        let mut session = Session {
            context: Context::new(thread.steps[0].call.usage.prompt(), thread.floor),
            cache: Cache::new(host, policies.iter().find_map(Policy::cache_life)),
            policies: &policies,
            assumed,
            carried: thread.carried,
        };
        let compactions_before = self.compactions.len();
        for step in &thread.steps {
            match step.half {
                Some(half) => {
                    let cost = session.play(step, self);
                    self.saved.add(half, step.paid - cost);
                }
                None => drop(session.play(step, &mut Outcome::default())),
            }
        }
        if thread.is_subagent {
            self.compactions_of_subagents += self.compactions.len() - compactions_before;
        }
    }
}

struct Session<'a> {
    context: Context,
    cache: Cache,
    policies: &'a [Policy],
    assumed: &'a Assumptions,
    carried: u64,
}

impl Session<'_> {
    /// What a call costs, with whatever is done before the next.
    fn play(&mut self, step: &Step, outcome: &mut Outcome) -> f64 {
        let mut cost = 0.0;
        self.cache.meet(step);
        if step.call.compacted {
            cost -= self.context.meet_real_compaction(step, self.assumed);
        }
        let mut usage = self.context.with_added(step, self.cache.life);
        usage = self.cache.serve(usage, step, self.context.added(), self.assumed);
        usage = self.context.without_removed(usage);
        cost += self.withhold_repeats(step, &mut usage);
        cost += self.cap_results(step, &mut usage, outcome);
        cost += self.send(step, &usage);
        if let Some(action) = self.next_action(step, &usage) {
            cost += self.apply(action, step, &usage, outcome);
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
        let tokens = Tokens::in_bytes(step.call.repeated).0 as f64 * self.assumed.accepted;
        *usage = self.context.withhold(*usage, tokens as u64);
        (1.0 - self.assumed.accepted) * request
    }

    /// Returns the cost of the requests in which the model fetches what was cut.
    fn cap_results(&mut self, step: &Step, usage: &mut Usage, outcome: &mut Outcome) -> f64 {
        let Some(cap) = self.policies.iter().find_map(Policy::output_cap) else { return 0.0 };
        let (fetched_again, mut cost) = (self.assumed.fetched_again, 0.0);
        for tokens in step.large_results.iter().filter_map(|result| result.cut_by(cap)) {
            *usage = self.context.withhold(*usage, (tokens as f64 * (1.0 - fetched_again)) as u64);
            cost += fetched_again * step.price.warm_cost(usage.prompt(), usage).unwrap_or_default();
            outcome.capped_results += 1;
        }
        cost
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
            model: step.model(),
            price: step.price,
            cache_lifetime: self.cache.lifetime(),
            length: step.pause_after(),
            ends_turn: step.ends_turn(),
            goes_on: step.next.is_some_and(|next| !next.compacted),
        };
        if interval.goes_on && self.context.is_at_hosts_limit(tokens) {
            return Some(Action::CompactOnReturn);
        }
        policies::action(self.policies, &interval)
    }

    fn apply(&mut self, action: Action, step: &Step, usage: &Usage, outcome: &mut Outcome) -> f64 {
        let (Assumptions { summary, reread, .. }, tokens) = (*self.assumed, usage.total());
        let warm_cost = step.price.warm_cost(tokens, usage).unwrap_or_default();
        let cold_cost = step.price.cold_cost(tokens, self.cache.life, usage).unwrap_or(warm_cost);
        let is_cold_by_then =
            step.next_miss.is_some_and(|miss| matches!(miss.cause, Cause::Expired(_)))
                && step.pause_after() > self.cache.lifetime();
        match action {
            Action::Compact | Action::CompactOnReturn => {
                outcome.compactions.push(tokens);
                self.context.start_again(step, tokens, summary + self.carried + reread);
                let request =
                    step.cost(&Usage { cache_read: tokens, output: summary, ..usage.emptied() });
                let is_cold = action == Action::CompactOnReturn && is_cold_by_then;
                request + if is_cold { cold_cost - warm_cost } else { 0.0 }
            }
            Action::HandOff => {
                self.context.start_again(step, tokens, HANDOFF_TOKENS + reread);
                0.0
            }
            Action::KeepWarm(requests) => {
                let interval = warm::interval(self.cache.lifetime());
                let survival = self.cache.survival(interval, self.assumed);
                outcome.keep_warm_requests += u64::from(requests);
                self.cache.kept_warm_for =
                    Some(Span::seconds(interval.whole_seconds() as u32 * requests));
                f64::from(requests) * (survival * warm_cost + (1.0 - survival) * cold_cost)
            }
        }
    }
}
