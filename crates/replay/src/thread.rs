//! The real conversations, with all that does not depend on a policy worked out once.

use std::collections::{HashMap, HashSet};

use octet_common::{Span, Timestamp, Tokens};
use octet_host::{Cut, Host};
use octet_ledger::{
    Call, History, Name, ToolOutput,
    unit::{Pricer, Unit},
};
use octet_pricing::{Model, Usage};
use octet_transcript::{Payer, cache::Miss};

/// Stands for the pause after a conversation's last call.
const NEVER: Span = Span::days(365);
/// A smaller request has not carried the host's usual tools.
pub const BARE_REQUEST: u64 = 10_000;
/// No cap is lower than this.
const SMALLEST_CAP: u64 = 2000;
/// A larger result is an image, which no cap cuts: the hosts allow no more text.
const LARGEST_TEXT_BYTES: u64 = 130_000;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Half {
    Earlier,
    Later,
}

/// An amount for each half of the period.
#[derive(Clone, Copy, Default)]
pub struct Halves {
    pub earlier: f64,
    pub later: f64,
}

impl Halves {
    pub fn add(&mut self, half: Half, amount: f64) {
        match half {
            Half::Earlier => self.earlier += amount,
            Half::Later => self.later += amount,
        }
    }

    pub fn total(self) -> f64 {
        self.earlier + self.later
    }
}

/// The calls that count, as an earlier and a later half.
#[derive(Clone, Copy)]
pub struct Extent<'a> {
    pub start: Option<Timestamp>,
    /// When the later half starts.
    pub middle: Option<Timestamp>,
    /// The positions of the logs that count, unless all do.
    pub logs: Option<&'a HashSet<usize>>,
}

impl Extent<'_> {
    pub const WHOLE: Extent<'static> = Extent { start: None, middle: None, logs: None };

    pub fn half_of(&self, call: &Call) -> Option<Half> {
        let counts = call.is_in_period
            && Some(call.at) >= self.start
            && self.logs.is_none_or(|logs| logs.contains(&call.log));
        let is_later = self.middle.is_some_and(|middle| call.at >= middle);
        counts.then_some(if is_later { Half::Later } else { Half::Earlier })
    }
}

/// One host's calls of one unit.
pub struct Threads<'a> {
    pub host: Host,
    /// What all of them cost in each half of the period, subagents' too.
    pub paid: Halves,
    pub all: Vec<Thread<'a>>,
}

/// A conversation, of a session or of one of its subagents.
pub struct Thread<'a> {
    pub is_subagent: bool,
    pub steps: Vec<Step<'a>>,
    /// What no compaction removes.
    pub floor: u64,
    /// The tokens of the carry-over that would follow each compaction.
    pub carried: u64,
}

/// A real call of a conversation.
pub struct Step<'a> {
    pub call: &'a Call,
    pub half: Option<Half>,
    pub price: &'a Model,
    pub paid: f64,
    pub miss: Option<Miss>,
    pub before: Option<&'a Call>,
    pub next: Option<&'a Call>,
    pub next_miss: Option<Miss>,
    /// What the requests of a real compaction just before it cost.
    pub compaction_cost: f64,
    /// Those before it that a setting could cap.
    pub large_results: Vec<LargeResult>,
}

pub struct LargeResult {
    pub tokens: u64,
    pub cut: Cut,
}

impl LargeResult {
    /// The tokens that this cap takes off, if any.
    pub fn cut_by(&self, cap: u64) -> Option<u64> {
        let left = match self.cut {
            Cut::ToPreview(preview) => preview,
            Cut::ToShareOfCap(share) => (cap as f64 * share) as u64,
        };
        (self.tokens > cap.max(left)).then(|| self.tokens - left)
    }
}

impl Step<'_> {
    /// A kind of token that has no listed price leaves the call at what it really cost.
    pub fn cost(&self, usage: &Usage) -> f64 {
        self.price.cost(usage).unwrap_or(self.paid)
    }

    /// Of writing so many tokens to the cache with this call.
    pub fn cold_cost(&self, tokens: u64) -> f64 {
        let usage = &self.call.usage;
        self.price
            .cold_cost(tokens, usage.cache_life().unwrap_or_default(), usage)
            .unwrap_or_default()
    }

    pub fn model(&self) -> Name {
        self.call.model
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
    pub fn of(history: &'a History, host: Host, unit: Unit, extent: Extent) -> Threads<'a> {
        let pricer = Pricer::new(history, unit);
        let is_hosts = |call: &Call| history.log(call).host == host;
        let mut paid = Halves::default();
        let mut compactions: HashMap<&str, Vec<&Call>> = HashMap::new();
        for call in history.calls().filter(|call| is_hosts(call)) {
            if let Some(half) = extent.half_of(call) {
                paid.add(half, pricer.cost(call).unwrap_or_default());
            }
            if call.payer == Payer::Compaction {
                compactions.entry(&history.log(call).session).or_default().push(call);
            }
        }
        compactions.values_mut().for_each(|calls| calls.sort_by_key(|call| call.at));

        let belongs = |call: &Call| {
            // In their parent's log, the calls of several subagents lie mixed.
            let log = history.log(call);
            let is_own = call.payer == Payer::Main
                || (call.payer == Payer::Subagent && (log.is_subagent || log.agent.is_some()));
            is_hosts(call) && is_own && pricer.price(call).is_some()
        };
        let reaches_the_period =
            |calls: &Vec<&Call>| calls.iter().rev().any(|call| extent.half_of(call).is_some());
        let threads = history.threads_of(belongs).filter(reaches_the_period).map(|calls| {
            let own = compactions.get(history.log(calls[0]).session.as_str());
            let steps = steps(history, &pricer, extent, &calls, own.map_or(&[], Vec::as_slice));
            Thread {
                is_subagent: calls[0].payer != Payer::Main,
                steps,
                floor: smallest_request(&calls),
                carried: 0,
            }
        });
        let mut all = Vec::from_iter(threads);
        lower_inherited_floors(&mut all);
        Threads { host, paid, all }
    }

    /// A subagent gets none.
    pub fn with_carry_over(mut self, tokens: u64) -> Threads<'a> {
        for thread in self.all.iter_mut().filter(|thread| !thread.is_subagent) {
            thread.carried = tokens;
        }
        self
    }
}

fn smallest_request(calls: &[&Call]) -> u64 {
    calls
        .iter()
        .map(|call| call.usage.prompt())
        .filter(|size| *size >= BARE_REQUEST)
        .min()
        .unwrap_or(BARE_REQUEST)
}

/// A fork starts with its parent's history, which a compaction does remove. It shows as a floor far
/// above this user's usual one.
fn lower_inherited_floors(threads: &mut [Thread]) {
    let mut floors = Vec::from_iter(
        threads.iter().filter(|thread| !thread.is_subagent).map(|thread| thread.floor),
    );
    floors.sort_unstable();
    let usual = floors.get(floors.len().saturating_sub(1) / 2).copied().unwrap_or_default();
    let highest = (usual * 2).clamp(50_000, 150_000);
    threads.iter_mut().for_each(|thread| thread.floor = thread.floor.min(highest));
}

fn steps<'a>(
    history: &History,
    pricer: &Pricer<'a>,
    extent: Extent,
    calls: &[&'a Call],
    compactions: &[&Call],
) -> Vec<Step<'a>> {
    let misses = history.misses(calls);
    let up_to = |call: &Call| compactions.partition_point(|compaction| compaction.at <= call.at);
    let step = |index: usize| {
        let call = calls[index];
        let before = index.checked_sub(1).map(|before| calls[before]);
        let requests = before.map_or(&[][..], |before| &compactions[up_to(before)..up_to(call)]);
        let price = pricer.price(call).expect("a thread has only calls with a price");
        Step {
            call,
            half: extent.half_of(call),
            price,
            paid: price.cost(&call.usage).unwrap_or_default(),
            miss: misses[index],
            before,
            next: calls.get(index + 1).copied(),
            next_miss: misses.get(index + 1).copied().flatten(),
            compaction_cost: requests.iter().filter_map(|request| pricer.cost(request)).sum(),
            large_results: before.map_or(Vec::new(), |before| large_results(history, before, call)),
        }
    };
    (0..calls.len()).map(step).collect()
}

/// Results are known in bytes. Together they cannot be larger than what the context grew by.
pub fn large_results(history: &History, before: &Call, call: &Call) -> Vec<LargeResult> {
    let growth = call.usage.prompt().saturating_sub(before.usage.total());
    let all_bytes: u64 = call.outputs.iter().map(|output| output.bytes).sum();
    let host = history.log(call).host;
    let large = |&ToolOutput { tool, bytes }: &ToolOutput| {
        let share_of_growth = growth as f64 * bytes as f64 / all_bytes as f64;
        let tokens = Tokens::in_bytes(bytes).0.min(share_of_growth as u64);
        if tokens <= SMALLEST_CAP || bytes > LARGEST_TEXT_BYTES {
            return None;
        }
        Some(LargeResult { tokens, cut: host.cut_of(history.name(tool))? })
    };
    call.outputs.iter().filter_map(large).collect()
}
