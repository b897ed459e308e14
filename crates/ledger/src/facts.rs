//! What a log says besides its calls, as JSON. A new key needs no new version of the ledger.

use std::collections::BTreeMap;

use octet_common::Timestamp;
use octet_host::repository::Remote;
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
    #[serde(skip_serializing_if = "Option::is_none")]
    pub remote: Option<Remote>,
    #[serde(flatten)]
    unknown: Map<String, Value>,
}

impl Facts {
    /// Facts that cannot be read are none.
    pub fn read(stored: &str) -> Facts {
        serde_json::from_str(stored).unwrap_or_default()
    }

    pub fn of(Bill { limits, limit_hits, overhead, labels, charges, origin, .. }: Bill) -> Facts {
        let remote = origin.remote.as_deref().map(Remote::at);
        let found = Facts { limits, limit_hits, overhead, labels, remote, ..Facts::default() };
        Facts::default().updated(found, !charges.is_empty())
    }

    /// These stored facts, with those that the log has now.
    pub fn updated(mut self, new: Facts, has_calls: bool) -> Facts {
        // A newer reader may give the same row's reading another scope.
        self.limits.retain(|old| new.limits.binary_search_by_key(&old.at, |it| it.at).is_err());
        self.limits = without_repeats(self.limits.iter().chain(&new.limits));
        self.limit_hits.extend(new.limit_hits);
        self.limit_hits.sort();
        self.limit_hits.dedup();
        if !new.overhead.parts.is_empty() {
            self.overhead.parts = new.overhead.parts;
        }
        self.overhead.used.extend(new.overhead.used);
        self.remote = new.remote.or(self.remote);
        if has_calls {
            self.labels = new.labels;
        }
        self
    }

    /// `None` if there are none.
    pub fn text(&self) -> Option<String> {
        serde_json::to_string(self).ok().filter(|_| *self != Facts::default())
    }

    pub fn is_whole(stored: &str) -> bool {
        serde_json::from_str::<IgnoredAny>(stored).is_ok()
    }
}

/// The few facts that every report needs. Reading these alone is quicker.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Outline {
    pub labels: Title,
    pub remote: Option<Remote>,
}

#[derive(Default, Deserialize)]
pub struct Title {
    pub title: Option<String>,
}

impl Outline {
    pub fn read(stored: &str) -> Outline {
        serde_json::from_str(stored).unwrap_or_default()
    }
}

/// In the order of their times.
pub fn without_repeats<'a>(readings: impl Iterator<Item = &'a Limits>) -> Vec<Limits> {
    let by_time: BTreeMap<_, _> = readings.map(|it| ((it.at, it.scope()), it.clone())).collect();
    by_time.into_values().collect()
}
