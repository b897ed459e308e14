//! What a user could have had switched on. Where a hook does it, the rule is the hook's own.

use octet_common::Span;
use octet_ledger::Name;
use octet_policy::{
    compaction::{self, Guess},
    gate::{self, Break, Verdict},
    idle, warm,
};
use octet_pricing::{CacheLife, Model};

#[derive(Clone, Copy)]
pub enum Policy {
    /// compact-queue's automatic rule.
    Automatic,
    /// Compact at the end of a turn, from this size.
    AfterTurnsFrom(u64),
    /// Compact between any two calls, as the hosts do.
    BetweenCallsFrom(u64),
    /// The same for one model, in place of the general size.
    ModelBetweenCallsFrom(Name, u64),
    /// Accept every offer, which is made from this size.
    IdleOfferFrom(u64),
    /// Start from the handoff whenever this rule stops a prompt.
    Gate(gate::Rule),
    Cache(CacheLife),
    ReadDedup,
    /// Cut each tool result to this many tokens.
    OutputCap(u64),
    /// Renew a large cache with at most this many requests in a pause.
    KeepWarm(u32),
}

/// Of two that policies ask for, the first in this order is done.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Action {
    /// At once, while the cache is warm.
    Compact,
    /// As the hosts do it: only when the next request is due, however cold the cache is by then.
    CompactOnReturn,
    HandOff,
    /// With so many requests.
    KeepWarm(u32),
}

/// A session between two calls. Of the future it knows only when the user comes back.
#[derive(Clone, Copy)]
pub struct Interval<'a> {
    pub context: compaction::Context,
    pub model: Name,
    pub price: &'a Model,
    pub cache_lifetime: Span,
    pub length: Span,
    pub ends_turn: bool,
    /// Another call follows, in the same context.
    pub goes_on: bool,
}

/// What these policies do in an interval.
pub fn action(policies: &[Policy], interval: &Interval) -> Option<Action> {
    let has_own_size = policies.iter().any(|policy| {
        matches!(policy, Policy::ModelBetweenCallsFrom(model, _) if *model == interval.model)
    });
    let applies =
        |policy: &&Policy| !(has_own_size && matches!(policy, Policy::BetweenCallsFrom(_)));
    policies.iter().filter(applies).filter_map(|policy| policy.action(interval)).min()
}

impl Policy {
    fn action(&self, interval: &Interval) -> Option<Action> {
        let Interval { context, length, ends_turn, goes_on, .. } = *interval;
        match *self {
            Policy::Automatic => {
                let balance = || compaction::balance(interval.price, &context, &Guess::USUAL);
                (ends_turn && balance()?.pays()).then_some(Action::Compact)
            }
            Policy::AfterTurnsFrom(size) => {
                (ends_turn && context.tokens >= size).then_some(Action::Compact)
            }
            Policy::ModelBetweenCallsFrom(model, _) if model != interval.model => None,
            Policy::BetweenCallsFrom(size) | Policy::ModelBetweenCallsFrom(_, size) => {
                (goes_on && context.tokens >= size).then_some(Action::CompactOnReturn)
            }
            Policy::IdleOfferFrom(size) => {
                let is_idle = ends_turn && length >= idle::offer_after(interval.cache_lifetime);
                (is_idle && context.tokens >= size).then_some(Action::Compact)
            }
            Policy::Gate(rule) => {
                let tokens = context.tokens;
                let pause =
                    Break { tokens, length, recorded_lifetime: None, learnt_lifetime: None };
                (ends_turn && rule.by_age(&pause) == Verdict::Stop).then_some(Action::HandOff)
            }
            Policy::KeepWarm(most) => keep_warm(most, interval),
            Policy::Cache(_) | Policy::ReadDedup | Policy::OutputCap(_) => None,
        }
    }

    /// A subagent has its parent's threshold and cap, and nobody who waits for it between calls.
    pub fn reaches_subagents(&self) -> bool {
        matches!(
            self,
            Policy::BetweenCallsFrom(_) | Policy::ModelBetweenCallsFrom(..) | Policy::OutputCap(_)
        )
    }

    pub fn cache_life(&self) -> Option<CacheLife> {
        if let Policy::Cache(life) = self { Some(*life) } else { None }
    }

    pub fn output_cap(&self) -> Option<u64> {
        if let Policy::OutputCap(tokens) = self { Some(*tokens) } else { None }
    }
}

fn keep_warm(most: u32, interval: &Interval) -> Option<Action> {
    let compaction::Context { tokens, life, like, .. } = interval.context;
    let due =
        interval.length.whole_seconds() / warm::interval(interval.cache_lifetime).whole_seconds();
    if due == 0 || tokens < warm::MIN_TOKENS {
        return None;
    }
    let warm_cost = interval.price.warm_cost(tokens, &like)?;
    let most = warm::most_requests(most, warm_cost, interval.price.cold_cost(tokens, life, &like)?);
    Some(Action::KeepWarm(due.min(most.into()) as u32))
}
