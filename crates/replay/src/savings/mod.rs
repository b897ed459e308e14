//! What Octet has saved: by its hooks, less what they added, and by the tunes in force.

mod applied;
mod hindsight;
mod hooks;
mod lever;
mod review;
mod threshold;

use anyhow::Result;
use octet_cli::{Cell, Page, Table, Tabular};
use octet_common::{Dollars, Timestamp, Tokens, text::count};
use octet_host::Host;
use octet_ledger::{
    History, Unpriced,
    allowances::{self, Allowances},
};
use octet_limits::Fit;
use octet_session::{journal, tuning::Tunes};
use serde::Serialize;

use self::{
    applied::Applied,
    hooks::{Hooks, Tally},
    lever::{KEEP_WARM_ROW, Line, QUEUE_ROW, TUNE_ROW},
    review::{Review, Verdict},
};
use crate::{
    places::Places,
    reach::{Own, Reach},
};

#[derive(Serialize)]
pub struct Savings {
    rows: Vec<Row>,
    pub total: Row,
    /// A sentence for each host whose limit has a good fit.
    pub in_the_limit: Vec<String>,
    tunes: Vec<Review>,
    unpriced: Unpriced,
}

#[derive(Serialize)]
pub struct Row {
    key: &'static str,
    times: u64,
    saved_usd: f64,
    added_usd: f64,
    pub net_usd: f64,
}

impl Row {
    fn new(key: &'static str, Tally { times, saved, added }: Tally) -> Row {
        Row { key, times, saved_usd: saved, added_usd: added, net_usd: saved - added }
    }

    fn cells(&self) -> Vec<Cell> {
        let dollars = [self.saved_usd, self.added_usd, self.net_usd].map(Cell::usd);
        [Cell::text(self.key), Cell::Count(self.times)].into_iter().chain(dollars).collect()
    }
}

impl Savings {
    pub fn of(own: Own, history: &History, allowances: &[Allowances]) -> Result<Savings> {
        let home = own.home;
        let entries = journal::entries(home)?;
        let copied =
            home.bin().metadata().and_then(|folder| folder.created()).ok().map(Timestamp::from);
        let installed = copied.into_iter().chain(entries.first().map(|entry| entry.at)).min();
        let tunes = Tunes::load(home)?;

        let (mut hooks, mut reviews, mut in_the_limit) = (Hooks::default(), Vec::new(), Vec::new());
        let mut tuned = Tally::default();
        for host in Host::ALL {
            let applied = Applied::of(history, &tunes, host);
            let by_hooks = hooks::tally(history, host, &entries, installed, &applied);
            let review = applied.first().and_then(|_| {
                let untuned = Places::as_if(history, host, |it| tunes.untuned(host, &it)).ok()?;
                Review::of(history, &Reach::among(history, own, host, untuned), &applied, &by_hooks)
            });
            let tune = review.as_ref().map(tally_of).unwrap_or_default();
            let net = by_hooks.net() + tune.saved - tune.added;
            in_the_limit.extend(in_words(
                host,
                net,
                &allowances::fit_of(allowances, history, host),
            ));
            hooks.add(&by_hooks);
            tuned.add(tune);
            reviews.extend(review);
        }

        let mut rows = vec![
            ("read-dedup", hooks.read_dedup),
            ("cache-age-gate", hooks.gate),
            (QUEUE_ROW, hooks.compaction),
            ("tools and skills", hooks.overhead),
        ];
        let if_used = [
            ("carry-over", hooks.carry_over),
            ("shed", hooks.shed),
            (KEEP_WARM_ROW, hooks.keep_warm),
        ];
        rows.extend(if_used.into_iter().filter(|(_, tally)| tally.times > 0));
        rows.extend((!reviews.is_empty()).then_some((TUNE_ROW, tuned)));
        let mut total = Tally::default();
        rows.iter().for_each(|(_, tally)| total.add(*tally));

        Ok(Savings {
            rows: rows.into_iter().map(|(key, tally)| Row::new(key, tally)).collect(),
            total: Row::new("total", total),
            in_the_limit,
            tunes: reviews,
            unpriced: history.unpriced(),
        })
    }

    pub fn should_undo_a_tune(&self) -> bool {
        self.tunes.iter().any(|review| review.verdict == Verdict::Undo)
    }
}

impl Tabular for Savings {
    fn page(&self) -> Page {
        let columns = ["what", "times", "saved", "added", "net"];
        let table = Table::new(&columns, self.rows.iter().map(Row::cells));
        let mut notes = self.in_the_limit.clone();
        notes.push(self.unpriced.footnote());
        notes.push("The times are counted and the dollars estimated. A stop that you overrode, or a Read that was asked for again, saves nothing. For the attic, see attic-store stats.".into());
        if !self.tunes.is_empty() {
            notes.push("Each lever of a tune is counted in a row of the first table. It is measured if the logs show each time that it acted, and estimated if no log shows what it left out.".into());
        }
        let is_priced = self.unpriced.models.is_empty();
        notes.extend(self.tunes.iter().flat_map(|review| review_lines(review, is_priced)));
        let lines =
            self.tunes.iter().flat_map(|it| it.levers.iter().map(|line| line.cells(it.host)));
        let levers = Table::new(&Line::COLUMNS, lines);
        Page { tables: vec![Table { total: Some(self.total.cells()), ..table }, levers], notes }
    }
}

/// What one host's thresholds and its long cache have saved since they were applied.
pub(crate) fn of_hosts_settings<'a>(
    history: &'a History,
    reach: &Reach<'a>,
    tunes: &Tunes,
    host: Host,
) -> f64 {
    let applied = Applied::of(history, tunes, host);
    Review::of(history, reach, &applied, &Hooks::default()).map_or(0.0, |review| review.measured())
}

fn in_words(host: Host, net: f64, fit: &Fit) -> Option<String> {
    let share = fit.words(Fit::DOLLARS, net)?;
    let verb = if net < 0.0 { "cost" } else { "saved" };
    Some(format!("On {host}, Octet has {verb} about {share} in all ({}).", Dollars(net.abs())))
}

/// That of the levers which are in no hook's row.
fn tally_of(review: &Review) -> Tally {
    let mut tally = Tally::default();
    for line in review.levers.iter().filter(|line| line.counted_in == TUNE_ROW) {
        tally.add(line.tally);
    }
    Tally { times: review.extra_compactions, ..tally }
}

fn review_lines(review: &Review, is_priced: bool) -> Vec<String> {
    let (host, day, calls) =
        (review.host, review.since.local().date(), count(review.calls, "call"));
    let (paid, old) = (Dollars(review.paid), Dollars(review.would_have_paid));
    let stand_in =
        if is_priced { "" } else { ", with Opus 5.6's prices for models that have none" };
    let compactions = count(review.extra_compactions, "extra compaction");
    let read_again = Tokens(review.tokens_read_again);
    let verdict = match review.verdict {
        Verdict::TooEarly => "It is too early to judge. Look again after a full day's work.",
        Verdict::Keep => {
            "Keep it, unless the model forgets things that you need. Then: octet tune --undo"
        }
        Verdict::Undo if review.reads_too_much_again => {
            "Undo it, since the model reads most of what it loses again: octet tune --undo"
        }
        Verdict::Undo => "Undo it, since it has cost more than it saved: octet tune --undo",
    };
    vec![
        format!(
            "{host} has made {calls} since the tune of {day}. They cost {paid}, against about {old} under the old settings{stand_in}."
        ),
        format!(
            "  It took {compactions}, after which {read_again} tokens were read again unchanged."
        ),
        format!("  {verdict}"),
    ]
}
