//! An account's limits, and the one warning for each window.

use std::{
    process::{Command, Stdio},
    thread::sleep,
    time::{Duration, Instant},
};

use anyhow::Result;
use octet_common::{Span, process, settings::catalog};
use octet_host::Slash;
use octet_session::{
    Session,
    limits::{Account, Forecast, Limit, Report, shown_percent},
};

use super::heaviest;

const REPORTER: &str = "usage-checkup";
const REFIT_EVERY: Span = Span::minutes(5 * 60);
/// A report that has left no habit after this time has failed.
const LONGEST_REPORT: Span = Span::minutes(1);
/// Most reports are done within this time, which is too short to notice once in a week.
const PATIENCE: Duration = Duration::from_millis(300);
const PAUSE: Duration = Duration::from_millis(10);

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
        let Session { home, host, now, .. } = *self.session;
        let record = self.account.fit();
        // The clock may have been put back since.
        let is_due = |asked_at| now.unix().abs_diff(asked_at) > REFIT_EVERY.whole_seconds();
        if self.limits.is_empty() || !is_due(record.load().asked_at) {
            return Ok(());
        }
        let before = record.update(|fit| Ok(std::mem::replace(&mut fit.asked_at, now.unix())))?;
        if !is_due(before) || !self.has_reporter() {
            return Ok(());
        }
        let mut report = Command::new(home.bin().join(REPORTER));
        report.arg("--home").arg(home.path()).args(["limits", "--host", host.id()]);
        // A sheet has no advice, which would take a search.
        report.args(["--csv", "--show=1"]);
        process::detach(report.stdout(Stdio::null()).stderr(Stdio::null()))?;
        self.give_the_report_a_moment();
        Ok(())
    }

    /// Only where a week's warning depends on the habit that the report is about to learn.
    fn give_the_report_a_moment(&mut self) {
        let (started, now) = (Instant::now(), self.session.now);
        let is_held_up = |it: &Limit| it.habit.is_none() && it.is_off_course(now);
        while started.elapsed() < PATIENCE && self.unwarned().any(is_held_up) {
            sleep(PAUSE);
            self.limits = self.account.share(&Report::default(), now);
        }
    }

    fn has_reporter(&self) -> bool {
        self.session.home.has(REPORTER) && !self.session.settings.is_off(REPORTER)
    }

    /// A week has only one warning, and a straight line would often waste it before a weekend. So the
    /// warning is left to a later hook while the first report is running or has yet to start.
    fn awaits_the_habit(&self, limit: &Limit) -> bool {
        let has_failed = || {
            let since = self.session.now.unix().abs_diff(self.account.fit().load().asked_at);
            (LONGEST_REPORT.whole_seconds()..=REFIT_EVERY.whole_seconds()).contains(&since)
        };
        limit.allowance.is_weekly() && limit.habit.is_none() && self.has_reporter() && !has_failed()
    }

    /// A limit that has been reached needs no warning any more.
    fn unwarned(&self) -> impl Iterator<Item = &Limit> {
        self.limits.iter().filter(|limit| !limit.has_warned() && limit.percent < 100.0)
    }

    /// A week that will last is left out, unless the user has chosen when to be warned.
    pub fn nearly_used_up(&self) -> Option<&Limit> {
        let Session { settings, now, .. } = *self.session;
        let lasts = |limit: &Limit| limit.allowance.is_weekly() && limit.lasts(now);
        let has_asked = || settings.given(catalog::LIMIT_WARN_AT.spec.key).is_some();
        self.unwarned().find(|limit| {
            settings.get(&catalog::LIMIT_WARN_AT).is_some_and(|at| limit.percent >= at.0 * 100.0)
                && (!lasts(limit) || has_asked())
                && !self.awaits_the_habit(limit)
        })
    }

    /// A week that is likely to run out before its reset.
    pub fn off_course(&self) -> Option<&Limit> {
        let Session { settings, now, .. } = *self.session;
        self.unwarned().find(|limit| {
            limit.is_off_course(now)
                && settings.get(&catalog::LIMIT_WARN_AT).is_some()
                && !self.awaits_the_habit(limit)
        })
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
        let (name, percent) = (&limit.allowance, shown_percent(limit.percent));
        let pace = match limit.eta(now.unix()) {
            Some(seconds) => {
                let time = Span::seconds(seconds.max(60) as u32);
                format!(", and at this pace it runs out in about {time}")
            }
            None if limit.lasts(now) => ", and at this pace it lasts until then".to_owned(),
            None => String::new(),
        };
        let mut text = format!("Your {name} limit is {percent}% used.");
        if let Some(reset) = limit.reset() {
            let (time, wait) = (reset.clock(now), reset - now);
            text += &format!(" It resets at {time} (in {wait}){pace}.");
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
            shown_percent(limit.percent),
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
