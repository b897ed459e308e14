//! What prompt suggestions have cost. Each sends the whole context again, and no log shows it.

use std::collections::HashMap;

use octet_ledger::History;
use octet_pricing::Usage;

use crate::thread::{Step, Thread};

/// The tokens of the host's question, and of the model's suggestion.
const QUESTION: u64 = 350;
const SUGGESTION: u64 = 10;
/// The host asks for none after an answer whose call had more tokens that came from no cache.
const MOST_UNCACHED: u64 = 10_000;

/// What the host's own totals say about one conversation.
#[derive(Clone, Copy, Default)]
pub struct Measured {
    /// When the last answer came that a total covers.
    until_millis: i64,
    /// What the totals leave room for, as a share of a suggestion after each of those answers.
    share: f64,
}

impl Measured {
    /// One for each conversation. They have to be at list prices.
    pub fn in_each(history: &History, threads: &[Thread]) -> Vec<Measured> {
        let mut by_log = HashMap::<usize, Vec<_>>::new();
        for tally in history.unlogged_tallies() {
            by_log.entry(tally.log).or_default().push(tally);
        }
        let of_thread = |thread: &Thread| {
            let tallies = by_log.get(&thread.steps[0].call.log)?;
            let until_millis = tallies.iter().map(|tally| tally.last_millis).max()?;
            let unlogged: f64 = tallies.iter().map(|tally| tally.sum.usd).sum();
            let covered = answers(history, thread).filter(|it| it.call.at.millis() <= until_millis);
            let most: f64 = covered.map(cost_after).sum();
            // Titles and recaps are in no log either.
            Some(Measured { until_millis, share: (unlogged / most).min(1.0) })
        };
        threads.iter().map(|thread| of_thread(thread).unwrap_or_default()).collect()
    }

    /// What the suggestion after this answer has cost, if a total covers it.
    pub fn cost_after(self, answer: &Step) -> Option<f64> {
        (answer.call.at.millis() <= self.until_millis).then(|| self.share * cost_after(answer))
    }
}

/// The answers in the period that a suggestion may have followed. The host asks for none after a session's
/// first call, so the first answer has one only if it took several.
pub fn answers<'a, 'b>(
    history: &History,
    thread: &'a Thread<'b>,
) -> impl Iterator<Item = &'a Step<'b>> + use<'a, 'b> {
    let is_headless = history.log(thread.steps[0].call).facts.labels.is_headless;
    let steps = if thread.is_subagent || is_headless { &[] } else { &thread.steps[..] };
    let is_warm = |usage: &Usage| usage.total() - usage.cache_read <= MOST_UNCACHED;
    let answers = steps.iter().skip(1).filter(|step| step.ends_turn());
    answers.filter(move |step| step.half.is_some() && is_warm(&step.call.usage))
}

/// The answer itself is not in the cache yet.
pub fn cost_after(answer: &Step) -> f64 {
    let usage = &answer.call.usage;
    let (cache_read, input) = (usage.prompt(), usage.output + QUESTION);
    let request = Usage { cache_read, input, output: SUGGESTION, ..usage.emptied() };
    answer.price.cost(&request).unwrap_or_default()
}
