//! What was spent of an account's limits, and when.

use std::collections::BTreeMap;

use octet_common::Timestamp;

use crate::fit::{Fit, unit_of};

/// One call, or the sum of some calls that no reading and no pause lies between.
#[derive(Clone, Copy)]
pub struct Spend<'a> {
    pub at: Timestamp,
    pub session: &'a str,
    pub model: &'a str,
    /// The cost is then in dollars, and else in the model's input tokens.
    pub is_priced: bool,
    pub cost: f64,
    /// A number for the subagent whose call it is.
    pub subagent: Option<usize>,
}

impl Spend<'_> {
    /// A call of which only the time matters.
    pub fn unweighed(at: Timestamp) -> Spend<'static> {
        Spend { at, session: "", model: "", is_priced: true, cost: 0.0, subagent: None }
    }
}

/// By the units of a [`Fit`].
#[derive(Default)]
pub struct Costs(pub BTreeMap<String, f64>);

impl Costs {
    pub fn of<'a>(spends: impl IntoIterator<Item = Spend<'a>>) -> Costs {
        let mut by_model = BTreeMap::new();
        for spend in spends {
            *by_model.entry((!spend.is_priced).then_some(spend.model)).or_insert(0.0) += spend.cost;
        }
        let mut by_unit = BTreeMap::new();
        for (unpriced, cost) in by_model {
            let unit = unit_of(unpriced.unwrap_or_default(), unpriced.is_none());
            *by_unit.entry(unit).or_insert(0.0) += cost;
        }
        Costs(by_unit)
    }

    /// `None` if one of the units has no rate.
    pub fn percent(&self, fit: &Fit) -> Option<f64> {
        self.0.iter().map(|(unit, cost)| fit.percent(unit, *cost)).sum()
    }
}
