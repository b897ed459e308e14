//! What a log says besides its calls, as JSON. A new key needs no new version of the ledger.

use std::collections::BTreeMap;

use octet_common::Timestamp;
use octet_transcript::{
    bill::{Bill, Overhead},
    labels::Labels,
    record::Limits,
};
use serde::{Deserialize, Serialize, de::IgnoredAny};
use serde_json::{Map, Value};

#[derive(Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Facts {
    pub limits: Vec<Limits>,
    pub limit_hits: Vec<Timestamp>,
    pub overhead: Overhead,
    /// Masked.
    pub labels: Labels,
    #[serde(flatten)]
    unknown: Map<String, Value>,
}

impl Facts {
    /// Facts that cannot be read are none.
    pub fn read(stored: &str) -> Facts {
        serde_json::from_str(stored).unwrap_or_default()
    }

    pub fn is_whole(stored: &str) -> bool {
        serde_json::from_str::<IgnoredAny>(stored).is_ok()
    }

    /// Quicker than reading them all.
    pub fn title_in(stored: &str) -> Option<String> {
        #[derive(Deserialize)]
        struct Titled {
            labels: Title,
        }
        #[derive(Deserialize)]
        struct Title {
            title: Option<String>,
        }
        serde_json::from_str::<Titled>(stored).ok()?.labels.title
    }
}

/// The stored facts with those that the log has now. `None` if there are none.
pub fn merge(stored: Option<String>, bill: &Bill) -> Option<String> {
    let mut facts = stored.as_deref().map(Facts::read).unwrap_or_default();
    facts.limits = without_repeats(facts.limits.iter().chain(&bill.limits));
    facts.limit_hits.extend(&bill.limit_hits);
    facts.limit_hits.sort();
    facts.limit_hits.dedup();
    if !bill.overhead.parts.is_empty() {
        facts.overhead.parts.clone_from(&bill.overhead.parts);
    }
    facts.overhead.used.extend(bill.overhead.used.iter().cloned());
    if !bill.charges.is_empty() {
        facts.labels = bill.labels.clone();
    }
    serde_json::to_string(&facts).ok().filter(|_| facts != Facts::default())
}

/// In the order of their times.
pub fn without_repeats<'a>(readings: impl Iterator<Item = &'a Limits>) -> Vec<Limits> {
    let by_time: BTreeMap<_, _> = readings.map(|it| ((it.at, &it.allowance), it.clone())).collect();
    by_time.into_values().collect()
}
