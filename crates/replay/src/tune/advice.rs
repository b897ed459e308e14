//! What a tune advises, as text, JSON and CSV.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use octet_cli::{Cell, Page, Table, Tabular};
use octet_common::{Dollars, Tokens, text::count};
use octet_host::Host;
use octet_ledger::{History, allowances};
use octet_limits::{Costs, Fit};
use octet_session::tuning::{Levers, Preset};
use serde::{Serialize, Serializer};

use super::{
    Means, Wish, advise,
    trial::{Cases, Days, Trial},
};
use crate::{reach::Own, setting::Setting};

const CAVEAT: &str =
    "These are estimates: a replay makes the same calls, and cannot see the quality of answers.";

/// The advice for each host. One that has no calls has none.
#[derive(Serialize)]
pub struct Tuning {
    #[serde(flatten)]
    pub by_host: BTreeMap<Host, Option<Explained>>,
    /// Those that asked for it.
    #[serde(skip)]
    flags: String,
}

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
    /// The one that the other fields describe. Settings that are only tried have none.
    pub preset: Option<Preset>,
    #[serde(flatten)]
    pub levers: Levers,
    /// The user has named the threshold.
    pub is_own_threshold: bool,
    /// Of all settings together, at list prices.
    #[serde(rename = "saving_percent")]
    pub saving: Share,
    #[serde(rename = "saving_percent_by_weights")]
    pub(super) cases: Cases<Share>,
    /// What the settings that the earlier days suggest save on the later days.
    #[serde(rename = "held_out_percent")]
    pub(super) held_out: Option<Share>,
    pub(super) added_compactions: usize,
    pub settings: Vec<Advised>,
    pub presets: Vec<Offer>,
    /// Why nothing is saved.
    pub reason: Option<String>,
    /// What keeps a lever from acting, whether or not it is advised.
    pub(super) exceptions: BTreeSet<String>,
    /// The sessions since a tune set a threshold are left out.
    pub(super) is_before_tune: bool,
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
    /// An earlier tune has set it. What it has saved since is not in `saving`.
    pub(super) is_in_force: bool,
}

/// A preset, to be compared with the others.
#[derive(Serialize)]
pub struct Offer {
    pub preset: Preset,
    #[serde(rename = "saving_percent")]
    pub saving: Share,
    added_compactions: usize,
    added_compactions_a_day: f64,
    #[serde(flatten)]
    pub levers: Levers,
    /// How it would save beyond what is in force.
    #[serde(skip)]
    pub(super) new_means: Vec<Means>,
}

impl Offer {
    pub(super) fn of(
        trial: &Trial,
        preset: Preset,
        settings: &[Setting],
        new_means: Vec<Means>,
        days: usize,
    ) -> Offer {
        let (score, mut levers) = (trial.score(settings), Levers::default());
        settings.iter().for_each(|it| it.put_into(&mut levers, trial.history, score.usual()));
        let added_compactions = score.usual().compactions.len();
        Offer {
            preset,
            saving: Share(score.shares(Days::All).list),
            added_compactions,
            added_compactions_a_day: (added_compactions as f64 * 10.0 / days as f64).round() / 10.0,
            levers,
            new_means,
        }
    }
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
    pub fn of(history: &History, own: Own, wish: &Wish) -> Result<Tuning> {
        let allowances = allowances::of(history);
        let mut by_host = BTreeMap::from(Host::ALL.map(|host| (host, None)));
        for advice in advise(history, own, wish)? {
            let text =
                advice.lines(&allowances::fit_of(&allowances, history, advice.host)).join("\n");
            by_host.insert(advice.host, Some(Explained { advice, text }));
        }
        Ok(Tuning { by_host, flags: wish.as_flags() })
    }

    fn all(&self) -> impl Iterator<Item = &Explained> {
        self.by_host.values().flatten()
    }
}

impl Tabular for Tuning {
    fn page(&self) -> Page {
        let mut notes =
            Vec::from_iter(self.all().flat_map(|it| it.text.lines().map(str::to_owned)));
        if notes.is_empty() {
            notes.push("No calls were found, so there is nothing to tune on yet.".into());
        } else if self.all().any(|it| !it.advice.settings.is_empty()) {
            notes.push(format!("To see the changes and apply them: octet tune{}", self.flags));
        }
        Page::of_notes(notes)
    }

    fn sheet(&self) -> Option<Table> {
        let mut rows = Vec::new();
        for Explained { advice, .. } in self.all() {
            for Advised { setting, saving, cost, .. } in &advice.settings {
                let host = Cell::text(advice.host.id());
                rows.push(vec![host, Cell::text(setting), Cell::Share(saving.0), Cell::text(cost)]);
            }
        }
        Some(Table::new(&["host", "setting", "share", "cost"], rows))
    }
}

impl Advice {
    /// What the settings save that are not in force yet.
    pub fn gain(&self) -> Share {
        Share(self.settings.iter().filter(|it| !it.is_in_force).map(|it| it.saving.0).sum())
    }

    fn lines(&self, fit: &Fit) -> Vec<String> {
        let spent = if self.is_priced {
            format!(", {} at list price", Dollars(self.usd))
        } else {
            String::new()
        };
        let (calls, days) = (count(self.calls as u64, "call"), count(self.days as u64, "day"));
        let when = if self.is_before_tune { " before your tune" } else { "" };
        let mut lines = vec![format!("{}: {calls} on {days}{when}{spent}.", self.host)];
        lines.extend(self.side_by_side());
        lines.extend(self.in_the_limit(fit));
        lines.extend(self.reason.iter().map(|reason| format!("  {reason}")));
        for Advised { setting, saving, cost, is_in_force } in &self.settings {
            let remark =
                if *is_in_force { " (in force; octet savings counts the days since)" } else { "" };
            lines.push(format!("  {:>5.1}%  {setting}{remark}", saving.percent()));
            lines.push(format!("          {cost}"));
        }
        lines.extend(self.exceptions.iter().map(|exception| format!("  {exception}")));
        if self.reason.is_some() {
            return lines;
        }
        let Cases { list, newest_model: newest, limit, wary } = self.cases.map(Share::percent);
        lines.push(format!("  {list:>5.1}%  saved in all, at list prices"));
        lines.push(format!("  As a check, the saving is {newest:.0}% at other prices, and {limit:.0}% by a guess at how a limit counts."));
        let also =
            if self.levers.no_suggestions { " and you get few suggestions anyway" } else { "" };
        lines.push(format!(
            "  At worst, if the model has to read much more again{also}, it is {wary:.0}%."
        ));
        lines.extend(self.held_out.map(|share| {
        format!(
            "  Advice from only the earlier half of these calls saves {:.0}% of the later half, besides the light levers.",
            share.percent()
        )
    }));
        lines.push(format!("  {CAVEAT}"));
        lines
    }

    /// Nothing, if no preset has a setting.
    fn side_by_side(&self) -> Vec<String> {
        let has_a_setting = self.presets.iter().any(|offer| offer.levers != Levers::default());
        let Some(chosen) = self.preset.filter(|_| has_a_setting) else { return Vec::new() };
        let mut lines = vec!["    PRESET     SAVES  SUMMARIES ADDED A DAY  COMPACTS AT".to_owned()];
        for Offer { preset, saving, added_compactions_a_day: added, levers, .. } in &self.presets {
            let mark = if *preset == chosen { '>' } else { ' ' };
            let size =
                levers.compact_at.map_or("as before".into(), |size| Tokens(size).to_string());
            let saving = saving.rounded_percent();
            lines.push(format!("  {mark} {preset:<8}  {saving:>5.1}%  {added:>21.1}  {size}"));
        }
        lines.push(format!("  This is {chosen}. To see another: octet tune --preset NAME"));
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
