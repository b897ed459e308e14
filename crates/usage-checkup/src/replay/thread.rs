//! The real conversations, with all that does not depend on a policy worked out once.

use std::collections::HashMap;

use octet_common::{Host, Span};
use octet_pricing::{Model, Usage};
use octet_transcript::{Payer, cache::Miss};

use crate::{calls::Call, history::History};

/// Stands for the pause after a conversation's last call.
const NEVER: Span = Span::days(365);

/// What costs are counted in.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Unit {
    Dollars,
    /// For the calls that have no price.
    Tokens,
}

impl Unit {
    /// The price of a call that is counted in this unit.
    fn price(self, history: &History, call: &Call) -> Option<Model> {
        match self {
            Unit::Dollars => call.usd.and(history.price(call)),
            Unit::Tokens => call.usd.is_none().then_some(Model::IN_TOKENS),
        }
    }

    fn cost(self, history: &History, call: &Call) -> Option<f64> {
        self.price(history, call)?.cost(&call.usage)
    }
}

/// One host's calls of one unit.
pub struct Threads<'a> {
    pub host: Host,
    /// What all of them cost in the period, subagents' too.
    pub paid: f64,
    pub all: Vec<Vec<Step<'a>>>,
}

/// A real call of a main conversation.
pub struct Step<'a> {
    pub call: &'a Call,
    pub price: Model,
    pub paid: f64,
    pub miss: Option<Miss>,
    pub before: Option<&'a Call>,
    pub next: Option<&'a Call>,
    /// What the requests of a real compaction just before it cost.
    pub compaction_cost: f64,
}

impl Step<'_> {
    /// A kind of token that has no listed price leaves the call at what it really cost.
    pub fn cost(&self, usage: &Usage) -> f64 {
        self.price.cost(usage).unwrap_or(self.paid)
    }

    pub fn pause_before(&self) -> Option<Span> {
        Some(self.call.requested_at() - self.before?.requested_at())
    }

    pub fn pause_after(&self) -> Span {
        self.next.map_or(NEVER, |next| next.requested_at() - self.call.requested_at())
    }

    pub fn ends_turn(&self) -> bool {
        self.next.is_none_or(|next| next.prompted)
    }
}

impl<'a> Threads<'a> {
    pub fn of(history: &'a History, host: Host, unit: Unit) -> Threads<'a> {
        let is_hosts = |call: &Call| history.log(call).host == host;
        let costs = history
            .calls()
            .filter(|call| is_hosts(call))
            .filter_map(|call| unit.cost(history, call));
        let paid = costs.fold(0.0, |sum, cost| sum + cost);

        let mut compactions: HashMap<&str, Vec<&Call>> = HashMap::new();
        for call in history.calls().filter(|call| call.payer == Payer::Compaction) {
            compactions.entry(&history.log(call).session).or_default().push(call);
        }
        compactions.values_mut().for_each(|calls| calls.sort_by_key(|call| call.at));

        let belongs = |call: &Call| {
            is_hosts(call) && call.payer == Payer::Main && unit.price(history, call).is_some()
        };
        let all = history.threads_of(belongs).map(|calls| {
            let own = compactions.get(history.log(calls[0]).session.as_str());
            steps(history, unit, &calls, own.map_or(&[], Vec::as_slice))
        });
        Threads { host, paid, all: all.collect() }
    }
}

fn steps<'a>(
    history: &History,
    unit: Unit,
    calls: &[&'a Call],
    compactions: &[&Call],
) -> Vec<Step<'a>> {
    let up_to = |call: &Call| compactions.partition_point(|compaction| compaction.at <= call.at);
    let step = |(index, miss): (usize, Option<Miss>)| {
        let call = calls[index];
        let before = index.checked_sub(1).map(|before| calls[before]);
        let requests = before.map_or(&[][..], |before| &compactions[up_to(before)..up_to(call)]);
        Step {
            call,
            price: unit.price(history, call).unwrap_or_default(),
            paid: unit.cost(history, call).unwrap_or_default(),
            miss,
            before,
            next: calls.get(index + 1).copied(),
            compaction_cost: requests
                .iter()
                .filter_map(|request| unit.cost(history, request))
                .sum(),
        }
    };
    history.misses(calls).into_iter().enumerate().map(step).collect()
}
