//! What a tune advises, as text, JSON and CSV.

use std::collections::{BTreeMap, BTreeSet};

use octet_cli::{Cell, Page, Table, Tabular};
use octet_common::{Dollars, text::count};
use octet_host::Host;
use octet_ledger::{History, allowances};
use octet_limits::{Costs, Fit};
use octet_session::tuning::Levers;
use serde::{Serialize, Serializer};

use super::trial::Cases;

const CAVEAT: &str =
    "These are estimates: a replay makes the same calls, and cannot see the quality of answers.";

/// The advice for each host. One that has no calls has none.
#[derive(Serialize)]
pub struct Tuning(pub BTreeMap<Host, Option<Explained>>);

#[derive(Serialize)]
pub struct Explained {
    #[serde(flatten)]
    pub advice: Advice,
    pub text: String,
}

#[derive(Default, Serialize)]
pub struct Advice {
    #[serde(skip)]
    pub host: Host,
    #[serde(flatten)]
    pub levers: Levers,
    /// Of all settings together, at list prices.
    #[serde(rename = "saving_percent")]
    pub saving: Share,
    #[serde(rename = "saving_percent_by_weights")]
    pub(super) cases: Cases<Share>,
    /// What the settings that the earlier days suggest save on the later days.
    #[serde(rename = "held_out_percent")]
    pub(super) held_out: Option<Share>,
    pub settings: Vec<Advised>,
    /// Why nothing is saved.
    pub reason: Option<String>,
    /// What keeps a lever from acting, whether or not it is advised.
    pub(super) exceptions: BTreeSet<String>,
    pub(super) calls: usize,
    pub(super) days: usize,
    /// At list price. A model that has none is counted at the newest model's.
    pub(super) usd: f64,
    pub(super) is_priced: bool,
    #[serde(skip)]
    pub(super) costs: Costs,
}

#[derive(Serialize)]
pub struct Advised {
    pub(super) setting: String,
    /// On top of the settings before it.
    #[serde(rename = "saving_percent")]
    pub(super) saving: Share,
    /// What the user gives up for it.
    pub(super) cost: String,
}

/// Of the cost. In JSON it is a percentage.
#[derive(Clone, Copy, Default)]
pub struct Share(pub f64);

impl Share {
    pub fn percent(self) -> f64 {
        self.0 * 100.0
    }

    /// To a tenth, and never minus zero.
    pub fn rounded_percent(self) -> f64 {
        (self.0 * 1000.0).round() / 10.0 + 0.0
    }
}

impl Serialize for Share {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_f64(self.rounded_percent())
    }
}

impl Tuning {
    pub fn of(history: &History, all: Vec<Advice>) -> Tuning {
        let allowances = allowances::of(history);
        let mut by_host = BTreeMap::from(Host::ALL.map(|host| (host, None)));
        for advice in all {
            let text =
                advice.lines(&allowances::fit_of(&allowances, history, advice.host)).join("\n");
            by_host.insert(advice.host, Some(Explained { advice, text }));
        }
        Tuning(by_host)
    }

    fn all(&self) -> impl Iterator<Item = &Explained> {
        self.0.values().flatten()
    }
}

impl Tabular for Tuning {
    fn page(&self) -> Page {
        let mut notes =
            Vec::from_iter(self.all().flat_map(|it| it.text.lines().map(str::to_owned)));
        if notes.is_empty() {
            notes.push("No calls were found, so there is nothing to tune on yet.".into());
        } else if self.all().any(|it| !it.advice.settings.is_empty()) {
            notes.push("To see the changes and apply them: octet tune".into());
        }
        Page::of_notes(notes)
    }

    fn sheet(&self) -> Option<Table> {
        let mut rows = Vec::new();
        for Explained { advice, .. } in self.all() {
            for Advised { setting, saving, cost } in &advice.settings {
                let host = Cell::text(advice.host.id());
                rows.push(vec![host, Cell::text(setting), Cell::Share(saving.0), Cell::text(cost)]);
            }
        }
        Some(Table::new(&["host", "setting", "share", "cost"], rows))
    }
}

impl Advice {
    fn lines(&self, fit: &Fit) -> Vec<String> {
        let spent = if self.is_priced {
            format!(", {} at list price", Dollars(self.usd))
        } else {
            String::new()
        };
        let (calls, days) = (count(self.calls as u64, "call"), count(self.days as u64, "day"));
        let mut lines = vec![format!("{}: {calls} on {days}{spent}.", self.host)];
        lines.extend(self.in_the_limit(fit));
        lines.extend(self.reason.iter().map(|reason| format!("  {reason}")));
        for Advised { setting, saving, cost } in &self.settings {
            lines.push(format!("  {:>5.1}%  {setting}", saving.percent()));
            lines.push(format!("          {cost}"));
        }
        lines.extend(self.exceptions.iter().map(|exception| format!("  {exception}")));
        if self.reason.is_some() {
            return lines;
        }
        let Cases { list, newest_model: newest, limit, wary } = self.cases.map(Share::percent);
        lines.push(format!("  {list:>5.1}%  saved in all, at list prices"));
        lines.push(format!("  As a check, the saving is {newest:.0}% at other prices, and {limit:.0}% by a guess at how a limit counts."));
        lines.push(format!(
            "  At worst, if the model has to read much more again, it is {wary:.0}%."
        ));
        lines.extend(self.held_out.map(|share| {
        format!(
            "  Advice from only the earlier half of these calls saves {:.0}% of the later half.",
            share.percent()
        )
    }));
        lines.push(format!("  {CAVEAT}"));
        lines
    }

    fn in_the_limit(&self, fit: &Fit) -> Option<String> {
        let daily = |cost: f64| cost * self.saving.0 / self.days as f64;
        // The calls of a helper model that has no rate are left out.
        let with_rates =
            self.costs.0.iter().filter_map(|(unit, cost)| fit.percent(unit, daily(*cost)));
        let percent: f64 = with_rates.sum();
        let dollars = self.is_priced.then(|| format!(" ({})", Dollars(daily(self.usd))));
        (self.reason.is_none() && percent > 0.0).then(|| {
            format!(
                "  These settings would have saved about {}{} a day:",
                fit.in_words(percent),
                dollars.unwrap_or_default()
            )
        })
    }
}
