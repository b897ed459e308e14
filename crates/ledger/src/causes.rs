//! Spend, split into parts that add up to it.
//!
//! What a cache miss cost beyond a hit goes to its cause. The rest of a prompt's price is shared among
//! what the context held, by tokens.

use std::collections::BTreeMap;

use octet_policy::compaction;
use octet_transcript::{
    Payer,
    cache::{self, Miss},
    labels::Change,
    record::MissReason,
};
use serde::{Serialize, Serializer};

use crate::{
    calls::{Call, Name, ToolOutput},
    history::History,
    unit::{Pricer, Unit},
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

impl Cause {
    pub const ALL: [Cause; 10] = [
        Cause::Overhead,
        Cause::Conversation,
        Cause::ToolOutput,
        Cause::ColdResumes,
        Cause::ModelSwitches,
        Cause::OtherMisses,
        Cause::Compactions,
        Cause::Subagents,
        Cause::Output,
        Cause::KeepWarm,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Cause::Overhead => "fixed overhead",
            Cause::Conversation => "conversation carried",
            Cause::ToolOutput => "tool output carried",
            Cause::ColdResumes => "cold resumes",
            Cause::ModelSwitches => "model switches",
            Cause::OtherMisses => "other cache misses",
            Cause::Compactions => "compactions",
            Cause::Subagents => "subagents",
            Cause::Output => "output",
            Cause::KeepWarm => "keeping the cache warm",
        }
    }
}

impl Serialize for Cause {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}

#[derive(Clone, Copy, Default)]
pub struct ByCause([f64; Cause::ALL.len()]);

impl ByCause {
    pub fn add(&mut self, cause: Cause, cost: f64) {
        self.0[cause as usize] += cost;
    }

    pub fn of(&self, cause: Cause) -> f64 {
        self.0[cause as usize]
    }

    pub fn iter(&self) -> impl Iterator<Item = (Cause, f64)> {
        Cause::ALL.into_iter().zip(self.0)
    }
}

/// What had changed when a request missed the cache within its lifetime.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Changed {
    SystemPrompt,
    Tools,
    Messages,
    HostVersion,
    Effort,
    Speed,
    /// Nothing at all was read from the cache.
    Start,
    /// The cache held the overhead, and no more.
    Instructions,
}

impl Changed {
    pub fn name(self) -> &'static str {
        match self {
            Changed::SystemPrompt => "the system prompt",
            Changed::Tools => "the tools",
            Changed::Messages => "earlier messages",
            Changed::HostVersion => "the host's version",
            Changed::Effort => "the effort",
            Changed::Speed => "fast mode",
            Changed::Start => "the request's start, or nothing",
            Changed::Instructions => "instructions or first messages",
        }
    }

    pub fn remedy(self) -> &'static str {
        match self {
            Changed::SystemPrompt => "Change the output style and settings between sessions",
            Changed::Tools => "Connect MCP servers and plugins before a session starts",
            Changed::Messages => "Rewind and edit history less in a large context",
            Changed::HostVersion => "After an update, start from a note instead of resuming",
            Changed::Effort => "Choose the effort at the start of a session",
            Changed::Speed => "Choose fast mode at the start of a session",
            Changed::Start => {
                "Keep tools and settings steady. The provider may also drop a cache early"
            }
            Changed::Instructions => "Edit CLAUDE.md, AGENTS.md and skills between sessions",
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Explanation {
    pub changed: Changed,
    /// The provider has said so.
    pub is_reported: bool,
}

/// A result cannot have made the context grow by more than a token for so many of its bytes.
const BYTES_PER_TOKEN: f64 = 2.5;

/// One tool result, and all that carrying it cost.
pub struct Carried<'a> {
    pub call: &'a Call,
    pub tool: Name,
    /// Among the results before that call.
    pub position: usize,
    pub tokens: f64,
    pub usd: f64,
}

const WORST_SHOWN: usize = 5;

#[derive(Default)]
pub struct Causes<'a> {
    pub usd: ByCause,
    /// What one token of fixed overhead cost in each log, by the log's position.
    pub overhead_per_token: BTreeMap<usize, f64>,
    pub tools: BTreeMap<Name, f64>,
    /// The most expensive first.
    pub worst: Vec<Carried<'a>>,
    /// What the other misses cost.
    pub misses: BTreeMap<Explanation, f64>,
}

/// Of the period's calls that have a price.
pub fn split(history: &History) -> Causes<'_> {
    split_each(history, Unit::Dollars, &|call| call.is_in_period, &mut |_, _, _| {})
}

/// Of the calls that `count`. Each part of each call's cost also goes to `each`.
pub fn split_each<'a>(
    history: &'a History,
    unit: Unit,
    counts: &dyn Fn(&Call) -> bool,
    each: &mut dyn FnMut(&Call, Cause, f64),
) -> Causes<'a> {
    let pricer = Pricer::new(history, unit);
    let mut split = Split { history, pricer, counts, each, causes: Causes::default() };
    for calls in history.by_log().filter(|calls| calls.iter().rev().any(counts)) {
        let mut thread = Vec::new();
        for call in calls {
            match call.payer {
                Payer::Main => thread.extend(split.pricer.price(call).map(|_| call)),
                Payer::Compaction => split.add_whole(call, Cause::Compactions),
                Payer::KeepWarm => split.add_whole(call, Cause::KeepWarm),
                Payer::Subagent | Payer::Advisor => split.add_whole(call, Cause::Subagents),
            }
        }
        for stretch in thread.chunk_by(|_, next| !next.compacted) {
            split.add_stretch(stretch, overhead_in(thread[0]));
        }
    }
    split.causes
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
        let bytes = call.outputs.iter().map(|it| it.bytes as f64).sum::<f64>().max(1.0);
        for (position, &ToolOutput { tool, bytes: size }) in call.outputs.iter().enumerate() {
            let tokens = (growth as f64).min(bytes / BYTES_PER_TOKEN) * size as f64 / bytes;
            // What was paid before it came is taken off now, and the whole added at the end.
            self.all.push(Carried {
                call,
                tool,
                position,
                tokens,
                usd: -self.usd_per_token * tokens,
            });
            self.tokens += tokens;
        }
    }
}

struct Split<'a, 'b> {
    history: &'a History,
    pricer: Pricer<'a>,
    counts: &'b dyn Fn(&Call) -> bool,
    each: &'b mut dyn FnMut(&Call, Cause, f64),
    causes: Causes<'a>,
}

impl<'a> Split<'a, '_> {
    fn add(&mut self, call: &Call, cause: Cause, usd: f64) {
        self.causes.usd.add(cause, usd);
        (self.each)(call, cause, usd);
    }

    fn add_whole(&mut self, call: &Call, cause: Cause) {
        if (self.counts)(call) {
            self.add(call, cause, self.pricer.cost(call).unwrap_or_default());
        }
    }

    /// `stretch` is a run of calls with no compaction between them.
    fn add_stretch(&mut self, stretch: &[&'a Call], overhead: u64) {
        if !stretch.iter().rev().any(|call| (self.counts)(call)) {
            return;
        }
        let mut results = Results::default();
        let mut before: Option<&Call> = None;
        for (&call, miss) in stretch.iter().zip(self.history.misses(stretch)) {
            let growth = before.map(|it| call.usage.prompt().saturating_sub(it.usage.total()));
            results.add(call, growth.unwrap_or(0));
            if (self.counts)(call) {
                let beyond_a_hit = self.add_call(call, miss, overhead, &mut results);
                let changed = miss.zip(before).and_then(|(miss, before)| {
                    what_changed(self.history, miss, [before, call], overhead)
                });
                changed.inspect(|it| *self.causes.misses.entry(*it).or_default() += beyond_a_hit);
            }
            before = Some(call);
        }

        let Causes { tools, worst, .. } = &mut self.causes;
        for mut result in results.all {
            result.usd += results.usd_per_token * result.tokens;
            *tools.entry(result.tool).or_default() += result.usd;
            let place = worst.partition_point(|other| other.usd >= result.usd);
            if place < WORST_SHOWN {
                worst.insert(place, result);
                worst.truncate(WORST_SHOWN);
            }
        }
    }

    /// Returns what its miss cost beyond a hit.
    fn add_call(
        &mut self,
        call: &Call,
        miss: Option<Miss>,
        overhead: u64,
        results: &mut Results,
    ) -> f64 {
        let (usage, price) = (call.usage, self.pricer.price(call).copied().unwrap_or_default());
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

        let per_token = (input + read + short + long - beyond_a_hit) / prompt;
        let fixed = (overhead as f64).min(prompt);
        *self.causes.overhead_per_token.entry(call.log).or_default() +=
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
            self.add(call, cause, usd);
        }
        beyond_a_hit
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

/// `None` for a miss that has a cause of its own.
fn what_changed(
    history: &History,
    miss: Miss,
    [before, call]: [&Call; 2],
    overhead: u64,
) -> Option<Explanation> {
    let reported = |changed| Some(Explanation { changed, is_reported: true });
    match miss.cause {
        cache::Cause::Reported(MissReason::SystemPrompt) => return reported(Changed::SystemPrompt),
        cache::Cause::Reported(MissReason::Tools) => return reported(Changed::Tools),
        cache::Cause::Reported(MissReason::Messages) => return reported(Changed::Messages),
        cache::Cause::Unknown => {}
        _ => return None,
    }
    let changes = &history.log(call).facts.labels.changes;
    // Without a change in the log, how far the cache reached tells where the request differed.
    let inferred = match changes.iter().find(|(key, _)| *key == call.key) {
        Some((_, Change::HostVersion)) => Changed::HostVersion,
        Some((_, Change::Effort)) => Changed::Effort,
        None if before.usage.speed != call.usage.speed => Changed::Speed,
        None if call.usage.cache_read == 0 => Changed::Start,
        None if call.usage.cache_read <= overhead => Changed::Instructions,
        None => Changed::Messages,
    };
    Some(Explanation { changed: inferred, is_reported: false })
}
