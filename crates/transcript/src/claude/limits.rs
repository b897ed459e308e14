//! The row that Claude Code writes in place of a response when a limit refuses a request.

use super::rows::{Quota, Row};
use crate::{
    json::{self, has},
    record::{Limit, Limits, Record, Sink},
};

pub fn refusal(row: &Row, content: &[u8], emit: Sink) {
    if json::part(row.error) != Some("rate_limit") && !has!(content, "limit reached") {
        return;
    }
    let at = row.timestamp.and_then(|text| text.parse().ok());
    let quota = json::part::<Quota>(row.quota_limits).filter(|quota| quota.status == "rejected");
    // Older hosts say it only in words.
    let says_so =
        has!(content, "limit reached", "hit your") && !has!(content, "Rate limit reached");
    let is_usage_limit =
        quota.is_some() || json::part(row.api_error) == Some("usage_limit_reached") || says_so;
    emit(Record::LimitHit { at, is_usage_limit });

    if let Some((at, window)) = at.zip(quota.and_then(full_window)) {
        emit(Record::Limits(Limits { at, allowance: None, plan: None, windows: vec![window] }));
    }
}

/// `None` for one model's own allowance.
fn full_window(quota: Quota) -> Option<Limit> {
    let window_minutes = match quota.rate_limit_type {
        "five_hour" => Limit::FIVE_HOURS,
        "seven_day" => Limit::WEEK,
        _ => return None,
    };
    Some(Limit { used_percent: 100.0, window_minutes, resets_at: quota.resets_at })
}
