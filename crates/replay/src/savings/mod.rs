//! What Octet has saved: by its hooks, less what they added, and by the tunes in force.

mod applied;
mod hindsight;
mod hooks;
mod lever;
mod review;
mod saved;
mod threshold;

use anyhow::Result;
use octet_cli::{Cell, Page, Table, Tabular};
use octet_common::{Dollars, Tokens, text::count};
use octet_ledger::{History, Unpriced, allowances::Allowances};
use serde::Serialize;

pub use self::saved::{Saved, Split};
pub(crate) use self::{applied::Applied, review::of_hosts_settings};
use self::{
    hooks::{Hooks, Tally},
    lever::{KEEP_WARM_ROW, Line, QUEUE_ROW, TUNE_ROW},
    review::{Review, Verdict},
};
use crate::reach::Own;

#[derive(Serialize)]
pub struct Savings {
    rows: Vec<Row>,
    total: Row,
    #[serde(flatten)]
    split: Split,
    /// A sentence for each host whose limit has a good fit.
    in_the_limit: Vec<String>,
    tunes: Vec<Review>,
    unpriced: Unpriced,
}

#[derive(Serialize)]
struct Row {
    key: &'static str,
    times: u64,
    saved_usd: f64,
    added_usd: f64,
    net_usd: f64,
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
        let saved = Saved::of(own, history)?;
        let (split, in_the_limit) = (saved.split(), saved.in_the_limit(history, allowances));
        let (mut hooks, mut tuned, mut reviews) = (Hooks::default(), Tally::default(), Vec::new());
        for on_host in saved.hosts {
            hooks.add(&on_host.hooks);
            tuned.add(on_host.tune());
            reviews.extend(on_host.review);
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
            split,
            in_the_limit,
            tunes: reviews,
            unpriced: history.unpriced(),
        })
    }
}

impl Tabular for Savings {
    fn page(&self) -> Page {
        let columns = ["what", "times", "saved", "added", "net"];
        let table = Table::new(&columns, self.rows.iter().map(Row::cells));
        let mut notes = self.in_the_limit.clone();
        notes.push(self.unpriced.footnote());
        notes.push(format!("The net total is {}. A figure is measured if Octet can see each time that a hook or a lever acted, and estimated if no log shows what it left out or added.", self.split.words()));
        notes.push("Both compare your calls with what would have happened otherwise. A stop that you overrode, or a Read that was asked for again, saves nothing. For the attic, see attic-store stats.".into());
        if !self.tunes.is_empty() {
            notes.push("Each lever of a tune is counted in a row of the first table.".into());
        }
        let is_priced = self.unpriced.models.is_empty();
        notes.extend(self.tunes.iter().flat_map(|review| review_lines(review, is_priced)));
        let lines =
            self.tunes.iter().flat_map(|it| it.levers.iter().map(|line| line.cells(it.host)));
        let levers = Table::new(&Line::COLUMNS, lines);
        Page { tables: vec![Table { total: Some(self.total.cells()), ..table }, levers], notes }
    }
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
