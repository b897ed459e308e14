//! The history again, under another policy.
//!
//! The same calls are made at the same times. A policy only changes what their contexts hold and what
//! is cached, and adds calls of its own. A compaction that really happened still happens and is paid for,
//! unless it was the host's own, in mid-turn, and the policy has kept the context well below that size.

pub mod advice;

use std::collections::HashMap;

use octet_common::{Host, Span};
use octet_pricing::{
    CacheLife, Usage,
    compaction::{self, Context, Guess},
};
use octet_transcript::{
    bill::{Miss, Payer},
    cache_lifetime,
};

use crate::{
    causes,
    history::{Call, History},
};

const HANDOFF_TOKENS: u64 = 2000;
/// A context that is this much smaller would not have set off the host's compaction.
const WELL_BELOW: u64 = 20_000;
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
    /// The share of the floor that is still cached after a compaction: the system prompt and the tools.
    pub cached: f64,
    /// The share of withheld Reads that the model does not ask for again.
    pub accepted: f64,
}

pub const HOPEFUL: Assumptions =
    Assumptions { summary: 3000, reread: 5000, cached: 0.8, accepted: 1.0 };
pub const USUAL: Assumptions = Assumptions {
    summary: Guess::USUAL.summary,
    reread: Guess::USUAL.reread,
    cached: 0.8,
    accepted: 0.75,
};
pub const WARY: Assumptions =
    Assumptions { summary: 8000, reread: 30_000, cached: 0.0, accepted: 0.5 };

/// What this host's history would have cost.
pub fn cost(history: &History, host: Host, policy: &Policy, assumed: &Assumptions) -> f64 {
    let actual = history
        .calls
        .iter()
        .filter(|call| history.log(call).host == host)
        .filter_map(|call| call.usd);
    let threads = history.threads().filter(|thread| history.log(thread[0]).host == host);
    let mut summaries = HashMap::<_, Vec<_>>::new();
    for call in history.calls.iter().filter(|call| call.payer == Payer::Compaction) {
        summaries.entry(&history.log(call).session).or_default().push(call);
    }
    let changes = threads.map(|thread| {
        let own = summaries.get(&history.log(thread[0]).session).map_or(&[][..], Vec::as_slice);
        change(history, &thread, own, policy, assumed)
    });
    actual.chain(changes).fold(0.0, |sum, usd| sum + usd)
}

/// What one conversation would have cost more. `summaries` are the requests of its real compactions.
fn change(
    history: &History,
    thread: &[&Call],
    summaries: &[&Call],
    policy: &Policy,
    assumed: &Assumptions,
) -> f64 {
    let (host, first) = (history.log(thread[0]).host, thread[0].usage.prompt());
    let floor = compaction::floor(Some(first), None);
    // `gone` is what the real context holds and this one does not, and `extra` the other way round.
    let (mut usd, mut gone, mut extra, mut is_fresh, mut life, mut restart) =
        (0.0, 0, 0, false, CacheLife::Short, None);
    let mut hosts_limit = None;
    for ((index, call), miss) in thread.iter().enumerate().zip(causes::misses(history, thread)) {
        let (price, mut usage) = (history.price(call).unwrap_or_default(), call.usage);
        let priced = |usage: &Usage| price.cost(usage).unwrap_or(call.usd.unwrap_or_default());
        life = policy.cache.or(usage.cache_life()).unwrap_or(life);
        let before = index.checked_sub(1).map(|before| thread[before]);
        let mut is_real_restart = call.compacted;
        if call.compacted {
            let spared = before.filter(|_| !call.prompted && gone >= WELL_BELOW);
            extra = spared.map_or(0, |before| {
                let requests = summaries.iter().filter(|it| before.at < it.at && it.at <= call.at);
                usd -= requests.filter_map(|it| it.usd).sum::<f64>();
                hosts_limit = Some(before.usage.total());
                // The real calls go on to add the summary and the files that were read again.
                before
                    .usage
                    .total()
                    .saturating_sub(gone + usage.cache_read + assumed.summary + assumed.reread)
            });
            is_real_restart = spared.is_none();
            (gone, is_fresh) = (0, is_fresh || is_real_restart);
        }
        usage = grown(usage, extra, miss.is_some().then_some(life));
        let pause = before.map(|before| call.at - before.at);
        if let Some(life) = policy.cache {
            usage = recached(usage, life, pause, miss.map(|(tokens, why)| (tokens + extra, why)));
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
            if !is_real_restart {
                let is_warm = miss.is_none() && pause <= Some(cache_lifetime(host, life));
                let share = if is_warm { assumed.cached } else { 0.0 };
                let cache_read = usage.cache_read.min((floor as f64 * share) as u64);
                let written = price.cold_cost(usage.prompt() - cache_read, life, &usage);
                cost = written.unwrap_or(cost)
                    + priced(&Usage { cache_read, output: usage.output, ..usage.emptied() });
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
            || (next.is_some_and(|next| !next.compacted)
                && (is_over(policy.between_calls_from) || (extra > 0 && is_over(hosts_limit))));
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
        let (real, left) = (call.usage.total(), (floor + kept + assumed.reread).min(tokens));
        (gone, extra, is_fresh) = (real.saturating_sub(left), left.saturating_sub(real), true);
    }
    usd
}

/// With these tokens more: read from the cache, or after a miss written to one that lasts so long.
fn grown(usage: Usage, tokens: u64, missed: Option<CacheLife>) -> Usage {
    let mut counts = usage.counts();
    counts[missed.map_or(1, |life| if life == CacheLife::Long { 3 } else { 2 })] += tokens;
    usage.with_counts(counts)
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
