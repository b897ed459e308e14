//! `replay`: each policy's saving, and the one or two settings worth changing.

use octet_common::Tokens;
use octet_host::Host;
use serde_json::{Value, json};

use super::{
    assumptions::{Assumptions, HOPEFUL, USUAL, WARY},
    choices::{self, Choice, SHORT_CACHE},
    simulation,
    thread::{Period, Threads},
    unit::Unit,
};
use crate::{
    history::History,
    table::{Cell, Page, Table},
};

/// A smaller share is not worth a change.
const WORTHWHILE: f64 = 0.02;
const MAX_ADVISED: usize = 2;
const IN_TOKENS: &str = "Models without a price are counted in input tokens. A cache read counts as 0.1 of one, a write as 1.25 or 2, and output as 5.";

/// Under the usual assumptions, and the least and the most under any.
#[derive(Clone, Copy, Default)]
struct Saving {
    usual: f64,
    worst: f64,
    best: f64,
}

impl Saving {
    fn of(threads: &Threads, choices: &[&Choice]) -> Saving {
        let policies: Vec<_> = choices.iter().map(|choice| choice.policy).collect();
        let [usual, wary, hopeful] = [USUAL, WARY, HOPEFUL]
            .map(|assumed| simulation::run(threads, &policies, &assumed).total_saved());
        Saving { usual, worst: usual.min(wary).min(hopeful), best: usual.max(wary).max(hopeful) }
    }
}

/// The replay of one host's calls of one unit.
struct Outcome {
    host: Host,
    unit: Unit,
    paid: f64,
    /// Each choice by itself.
    savings: Vec<(String, Saving)>,
    advised: Vec<(String, String)>,
    advised_saving: Saving,
}

pub fn run(history: &History) -> Page {
    let [in_dollars, in_tokens] = [Unit::Dollars, Unit::Tokens].map(|unit| {
        Vec::from_iter(Host::ALL.into_iter().filter_map(|host| Outcome::of(history, host, unit)))
    });
    let all = || in_dollars.iter().chain(&in_tokens);
    let mut notes = history.footnotes();
    notes.extend(all().next().map(|_| caveat()));
    notes.extend(in_tokens.first().map(|_| IN_TOKENS.to_owned()));
    notes.extend(all().flat_map(Outcome::notes));
    notes.extend(all().next().map(|_| {
        "octet tune checks such advice on other days and prices, and applies it for you.".to_owned()
    }));
    let json = json!({
        "hosts": Value::from_iter(in_dollars.iter().map(Outcome::json)),
        "hosts_in_tokens": Value::from_iter(in_tokens.iter().map(Outcome::json)),
        "unpriced": history.unpriced(),
    });
    Page {
        tables: vec![table(&in_dollars, "saves"), table(&in_tokens, "saves_tokens")],
        notes,
        json,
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

/// A setting is advised only if it saves another 2%, and the advice still saves in the worst case.
fn advise<'a>(threads: &Threads, choices: &'a [Choice]) -> (Vec<&'a Choice>, Saving) {
    let (mut advised, mut saving) = (Vec::<&Choice>::new(), Saving::default());
    for _ in 0..MAX_ADVISED {
        let is_open = |choice: &&Choice| {
            choice.command.is_some() && !advised.iter().any(|other| other.excludes(choice))
        };
        let tried = choices
            .iter()
            .filter(is_open)
            .map(|choice| (choice, Saving::of(threads, &[&advised[..], &[choice]].concat())));
        let good = tried.filter(|(_, it)| {
            it.worst >= 0.0 && it.usual - saving.usual >= threads.total_paid() * WORTHWHILE
        });
        let merit = |saving: &Saving| saving.usual + saving.worst;
        let Some((choice, together)) = good.max_by(|a, b| merit(&a.1).total_cmp(&merit(&b.1)))
        else {
            break;
        };
        advised.push(choice);
        saving = together;
    }
    (advised, saving)
}

impl Outcome {
    fn of(history: &History, host: Host, unit: Unit) -> Option<Outcome> {
        let threads = Some(Threads::of(history, host, unit, Period::WHOLE))
            .filter(|threads| threads.total_paid() > 0.0)?;
        let choices = choices::of(host);
        let savings = choices
            .iter()
            .map(|choice| (choice.name.clone(), Saving::of(&threads, &[choice])))
            .collect();
        let (advised, advised_saving) = advise(&threads, &choices);
        let advised =
            advised.iter().filter_map(|it| Some((it.name.clone(), it.command.clone()?))).collect();
        Some(Outcome { host, unit, paid: threads.total_paid(), savings, advised, advised_saving })
    }

    fn cell(&self, cost: f64) -> Cell {
        match self.unit {
            Unit::Tokens => Cell::TokenChange(cost as i64),
            _ => Cell::Usd(Some(cost)),
        }
    }

    fn rows(&self) -> impl Iterator<Item = Vec<Cell>> {
        self.savings.iter().map(|(name, saving)| {
            vec![
                Cell::text(self.host.id()),
                Cell::text(name),
                self.cell(saving.usual),
                Cell::Share(saving.usual / self.paid),
                self.cell(saving.worst),
                self.cell(saving.best),
            ]
        })
    }

    fn notes(&self) -> Vec<String> {
        let paid = self.cell(self.paid).shown();
        let spent = match self.unit {
            Unit::Tokens => {
                format!("{}'s models without a price used {paid} input tokens' worth.", self.host)
            }
            _ => format!("{} cost {paid}.", self.host),
        };
        let Saving { usual, worst, best } = self.advised_saving;
        let [usual, worst, best] = [usual, worst, best].map(|saved| saved / self.paid * 100.0);
        let mut notes = vec![match self.advised.is_empty() {
            true => format!("{spent} No setting is worth changing."),
            false => format!("{spent} For about {usual:.0}% less ({worst:.0}% to {best:.0}%):"),
        }];
        notes.extend(self.advised.iter().map(|(_, command)| format!("  {command}")));
        if self.savings.iter().any(|(name, saving)| name == SHORT_CACHE && saving.usual > 0.0) {
            notes.push("A 5-minute cache is cheaper here at list price only. On a subscription it can use far more of your limit, so it is not advised.".into());
        }
        notes
    }

    fn json(&self) -> Value {
        let unit = if self.unit == Unit::Dollars { "usd" } else { "tokens" };
        let figures = |name: &str, saving: &Saving| {
            json!({
                "policy": name,
                format!("saves_{unit}"): saving.usual,
                "share": saving.usual / self.paid,
                format!("at_worst_{unit}"): saving.worst,
                format!("at_best_{unit}"): saving.best,
            })
        };
        let (names, commands): (Vec<_>, Vec<_>) = self.advised.iter().cloned().unzip();
        let mut advice = figures(&names.join(" and "), &self.advised_saving);
        advice["commands"] = json!(commands);
        let policies =
            Value::from_iter(self.savings.iter().map(|(name, saving)| figures(name, saving)));
        json!({"host": self.host, format!("actual_{unit}"): self.paid, "policies": policies, "advice": advice})
    }
}
