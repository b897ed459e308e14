//! Claude Code's names for its limits, and the row that it writes when one refuses a request.

use super::rows::{ErrorParams, Quota, Row};
use crate::{
    json::{self, has},
    limit::shown_name,
    record::{Limit, Limits, Record, Scope, Sink},
};

const FAMILIES: [&str; 5] = ["Opus", "Sonnet", "Haiku", "Fable", "Mythos"];
/// In the place of a name, where the host gives none.
const SOME_MODEL: &str = "model";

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

    if let Some(at) = at.filter(|_| is_usage_limit)
        && let Some(limit) = full_limit(row, quota, content)
    {
        emit(Record::Limits(Limits { is_refusal: true, ..Limits::new(at, vec![limit]) }));
    }
}

/// `None` if the row says nothing of it.
fn full_limit(row: &Row, quota: Option<Quota>, content: &[u8]) -> Option<Limit> {
    let kind = json::part::<ErrorParams>(row.api_error_params).map(|it| it.limit_kind);
    let is_one_models = kind == Some("model");
    let resets_at = quota.as_ref().and_then(|it| it.resets_at);
    let name = quota.and_then(|it| it.rate_limit_type).map(str::to_owned);
    let name = name
        .or_else(|| name_in_words(content))
        .or_else(|| is_one_models.then(|| SOME_MODEL.into()))
        .or_else(|| resets_at.map(|_| Limit::UNNAMED.into()))?;

    let mut limit = named_limit(&name, 100.0, resets_at);
    if is_one_models && limit.scope.is_account() {
        limit.scope = Scope::UnnamedModel(limit.name.take().unwrap_or(SOME_MODEL.into()));
    }
    Some(limit)
}

/// Of an older host's "Opus weekly limit reached" or "You've hit your weekly limit".
fn name_in_words(content: &[u8]) -> Option<String> {
    let text = String::from_utf8_lossy(content).to_lowercase();
    let is_named = |family: &String| {
        text.contains(&format!("{family} limit"))
            || text.contains(&format!("{family} weekly limit"))
    };
    match FAMILIES.iter().map(|family| family.to_lowercase()).find(is_named) {
        Some(family) => Some(format!("seven_day_{family}")),
        None => text.contains("weekly limit").then(|| "seven_day".into()),
    }
}

/// A limit by the name that Claude Code gives it in a refusal, to its status line and to a mod:
/// `five_hour`, `seven_day_opus`, `spend_limit`, or one that is yet to come.
pub fn named_limit(name: &str, used_percent: f64, resets_at: Option<i64>) -> Limit {
    let mut parts = name.splitn(3, '_');
    let window_minutes = parts.next().zip(parts.next()).and_then(|(n, unit)| minutes(n, unit));
    let rest = if window_minutes.is_some() { parts.next().unwrap_or_default() } else { name };

    let mut limit = Limit { used_percent, window_minutes, resets_at, ..Limit::default() };
    match rest {
        "" => {}
        "overage_included" => limit.scope = Scope::UnnamedModel(SOME_MODEL.into()),
        // The host shows as a gateway's spend what the server reports as overage.
        "spend_limit" | "overage" => limit.name = Some(Limit::SPEND.into()),
        _ => match FAMILIES.iter().find(|family| family.eq_ignore_ascii_case(rest)) {
            Some(family) => limit.scope = Scope::Model(family.to_string()),
            None => {
                let words = rest.trim_end_matches("_limit").replace('_', " ");
                limit.name = Some(shown_name(&words));
            }
        },
    }
    limit
}

/// Of `five` and `hour`.
fn minutes(number: &str, unit: &str) -> Option<u64> {
    let count = match number {
        "one" => 1,
        "five" => 5,
        "seven" => 7,
        "thirty" => 30,
        digits => u64::from(digits.parse::<u16>().ok().filter(|count| *count > 0)?),
    };
    match unit {
        "hour" => Some(count * 60),
        "day" => Some(count * 1440),
        _ => None,
    }
}
