//! Claude Code's own total, which it writes whenever it leaves a session.

use std::collections::BTreeMap;

use super::rows::{CostState, ModelUsage};
use crate::{
    json::{self, has},
    record::HostTotal,
};

pub fn may_be_in(line: &[u8]) -> bool {
    has!(json::head(line, 40), "\"cost-state\"")
}

pub fn read(line: &[u8]) -> Option<HostTotal> {
    let row: CostState = json::row(line)?;
    let models: BTreeMap<String, ModelUsage> = json::owned(row.model_usage)?;
    Some(HostTotal {
        started_millis: row.start_time,
        run_millis: row.total_duration,
        last_call_millis: 0,
        counts: models.into_iter().map(|(model, usage)| (model, counts(&usage))).collect(),
    })
}

fn counts(usage: &ModelUsage) -> [u64; 5] {
    let written = usage.cache_creation_input_tokens;
    let long = usage.cache_creation_ephemeral_1h_input_tokens.min(written);
    [usage.input_tokens, usage.cache_read_input_tokens, written - long, long, usage.output_tokens]
}
