//! What a log says besides its calls, as JSON. A new key needs no new version of the ledger.

use std::collections::BTreeMap;

use octet_common::Timestamp;
use octet_transcript::{
    bill::{Bill, Overhead},
    record::Limits,
};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Facts {
    limits: Vec<Limits>,
    limit_hits: Vec<Timestamp>,
    overhead: Overhead,
    #[serde(flatten)]
    unknown: Map<String, Value>,
}

/// The stored facts with those that the log has now. `None` if there are none.
pub fn merge(stored: Option<String>, bill: &Bill) -> Option<String> {
    if bill.limits.is_empty() && bill.limit_hits.is_empty() && bill.overhead == Overhead::default()
    {
        return stored;
    }
    let mut facts: Facts =
        stored.and_then(|text| serde_json::from_str(&text).ok()).unwrap_or_default();
    let readings = facts.limits.iter().chain(&bill.limits);
    let by_time: BTreeMap<_, _> = readings.map(|it| ((it.at, &it.allowance), it.clone())).collect();
    facts.limits = by_time.into_values().collect();
    facts.limit_hits.extend(&bill.limit_hits);
    facts.limit_hits.sort();
    facts.limit_hits.dedup();
    if !bill.overhead.parts.is_empty() {
        facts.overhead.parts.clone_from(&bill.overhead.parts);
    }
    facts.overhead.used.extend(bill.overhead.used.iter().cloned());
    serde_json::to_string(&facts).ok()
}

/// Passes over the other facts, which may be many.
pub fn overhead(stored: &str) -> Option<Overhead> {
    #[derive(Deserialize)]
    struct Only {
        overhead: Overhead,
    }
    Some(serde_json::from_str::<Only>(stored).ok()?.overhead)
}
