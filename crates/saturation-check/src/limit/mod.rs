//! The end of a usage limit: one warning for each window, in whichever session sees it first.

mod burst;
mod cheaper;
pub mod claude_mod;
mod heaviest;

use std::process::{Command, Stdio};

use anyhow::Result;
use octet_common::{
    Home, Span, Timestamp, process,
    settings::{Settings, catalog},
};
use octet_host::{Host, Slash};
use octet_session::{
    hook::Invocation,
    limits::{self, Account, Limit, Report},
};
use octet_transcript::Transcript;

const REPORTER: &str = "usage-checkup";
const REFIT_EVERY: Span = Span::minutes(5 * 60);

/// An account's limits, as they stand now.
struct Watch<'a> {
    home: &'a Home,
    settings: &'a Settings,
    host: Host,
    account: Account<'a>,
    limits: Vec<Limit>,
    now: Timestamp,
}

/// At the end of a turn. Returns the warning, if this session is to give one.
pub fn check(hook: &Invocation, log: &Transcript) -> Result<Option<String>> {
    let own = match hook.format().has_limits() {
        true => match log.limits_with_newest_response()? {
            Some(limits) => Report::of(Some(&hook.event.session_id), limits),
            None => return Ok(None),
        },
        false => Report::default(),
    };
    let watch = Watch::new(hook.home, hook.settings, hook.host, &own)?;
    hook.tolerate(watch.keep_the_fit_fresh());

    let Some(limit) = watch.nearly_used_up() else { return Ok(None) };
    let is_watched = hook.is_attended() && !hook.header()?.origin.is_headless;
    if is_watched && hook.claim_advice()? { watch.warning(limit) } else { Ok(None) }
}

impl<'a> Watch<'a> {
    fn new(home: &'a Home, settings: &'a Settings, host: Host, own: &Report) -> Result<Watch<'a>> {
        let (account, now) = (Account::of(home, host)?, Timestamp::now());
        Ok(Watch { limits: account.share(own, now), home, settings, host, account, now })
    }

    /// Has the readings taken into the ledger and fitted again, in the background.
    fn keep_the_fit_fresh(&self) -> Result<()> {
        let record = self.account.fit();
        let is_due = |asked_at| self.now - Timestamp::from_unix(asked_at) > REFIT_EVERY;
        if self.limits.is_empty() || !is_due(record.load().asked_at) {
            return Ok(());
        }
        let before =
            record.update(|fit| Ok(std::mem::replace(&mut fit.asked_at, self.now.unix())))?;
        if !is_due(before) || !self.home.has(REPORTER) || self.settings.is_off(REPORTER) {
            return Ok(());
        }
        let mut report = Command::new(self.home.bin().join(REPORTER));
        report.arg("--home").arg(self.home.path()).args(["limits", "--host", self.host.id()]);
        process::detach(report.stdout(Stdio::null()).stderr(Stdio::null()))
    }

    /// A limit that has been reached needs no warning any more.
    fn nearly_used_up(&self) -> Option<&Limit> {
        let mut unwarned = self.limits.iter().filter(|it| !it.has_warned() && it.percent < 100.0);
        unwarned.find(|limit| {
            self.settings
                .get(&catalog::LIMIT_WARN_AT)
                .is_some_and(|at| limit.percent >= at.0 * 100.0)
        })
    }

    /// `None` if another session has just given it.
    fn warning(&self, limit: &Limit) -> Result<Option<String>> {
        if !self.account.claim_warning(limit)? {
            return Ok(None);
        }
        let (name, percent) = (limits::name(limit.minutes), limit.percent.floor());
        let pace = match limit.eta(self.now.unix()) {
            Some(seconds) => {
                format!("runs out in about {}", Span::seconds(seconds.max(60) as u32))
            }
            None => "lasts until then".to_owned(),
        };
        let reset = Timestamp::from_unix(limit.resets_at);
        let mut text = format!(
            "Your {name} limit is {percent}% used. It resets at {} (in {}), and at this pace it {pace}.",
            reset.clock(self.now),
            reset - self.now,
        );
        let heaviest = heaviest::of_the_last_hour(self.settings, self.host, self.now);
        text.extend(heaviest.map(|session| format!("\n{session}")));
        if self.home.has(REPORTER) {
            text += &format!("\nTo see what used it: {}", Slash::Limits.on(self.host));
        }
        Ok(Some(text))
    }
}
