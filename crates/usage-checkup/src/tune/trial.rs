//! One host's history, ready to be replayed under any settings at every price weight.

use std::{cell::RefCell, collections::HashMap, rc::Rc, thread};

use octet_common::Tokens;
use octet_host::Host;
use octet_transcript::record::PartKind;

use super::{
    reach::{Hindrance, Reach},
    setting::Setting,
};
use crate::{
    calls::Name,
    history::History,
    overhead,
    replay::{
        assumptions::{Assumptions, USUAL, WARY},
        policies::Policy,
        simulation::{self, Outcome},
        thread::{Period, Step, Thread, Threads},
        unit::{Unit, Weights},
    },
};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Days {
    Earlier,
    Later,
    All,
}

impl Days {
    fn sum(self, [earlier, later]: [f64; 2]) -> f64 {
        match self {
            Days::Earlier => earlier,
            Days::Later => later,
            Days::All => earlier + later,
        }
    }
}

pub struct Trial<'a> {
    pub history: &'a History,
    pub host: Host,
    pub reach: Reach<'a>,
    /// At list prices, at the newest model's, and by the guess at a limit.
    weighed: [Threads<'a>; 3],
    scores: RefCell<Vec<(Vec<Setting>, Rc<Score>)>>,
}

/// The replay under each of the three weights, and at list prices with the wary assumptions.
pub struct Score {
    outcomes: [Outcome; 4],
    paid: [[f64; 2]; 4],
}

impl Score {
    pub fn shares(&self, days: Days) -> [f64; 4] {
        std::array::from_fn(|case| {
            days.sum(self.outcomes[case].saved) / days.sum(self.paid[case]).max(f64::MIN_POSITIVE)
        })
    }

    pub fn at_list_prices(&self, days: Days) -> f64 {
        self.shares(days)[0]
    }

    pub fn worst(&self, days: Days) -> f64 {
        self.shares(days).into_iter().fold(f64::INFINITY, f64::min)
    }

    pub fn usual(&self) -> &Outcome {
        &self.outcomes[0]
    }
}

impl<'a> Trial<'a> {
    pub fn new(history: &'a History, host: Host, reach: Reach<'a>, period: Period) -> Trial<'a> {
        let weighed = [Weights::ListPrices, Weights::NewestModel, Weights::Limit]
            .map(|weights| Threads::of(history, host, Unit::Weighed(weights), period));
        Trial { history, host, reach, weighed, scores: RefCell::default() }
    }

    pub fn score(&self, settings: &[Setting]) -> Rc<Score> {
        if let Some((_, score)) = self.scores.borrow().iter().find(|(tried, _)| tried == settings) {
            return score.clone();
        }
        let [list, newest, limit] = &self.weighed;
        let cases = [(list, &USUAL), (newest, &USUAL), (limit, &USUAL), (list, &WARY)];
        // Every weight has a price for every call, so all have the same conversations.
        let policies =
            &Vec::from_iter(list.all.iter().map(|thread| self.policies_in(thread, settings)));
        let history = self.history;
        let outcomes = thread::scope(|scope| {
            let runs = cases.map(|(threads, assumed)| {
                scope.spawn(move || replay(history, threads, settings, policies, assumed))
            });
            runs.map(|run| run.join().expect("a panic ends the program"))
        });
        let score = Rc::new(Score { outcomes, paid: cases.map(|(threads, _)| threads.paid) });
        self.scores.borrow_mut().push((settings.to_vec(), score.clone()));
        score
    }

    fn policies_in(&self, thread: &Thread, settings: &[Setting]) -> Vec<Policy> {
        let acting = settings.iter().filter(|setting| self.reach.acts_in(setting, thread));
        acting.filter_map(Setting::policy).collect()
    }

    /// Whether a setting can be had, and would have acted in any of these conversations.
    pub fn is_open(&self, setting: &Setting) -> bool {
        let mut threads = self.weighed[0].all.iter();
        self.reach.allows(setting) && threads.any(|thread| self.reach.acts_in(setting, thread))
    }

    pub fn hindrances(&self, setting: &Setting) -> Vec<Hindrance> {
        self.reach.hindrances(setting, &self.weighed[0].all)
    }

    /// Those of the main conversations.
    fn steps(&self) -> impl Iterator<Item = (&Thread<'a>, &Step<'a>)> {
        let threads = self.weighed[0].all.iter().filter(|thread| !thread.is_subagent);
        threads.flat_map(|thread| thread.steps.iter().map(move |step| (thread, step)))
    }

    /// At list prices.
    pub fn paid(&self) -> f64 {
        self.weighed[0].total_paid()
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

fn replay(
    history: &History,
    threads: &Threads,
    settings: &[Setting],
    policies: &[Vec<Policy>],
    assumed: &Assumptions,
) -> Outcome {
    let mut outcome = simulation::run_each(threads, |position| &policies[position], assumed);
    for setting in settings {
        if let Setting::NameOnly(skills) = setting {
            threads
                .all
                .iter()
                .for_each(|thread| leave_out_descriptions(history, thread, skills, &mut outcome));
        }
    }
    outcome
}

/// The overhead starts a request, so it is cached whenever anything is.
fn leave_out_descriptions(
    history: &History,
    thread: &Thread,
    skills: &[String],
    outcome: &mut Outcome,
) {
    let description = |((_, kind, name), tokens): (overhead::Key, u64)| {
        let is_chosen = kind == Some(PartKind::Skill) && skills.iter().any(|skill| skill == name);
        let what_stays = Tokens::in_bytes(format!("- {name}\n").len() as u64);
        is_chosen.then(|| tokens.saturating_sub(what_stays.0))
    };
    let tokens =
        overhead::split(history, thread.steps[0].call).into_iter().filter_map(description).sum();
    for step in &thread.steps {
        let usage = &step.call.usage;
        let cost = match usage.cache_read {
            0 => step.price.cold_cost(tokens, usage.cache_life().unwrap_or_default(), usage),
            _ => step.price.warm_cost(tokens, usage),
        };
        if let Some(half) = step.half {
            outcome.saved[half] += cost.unwrap_or_default();
        }
    }
}
