//! How much of a usage limit a cost is, for one account.

use std::collections::BTreeMap;

use octet_pricing::canonical_id;
use serde::{Deserialize, Serialize};

/// It holds only rates that have predicted windows which they were not fitted on.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Fit {
    /// The length of the window that the rates are of.
    pub minutes: u64,
    /// Percent of that window for one of each [`unit_of`].
    pub rates: BTreeMap<String, f64>,
    /// What one of this user's subagents usually takes of it, in percent.
    pub subagent_percent: Option<f64>,
    /// When a hook last asked for a new fit, in seconds since 1970.
    pub asked_at: i64,
}

/// What a model's calls are counted in: dollars, or without a price that model's input tokens.
pub fn unit_of(model: &str, is_priced: bool) -> String {
    if is_priced { Fit::DOLLARS.to_owned() } else { canonical_id(model) }
}

impl Fit {
    pub const DOLLARS: &str = "usd";

    pub fn percent(&self, unit: &str, cost: f64) -> Option<f64> {
        Some(self.rates.get(unit)? * cost)
    }

    pub fn words(&self, unit: &str, cost: f64) -> Option<String> {
        self.percent(unit, cost).map(|percent| self.in_words(percent))
    }

    /// `9% of your 5-hour limit`. Every figure of a fit is an estimate, so put "about" before it.
    pub fn in_words(&self, percent: f64) -> String {
        let (percent, name) = (percent.abs(), crate::allowance::name(self.minutes));
        let tenths = |number: f64| {
            let tenths = (number * 10.0).round() as u64;
            format!("{}.{}", tenths / 10, tenths % 10)
        };
        match percent {
            ..0.95 => format!("{}% of your {name} limit", tenths(percent)),
            ..199.5 => format!("{}% of your {name} limit", percent.round() as u64),
            _ => format!("{} times your {name} limit", tenths(percent / 100.0)),
        }
    }
}
