//! Which calls a tune goes by.

use std::{cmp::Reverse, collections::BTreeSet};

use octet_common::Timestamp;
use octet_host::Host;
use octet_ledger::{Call, History};
use octet_session::tuning::Tunes;
use octet_transcript::Payer;

/// A host's latest sessions are taken until they have so many calls. Older habits say little, and take time.
const ENOUGH_CALLS: usize = 25_000;
pub const MIN_CALLS: usize = 100;

/// Whether a threshold can be chosen on them, and checked on a day that it was not chosen on.
pub fn is_enough(calls: usize, days: usize) -> bool {
    calls >= MIN_CALLS && (days >= 2 || calls >= ENOUGH_CALLS)
}

pub fn days(calls: &[&Call]) -> usize {
    BTreeSet::from_iter(calls.iter().map(|call| call.day)).len()
}

/// The calls of a host's latest logs, oldest first.
pub fn latest(history: &History, host: Host) -> Option<Vec<&Call>> {
    latest_where(history, host, |_| true)
}

/// The same for the logs that began before a tune first set a threshold.
/// `None` unless there are later ones, and these are enough by themselves.
pub fn untuned<'a>(history: &'a History, host: Host, tunes: &Tunes) -> Option<Vec<&'a Call>> {
    let tune = tunes.tunes.iter().find(|it| it.host == host && it.levers.compact_at.is_some())?;
    latest_where(history, host, |first| first.at >= tune.at)?;
    let calls = latest_where(history, host, |first| first.at < tune.at)?;
    is_enough(calls.len(), days(&calls)).then_some(calls)
}

/// `counts` is given a log's first call.
fn latest_where(
    history: &History,
    host: Host,
    counts: impl Fn(&Call) -> bool,
) -> Option<Vec<&Call>> {
    let all = Vec::from_iter(history.calls().filter(|call| history.log(call).host == host));
    let mut logs = Vec::from_iter(all.chunk_by(|one, next| one.log == next.log));
    logs.retain(|calls| counts(calls[0]));
    logs.sort_by_key(|calls| Reverse(calls[calls.len() - 1].at));
    let mut calls: Vec<&Call> = Vec::new();
    for log in logs {
        if calls.len() < ENOUGH_CALLS {
            calls.extend(log);
        }
    }
    calls.sort_by_key(|call| call.at);
    calls.iter().any(|call| call.payer == Payer::Main).then_some(calls)
}

/// The later half starts with a whole day, unless all calls are of one.
pub fn middle_of(calls: &[&Call]) -> Timestamp {
    let median = calls.len() / 2;
    let day = calls[median..].iter().map(|call| call.day).find(|day| *day > calls[0].day);
    calls.iter().find(|call| Some(call.day) == day).unwrap_or(&calls[median]).at
}
