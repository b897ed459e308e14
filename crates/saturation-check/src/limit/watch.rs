//! An account's limits, and the one warning for each window.

use std::{
    process::{Command, Stdio},
    time::Duration,
};

use anyhow::Result;
use octet_common::{Span, process, settings::catalog};
use octet_host::Slash;
use octet_session::{
    Session,
    limits::{Account, Forecast, Limit, Report},
};

use super::heaviest;

const REPORTER: &str = "usage-checkup";
const REFIT_EVERY: Span = Span::minutes(5 * 60);
/// How long a week's warning waits for the user's habit. The hook has five seconds.
const PATIENCE: Duration = Duration::from_secs(2);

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

    /// Has the readings taken into the ledger, and the fit and the habit learnt again, in the background.
    pub fn keep_the_fit_fresh(&mut self) -> Result<()> {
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
        report.stdout(Stdio::null()).stderr(Stdio::null());

        // A week has only one warning, and a straight line would often waste it before a weekend.
        let lacks_habit = |limit: &Limit| limit.habit.is_none() && limit.allowance.is_weekly();
        if !self.nearly_used_up().into_iter().chain(self.off_course()).any(lacks_habit) {
            return process::detach(&mut report);
        }
        match process::detach_after(&mut report, PATIENCE)? {
            true => self.limits = self.account.share(&Report::default(), now),
            false => self.limits.retain(|limit| !limit.allowance.is_weekly()),
        }
        Ok(())
    }

    /// A limit that has been reached needs no warning any more.
    fn unwarned(&self) -> impl Iterator<Item = &Limit> {
        self.limits.iter().filter(|limit| !limit.has_warned() && limit.percent < 100.0)
    }

    /// A week that will last is left out, unless the user has chosen when to be warned.
    pub fn nearly_used_up(&self) -> Option<&Limit> {
        let Session { settings, now, .. } = *self.session;
        let lasts = |limit: &Limit| limit.forecast(now).is_some_and(|it| it.runs_out_at.is_none());
        let has_asked = || settings.given(catalog::LIMIT_WARN_AT.spec.key).is_some();
        self.unwarned().find(|limit| {
            settings.get(&catalog::LIMIT_WARN_AT).is_some_and(|at| limit.percent >= at.0 * 100.0)
                && (!lasts(limit) || has_asked())
        })
    }

    /// A week that is likely to run out before its reset.
    pub fn off_course(&self) -> Option<&Limit> {
        let Session { settings, now, .. } = *self.session;
        let is_likely = |it: &&Limit| it.forecast(now).is_some_and(|it| it.is_likely_to_run_out);
        self.unwarned().find(is_likely).filter(|_| settings.get(&catalog::LIMIT_WARN_AT).is_some())
    }

    /// `None` if another session has just given it.
    pub fn warning(&self, limit: &Limit) -> Result<Option<String>> {
        let Session { home, settings, host, now, .. } = *self.session;
        if !self.account.claim_warning(limit)? {
            return Ok(None);
        }
        if let Some(forecast) = limit.forecast(now).filter(|it| it.runs_out_at.is_some()) {
            return Ok(Some(self.weeks_warning(limit, &forecast)));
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

    fn weeks_warning(&self, limit: &Limit, forecast: &Forecast) -> String {
        let mut text = format!(
            "Your {} limit is {}% used, and at your pace it {}.\n{}",
            limit.allowance,
            limit.percent.floor(),
            forecast.course_in_words(),
            forecast.budget_in_words(),
        );
        if self.session.home.has(REPORTER) {
            let command = Slash::Limits.on(self.session.host);
            text += &format!("\nTo see which change would help: {command}");
        }
        text
    }
}
