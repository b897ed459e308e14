//! A subscription's windows, and what used each.
//!
//! An account's readings and calls are cut into [`windows`]. The [`fit`] says how much of a window a
//! cost is, and the [`breakdown`] who and what the cost was of.

pub mod breakdown;
pub mod fit;
pub mod windows;

use std::collections::BTreeMap;

use octet_common::Timestamp;
use octet_session::limits::{Fit, is_other_plan};
use octet_transcript::record::Limits;

use self::{fit::Fitted, windows::Window};
use crate::{
    calls::{Account, Call},
    history::History,
};

/// All that is known of one account's limits.
pub struct Usage<'a> {
    pub account: Account,
    /// By their length, and then by time.
    pub windows: Vec<Window<'a>>,
    /// For each length of window that has readings, the shortest first.
    pub fits: Vec<Fitted>,
}

impl Usage<'_> {
    /// For the shortest window whose fit is good. It has no rates if none is.
    pub fn good_fit(&self) -> Fit {
        let good = self.fits.iter().map(|it| &it.fit).find(|fit| !fit.rates.is_empty());
        good.cloned().unwrap_or_default()
    }
}

#[derive(Default)]
struct Evidence<'a> {
    calls: Vec<&'a Call>,
    readings: Vec<&'a Limits>,
    hits: Vec<Timestamp>,
}

/// For each account that has any calls or readings.
pub fn of(history: &History) -> Vec<Usage<'_>> {
    let mut accounts = BTreeMap::<&Account, Evidence>::new();
    for calls in history.by_log() {
        accounts.entry(&history.log(&calls[0]).account).or_default().calls.extend(calls);
    }
    for log in &history.logs {
        let evidence = accounts.entry(&log.account).or_default();
        evidence.readings.extend(&log.facts.limits);
        evidence.hits.extend(&log.facts.limit_hits);
    }
    for (account, readings) in &history.spooled_readings {
        accounts.entry(account).or_default().readings.extend(readings);
    }

    let all = accounts.into_iter().map(|(account, evidence)| usage(history, account, evidence));
    all.filter(|usage| !usage.windows.is_empty()).collect()
}

/// The good fit of a host's account, unless the history has several accounts of it or only one session.
pub fn fit_of(usages: &[Usage], history: &History, host: octet_host::Host) -> Fit {
    match Vec::from_iter(usages.iter().filter(|usage| usage.account.host == host))[..] {
        [only] if history.has_all_sessions => only.good_fit(),
        _ => Fit::default(),
    }
}

fn usage<'a>(history: &History, account: &Account, evidence: Evidence<'a>) -> Usage<'a> {
    let Evidence { mut calls, mut readings, mut hits } = evidence;
    // A model's own allowance is no part of the account's. A window that has reset is an old reading.
    readings.retain(|it| {
        it.allowance.is_none() && it.windows.iter().all(|window| it.at.unix() < window.resets_at)
    });
    calls.sort_by_key(|call| call.at);
    readings.sort_by_key(|reading| reading.at);
    hits.sort();

    let mut windows = windows::cut(&readings, &calls, &hits);
    let changes = readings.windows(2).filter(|pair| is_other_plan(pair[0], pair[1]));
    let plan_changes = Vec::from_iter(changes.map(|pair| pair[1].at));
    let mut fits = Vec::new();
    for of_one_length in windows.chunk_by_mut(|a, b| a.minutes == b.minutes) {
        fits.extend(fit::run(history, of_one_length, &plan_changes));
    }
    Usage { account: account.clone(), windows, fits }
}
