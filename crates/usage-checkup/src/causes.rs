//! Spend, split into parts that add up to it.
//!
//! What a cache miss cost beyond a hit goes to its cause. The rest of a prompt's price is shared among
//! what the context held, by tokens.

use std::collections::BTreeMap;

use octet_policy::compaction;
use octet_transcript::{
    Payer,
    cache::{self, Miss},
    record::MissReason,
};

use crate::{
    calls::{Call, Name},
    history::History,
};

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
    KeepWarm,
}

pub const NAMES: [&str; 10] = [
    "fixed overhead",
    "conversation carried",
    "tool output carried",
    "cold resumes",
    "model switches",
    "other cache misses",
    "compactions",
    "subagents",
    "output",
    "keeping the cache warm",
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

const WORST_SHOWN: usize = 5;

#[derive(Default)]
pub struct Causes<'a> {
    pub usd: [f64; 10],
    /// What one token of fixed overhead cost in each log, by the log's position.
    pub overhead_per_token: BTreeMap<usize, f64>,
    pub tools: BTreeMap<Name, f64>,
    /// The most expensive first.
    pub worst: Vec<Carried<'a>>,
    /// The other misses for which the provider has said what changed.
    pub reported: BTreeMap<&'static str, f64>,
}

pub fn split(history: &History) -> Causes<'_> {
    let mut causes = Causes::default();
    for call in history.calls().filter(|call| call.payer != Payer::Main) {
        let cause = match call.payer {
            Payer::Compaction => Cause::Compactions,
            Payer::KeepWarm => Cause::KeepWarm,
            _ => Cause::Subagents,
        };
        causes.usd[cause as usize] += call.usd.unwrap_or(0.0);
    }
    for thread in history.threads() {
        let overhead = overhead_in(thread[0]);
        for stretch in thread.chunk_by(|_, next| !next.compacted) {
            causes.add_stretch(history, stretch, overhead);
        }
    }
    causes
}

/// The tokens of a conversation's first request that all its later ones carry too.
pub fn overhead_in(first: &Call) -> u64 {
    first.usage.prompt().min(compaction::floor(Some(first.usage.prompt()), None))
}

/// The tool results in a context, since its last compaction.
#[derive(Default)]
struct Results<'a> {
    all: Vec<Carried<'a>>,
    tokens: f64,
    /// What one token has cost so far, if it was there from the start.
    usd_per_token: f64,
}

impl<'a> Results<'a> {
    /// Shares what the context grew by among the results that came before this call.
    fn add(&mut self, call: &'a Call, growth: u64) {
        let bytes = call.outputs.iter().map(|(_, bytes)| *bytes as f64).sum::<f64>().max(1.0);
        for &(tool, size) in &call.outputs {
            let tokens = (growth as f64).min(bytes / BYTES_PER_TOKEN) * size as f64 / bytes;
            // What was paid before it came is taken off now, and the whole added at the end.
            self.all.push(Carried { call, tool, tokens, usd: -self.usd_per_token * tokens });
            self.tokens += tokens;
        }
    }
}

impl<'a> Causes<'a> {
    /// `stretch` is a run of calls with no compaction between them.
    fn add_stretch(&mut self, history: &History, stretch: &[&'a Call], overhead: u64) {
        let mut results = Results::default();
        let mut size_before = None;
        for (&call, miss) in stretch.iter().zip(history.misses(stretch)) {
            let before = size_before.replace(call.usage.total());
            results
                .add(call, before.map_or(0, |before| call.usage.prompt().saturating_sub(before)));
            if call.is_in_period {
                self.add_call(history, call, miss, overhead, &mut results);
            }
        }
        if stretch.last().is_some_and(|call| call.is_in_period) {
            for mut result in results.all {
                result.usd += results.usd_per_token * result.tokens;
                *self.tools.entry(result.tool).or_default() += result.usd;
                self.worst.push(result);
            }
            self.worst.sort_by(|a, b| b.usd.total_cmp(&a.usd));
            self.worst.truncate(WORST_SHOWN);
        }
    }

    fn add_call(
        &mut self,
        history: &History,
        call: &Call,
        miss: Option<Miss>,
        overhead: u64,
        results: &mut Results,
    ) {
        let (usage, price) = (call.usage, history.price(call).unwrap_or_default());
        let [input, read, short, long, output] = price.costs(&usage).unwrap_or_default();
        let prompt = usage.prompt().max(1) as f64;
        let uncached = usage.prompt() - usage.cache_read;

        let (missed, cause) = match miss {
            _ if call.compacted => (uncached, Cause::Compactions),
            Some(miss) => (miss.tokens, cause_of(miss)),
            None => (0, Cause::OtherMisses),
        };
        let per_missed_token = (input + short + long) / uncached.max(1) as f64;
        let per_hit_token = price.warm_cost(usage.prompt(), &usage).unwrap_or_default() / prompt;
        let beyond_a_hit = (missed as f64 * (per_missed_token - per_hit_token)).max(0.0);
        if let Some(change) = miss.and_then(reported_change) {
            *self.reported.entry(change).or_default() += beyond_a_hit;
        }

        let per_token = (input + read + short + long - beyond_a_hit) / prompt;
        let fixed = (overhead as f64).min(prompt);
        *self.overhead_per_token.entry(call.log).or_default() +=
            per_token * fixed / overhead.max(1) as f64;
        // A rewind, or the host's clearing of old results, leaves less than was added.
        let of_tools = results.tokens.min(prompt - fixed);
        results.usd_per_token += per_token * of_tools / results.tokens.max(f64::MIN_POSITIVE);
        for (cause, usd) in [
            (cause, beyond_a_hit),
            (Cause::Output, output),
            (Cause::Overhead, per_token * fixed),
            (Cause::ToolOutput, per_token * of_tools),
            (Cause::Conversation, per_token * (prompt - fixed - of_tools)),
        ] {
            self.usd[cause as usize] += usd;
        }
    }
}

fn cause_of(miss: Miss) -> Cause {
    match miss.cause {
        cache::Cause::Expired(_) => Cause::ColdResumes,
        cache::Cause::ModelSwitch | cache::Cause::Reported(MissReason::Model) => {
            Cause::ModelSwitches
        }
        cache::Cause::Reported(_) | cache::Cause::Unknown => Cause::OtherMisses,
    }
}

fn reported_change(miss: Miss) -> Option<&'static str> {
    match miss.cause {
        cache::Cause::Reported(MissReason::SystemPrompt) => Some("the system prompt"),
        cache::Cause::Reported(MissReason::Tools) => Some("the tools"),
        cache::Cause::Reported(MissReason::Messages) => Some("earlier messages"),
        _ => None,
    }
}
