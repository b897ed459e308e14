//! A host's tunes in hindsight: the calls that followed, against what the old settings would have cost.

use octet_common::{Span, Timestamp};
use octet_host::Host;
use octet_ledger::History;
use serde::Serialize;

use super::{
    applied::Applied,
    hindsight::Hindsight,
    hooks::{Hooks, Tally},
    lever::{Lever, Line},
    threshold::Compactions,
};
use crate::reach::Reach;

/// Fewer calls or less time than this is too little to judge by.
const MIN_CALLS: u64 = 100;
const MIN_TIME: Span = Span::days(1);

#[derive(Serialize)]
pub struct Review {
    pub host: Host,
    pub since: Timestamp,
    pub calls: u64,
    /// What the calls since have cost, and would have cost.
    #[serde(rename = "paid_usd")]
    pub paid: f64,
    #[serde(rename = "old_settings_usd")]
    pub would_have_paid: f64,
    /// Those that a threshold has caused.
    pub extra_compactions: u64,
    /// Tool results that came again unchanged after one of them.
    pub tokens_read_again: u64,
    /// A threshold is still in force, and the model reads most of what it loses again.
    #[serde(skip)]
    pub reads_too_much_again: bool,
    pub verdict: Verdict,
    /// A line for each that has been in force.
    pub levers: Vec<Line>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    TooEarly,
    Keep,
    Undo,
}

impl Review {
    /// `reach` has the host's settings as they were before any tune.
    pub fn of<'a>(
        history: &'a History,
        reach: &Reach<'a>,
        applied: &Applied,
        hooks: &Hooks,
    ) -> Option<Review> {
        let (first, now) = (applied.first()?, Timestamp::now());
        let hindsight = Hindsight::new(history, reach, applied, hooks, first);
        let compactions = Compactions::of(&hindsight, first);
        let carried_by_threshold = hooks.carried_into(compactions.restarts.iter().copied());

        let tally = |lever| match lever {
            Lever::Threshold => compactions.tally(carried_by_threshold),
            Lever::AutomaticCompaction | Lever::IdleCompaction | Lever::KeepWarm => {
                hooks.by_lever.get(&lever).copied().unwrap_or_default()
            }
            Lever::LongCache => hindsight.long_cache(),
            Lever::OutputCap => hindsight.output_cap(),
            Lever::NoSuggestions => hindsight.no_suggestions(),
            Lever::NameOnlySkills | Lever::DeferredTools | Lever::NoPersonality => {
                hindsight.less_overhead(lever)
            }
        };
        let levers = Vec::from_iter(
            applied.levers().into_iter().map(|lever| Line::new(lever, tally(lever))),
        );

        // The lines leave out the carry-overs, which the old settings would not have had either.
        let by_hooks = hooks.restarts.iter().filter_map(|(key, lever)| lever.and(Some(*key)));
        let carried = carried_by_threshold + hooks.carried_into(by_hooks);
        let saved = levers.iter().map(|line| line.net_usd).sum::<f64>() - carried;
        let paid = hindsight.threads.paid.total() + compactions.unlogged_cost;
        let steps = hindsight.threads.all.iter().flat_map(|thread| &thread.steps);
        let calls = steps.filter(|step| step.half.is_some()).count() as u64;
        let reads_too_much_again =
            compactions.too_much_is_read_again() && applied.has(Lever::Threshold, now);
        let verdict = if calls < MIN_CALLS || now - first.at < MIN_TIME {
            Verdict::TooEarly
        } else if saved < 0.0 || reads_too_much_again {
            Verdict::Undo
        } else {
            Verdict::Keep
        };
        Some(Review {
            host: first.host,
            since: first.at,
            calls,
            paid,
            would_have_paid: paid + saved,
            extra_compactions: compactions.restarts.len() as u64,
            tokens_read_again: compactions.tokens_read_again,
            reads_too_much_again,
            verdict,
            levers,
        })
    }
}

/// What one host's thresholds and its long cache have saved since they were applied.
pub fn of_hosts_settings<'a>(history: &'a History, reach: &Reach<'a>, applied: &Applied) -> f64 {
    let levers = applied.levers();
    let [has_threshold, has_long_cache] =
        [Lever::Threshold, Lever::LongCache].map(|lever| levers.contains(&lever));
    let Some(first) = applied.first().filter(|_| has_threshold || has_long_cache) else {
        return 0.0;
    };
    let hooks = Hooks::default();
    let hindsight = Hindsight::new(history, reach, applied, &hooks, first);
    let threshold = has_threshold.then(|| Compactions::of(&hindsight, first).tally(0.0));
    let long_cache = has_long_cache.then(|| hindsight.long_cache());
    threshold.into_iter().chain(long_cache).map(Tally::net).sum()
}
