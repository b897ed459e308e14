//! The question before a burst of subagents that would use much of what is left of a limit.

use octet_common::{Timestamp, settings::catalog};
use octet_session::limits::{self, Limit};
use serde::Serialize;

use super::Watch;

/// Fewer subagents in one turn are no burst.
const MIN_SUBAGENTS: u32 = 3;
/// The share of what is left that is worth a question.
const LARGE_PART: f64 = 0.25;
/// Where the cost of a subagent cannot be told, any burst is worth one from this percentage on.
const NEARLY_GONE: f64 = 75.0;

#[derive(Serialize)]
pub struct Question {
    text: String,
    /// The name of a cheaper model for them, if there is one.
    cheaper: Option<&'static str>,
}

/// `count` subagents have been asked for in this turn, the last of them on `model`.
pub(super) fn question(watch: &Watch, count: u32, model: &str) -> Option<Question> {
    if count < MIN_SUBAGENTS || !watch.settings.get(&catalog::ASK_BEFORE_SUBAGENTS) {
        return None;
    }
    let fit = watch.account.fit().load();
    let forecast = |limit: &Limit| {
        let is_fitted = limits::whole_length(limit.minutes) == fit.minutes;
        Some(fit.subagent_percent.filter(|_| is_fitted)? * f64::from(count))
    };
    let limit = watch.limits.iter().find(|limit| match forecast(limit) {
        Some(percent) => percent >= (100.0 - limit.percent) * LARGE_PART,
        None => limit.percent >= NEARLY_GONE,
    })?;

    let (name, left) = (limits::name(limit.minutes), (100.0 - limit.percent).ceil());
    let reset = Timestamp::from_unix(limit.resets_at).clock(watch.now);
    let usual = forecast(limit)
        .map(|percent| format!(" Going by your earlier ones, they would use about {percent:.0}%."));
    let text = format!(
        "{count} subagents are starting, and {left}% of your {name} limit is left until {reset}.{} What now?",
        usual.unwrap_or_default()
    );
    Some(Question { text, cheaper: cheaper_than(model) })
}

fn cheaper_than(model: &str) -> Option<&'static str> {
    if model.contains("haiku") {
        None
    } else if model.contains("sonnet") {
        Some("haiku")
    } else {
        Some("sonnet")
    }
}
