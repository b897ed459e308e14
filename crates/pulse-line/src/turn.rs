//! The calls since the last cost line, added up.

use octet_common::{
    Dollars, Tokens,
    text::{count, printable},
};
use octet_pricing::{Prices, Usage};
use octet_transcript::bill::{Charge, Miss, Payer};

#[derive(Default)]
pub struct Turn {
    usage: Usage,
    /// For each of the usage's counts.
    usd: [f64; 5],
    calls: u64,
    by_others: [f64; 2],
    unpriced: Option<String>,
    /// The largest, in tokens.
    miss: Option<(u64, Miss)>,
    /// The last response had not been written in time.
    pub is_short: bool,
}

impl Turn {
    pub fn add(&mut self, prices: &Prices, charge: &Charge, is_new: bool) {
        (self.usage, self.calls) = (self.usage.plus(&charge.usage), self.calls + u64::from(is_new));
        let Some(costs) = prices.find(&charge.model).and_then(|price| price.costs(&charge.usage))
        else {
            self.unpriced = Some(charge.model.clone());
            return;
        };
        self.usd = std::array::from_fn(|kind| self.usd[kind] + costs[kind]);
        match charge.payer {
            Payer::Main => {}
            Payer::Subagent | Payer::Advisor => self.by_others[0] += costs.iter().sum::<f64>(),
            Payer::Compaction => self.by_others[1] += costs.iter().sum::<f64>(),
        }
    }

    pub fn note_miss(&mut self, miss: Option<(u64, Miss)>) {
        self.miss = self.miss.into_iter().chain(miss).max_by_key(|(tokens, _)| *tokens);
    }

    /// `None` for a turn that is known to have cost no more than `above`.
    pub fn line(&self, above: Option<Dollars>) -> Option<String> {
        let total = Dollars(self.usd.iter().sum());
        if self.usage.total() == 0 || (self.unpriced.is_none() && Some(total) <= above) {
            return None;
        }
        let ([input, read, short, long, output], usd) = (self.usage.counts(), self.usd);
        let parts = [
            ("in", input, usd[0]),
            ("cache read", read, usd[1]),
            ("write", short.saturating_add(long), usd[2] + usd[3]),
            ("out", output, usd[4]),
        ];
        let is_priced = total.0 > 0.0 || self.unpriced.is_none();
        let mut line = if is_priced { format!("{total} for ") } else { String::new() }
            + &count(self.calls, "call");
        for (joint, (name, tokens, usd)) in [": ", " · ", " · ", " · "].into_iter().zip(parts) {
            line += &format!("{joint}{name} {}", Tokens(tokens));
            line.extend((is_priced && tokens > 0).then(|| format!(" {}", Dollars(usd))));
        }
        let others = ["subagents", "a compaction"]
            .into_iter()
            .zip(self.by_others)
            .filter(|(_, usd)| *usd > 0.0);
        line.extend(others.map(|(name, usd)| format!(" (with {} for {name})", Dollars(usd))));
        line.extend(
            self.unpriced.as_ref().map(|model| format!(" ({} has no price)", printable(model))),
        );
        line.extend(self.is_short.then_some(" (the last call will be in the next line)"));
        line.extend(self.miss.map(|(tokens, cause)| {
            let cause = match cause {
                Miss::Expired(pause) => format!("it had expired in a pause of {pause}"),
                Miss::ModelSwitch => "the model was switched".into(),
                Miss::Other => "tools, settings or earlier messages changed".into(),
            };
            format!("\nCache miss on {} tokens, probably because {cause}.", Tokens(tokens))
        }));
        Some(line)
    }
}
