//! When a prompt is worth stopping.

use octet_common::{
    Dollars, Span,
    settings::{Settings, catalog},
};
use octet_host::Host;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    Pass,
    /// The cache has expired, but after too short a break to stop for.
    Mention,
    Stop,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Rule {
    pub min_tokens: u64,
    /// The longest break that passes. `None` switches the gate off.
    pub longest_break: Option<Span>,
    pub stop_above: Option<Dollars>,
    pub min_cost: Option<Dollars>,
}

/// A session that a user comes back to.
#[derive(Clone, Copy, Debug)]
pub struct Break {
    pub tokens: u64,
    pub length: Span,
    /// The cache's lifetime, if the host has recorded it.
    pub recorded_lifetime: Option<Span>,
    /// The same, if this user's own hits have shown it.
    pub learnt_lifetime: Option<Span>,
}

impl Rule {
    pub fn from_settings(settings: &Settings, host: Host) -> Rule {
        Rule {
            min_tokens: settings.get(&catalog::GATE_MIN_TOKENS).0,
            longest_break: settings.get(host.gate_break()),
            stop_above: settings.get(&catalog::GATE_STOP_ABOVE),
            min_cost: settings.get(&catalog::GATE_MIN_COST),
        }
    }

    /// The verdict but for prices, which the usual prompt then need not look up.
    pub fn by_age(&self, pause: &Break) -> Verdict {
        let is_over = |limit: Span| pause.length.whole_seconds() > limit.whole_seconds();
        let is_still_warm = pause.learnt_lifetime.is_some_and(|lifetime| !is_over(lifetime));
        match self.longest_break {
            None => Verdict::Pass,
            _ if pause.tokens < self.min_tokens || is_still_warm => Verdict::Pass,
            Some(longest) if is_over(longest) => Verdict::Stop,
            _ if pause.recorded_lifetime.is_some_and(is_over) => Verdict::Mention,
            _ => Verdict::Pass,
        }
    }

    /// A model without a price is judged by size and age alone.
    pub fn judge(&self, pause: &Break, cold_cost: Option<Dollars>) -> Verdict {
        match self.by_age(pause) {
            _ if cold_cost.is_some() && cold_cost < self.min_cost => Verdict::Pass,
            Verdict::Mention if self.stop_above.is_some() && cold_cost > self.stop_above => {
                Verdict::Stop
            }
            verdict => verdict,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::{Verdict::*, *};

    const RULE: Rule = Rule {
        min_tokens: 1000,
        longest_break: Some(Span::minutes(30)),
        stop_above: None,
        min_cost: None,
    };

    fn pause(seconds: u32) -> Break {
        Break {
            tokens: 1000,
            length: Span::seconds(seconds),
            recorded_lifetime: None,
            learnt_lifetime: None,
        }
    }

    #[test]
    fn a_break_of_exactly_the_limit_passes_and_one_second_more_stops() {
        assert_eq!([1800, 1801].map(|seconds| RULE.by_age(&pause(seconds))), [Pass, Stop]);
        assert_eq!(RULE.by_age(&Break { tokens: 999, ..pause(1801) }), Pass);
    }

    #[test]
    fn a_cache_that_is_known_to_last_longer_lets_the_prompt_pass() {
        let learnt = |seconds| Break { learnt_lifetime: Some(Span::minutes(90)), ..pause(seconds) };
        assert_eq!([5400, 5401].map(|seconds| RULE.by_age(&learnt(seconds))), [Pass, Stop]);
    }

    #[test]
    fn a_price_turns_a_mention_into_a_stop_and_a_stop_into_nothing() {
        let rule = Rule { stop_above: Some(Dollars(2.0)), min_cost: Some(Dollars(0.5)), ..RULE };
        let short = Break { recorded_lifetime: Some(Span::minutes(5)), ..pause(600) };
        let costs = [None, Some(Dollars(0.4)), Some(Dollars(1.0)), Some(Dollars(2.1))];
        assert_eq!(costs.map(|cost| rule.judge(&short, cost)), [Mention, Pass, Mention, Stop]);
        assert_eq!(costs.map(|cost| rule.judge(&pause(1801), cost)), [Stop, Pass, Stop, Stop]);
    }
}
