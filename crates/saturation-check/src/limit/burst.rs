//! The question before a burst of subagents that would use much of what is left of a limit.

use octet_common::settings::catalog;
use octet_session::{
    Session,
    envelope::{Answer, Choice, Question},
    limits::{Limit, shown_percent},
};
use serde_json::Value;

use super::{cheaper, watch::Watch};

/// Fewer subagents in one turn are no burst.
const MIN_SUBAGENTS: u32 = 3;
/// The share of what is left that is worth a question.
const LARGE_PART: f64 = 0.25;
/// Where the cost of a subagent cannot be told, any burst is worth one from this percentage on.
const NEARLY_GONE: f64 = 75.0;
const DENIAL: &str = "The user has stopped further subagents in this turn, because their usage limit is near. Do not start others.";

/// What to tell the user, if the `count` subagents of this turn are worth a question.
pub(super) fn warning(watch: &Watch, count: u32) -> Option<String> {
    if count < MIN_SUBAGENTS || !watch.session.settings.get(&catalog::ASK_BEFORE_SUBAGENTS) {
        return None;
    }
    let fit = watch.account.fit().load();
    let forecast = |limit: &Limit| {
        let is_fitted = limit.allowance.plain_minutes() == Some(fit.minutes);
        Some(fit.subagent_percent.filter(|_| is_fitted)? * f64::from(count))
    };
    let is_a_lasting_week =
        |limit: &Limit| limit.allowance.is_weekly() && limit.lasts(watch.session.now);
    let mut for_every_model = watch.limits.iter().filter(|it| it.allowance.scope.is_account());
    let limit = for_every_model.find(|limit| match forecast(limit) {
        Some(percent) => percent >= (100.0 - limit.percent) * LARGE_PART,
        None => limit.percent >= NEARLY_GONE && !is_a_lasting_week(limit),
    })?;

    let (name, left) = (&limit.allowance, 100.0 - shown_percent(limit.percent));
    let until = limit.reset().map(|reset| format!(" until {}", reset.clock(watch.session.now)));
    let until = until.unwrap_or_default();
    let usual = forecast(limit)
        .map(|percent| format!(" Going by your earlier ones, they would use about {percent:.0}%."));
    Some(format!(
        "{count} subagents are starting, and {left}% of your {name} limit is left{until}.{}",
        usual.unwrap_or_default()
    ))
}

/// For the mod, where those `waiting` have not started yet.
pub(super) fn question(watch: &Watch, count: u32, waiting: &[Value]) -> Option<Question> {
    let text = format!("{} What now?", warning(watch, count)?);
    let mut choices = vec![Answer::new(Choice::GoOn, "Go on")];
    choices.extend(
        cheaper_label(watch.session, waiting).map(|label| Answer::new(Choice::Cheaper, label)),
    );
    choices.push(Answer::refusing("Stop: start no more of them in this turn", DENIAL).numbered(3));
    Some(Question { text, choices })
}

/// `None` if no agent's price can be lowered.
fn cheaper_label(session: &Session, waiting: &[Value]) -> Option<String> {
    let models =
        waiting.iter().filter_map(|agent| cheaper::find(session.host, agent, session.prices()));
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
