//! An account's limits, and the one warning for each window.

use std::process::{Command, Stdio};

use anyhow::Result;
use octet_common::{Span, process, settings::catalog};
use octet_host::Slash;
use octet_session::{
    Session,
    limits::{Account, Limit, Report},
};

use super::heaviest;

const REPORTER: &str = "usage-checkup";
const REFIT_EVERY: Span = Span::minutes(5 * 60);

/// An account's limits, as they stand now.
pub struct Watch<'a> {
    pub session: &'a Session<'a>,
    pub account: Account<'a>,
    pub limits: Vec<Limit>,
}

impl<'a> Watch<'a> {
    pub fn new(session: &'a Session<'a>, own: &Report) -> Result<Watch<'a>> {
        let account = Account::of(session.home, session.host)?;
        Ok(Watch { limits: account.share(own, session.now), session, account })
    }

    /// Has the readings taken into the ledger and fitted again, in the background.
    pub fn keep_the_fit_fresh(&self) -> Result<()> {
        let Session { home, settings, host, now, .. } = *self.session;
        let record = self.account.fit();
        // The clock may have been put back since.
        let is_due = |asked_at| now.unix().abs_diff(asked_at) > REFIT_EVERY.whole_seconds();
        if self.limits.is_empty() || !is_due(record.load().asked_at) {
            return Ok(());
        }
        let before = record.update(|fit| Ok(std::mem::replace(&mut fit.asked_at, now.unix())))?;
        if !is_due(before) || !home.has(REPORTER) || settings.is_off(REPORTER) {
            return Ok(());
        }
        let mut report = Command::new(home.bin().join(REPORTER));
        report.arg("--home").arg(home.path()).args(["limits", "--host", host.id()]);
        // A sheet has no advice, which would take a search.
        report.args(["--csv", "--show=1"]);
        process::detach(report.stdout(Stdio::null()).stderr(Stdio::null()))
    }

    /// A limit that has been reached needs no warning any more.
    pub fn nearly_used_up(&self) -> Option<&Limit> {
        let mut unwarned = self.limits.iter().filter(|it| !it.has_warned() && it.percent < 100.0);
        unwarned.find(|limit| {
            self.session
                .settings
                .get(&catalog::LIMIT_WARN_AT)
                .is_some_and(|at| limit.percent >= at.0 * 100.0)
        })
    }

    /// `None` if another session has just given it.
    pub fn warning(&self, limit: &Limit) -> Result<Option<String>> {
        let Session { home, settings, host, now, .. } = *self.session;
        if !self.account.claim_warning(limit)? {
            return Ok(None);
        }
        let (name, percent) = (&limit.allowance, limit.percent.floor());
        let pace = match limit.eta(now.unix()) {
            Some(seconds) => {
                format!("runs out in about {}", Span::seconds(seconds.max(60) as u32))
            }
            None => "lasts until then".to_owned(),
        };
        let mut text = format!("Your {name} limit is {percent}% used.");
        if let Some(reset) = limit.reset() {
            let (time, wait) = (reset.clock(now), reset - now);
            text += &format!(" It resets at {time} (in {wait}), and at this pace it {pace}.");
        }
        let heaviest = heaviest::of_the_last_hour(settings, host, now);
        text.extend(heaviest.map(|session| format!("\n{session}")));
        if home.has(REPORTER) {
            text += &format!("\nTo see what used it: {}", Slash::Limits.on(host));
        }
        Ok(Some(text))
    }
}
