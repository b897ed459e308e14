//! `savings`: what the journal says that hooks did, priced by the calls that really followed.

use anyhow::Result;
use octet_common::{Home, Timestamp};
use octet_pricing::{CacheLife, Usage, compaction::Guess};
use octet_session::{
    compaction::State,
    journal::{self, Action, Entry},
};
use serde_json::json;

use crate::{
    history::{Call, History},
    options::Options,
    table::{Cell, Page, Table},
};

/// What Octet's tools and listed skills add to each request.
const OVERHEAD_TOKENS: u64 = 260;
const ROWS: [&str; 4] = ["read-dedup", "cache-age-gate", "compact-queue", "tools and skills"];

/// Times, dollars saved and dollars added.
type Tally = (u64, f64, f64);

struct Prices<'a> {
    history: &'a History,
    threads: Vec<Vec<&'a Call>>,
}

impl<'a> Prices<'a> {
    /// A session's main calls from this time up to its next compaction.
    fn after(&self, entry: &Entry) -> Vec<&'a Call> {
        let own = self
            .threads
            .iter()
            .filter(|thread| self.history.log(thread[0]).session == entry.session.as_str());
        let later = own.flatten().filter(|call| call.at >= entry.at).enumerate();
        later
            .take_while(|(index, call)| *index == 0 || !call.compacted)
            .map(|(_, call)| *call)
            .collect()
    }

    fn warm(&self, call: &Call, tokens: u64) -> f64 {
        self.history
            .price(call)
            .and_then(|price| price.warm_cost(tokens, &call.usage))
            .unwrap_or(0.0)
    }

    fn cold(&self, call: &Call, tokens: u64, life: Option<CacheLife>) -> f64 {
        let life = life.or(call.usage.cache_life()).unwrap_or_default();
        self.history
            .price(call)
            .and_then(|price| price.cold_cost(tokens, life, &call.usage))
            .unwrap_or(0.0)
    }

    /// Of writing these tokens with the first call, and reading them with the rest.
    fn carry(&self, calls: &[&Call], tokens: u64) -> f64 {
        let costs = calls.iter().enumerate().map(|(index, call)| {
            if index == 0 { self.cold(call, tokens, None) } else { self.warm(call, tokens) }
        });
        costs.fold(0.0, |sum, usd| sum + usd)
    }

    /// The row that an entry counts in, and for what.
    fn judge(&self, entry: &Entry, all: &[Entry]) -> Option<(usize, Tally)> {
        let (calls, reread) = (self.after(entry), Guess::USUAL.reread);
        Some(match &entry.action {
            Action::Withheld { bytes, notice_bytes } => {
                (0, (1, self.carry(&calls, bytes / 4), self.carry(&calls, notice_bytes / 4)))
            }
            Action::AskedAgain { bytes, context_tokens } => {
                let withheld = all.iter().rfind(|it| {
                    it.session == entry.session
                        && it.at <= entry.at
                        && matches!(it.action, Action::Withheld { .. })
                });
                let request = calls.first().map_or(0.0, |call| {
                    self.warm(call, context_tokens.unwrap_or(call.usage.prompt()))
                });
                (0, (0, -self.carry(&self.after(withheld?), bytes / 4), request))
            }
            Action::Stopped { note, tokens, long_cache, .. } => {
                let went_on = !calls.is_empty()
                    || all.iter().any(|it| it.action == Action::WentOn { note: note.clone() });
                let woke = all
                    .iter()
                    .find(|it| matches!(&it.action, Action::Woke { note: own, .. } if own == note));
                let Some(first) = woke.and_then(|it| self.after(it).first().copied()) else {
                    return Some((1, (1, 0.0, 0.0)));
                };
                let life = Some(if *long_cache { CacheLife::Long } else { CacheLife::Short });
                let saved = if went_on { 0.0 } else { self.cold(first, *tokens, life) };
                (1, (1, saved, self.cold(first, first.usage.prompt() + reread, life)))
            }
            Action::Compaction {
                outcome: State::Compacted { usd, .. },
                before: Some(before),
                ..
            } => {
                let like = self.threads.iter().flatten().rfind(|call| {
                    call.at <= entry.at && self.history.log(call).session == entry.session.as_str()
                })?;
                let request = Usage {
                    cache_read: *before,
                    output: Guess::USUAL.summary,
                    ..like.usage.emptied()
                };
                let request = usd.or_else(|| self.history.price(like)?.cost(&request))?;
                let after = calls.first().map_or(0, |first| first.usage.prompt() + reread);
                let saved = calls
                    .iter()
                    .fold(0.0, |sum, call| sum + self.warm(call, *before) - self.warm(call, after));
                (
                    2,
                    (
                        1,
                        saved,
                        request + calls.first().map_or(0.0, |first| self.cold(first, after, None)),
                    ),
                )
            }
            _ => return None,
        })
    }
}

pub fn run(home: &Home, history: &History, options: &Options) -> Result<Page> {
    let (entries, prices) =
        (journal::entries(home)?, Prices { history, threads: history.threads().collect() });
    let mut tallies = [Tally::default(); 4];
    let is_covered = |entry: &&Entry| {
        options.covers(entry.at.local().date())
            && history.calls.iter().any(|call| history.log(call).session == entry.session.as_str())
    };
    for (row, (times, saved, added)) in
        entries.iter().filter(is_covered).filter_map(|entry| prices.judge(entry, &entries))
    {
        tallies[row] = (tallies[row].0 + times, tallies[row].1 + saved, tallies[row].2 + added);
    }
    let installed = home.bin().metadata().and_then(|it| it.created()).ok().map(Timestamp::from);
    if let Some(since) = installed.into_iter().chain(entries.first().map(|it| it.at)).min() {
        for thread in &prices.threads {
            let calls = &thread[thread.partition_point(|call| call.at < since)..];
            tallies[3] = (
                tallies[3].0 + calls.len() as u64,
                0.0,
                tallies[3].2 + prices.carry(calls, OVERHEAD_TOKENS),
            );
        }
    }
    let total =
        tallies.iter().fold(Tally::default(), |sum, it| (sum.0 + it.0, sum.1 + it.1, sum.2 + it.2));
    let cells = |(name, (times, saved, added)): (&str, Tally)| {
        [Cell::text(name), Cell::Count(times)]
            .into_iter()
            .chain([saved, added, saved - added].map(|usd| Cell::Usd(Some(usd))))
            .collect()
    };
    let json = |(name, (times, saved, added)): (&str, Tally)| json!({"key": name, "times": times, "saved_usd": saved, "added_usd": added, "net_usd": saved - added});
    let rows = || ROWS.into_iter().zip(tallies);
    let mut notes = history.footnotes();
    notes.push("The times are counted and the dollars estimated. A stop that you overrode, or a Read that was asked for again, saves nothing. For the attic, see attic-store stats.".into());
    Ok(Page {
        tables: vec![Table {
            total: Some(cells(("total", total))),
            ..Table::new(&["what", "times", "saved", "added", "net"], rows().map(cells))
        }],
        notes,
        json: json!({"rows": Vec::from_iter(rows().map(json)), "total": json(("total", total)), "unpriced": history.unpriced()}),
    })
}
