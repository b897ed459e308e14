//! Each policy's saving, and the one or two settings worth changing.

use std::{mem::discriminant, thread};

use anyhow::Result;
use octet_cli::{Cell, Page, Table, Tabular};
use octet_common::Tokens;
use octet_host::Host;
use octet_ledger::{History, Unpriced, unit::Unit};
use serde::{Serialize, Serializer, ser::SerializeMap};

use crate::{
    assumptions::{Assumptions, HOPEFUL, USUAL, WARY},
    choices::{self, Choice, SHORT_CACHE},
    policies::Policy,
    reach::{Own, Reach},
    simulation,
    thread::{Extent, Threads},
};

/// A smaller share is not worth a change.
const WORTHWHILE: f64 = 0.02;
const MAX_ADVISED: usize = 2;
const IN_TOKENS: &str = "Models without a price are counted in input tokens. A cache read counts as 0.1 of one, a write as 1.25 or 2, and output as 5.";

#[derive(Serialize)]
pub struct Replay {
    hosts: Vec<Outcome>,
    hosts_in_tokens: Vec<Outcome>,
    unpriced: Unpriced,
}

/// The replay of one host's calls of one unit.
#[derive(Serialize)]
struct Outcome {
    host: Host,
    #[serde(flatten)]
    paid: Paid,
    /// Each by itself, and as if no other setting stood in its way.
    policies: Vec<Saving>,
    advice: Advice,
}

#[derive(Clone, Copy, Serialize)]
enum Paid {
    #[serde(rename = "actual_usd")]
    Dollars(f64),
    #[serde(rename = "actual_tokens")]
    Tokens(f64),
}

#[derive(Serialize)]
struct Advice {
    #[serde(flatten)]
    saving: Saving,
    commands: Vec<String>,
}

/// Under the usual assumptions, and the least and the most under any.
struct Saving {
    name: String,
    paid: Paid,
    usual: f64,
    worst: f64,
    best: f64,
}

impl Paid {
    fn amount(self) -> f64 {
        let (Paid::Dollars(amount) | Paid::Tokens(amount)) = self;
        amount
    }

    /// Another amount in the same unit.
    fn cell(self, amount: f64) -> Cell {
        match self {
            Paid::Dollars(_) => Cell::usd(amount),
            Paid::Tokens(_) => Cell::TokenChange(amount as i64),
        }
    }
}

/// Some policies to try.
struct Candidate {
    name: String,
    /// For each conversation.
    policies: Vec<Vec<Policy>>,
}

impl Saving {
    fn of_each(candidates: &[Candidate], paid: Paid, threads: &Threads) -> Vec<Saving> {
        let [usual, wary, hopeful] = thread::scope(|scope| {
            [&USUAL, &WARY, &HOPEFUL]
                .map(|assumed| scope.spawn(|| saved_by(candidates, threads, assumed)))
                .map(|run| run.join().expect("a panic ends the program"))
        });
        let saving = |(index, candidate): (usize, &Candidate)| {
            let [usual, wary, hopeful] = [usual[index], wary[index], hopeful[index]];
            let (worst, best) = (usual.min(wary).min(hopeful), usual.max(wary).max(hopeful));
            Saving { name: candidate.name.clone(), paid, usual, worst, best }
        };
        candidates.iter().enumerate().map(saving).collect()
    }
}

/// All candidates run on a conversation while it is in the processor's cache, which a history does not fit.
fn saved_by(candidates: &[Candidate], threads: &Threads, assumed: &Assumptions) -> Vec<f64> {
    let mut outcomes = vec![simulation::Outcome::default(); candidates.len()];
    for (position, thread) in threads.all.iter().enumerate() {
        for (candidate, outcome) in candidates.iter().zip(&mut outcomes) {
            outcome.add(threads.host, thread, &candidate.policies[position], assumed);
        }
    }
    outcomes.iter().map(|outcome| outcome.saved.total()).collect()
}

/// The names of its fields end in their unit.
impl Serialize for Saving {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let unit = if matches!(self.paid, Paid::Dollars(_)) { "usd" } else { "tokens" };
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("policy", &self.name)?;
        map.serialize_entry(&format!("saves_{unit}"), &self.usual)?;
        map.serialize_entry("share", &(self.usual / self.paid.amount()))?;
        map.serialize_entry(&format!("at_worst_{unit}"), &self.worst)?;
        map.serialize_entry(&format!("at_best_{unit}"), &self.best)?;
        map.end()
    }
}

impl Replay {
    pub fn of(history: &History, own: Own) -> Result<Replay> {
        let outcomes = |unit, paid: fn(f64) -> Paid| -> Result<Vec<Outcome>> {
            let mut all = Vec::new();
            for host in Host::ALL {
                let threads = Threads::of(history, host, unit, Extent::WHOLE)
                    .with_carry_over(own.carried_tokens());
                if threads.paid.total() > 0.0 {
                    let reach = Reach::new(history, own, host)?;
                    all.push(Outcome::of(&threads, &reach, paid(threads.paid.total())));
                }
            }
            Ok(all)
        };
        Ok(Replay {
            hosts: outcomes(Unit::Dollars, Paid::Dollars)?,
            hosts_in_tokens: outcomes(Unit::Tokens, Paid::Tokens)?,
            unpriced: history.unpriced(),
        })
    }
}

impl Tabular for Replay {
    fn page(&self) -> Page {
        let mut notes = vec![self.unpriced.footnote()];
        if !self.hosts.is_empty() || !self.hosts_in_tokens.is_empty() {
            notes.push(caveat());
            notes.extend(self.hosts_in_tokens.first().map(|_| IN_TOKENS.to_owned()));
            notes.extend(self.hosts.iter().chain(&self.hosts_in_tokens).flat_map(Outcome::notes));
            notes.push(
                "octet tune checks such advice on other days and prices, and applies it for you."
                    .into(),
            );
        }
        let tables =
            vec![table(&self.hosts, "saves"), table(&self.hosts_in_tokens, "saves_tokens")];
        Page { tables, notes }
    }
}

fn table(outcomes: &[Outcome], saves: &'static str) -> Table {
    let columns = ["host", "policy", saves, "share", "at_worst", "at_best"];
    Table {
        spare: &["at_best", "host"],
        ..Table::new(&columns, outcomes.iter().flat_map(Outcome::rows))
    }
}

fn caveat() -> String {
    let range = |pick: fn(&Assumptions) -> u64| {
        let [usual, least, most] = [USUAL, HOPEFUL, WARY].map(|assumed| Tokens(pick(&assumed)));
        format!("{usual} tokens ({least} to {most})")
    };
    format!(
        "This is an estimate, and cannot see the quality of answers. It assumes the same calls, and after each compaction a summary of {} and {} of files read again.",
        range(|assumed| assumed.summary),
        range(|assumed| assumed.reread)
    )
}

/// A setting is advised only if it saves another 2% where the settings in force let it act, and the
/// advice still saves in the worst case.
fn advise(threads: &Threads, reach: &Reach, paid: Paid, choices: &[Choice]) -> Advice {
    let candidate = |chosen: &[&Choice]| {
        let settings = chosen.iter().filter_map(|it| Some(it.offer.as_ref()?.setting.clone()));
        let policies = reach.policies(&Vec::from_iter(settings), &threads.all);
        let name = Vec::from_iter(chosen.iter().map(|it| it.name.as_str())).join(" and ");
        Candidate { name, policies }
    };
    let mut advised = Vec::new();
    let mut saving = Saving { name: String::new(), paid, usual: 0.0, worst: 0.0, best: 0.0 };
    let mut open = Vec::from_iter(choices);
    open.retain(|it| it.offer.as_ref().is_some_and(|it| reach.is_open(&it.setting, &threads.all)));
    for _ in 0..MAX_ADVISED {
        let candidates = open.iter().map(|&it| candidate(&[&advised[..], &[it]].concat()));
        let savings = Saving::of_each(&Vec::from_iter(candidates), paid, threads);
        let tried = open.iter().copied().zip(savings);
        let good = tried.filter(|(_, it)| {
            it.worst >= 0.0 && it.usual - saving.usual >= paid.amount() * WORTHWHILE
        });
        let merit = |saving: &Saving| saving.usual + saving.worst;
        let Some((choice, together)) = good.max_by(|a, b| merit(&a.1).total_cmp(&merit(&b.1)))
        else {
            break;
        };
        // Two values of one setting cannot both be had.
        open.retain(|other| discriminant(&other.policy) != discriminant(&choice.policy));
        advised.push(choice);
        saving = together;
    }
    let commands = advised.iter().filter_map(|it| Some(it.offer.as_ref()?.command.clone()));
    Advice { saving, commands: commands.collect() }
}

impl Outcome {
    fn of(threads: &Threads, reach: &Reach, paid: Paid) -> Outcome {
        let choices = choices::of(threads.host);
        let alone = |Choice { name, policy, .. }: &Choice| Candidate {
            name: name.clone(),
            policies: vec![vec![*policy]; threads.all.len()],
        };
        let policies = Saving::of_each(&Vec::from_iter(choices.iter().map(alone)), paid, threads);
        Outcome {
            host: threads.host,
            paid,
            policies,
            advice: advise(threads, reach, paid, &choices),
        }
    }

    fn rows(&self) -> impl Iterator<Item = Vec<Cell>> {
        self.policies.iter().map(|saving| {
            vec![
                Cell::text(self.host.id()),
                Cell::text(&saving.name),
                self.paid.cell(saving.usual),
                Cell::Share(saving.usual / self.paid.amount()),
                self.paid.cell(saving.worst),
                self.paid.cell(saving.best),
            ]
        })
    }

    fn notes(&self) -> Vec<String> {
        let paid = self.paid.cell(self.paid.amount()).shown();
        let spent = match self.paid {
            Paid::Tokens(_) => {
                format!("{}'s models without a price used {paid} input tokens' worth.", self.host)
            }
            Paid::Dollars(_) => format!("{} cost {paid}.", self.host),
        };
        let Saving { usual, worst, best, .. } = self.advice.saving;
        let [usual, worst, best] =
            [usual, worst, best].map(|saved| saved / self.paid.amount() * 100.0);
        let mut notes = vec![match self.advice.commands.is_empty() {
            true => format!("{spent} No setting is worth changing."),
            false => format!("{spent} For about {usual:.0}% less ({worst:.0}% to {best:.0}%):"),
        }];
        notes.extend(self.advice.commands.iter().map(|command| format!("  {command}")));
        if self.policies.iter().any(|saving| saving.name == SHORT_CACHE && saving.usual > 0.0) {
            notes.push("A 5-minute cache is cheaper here at list price only. On a subscription it can use far more of your limit, so it is not advised.".into());
        }
        notes
    }
}
