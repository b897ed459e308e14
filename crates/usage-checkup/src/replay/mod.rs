//! The history again, under another policy.
//!
//! The same calls are made at the same times. A policy only changes what their contexts hold and what
//! is cached, and adds calls of its own. A compaction that really happened still happens, and is paid for.

pub mod advice;

use octet_common::{Host, Span};
use octet_pricing::{
    CacheLife, Usage,
    compaction::{self, Context, Guess},
};
use octet_transcript::{bill::Miss, cache_lifetime};

use crate::{
    causes,
    history::{Call, History},
};

const HANDOFF_TOKENS: u64 = 2000;
/// How many calls after a compaction the live rule still sees what it left.
const MEMORY: usize = 20;

/// The default is what really happened.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Policy {
    pub auto: bool,
    /// Compact at the end of a turn, from this size.
    pub after_turns_from: Option<u64>,
    /// Compact between any two calls, as the hosts do.
    pub between_calls_from: Option<u64>,
    pub idle_offer: bool,
    pub gate: bool,
    pub cache: Option<CacheLife>,
    pub dedup: bool,
}

/// What the history cannot tell.
#[derive(Clone, Copy)]
pub struct Assumptions {
    pub summary: u64,
    pub reread: u64,
    /// The share of withheld Reads that the model does not ask for again.
    pub accepted: f64,
}

pub const HOPEFUL: Assumptions = Assumptions { summary: 3000, reread: 5000, accepted: 1.0 };
pub const USUAL: Assumptions =
    Assumptions { summary: Guess::USUAL.summary, reread: Guess::USUAL.reread, accepted: 0.75 };
pub const WARY: Assumptions = Assumptions { summary: 8000, reread: 30_000, accepted: 0.5 };

/// What this host's history would have cost.
pub fn cost(history: &History, host: Host, policy: &Policy, assumed: &Assumptions) -> f64 {
    let actual = history
        .calls
        .iter()
        .filter(|call| history.log(call).host == host)
        .filter_map(|call| call.usd);
    let threads = history.threads().filter(|thread| history.log(thread[0]).host == host);
    actual
        .chain(threads.map(|thread| change(history, &thread, policy, assumed)))
        .fold(0.0, |sum, usd| sum + usd)
}

/// What one conversation would have cost more.
fn change(history: &History, thread: &[&Call], policy: &Policy, assumed: &Assumptions) -> f64 {
    let (host, first) = (history.log(thread[0]).host, thread[0].usage.prompt());
    let floor = compaction::floor(Some(first), None);
    // `gone` is what the real context holds and this one does not.
    let (mut usd, mut gone, mut is_fresh, mut life, mut restart) =
        (0.0, 0, false, CacheLife::Short, None);
    for ((index, call), miss) in thread.iter().enumerate().zip(causes::misses(history, thread)) {
        let (price, mut usage) = (history.price(call).unwrap_or_default(), call.usage);
        let priced = |usage: &Usage| price.cost(usage).unwrap_or(call.usd.unwrap_or_default());
        life = policy.cache.or(usage.cache_life()).unwrap_or(life);
        if call.compacted {
            (gone, is_fresh) = (0, true);
        }
        if let Some(life) = policy.cache {
            let pause = index.checked_sub(1).map(|before| call.at - thread[before].at);
            usage = recached(usage, life, pause, miss);
        }
        usage = shrunk(usage, gone, floor);
        if policy.dedup && call.repeated > 0 {
            let tokens = call.repeated / 4;
            let withheld =
                ((tokens as f64 * assumed.accepted) as u64).min(usage.prompt() - usage.cache_read);
            usd += (1.0 - assumed.accepted)
                * price.warm_cost(usage.prompt(), &usage).unwrap_or_default();
            (usage, gone) = (shrunk(usage, withheld, u64::MAX), gone + withheld);
        }
        let mut cost = priced(&usage);
        if std::mem::take(&mut is_fresh) {
            restart = Some((index, usage.prompt()));
            if !call.compacted {
                let written = price.cold_cost(usage.prompt(), life, &usage).unwrap_or(cost);
                cost = written + priced(&Usage { output: usage.output, ..usage.emptied() });
            }
        }
        usd += cost - call.usd.unwrap_or_default();

        // Only now is the future looked at, and only for when the user came back.
        let (next, tokens) = (thread.get(index + 1), usage.total());
        let pause = next.map_or(Span::days(365), |next| next.at - call.at);
        let ends_turn = next.is_none_or(|next| next.prompted);
        let pays = || {
            let left = restart.filter(|(at, _)| index - at < MEMORY).map(|(_, size)| size);
            let context =
                Context { tokens, floor: compaction::floor(Some(first), left), life, like: usage };
            compaction::balance(&price, &context, &Guess::USUAL).is_some_and(|it| it.pays())
        };
        let is_over = |limit: Option<u64>| limit.is_some_and(|limit| tokens >= limit);
        let is_offered = policy.idle_offer
            && tokens >= 100_000
            && pause.whole_seconds()
                >= compaction::offer_after(cache_lifetime(host, life).whole_seconds());
        let compacts = (ends_turn
            && ((policy.auto && pays()) || is_over(policy.after_turns_from) || is_offered))
            || (next.is_some_and(|next| !next.compacted) && is_over(policy.between_calls_from));
        let long_break = Span::minutes(if host == Host::Claude { 60 } else { 30 });
        let kept = if compacts {
            usd +=
                priced(&Usage { cache_read: tokens, output: assumed.summary, ..usage.emptied() });
            assumed.summary
        } else if policy.gate && ends_turn && tokens >= 50_000 && pause > long_break {
            HANDOFF_TOKENS
        } else {
            continue;
        };
        (gone, is_fresh) = (call.usage.total().saturating_sub(floor + kept + assumed.reread), true);
    }
    usd
}

/// Less these tokens: first of those that were read from the cache, down to the floor.
fn shrunk(usage: Usage, mut tokens: u64, floor: u64) -> Usage {
    let mut counts = usage.counts();
    // After a rewind the real context may have lost them too.
    tokens = tokens.min(usage.prompt().saturating_sub(if floor == u64::MAX { 0 } else { floor }));
    for (kind, least) in [(1, floor), (3, 0), (2, 0), (0, 0)] {
        let taken = tokens.min(counts[kind].saturating_sub(least));
        (counts[kind], tokens) = (counts[kind] - taken, tokens - taken);
    }
    usage.with_counts(counts)
}

fn recached(
    usage: Usage,
    life: CacheLife,
    pause: Option<Span>,
    miss: Option<(u64, Miss)>,
) -> Usage {
    let [input, mut read, short, long, output] = usage.counts();
    let (mut written, has_expired) =
        (short + long, pause > Some(cache_lifetime(Host::Claude, life)));
    match miss {
        Some((tokens, Miss::Expired(_))) if !has_expired => {
            (read, written) = (read + tokens.min(written), written.saturating_sub(tokens))
        }
        None if has_expired && usage.cache_life() != Some(life) => {
            (read, written) = (0, written + read)
        }
        _ => {}
    }
    usage.with_counts(if life == CacheLife::Long {
        [input, read, 0, written, output]
    } else {
        [input, read, written, 0, output]
    })
}
