//! An account's newest limits. Each session knows only what its own last response said, so they share them.

use anyhow::Result;
use octet_common::{Home, Timestamp};
use octet_host::Host;
use octet_limits::{Fit, Limit, Report, is_other_plan};

use super::spool::{self, account_id};
use crate::state::Record;

/// The account of a host's own folder.
pub struct Account<'a> {
    home: &'a Home,
    host: Host,
    id: String,
}

impl<'a> Account<'a> {
    pub fn of(home: &'a Home, host: Host) -> Result<Account<'a>> {
        Ok(Account { home, host, id: account_id(&host.folder()?) })
    }

    fn newest(&self) -> Record<'a, Report> {
        Record::at(self.home, &format!("limits/{}", self.id))
    }

    /// `usage-checkup` works it out, and hooks read it.
    pub fn fit(&self) -> Record<'a, Fit> {
        Record::at(self.home, &format!("limits/{}-fit", self.id))
    }

    /// Offers a session's own report. Returns the newest limits that have not reset yet, the shortest first.
    pub fn share(&self, own: &Report, now: Timestamp) -> Vec<Limit> {
        let record = self.newest();
        let stored = record.load();
        let mut newest = stored.clone();
        newest.take(own, now.unix());
        if newest != stored {
            // The next report tries again.
            let _ = record.update(|report| self.store(report, own, now));
        }
        newest.limits.retain(|limit| limit.resets_at > now.unix());
        newest.limits.sort_by_key(|limit| limit.minutes);
        newest.limits
    }

    fn store(&self, report: &mut Report, own: &Report, now: Timestamp) -> Result<()> {
        let old = report.clone();
        report.take(own, now.unix());
        if !report.has_news_since(&old) {
            return Ok(());
        }
        let reading = report.reading(now);
        if is_other_plan(&old.reading(now), &reading) {
            self.fit().store(Fit::default())?;
        }
        match octet_transcript::format(self.host).has_limits() {
            true => Ok(()),
            false => spool::add(self.home, &self.id, &reading),
        }
    }

    /// True for the first session that asks about this window.
    pub fn claim_warning(&self, limit: &Limit) -> Result<bool> {
        self.newest().update(|report| Ok(report.claim_warning(limit)))
    }
}
