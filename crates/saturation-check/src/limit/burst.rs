//! The question before a burst of subagents that would use much of what is left of a limit.

use octet_common::{Timestamp, settings::catalog};
use octet_session::{
    limits::{self, Limit},
    prices,
};
use serde::Serialize;

use super::{
    Watch,
    cheaper::{self, Agent, Setup},
};

/// Fewer subagents in one turn are no burst.
const MIN_SUBAGENTS: u32 = 3;
/// The share of what is left that is worth a question.
const LARGE_PART: f64 = 0.25;
/// Where the cost of a subagent cannot be told, any burst is worth one from this percentage on.
const NEARLY_GONE: f64 = 75.0;

#[derive(Serialize)]
pub struct Question {
    text: String,
    choices: Vec<Labelled>,
}

#[derive(Serialize)]
struct Labelled {
    choice: Choice,
    label: String,
}

#[derive(Serialize)]
#[serde(rename_all = "snake_case")]
enum Choice {
    GoOn,
    Cheaper,
    Stop,
}

/// `count` subagents have been asked for in this turn, and those `waiting` have not started yet.
pub(super) fn question(
    watch: &Watch,
    count: u32,
    waiting: &[Agent],
    setup: &Setup,
) -> Option<Question> {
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
    let mut choices = vec![Labelled { choice: Choice::GoOn, label: "Go on".into() }];
    let cheaper = cheaper_label(watch, waiting, setup);
    choices.extend(cheaper.map(|label| Labelled { choice: Choice::Cheaper, label }));
    let label = "Stop: start no more of them in this turn".into();
    choices.push(Labelled { choice: Choice::Stop, label });
    Some(Question { text, choices })
}

/// `None` if no agent's price can be lowered.
fn cheaper_label(watch: &Watch, waiting: &[Agent], setup: &Setup) -> Option<String> {
    let prices = prices(watch.settings);
    let models = waiting.iter().filter_map(|agent| cheaper::find(agent, setup, &prices));
    let mut families = Vec::from_iter(models.map(|model| model.family));
    let which = match families.len() {
        0 => return None,
        moved if moved < waiting.len() => format!(" for {moved} of them"),
        _ => String::new(),
    };
    families.sort_unstable();
    families.dedup();
    Some(format!("Go on with a cheaper model{which}: {}", families.join(" or ")))
}
