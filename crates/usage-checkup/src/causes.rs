//! Spend, split into parts that add up to it.
//!
//! What a cache miss cost beyond a hit goes to its cause. The rest of a prompt's price is shared among
//! what the context held, by tokens.

use std::collections::BTreeMap;

use octet_pricing::compaction;
use octet_transcript::bill::{Cached, Miss, Payer};

use crate::history::{Call, History, Name};

#[derive(Clone, Copy, PartialEq)]
pub enum Cause {
    Overhead,
    Conversation,
    ToolOutput,
    ColdResumes,
    ModelSwitches,
    OtherMisses,
    Compactions,
    Subagents,
    Output,
}

pub const NAMES: [&str; 9] = [
    "fixed overhead",
    "conversation carried",
    "tool output carried",
    "cold resumes",
    "model switches",
    "other cache misses",
    "compactions",
    "subagents",
    "output",
];

/// A result cannot have made the context grow by more than a token for so many of its bytes.
const BYTES_PER_TOKEN: f64 = 2.5;

/// One tool result, and all that carrying it cost.
pub struct Carried<'a> {
    pub call: &'a Call,
    pub tool: Name,
    pub tokens: f64,
    pub usd: f64,
}

#[derive(Default)]
pub struct Causes<'a> {
    pub usd: [f64; 9],
    pub tools: BTreeMap<Name, f64>,
    /// The dearest first.
    pub worst: Vec<Carried<'a>>,
}

pub fn split(history: &History) -> Causes<'_> {
    let mut causes = Causes::default();
    for call in history.calls.iter().filter(|call| call.payer != Payer::Main) {
        let cause =
            if call.payer == Payer::Compaction { Cause::Compactions } else { Cause::Subagents };
        causes.usd[cause as usize] += call.usd.unwrap_or(0.0);
    }
    for thread in history.threads() {
        let floor =
            thread[0].usage.prompt().min(compaction::floor(Some(thread[0].usage.prompt()), None));
        thread
            .chunk_by(|_, next| !next.compacted)
            .for_each(|stretch| causes.add(history, stretch, floor));
    }
    causes
}

/// Each call of a stretch without compactions, with the tokens that it missed and why.
pub fn misses<'a>(
    history: &'a History,
    stretch: &'a [&'a Call],
) -> impl Iterator<Item = Option<(u64, Miss)>> {
    let mut cached = Cached::default();
    stretch.iter().map(move |call| {
        if call.compacted {
            cached = Cached::default();
        }
        cached.next(history.log(call).host, Some(call.at), history.name(call.model), &call.usage)
    })
}

impl<'a> Causes<'a> {
    fn add(&mut self, history: &History, stretch: &[&'a Call], floor: u64) {
        // `rate` is what one token of tool output has cost so far, if it was there from the start.
        let (mut results, mut held, mut rate, mut before) = (Vec::new(), 0.0, 0.0, None::<u64>);
        for (&call, miss) in stretch.iter().zip(misses(history, stretch)) {
            let (usage, price) = (call.usage, history.price(call).unwrap_or_default());
            let [input, read, short, long, output] = price.costs(&usage).unwrap_or_default();
            let (prompt, uncached) =
                (usage.prompt().max(1) as f64, usage.prompt() - usage.cache_read);
            let (missed, cause) = match miss {
                _ if call.compacted => (uncached, Cause::Compactions),
                Some((tokens, Miss::Expired(_))) => (tokens, Cause::ColdResumes),
                Some((tokens, Miss::ModelSwitch)) => (tokens, Cause::ModelSwitches),
                other => (other.map_or(0, |(tokens, _)| tokens), Cause::OtherMisses),
            };
            let if_hit = price.warm_cost(usage.prompt(), &usage).unwrap_or_default() / prompt;
            let excess = (missed as f64
                * ((input + short + long) / uncached.max(1) as f64 - if_hit))
                .max(0.0);

            let growth = before
                .replace(usage.total())
                .map_or(0, |before| usage.prompt().saturating_sub(before));
            let bytes = call.outputs.iter().map(|(_, bytes)| *bytes as f64).sum::<f64>().max(1.0);
            for &(tool, size) in &call.outputs {
                let tokens = (growth as f64).min(bytes / BYTES_PER_TOKEN) * size as f64 / bytes;
                results.push(Carried { call, tool, tokens, usd: -rate * tokens });
                held += tokens;
            }
            let (each, fixed) =
                ((input + read + short + long - excess) / prompt, (floor as f64).min(prompt));
            // A rewind, or the host's clearing of old results, leaves less than was added.
            let of_tools = f64::min(held, prompt - fixed);
            rate += each * of_tools / f64::max(held, f64::MIN_POSITIVE);
            for (cause, usd) in [
                (cause, excess),
                (Cause::Output, output),
                (Cause::Overhead, each * fixed),
                (Cause::ToolOutput, each * of_tools),
                (Cause::Conversation, each * (prompt - fixed - of_tools)),
            ] {
                self.usd[cause as usize] += usd;
            }
        }
        for mut result in results {
            result.usd += rate * result.tokens;
            *self.tools.entry(result.tool).or_default() += result.usd;
            self.worst.push(result);
        }
        self.worst.sort_by(|a, b| b.usd.total_cmp(&a.usd));
        self.worst.truncate(5);
    }
}
