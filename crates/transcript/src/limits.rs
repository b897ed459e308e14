//! The account's limits, which only Codex writes into its log.

use anyhow::Result;
use octet_common::{Host, Timestamp};
use serde::Deserialize;

use crate::{
    Transcript,
    lines::{has, row},
};

/// A count without limits may follow one with them. An account that has none never writes any.
const MAX_COUNTS: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
pub struct Limit {
    pub used_percent: f64,
    pub window_minutes: u64,
    /// In seconds since 1970.
    pub resets_at: i64,
}

#[derive(Deserialize)]
struct Row {
    timestamp: Timestamp,
    payload: Payload,
}

#[derive(Deserialize)]
struct Payload {
    rate_limits: Slots,
}

#[derive(Deserialize)]
struct Slots {
    primary: Option<Limit>,
    secondary: Option<Limit>,
}

impl Transcript {
    /// The newest limits, and when they were reported.
    pub fn limits(&self) -> Result<Option<(Timestamp, Vec<Limit>)>> {
        let (mut found, mut counts) = (None, 0);
        if self.host() == Host::Codex {
            self.lines_back(|_, line| {
                if has!(line, "\"token_count\"") {
                    counts += 1;
                    found = row::<Row>(line).and_then(|Row { timestamp, payload }| {
                        let Slots { primary, secondary } = payload.rate_limits;
                        primary
                            .or(secondary)
                            .map(|_| (timestamp, primary.into_iter().chain(secondary).collect()))
                    });
                }
                found.is_none() && counts < MAX_COUNTS
            })?;
        }
        Ok(found)
    }
}
