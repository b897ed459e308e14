//! What a user could have had switched on. Where a hook does it, the rule is the hook's own.

use octet_common::Span;
use octet_policy::{
    compaction::{self, Guess},
    gate::{self, Break, Verdict},
    idle,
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
    /// Accept every offer, which is made from this size.
    IdleOfferFrom(u64),
    /// Start from the handoff whenever this rule stops a prompt.
    Gate(gate::Rule),
    Cache(CacheLife),
    ReadDedup,
}

/// Of two that policies ask for, the first in this order is done.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Action {
    Compact,
    HandOff,
}

/// A session between two calls. Of the future it knows only when the user comes back.
#[derive(Clone, Copy)]
pub struct Interval<'a> {
    pub context: compaction::Context,
    pub price: &'a Model,
    pub cache_lifetime: Span,
    pub length: Span,
    pub ends_turn: bool,
    /// Another call follows, in the same context.
    pub goes_on: bool,
}

impl Policy {
    pub fn between_calls(&self, interval: &Interval) -> Option<Action> {
        let Interval { context, length, ends_turn, .. } = *interval;
        let compacts = match *self {
            Policy::Automatic => {
                let balance = || compaction::balance(interval.price, &context, &Guess::USUAL);
                ends_turn && balance().is_some_and(|balance| balance.pays())
            }
            Policy::AfterTurnsFrom(size) => ends_turn && context.tokens >= size,
            Policy::BetweenCallsFrom(size) => interval.goes_on && context.tokens >= size,
            Policy::IdleOfferFrom(size) => {
                ends_turn
                    && context.tokens >= size
                    && length >= idle::offer_after(interval.cache_lifetime)
            }
            Policy::Gate(rule) => {
                let pause = Break {
                    tokens: context.tokens,
                    length,
                    recorded_lifetime: None,
                    learnt_lifetime: None,
                };
                return (ends_turn && rule.by_age(&pause) == Verdict::Stop)
                    .then_some(Action::HandOff);
            }
            Policy::Cache(_) | Policy::ReadDedup => false,
        };
        compacts.then_some(Action::Compact)
    }

    pub fn cache_life(&self) -> Option<CacheLife> {
        if let Policy::Cache(life) = self { Some(*life) } else { None }
    }
}
