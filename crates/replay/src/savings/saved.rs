//! What the hooks and the tunes of each host have saved.

use anyhow::Result;
use octet_common::{Dollars, Timestamp};
use octet_host::Host;
use octet_ledger::{
    History,
    allowances::{self, Allowances},
};
use octet_limits::Fit;
use octet_session::{journal, tuning::Tunes};
use serde::Serialize;

use super::{
    applied::Applied,
    hooks::{self, Hooks, Tally},
    lever::{Basis, Line, TUNE_ROW},
    review::{Review, Verdict},
};
use crate::reach::{Own, Reach};

/// It needs no limit readings, so it can be worked out while those are.
pub struct Saved {
    pub(super) hosts: Vec<OnHost>,
}

pub(super) struct OnHost {
    host: Host,
    pub hooks: Hooks,
    pub review: Option<Review>,
}

/// The net saving, by how well it is known.
#[derive(Clone, Copy, Serialize)]
pub struct Split {
    /// The journal or the logs show each time that a hook or a lever acted.
    pub measured_usd: f64,
    /// No log shows what the other levers left out, or what Octet's tools and skills added.
    pub estimated_usd: f64,
}

impl Split {
    /// `$9.10 measured and $3.30 estimated`
    pub fn words(self) -> String {
        let [measured, estimated] = [self.measured_usd, self.estimated_usd].map(Dollars);
        format!("{measured} measured and {estimated} estimated")
    }
}

impl Saved {
    /// In the history's period.
    pub fn of(own: Own, history: &History) -> Result<Saved> {
        let entries = journal::entries(own.home)?;
        let copied = own.home.bin().metadata().and_then(|folder| folder.created()).ok();
        let first_entry = entries.first().map(|entry| entry.at);
        let installed = copied.map(Timestamp::from).into_iter().chain(first_entry).min();
        let tunes = Tunes::load(own.home)?;

        let on_host = |host| {
            let applied = Applied::of(history, &tunes, host);
            let hooks = hooks::tally(history, host, &entries, installed, &applied);
            let review = applied.first().and_then(|_| {
                let reach = Reach::untuned(history, own, &tunes, host, false).ok()?;
                Review::of(history, &reach, &applied, &hooks)
            });
            OnHost { host, hooks, review }
        };
        Ok(Saved { hosts: Host::ALL.into_iter().map(on_host).collect() })
    }

    pub fn net_usd(&self) -> f64 {
        self.hosts.iter().map(OnHost::net).sum()
    }

    pub fn split(&self) -> Split {
        let mut split = Split { measured_usd: 0.0, estimated_usd: 0.0 };
        for OnHost { hooks, .. } in &self.hosts {
            split.measured_usd += hooks.net() - hooks.overhead.net();
            split.estimated_usd += hooks.overhead.net();
        }
        for line in self.lines().filter(|line| line.counted_in == TUNE_ROW) {
            match line.basis {
                Basis::Measured => split.measured_usd += line.net_usd,
                Basis::Estimated => split.estimated_usd += line.net_usd,
            }
        }
        split
    }

    /// The part of it that the tunes' levers have saved, if there is a tune.
    pub fn by_tunes_usd(&self) -> Option<f64> {
        self.reviews().next().map(|_| self.lines().fold(0.0, |sum, line| sum + line.net_usd))
    }

    pub fn should_undo_a_tune(&self) -> bool {
        self.reviews().any(|review| review.verdict == Verdict::Undo)
    }

    /// A sentence for each host whose limit has a good fit.
    pub fn in_the_limit(&self, history: &History, allowances: &[Allowances]) -> Vec<String> {
        let in_words = |it: &OnHost| {
            let (host, net) = (it.host, it.net());
            let share = allowances::fit_of(allowances, history, host).words(Fit::DOLLARS, net)?;
            let (verb, dollars) = (if net < 0.0 { "cost" } else { "saved" }, Dollars(net.abs()));
            Some(format!("On {host}, Octet has {verb} about {share} in all ({dollars})."))
        };
        self.hosts.iter().filter_map(in_words).collect()
    }

    fn reviews(&self) -> impl Iterator<Item = &Review> {
        self.hosts.iter().flat_map(|it| &it.review)
    }

    fn lines(&self) -> impl Iterator<Item = &Line> {
        self.reviews().flat_map(|review| &review.levers)
    }
}

impl OnHost {
    /// That of the levers which are in no hook's row.
    pub fn tune(&self) -> Tally {
        let mut tally = Tally::default();
        let Some(review) = &self.review else { return tally };
        for line in review.levers.iter().filter(|line| line.counted_in == TUNE_ROW) {
            tally.add(line.tally);
        }
        Tally { times: review.extra_compactions, ..tally }
    }

    fn net(&self) -> f64 {
        self.hooks.net() + self.tune().net()
    }
}
