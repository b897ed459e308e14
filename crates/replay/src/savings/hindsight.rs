//! The calls since a tune, and what the host's settings have saved in them, apart from the threshold.

use std::collections::HashMap;

use octet_common::Timestamp;
use octet_ledger::{
    Call, History,
    unit::{Unit, Weights},
};
use octet_pricing::{CacheLife, Usage};
use octet_session::tuning::Tune;
use octet_transcript::{Payer, cache};

use super::{
    applied::Applied,
    hooks::{Hooks, Tally},
    lever::Lever,
};
use crate::{
    assumptions::USUAL,
    lean,
    reach::Reach,
    setting::Setting,
    suggestions,
    thread::{self, Extent, Step, Thread, Threads},
};

pub struct Hindsight<'a, 'h> {
    pub history: &'h History,
    pub reach: &'a Reach<'h>,
    pub applied: &'a Applied<'a>,
    pub hooks: &'a Hooks,
    pub threads: Threads<'h>,
    /// When each session made its first call.
    starts: HashMap<&'h str, Timestamp>,
}

/// What a cap takes out of the average call.
#[derive(Clone, Copy, Default)]
struct Cuts {
    results: f64,
    tokens: f64,
}

impl<'a, 'h> Hindsight<'a, 'h> {
    pub fn new(
        history: &'h History,
        reach: &'a Reach<'h>,
        applied: &'a Applied<'a>,
        hooks: &'a Hooks,
        first: &Tune,
    ) -> Self {
        let extent = Extent { start: Some(first.at), ..Extent::WHOLE };
        let threads = Threads::of(history, first.host, Unit::Weighed(Weights::ListPrices), extent);
        let mut starts = HashMap::new();
        for call in history.by_log().map(|calls| &calls[0]) {
            let start = starts.entry(history.log(call).session.as_str()).or_insert(call.at);
            *start = call.at.min(*start);
        }
        Hindsight { history, reach, applied, hooks, threads, starts }
    }

    /// When the session of this call began.
    pub fn start_of(&self, call: &Call) -> Timestamp {
        self.starts[self.history.log(call).session.as_str()]
    }

    /// A running session gets it at once, and its log shows each pause that it has bridged.
    pub fn long_cache(&self) -> Tally {
        let mut tally = Tally::default();
        // A longer pause is keep-warm's to claim.
        let [short_life, long_life] = [CacheLife::Short, CacheLife::Long]
            .map(|life| cache::lifetime(self.threads.host, life));
        let is_bridged = |pause| short_life < pause && pause <= long_life;
        let has_it = |it: &&Thread| !it.is_subagent && self.reach.acts_in(&Setting::LongCache, it);
        for step in self.threads.all.iter().filter(has_it).flat_map(|thread| &thread.steps) {
            let usage = step.call.usage;
            if !self.counts(Lever::LongCache, step) || usage.cache_life() == Some(CacheLife::Short)
            {
                continue;
            }
            let short = Usage { write_short: usage.write_long, write_long: 0, ..usage };
            tally.added += step.paid - step.cost(&short);
            if step.pause_before().is_some_and(is_bridged) && step.miss.is_none() {
                let write_short = short.write_short + usage.cache_read;
                let expired = Usage { cache_read: 0, write_short, ..short };
                tally.times += 1;
                tally.saved += step.cost(&expired) - step.cost(&short);
            }
        }
        tally
    }

    /// No log says what was cut. So it is taken to be as much as the cap would have cut before.
    pub fn output_cap(&self) -> Tally {
        let (mut tally, mut results) = (Tally::default(), 0.0);
        let mut usual_cuts = HashMap::new();
        for (thread, setting) in self.threads_with(Lever::OutputCap) {
            let Setting::OutputCap(cap) = *setting else { continue };
            let cuts = *usual_cuts.entry(cap).or_insert_with(|| self.cuts_before(cap));
            let (kept_out, mut absent) = (cuts.tokens * (1.0 - USUAL.fetched_again), 0.0);
            for step in &thread.steps[1..] {
                let usage = &step.call.usage;
                let warm = |tokens| step.price.warm_cost(tokens, usage).unwrap_or_default();
                if step.call.compacted {
                    absent = 0.0;
                }
                if self.counts(Lever::OutputCap, step) {
                    results += cuts.results;
                    tally.saved += step.cold_cost(kept_out as u64) + warm(absent as u64);
                    tally.added += cuts.results * USUAL.fetched_again * warm(usage.prompt());
                }
                absent += kept_out;
            }
        }
        Tally { times: results.round() as u64, ..tally }
    }

    pub fn no_suggestions(&self) -> Tally {
        let mut tally = Tally::default();
        for (thread, _) in self.threads_with(Lever::NoSuggestions) {
            let answers = suggestions::answers(self.history, thread);
            for answer in answers.filter(|step| self.counts(Lever::NoSuggestions, step)) {
                tally.add(Tally { times: 1, saved: suggestions::cost_after(answer), added: 0.0 });
            }
        }
        tally
    }

    /// What the lever takes out is as large as in the last conversation without it. A conversation keeps
    /// the overhead with which it began.
    pub fn less_overhead(&self, lever: Lever) -> Tally {
        let firsts = Vec::from_iter(self.logs_without(lever).map(|calls| &calls[0]));
        // A headless session may have had few tools and skills.
        let rank = |call: &&&Call| (!self.history.log(call).facts.labels.is_headless, call.at);
        let last_of = |payer| firsts.iter().filter(|it| it.payer == payer).max_by_key(rank);
        let (last_session, last_subagent) = (last_of(Payer::Main), last_of(Payer::Subagent));
        let mut tally = Tally::default();
        for (thread, setting) in self.threads_with(lever) {
            let Some(last) = (if thread.is_subagent { last_subagent } else { last_session }) else {
                continue;
            };
            let tokens = lean::tokens_left_out(self.history, last, setting);
            for step in thread.steps.iter().filter(|step| tokens > 0 && step.half.is_some()) {
                tally.add(Tally {
                    times: 1,
                    saved: lean::cost_of_carrying(step, tokens),
                    added: 0.0,
                });
            }
        }
        tally
    }

    fn counts(&self, lever: Lever, step: &Step) -> bool {
        step.half.is_some() && self.applied.has(lever, step.call.at)
    }

    /// The conversations whose session began under this lever, in a folder where nothing overrules it.
    fn threads_with(&self, lever: Lever) -> impl Iterator<Item = (&Thread<'h>, &Setting)> {
        self.threads.all.iter().filter_map(move |thread| {
            let setting = self.applied.setting(lever, self.start_of(thread.steps[0].call))?;
            self.reach.acts_in(setting, thread).then_some((thread, setting))
        })
    }

    /// The calls of each log whose session began without this lever, also before the period.
    fn logs_without(&self, lever: Lever) -> impl Iterator<Item = &'h [Call]> {
        self.history.by_log().filter(move |calls| {
            self.history.log(&calls[0]).host == self.threads.host
                && !self.applied.has(lever, self.start_of(&calls[0]))
        })
    }

    fn cuts_before(&self, cap: u64) -> Cuts {
        let (mut cuts, mut calls) = (Cuts::default(), 0);
        for pair in self.logs_without(Lever::OutputCap).flat_map(|calls| calls.windows(2)) {
            calls += 1;
            for result in thread::large_results(self.history, &pair[0], &pair[1]) {
                if let Some(tokens) = result.cut_by(cap) {
                    cuts.results += 1.0;
                    cuts.tokens += tokens as f64;
                }
            }
        }
        let calls = f64::from(calls.max(1));
        Cuts { results: cuts.results / calls, tokens: cuts.tokens / calls }
    }
}
