//! When a prompt is worth stopping.

use octet_common::{
    Dollars, Host, Span, Timestamp, Tokens, env,
    settings::{Settings, catalog},
};
use octet_session::Gauge;
use octet_transcript::Reading;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    Pass,
    /// The cache has expired, but after too short a break to stop for.
    Mention,
    Stop,
}

pub struct Rule {
    min_tokens: u64,
    /// The longest break that passes. `None` switches the gate off.
    pause: Option<Span>,
    stop_above: Option<Dollars>,
    min_cost: Option<Dollars>,
}

impl Rule {
    pub fn new(settings: &Settings, host: Host) -> Rule {
        let (variable, setting) = match host {
            Host::Claude => ("TOKENSAVER_CLAUDE_TTL_SECONDS", &catalog::GATE_CLAUDE_BREAK),
            Host::Codex => ("TOKENSAVER_CODEX_TTL_SECONDS", &catalog::GATE_CODEX_BREAK),
        };
        let tokens = token_saver(settings, "TOKENSAVER_THRESHOLD_TOKENS");
        let pause = token_saver(settings, variable).unwrap_or_else(|| settings.get(setting));
        let min_tokens = tokens.unwrap_or_else(|| Some(settings.get(&catalog::GATE_MIN_TOKENS)));
        Rule {
            min_tokens: min_tokens.map_or(u64::MAX, |Tokens(count)| count),
            pause,
            stop_above: settings.get(&catalog::GATE_STOP_ABOVE),
            min_cost: settings.get(&catalog::GATE_MIN_COST),
        }
    }

    /// The verdict but for prices, which the usual prompt then need not look up.
    pub fn by_age(&self, reading: &Reading, now: Timestamp) -> Verdict {
        let is_large = !reading.compacted && reading.tokens >= Some(self.min_tokens);
        let (Some(at), Some(pause), true) = (reading.at, self.pause, is_large) else {
            return Verdict::Pass;
        };
        let idle = (now - at).whole_seconds();
        let is_recorded = reading.host == Host::Claude && reading.cache_life.is_some();
        if idle > pause.whole_seconds() {
            Verdict::Stop
        } else if is_recorded && idle > reading.cache_lifetime().whole_seconds() {
            Verdict::Mention
        } else {
            Verdict::Pass
        }
    }

    /// A model without a price is judged by size and age alone.
    pub fn judge(&self, gauge: &Gauge, now: Timestamp) -> Verdict {
        let cost = gauge.cold_cost();
        match self.by_age(&gauge.reading, now) {
            _ if cost.is_some() && cost < self.min_cost => Verdict::Pass,
            Verdict::Mention if self.stop_above.is_some() && cost > self.stop_above => {
                Verdict::Stop
            }
            verdict => verdict,
        }
    }
}

/// One of TokenSaver's variables, if it is set. Zero or less switches the gate off.
fn token_saver<T: std::str::FromStr>(settings: &Settings, variable: &str) -> Option<Option<T>> {
    let text = env(variable)?;
    if text.trim().parse::<f64>().is_ok_and(|number| number <= 0.0) {
        return Some(None);
    }
    let complain =
        |_| settings.complain(format!("{variable} is {text:?}: expected a number. It is ignored."));
    text.parse().map_err(complain).ok().map(Some)
}

/// `412k tokens: about $3.30, against $0.08 warm, at list price`
pub fn price(gauge: &Gauge) -> String {
    let tokens = Tokens(gauge.reading.tokens.unwrap_or_default());
    match (gauge.cold_cost(), gauge.warm_cost()) {
        (Some(cold), Some(warm)) => {
            format!("{tokens} tokens: about {cold}, against {warm} warm, at list price")
        }
        _ => format!("{tokens} tokens at the full price (this model's is not known)"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_break_of_exactly_the_limit_passes_and_one_second_more_stops() {
        let rule = Rule {
            min_tokens: 1,
            pause: Some(Span::minutes(30)),
            stop_above: None,
            min_cost: None,
        };
        let (mut reading, at) = (Reading::default(), Timestamp::now());
        (reading.tokens, reading.at) = (Some(1), Some(at));
        let verdicts =
            [1800, 1801].map(|seconds| rule.by_age(&reading, at + Span::seconds(seconds)));
        assert_eq!(verdicts, [Verdict::Pass, Verdict::Stop]);
    }
}
