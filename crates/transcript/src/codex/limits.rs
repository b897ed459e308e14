//! The limits that come with a count of tokens. A row has those of one bucket: the account's own,
//! or one model's.

use octet_common::Timestamp;

use super::rows::{Payload, RateLimit, RateLimits, SpendLimit};
use crate::{
    json,
    limit::shown_name,
    record::{Limit, Limits, Scope},
};

pub fn reading(count: &Payload, at: Timestamp) -> Option<Limits> {
    let bucket: RateLimits = json::part(count.rate_limits)?;
    let scope = scope(&bucket);
    let window = |slot: &str, limit: Option<RateLimit>| {
        let RateLimit { used_percent, window_minutes, resets_at, resets_in_seconds } = limit?;
        let window_minutes = window_minutes.filter(|it| *it > 0).map(i64::unsigned_abs);
        Some(Limit {
            used_percent: used_percent?,
            window_minutes,
            resets_at: resets_at.or(resets_in_seconds.map(|it| at.unix().saturating_add(it))),
            scope: scope.clone(),
            name: window_minutes.is_none().then(|| slot.to_owned()),
        })
    };
    let spend = json::part::<SpendLimit>(bucket.individual_limit).filter(|_| scope.is_account());
    let spend = spend.map(|it| Limit {
        used_percent: 100.0 - it.remaining_percent,
        resets_at: it.resets_at,
        name: Some(Limit::SPEND.into()),
        ..Limit::default()
    });

    let primary = window(Limit::PRIMARY, bucket.primary);
    let secondary = window(Limit::SECONDARY, bucket.secondary);
    let windows = Vec::from_iter([primary, secondary, spend].into_iter().flatten());
    (!windows.is_empty()).then(|| Limits { plan: bucket.plan_type, ..Limits::new(at, windows) })
}

fn scope(bucket: &RateLimits) -> Scope {
    let Some(id) = bucket.limit_id.as_ref().filter(|id| *id != "codex") else {
        return Scope::Account;
    };
    match &bucket.limit_name {
        // Every model's name has a version.
        Some(name) if name.contains(|c: char| c.is_ascii_digit()) => Scope::Model(shown_name(name)),
        name => Scope::UnnamedModel(shown_name(name.as_ref().unwrap_or(id))),
    }
}
