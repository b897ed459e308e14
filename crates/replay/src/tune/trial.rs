//! One host's history, ready to be replayed under any settings at every price weight.

use std::{cell::RefCell, collections::HashMap, rc::Rc, thread};

use octet_host::Host;
use octet_ledger::{
    History, Name,
    unit::{Unit, Weights},
};
use serde::Serialize;

use crate::{
    assumptions::{Assumptions, USUAL, WARY},
    lean,
    policies::Policy,
    reach::{Hindrance, Reach},
    setting::Setting,
    simulation::{self, Outcome},
    suggestions::{self, Measured},
    thread::{Extent, Halves, Step, Thread, Threads},
};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Days {
    Earlier,
    Later,
    All,
}

impl Days {
    fn sum(self, halves: Halves) -> f64 {
        match self {
            Days::Earlier => halves.earlier,
            Days::Later => halves.later,
            Days::All => halves.total(),
        }
    }
}

/// A value for each case that advice has to hold in.
#[derive(Clone, Copy, Default, Serialize)]
pub struct Cases<T> {
    /// At list prices.
    pub list: T,
    /// At the newest model's prices.
    pub newest_model: T,
    /// By the guess at how a limit counts.
    pub limit: T,
    /// At list prices, with the wary assumptions.
    pub wary: T,
}

impl<T> Cases<T> {
    pub fn map<U>(self, mut change: impl FnMut(T) -> U) -> Cases<U> {
        Cases {
            list: change(self.list),
            newest_model: change(self.newest_model),
            limit: change(self.limit),
            wary: change(self.wary),
        }
    }
}

impl Cases<f64> {
    /// Under the usual assumptions.
    pub fn worst_weight(self) -> f64 {
        self.list.min(self.newest_model).min(self.limit)
    }

    pub fn worst(self) -> f64 {
        self.worst_weight().min(self.wary)
    }
}

pub struct Trial<'a> {
    pub history: &'a History,
    pub host: Host,
    pub reach: Reach<'a>,
    list: Threads<'a>,
    newest_model: Threads<'a>,
    limit: Threads<'a>,
    /// For each conversation.
    suggestions: Vec<Measured>,
    scores: RefCell<HashMap<Vec<Setting>, Rc<Score>>>,
}

pub struct Score {
    runs: Cases<Run>,
}

struct Run {
    outcome: Outcome,
    paid: Halves,
    /// Some of the spared suggestions are in no total of the host's.
    has_guessed_suggestions: bool,
}

impl Score {
    /// The share of the cost that is saved.
    pub fn shares(&self, days: Days) -> Cases<f64> {
        let Cases { list, newest_model, limit, wary } = &self.runs;
        Cases { list, newest_model, limit, wary }
            .map(|run| days.sum(run.outcome.saved) / days.sum(run.paid).max(f64::MIN_POSITIVE))
    }

    pub fn gains_over(&self, other: &Score, days: Days) -> Cases<f64> {
        let (before, after) = (other.shares(days), self.shares(days));
        Cases {
            list: after.list - before.list,
            newest_model: after.newest_model - before.newest_model,
            limit: after.limit - before.limit,
            wary: after.wary - before.wary,
        }
    }

    pub fn has_guessed_suggestions(&self) -> bool {
        self.runs.list.has_guessed_suggestions
    }

    pub fn usual(&self) -> &Outcome {
        &self.runs.list.outcome
    }
}

impl<'a> Trial<'a> {
    pub fn new(history: &'a History, host: Host, reach: Reach<'a>, extent: Extent) -> Trial<'a> {
        let [list, newest_model, limit] =
            [Weights::ListPrices, Weights::NewestModel, Weights::Limit]
                .map(|weights| Threads::of(history, host, Unit::Weighed(weights), extent))
                .map(|threads| threads.with_carry_over(reach.own.carried_tokens()));
        let suggestions = Measured::in_each(history, &list.all);
        Trial {
            history,
            host,
            reach,
            list,
            newest_model,
            limit,
            suggestions,
            scores: RefCell::default(),
        }
    }

    pub fn score(&self, settings: &[Setting]) -> Rc<Score> {
        if let Some(score) = self.scores.borrow().get(settings) {
            return score.clone();
        }
        let cases = Cases {
            list: (&self.list, &USUAL),
            newest_model: (&self.newest_model, &USUAL),
            limit: (&self.limit, &USUAL),
            wary: (&self.list, &WARY),
        };
        // Every weight has a price for every call, so all have the same conversations.
        let policies = &self.reach.policies(settings, &self.list.all);
        let (history, lightened) = (self.history, &self.lightened(settings));
        let runs = thread::scope(|scope| {
            let runs = cases.map(|(threads, assumed)| {
                scope.spawn(move || replay(history, threads, lightened, policies, assumed))
            });
            runs.map(|run| run.join().expect("a panic ends the program"))
        });
        let score = Rc::new(Score { runs });
        self.scores.borrow_mut().insert(settings.to_vec(), score.clone());
        score
    }

    fn lightened(&self, settings: &[Setting]) -> Vec<Lightened> {
        let of_thread = |(thread, measured): (&Thread, &Measured)| {
            let mut lightened = Lightened::default();
            let light = settings.iter().filter(|setting| setting.is_light());
            for setting in light.filter(|setting| self.reach.acts_in(setting, thread)) {
                match setting {
                    Setting::NoSuggestions => lightened.suggestions = Some(*measured),
                    _ => {
                        lightened.tokens +=
                            lean::tokens_left_out(self.history, thread.steps[0].call, setting)
                    }
                }
            }
            lightened
        };
        self.list.all.iter().zip(&self.suggestions).map(of_thread).collect()
    }

    pub fn is_open(&self, setting: &Setting) -> bool {
        self.reach.is_open(setting, &self.list.all)
    }

    pub fn hindrances(&self, setting: &Setting) -> Vec<Hindrance> {
        self.reach.hindrances(setting, &self.list.all)
    }

    /// Those of the main conversations.
    fn steps(&self) -> impl Iterator<Item = (&Thread<'a>, &Step<'a>)> {
        let threads = self.list.all.iter().filter(|thread| !thread.is_subagent);
        threads.flat_map(|thread| thread.steps.iter().map(move |step| (thread, step)))
    }

    /// At list prices.
    pub fn paid(&self) -> f64 {
        self.list.paid.total()
    }

    pub fn largest_context(&self) -> u64 {
        self.steps().map(|(_, step)| step.call.usage.total()).max().unwrap_or_default()
    }

    /// The fixed overhead that nine calls in ten stay under.
    pub fn high_floor(&self) -> u64 {
        let mut floors = Vec::from_iter(self.steps().map(|(thread, _)| thread.floor));
        floors.sort_unstable();
        floors.get(floors.len() * 9 / 10).copied().unwrap_or_default()
    }

    /// The models that have each made a fifth of the calls or more, if there are several.
    pub fn main_models(&self) -> Vec<Name> {
        let mut calls: HashMap<Name, usize> = HashMap::new();
        self.steps().for_each(|(_, step)| *calls.entry(step.model()).or_default() += 1);
        let all: usize = calls.values().sum();
        let mut models = Vec::from_iter(
            calls.into_iter().filter(|(_, count)| count * 5 >= all).map(|(model, _)| model),
        );
        models.sort_unstable();
        if models.len() > 1 { models } else { Vec::new() }
    }

    pub fn buys_short_cache(&self) -> bool {
        self.steps().any(|(_, step)| step.call.usage.write_short > 0)
    }
}

/// What some settings do in one conversation, besides their policies.
#[derive(Default)]
struct Lightened {
    /// Out of every request.
    tokens: u64,
    /// Present if its suggestions are spared.
    suggestions: Option<Measured>,
}

fn replay(
    history: &History,
    threads: &Threads,
    lightened: &[Lightened],
    policies: &[Vec<Policy>],
    assumed: &Assumptions,
) -> Run {
    let outcome = simulation::run_each(threads, |position| &policies[position], assumed);
    let mut run = Run { outcome, paid: threads.paid, has_guessed_suggestions: false };
    for (thread, Lightened { tokens, suggestions }) in threads.all.iter().zip(lightened) {
        run.leave_out(thread, *tokens);
        if let Some(measured) = suggestions {
            run.spare_suggestions(history, thread, *measured, assumed);
        }
    }
    run
}

impl Run {
    fn leave_out(&mut self, thread: &Thread, tokens: u64) {
        for step in thread.steps.iter().filter(|_| tokens > 0) {
            if let Some(half) = step.half {
                self.outcome.saved.add(half, lean::cost_of_carrying(step, tokens));
            }
        }
    }

    /// They were paid for on top of what the logs show.
    fn spare_suggestions(
        &mut self,
        history: &History,
        thread: &Thread,
        measured: Measured,
        assumed: &Assumptions,
    ) {
        for answer in suggestions::answers(history, thread) {
            let Some(half) = answer.half else { continue };
            let known = measured.cost_after(answer);
            let cost = known.unwrap_or_else(|| assumed.suggested * suggestions::cost_after(answer));
            self.has_guessed_suggestions |= known.is_none();
            self.outcome.saved.add(half, cost);
            self.paid.add(half, cost);
        }
    }
}
