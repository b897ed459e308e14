//! Each account's windows, from its calls and its limit readings.

use std::collections::BTreeMap;

use octet_common::{Home, Timestamp};
use octet_host::Host;
use octet_limits::{Fit, Timeline, Window};
use octet_transcript::record::Limits;

use crate::{
    calls::{Account, Call},
    history::History,
    period::Period,
};

pub struct Allowance<'a> {
    pub account: &'a Account,
    pub timeline: Timeline,
    /// In the order of their times.
    calls: Vec<&'a Call>,
}

#[derive(Default)]
struct Evidence<'a> {
    calls: Vec<&'a Call>,
    readings: Vec<&'a Limits>,
    hits: Vec<Timestamp>,
}

/// For each account that has any calls or readings.
pub fn of(history: &History) -> Vec<Allowance<'_>> {
    let mut accounts = BTreeMap::<&Account, Evidence>::new();
    for calls in history.by_log() {
        accounts.entry(&history.log(&calls[0]).account).or_default().calls.extend(calls);
    }
    for log in &history.logs {
        let evidence = accounts.entry(&log.account).or_default();
        evidence.readings.extend(&log.facts.limits);
        evidence.hits.extend(&log.facts.limit_hits);
    }
    for spooled in &history.spooled {
        accounts.entry(&spooled.account).or_default().readings.extend(&spooled.readings);
    }

    let mut all = Vec::new();
    for (account, Evidence { calls, readings, hits }) in accounts {
        let calls = by_time(calls);
        let spends = Vec::from_iter(calls.iter().map(|call| history.spend(call)));
        all.push(Allowance { account, timeline: Timeline::of(&spends, readings, hits), calls });
    }
    all.retain(|allowance| !allowance.timeline.windows.is_empty());
    all
}

/// Each log's calls are in order already, which the stable sort makes use of.
fn by_time(calls: Vec<&Call>) -> Vec<&Call> {
    let mut timed = Vec::from_iter(calls.into_iter().map(|call| (call.at, call)));
    timed.sort_by_key(|(at, _)| *at);
    timed.into_iter().map(|(_, call)| call).collect()
}

/// The good fit of a host's account, unless the history has several accounts of it or only one session.
pub fn fit_of(allowances: &[Allowance], history: &History, host: Host) -> Fit {
    match Vec::from_iter(allowances.iter().filter(|it| it.account.host == host))[..] {
        [only] if history.has_all_sessions => only.timeline.good_fit(),
        _ => Fit::default(),
    }
}

impl<'a> Allowance<'a> {
    pub fn calls_in(&self, window: &Window) -> &[&'a Call] {
        &self.calls[window.spends.clone()]
    }

    /// The latest windows of each length that reach into the period. A week counts for several short ones.
    pub fn windows(&self, period: Period, most: Option<usize>) -> Vec<&Window> {
        let is_in_period = |window: &&Window| {
            Some(window.end) > period.since
                && period.until.is_none_or(|until| window.start <= until)
        };
        let mut windows = Vec::new();
        for lane in self.timeline.windows.chunk_by(|a, b| a.minutes == b.minutes) {
            let all = Vec::from_iter(lane.iter().filter(is_in_period));
            let most =
                most.map(|most| if lane[0].minutes < 1440 { most } else { most.div_ceil(4) });
            windows.extend(&all[all.len().saturating_sub(most.unwrap_or(usize::MAX))..]);
        }
        windows
    }

    /// Hooks speak in the limit only with this. Where it cannot be written, they go on saying dollars.
    pub fn tell_the_hooks(&self, home: &Home) {
        let is_own = self.account.folder.is_none() && !self.timeline.fits.is_empty();
        if is_own && let Ok(account) = octet_session::limits::Account::of(home, self.account.host) {
            let fit = Fit { asked_at: Timestamp::now().unix(), ..self.timeline.good_fit() };
            let _ = account.fit().store(fit);
        }
    }
}
