//! An account's newest limits. Each session knows only what its own last response said, so they share them.

use std::path::PathBuf;

use anyhow::Result;
use octet_common::{Home, Timestamp};
use octet_host::Host;
use octet_limits::{Fit, Habit, Limit, Report};
use octet_state::{Record, kinds};

use super::spool;

/// The account of a host's own folder.
pub struct Account<'a> {
    home: &'a Home,
    host: Host,
    folder: PathBuf,
}

impl<'a> Account<'a> {
    pub fn of(home: &'a Home, host: Host) -> Result<Account<'a>> {
        Ok(Account { home, host, folder: host.folder()? })
    }

    fn newest(&self) -> Record<'a, Report> {
        kinds::LIMITS.of(self.home, &self.folder).record()
    }

    /// `usage-checkup` works it out, and hooks read it.
    pub fn fit(&self) -> Record<'a, Fit> {
        kinds::FIT.of(self.home, &self.folder).record()
    }

    /// Offers a session's own report. Returns the account's [present](Report::present) limits.
    pub fn share(&self, own: &Report, now: Timestamp) -> Vec<Limit> {
        let record = self.newest();
        let stored = record.load();
        let mut newest = stored.clone();
        newest.take(own, now);
        if newest != stored {
            // The next report tries again.
            let _ = record.update(|report| self.store(report, own, now));
        }
        newest.present(now)
    }

    fn store(&self, report: &mut Report, own: &Report, now: Timestamp) -> Result<()> {
        let old = report.clone();
        report.take(own, now);
        // What is read apart from the rest comes from a log.
        if !own.is_whole() || !report.has_news_since(&old) {
            return Ok(());
        }
        if report.is_other_plan_than(&old) {
            self.fit().store(Fit::default())?;
        }
        match octet_transcript::format(self.host).has_limits() {
            true => Ok(()),
            false => spool::add(self.home, &self.folder, &report.reading(now)),
        }
    }

    /// The limits that [`Account::share`] returns then have it, for their forecasts.
    pub fn store_habit(&self, habit: Habit) -> Result<()> {
        self.newest().update(|report| {
            report.set_habit(habit);
            Ok(())
        })
    }

    /// True for the first session that asks about this window.
    pub fn claim_warning(&self, limit: &Limit) -> Result<bool> {
        self.newest().update(|report| Ok(report.claim_warning(limit)))
    }
}
