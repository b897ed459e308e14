//! Each account's windows, from its calls and its limit readings.

use std::collections::BTreeMap;

use octet_common::{Home, Timestamp};
use octet_host::Host;
use octet_limits::{Fit, Source, Timeline, Window};

use crate::{
    calls::{Account, Call},
    history::History,
    period::Period,
};

/// All that one account may use, and what it has used.
pub struct Allowances<'a> {
    pub account: &'a Account,
    pub timeline: Timeline,
    /// In the order of their times.
    calls: Vec<&'a Call>,
}

#[derive(Default)]
struct Evidence<'a> {
    calls: Vec<&'a Call>,
    sources: Vec<Source<'a>>,
}

/// For each account that has any calls or readings.
pub fn of(history: &History) -> Vec<Allowances<'_>> {
    let mut accounts = BTreeMap::<&Account, Evidence>::new();
    for calls in history.by_log() {
        accounts.entry(&history.log(&calls[0]).account).or_default().calls.extend(calls);
    }
    for log in &history.logs {
        accounts.entry(&log.account).or_default().sources.push(Source {
            session: Some(&log.session),
            readings: &log.facts.limits,
            hits: &log.facts.limit_hits,
        });
    }
    for spooled in &history.spooled {
        let source = Source { readings: &spooled.readings, ..Source::default() };
        accounts.entry(&spooled.account).or_default().sources.push(source);
    }

    let (mut all, now) = (Vec::new(), Timestamp::now());
    for (account, Evidence { calls, sources }) in accounts {
        let calls = by_time(calls);
        let spends = Vec::from_iter(calls.iter().map(|call| history.spend(call)));
        all.push(Allowances { account, timeline: Timeline::of(&spends, &sources, now), calls });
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
pub fn fit_of(allowances: &[Allowances], history: &History, host: Host) -> Fit {
    match Vec::from_iter(allowances.iter().filter(|it| it.account.host == host))[..] {
        [only] if history.has_all_sessions => only.timeline.good_fit(),
        _ => Fit::default(),
    }
}

impl<'a> Allowances<'a> {
    /// In the order of their times.
    pub fn calls_in(&self, window: &Window) -> Vec<&'a Call> {
        window.spends.iter().map(|position| self.calls[*position]).collect()
    }

    /// The latest windows of each allowance that reach into the period. A week counts for several
    /// short ones.
    pub fn windows(&self, period: Period, most: Option<usize>) -> Vec<&Window> {
        let is_in_period = |window: &&Window| {
            Some(window.end) > period.since
                && period.until.is_none_or(|until| window.start <= until)
        };
        let (mut windows, now) = (Vec::new(), Timestamp::now());
        for lane in self.timeline.windows.chunk_by(|a, b| a.allowance == b.allowance) {
            let mut all = Vec::from_iter(lane.iter().filter(is_in_period));
            if let Some(most) = most {
                let most = if lane[0].allowance.is_short() { most } else { most.div_ceil(4) };
                // Neither another account's window nor a wrong clock's crowds out the present one.
                all.sort_by_key(|window| (window.is_open, window.start <= now));
                all.drain(..all.len().saturating_sub(most));
                all.sort_by_key(|window| window.start);
            }
            windows.extend(all);
        }
        windows
    }

    /// Leaves them the fit and the habit. Where that fails they go on saying dollars, and forecast a
    /// straight line.
    pub fn tell_the_hooks(&self, home: &Home, history: &History) {
        let has_readings = self.timeline.windows.iter().any(|window| !window.is_inferred());
        let is_own = self.account.folder.is_none() && history.has_all_sessions && has_readings;
        if is_own && let Ok(account) = octet_session::limits::Account::of(home, self.account.host) {
            let fit = Fit { asked_at: Timestamp::now().unix(), ..self.timeline.good_fit() };
            // An even habit tells them that there is no other to wait for.
            let _ = account.store_habit(self.timeline.habit.unwrap_or_default());
            let _ = account.fit().store(fit);
        }
    }
}
