//! What the user has decided in one of Claude Code's dialogs, which comes back as a tool's result.

use octet_common::settings::as_text;

use super::rows::{Approval, Dialog, Permission, Row};
use crate::{
    json,
    record::{Manner, Step},
};

const REFUSAL: &str = "The user doesn't want to";
const USERS_REFUSALS: [&str; 2] = ["user_reject", "user_abort"];
const REASON: &str = "the user said:";
const APPROVAL: &str = "User has approved";
const PLAN: &str = "## Approved Plan";

/// Whether the host says that a person allowed or refused the call.
pub fn is_by_user(row: &Row) -> bool {
    json::part::<Permission>(row.permission_decision)
        .is_some_and(|it| it.source.starts_with("user_"))
}

/// A tool's error can be worded like a refusal, but not that of a tool whose errors the host words itself.
pub fn is_refusal(row: &Row, result: &str, is_worded_by_host: bool) -> bool {
    let permission = json::part::<Permission>(row.permission_decision);
    result.starts_with(REFUSAL)
        && permission.map_or(is_worded_by_host, |it| USERS_REFUSALS.contains(&it.source))
}

pub fn reason(row: &Row, refusal: &str) -> Option<Step> {
    let in_words = || {
        let (_, words) = refusal.split_once(REASON)?;
        // The host may add words of its own.
        let own = words.split("\n\n<system-reminder>").next()?;
        own.split("\n\nNote: The user's").next().map(str::to_owned)
    };
    let reason = json::owned(row.user_feedback).or_else(in_words)?;
    Some(Step::said(Manner::Refusal, reason.trim()))
}

/// The user may have edited the plan, so the result's copy comes before the proposal.
pub fn approved_plan(row: &Row, result: &str, proposal: Option<String>) -> Option<Step> {
    let stored = json::owned(row.tool_use_result).map(|Approval { plan }| plan);
    let quoted = result.split_once(PLAN).and_then(|(_, rest)| Some(rest.split_once('\n')?.1));
    let plan = stored.as_deref().or(quoted).or(proposal.as_deref())?;
    result.starts_with(APPROVAL).then(|| Step::said(Manner::Plan, plan.trim()))
}

/// One for each question.
pub fn choices(row: &Row, result: &str) -> Vec<Step> {
    let Some(dialog) = json::owned::<Dialog>(row.tool_use_result) else {
        return choices_in_words(result);
    };
    if dialog.afk_timeout_ms.is_some() {
        return Vec::new();
    }
    let choice = |(question, answer): (String, serde_json::Value)| {
        let notes = dialog.annotations[&question]["notes"].as_str();
        let text = as_text(&answer) + &notes.map(|notes| format!("\n{notes}")).unwrap_or_default();
        Step::said(Manner::Choice { question }, text)
    };
    let response = dialog.response.map(|text| {
        let questions = Vec::from_iter(dialog.questions.into_iter().map(|it| it.question));
        Step::said(Manner::Choice { question: questions.join(" ") }, text)
    });
    dialog.answers.into_iter().map(choice).chain(response).collect()
}

/// The model is told `…: "QUESTION"="ANSWER", "QUESTION"="ANSWER". …`.
fn choices_in_words(result: &str) -> Vec<Step> {
    let pairs = result.split_once(": \"").and_then(|(_, rest)| Some(rest.rsplit_once("\". ")?.0));
    let choice = |pair: &str| {
        let (question, answer) = pair.split_once("\"=\"")?;
        Some(Step::said(Manner::Choice { question: question.to_owned() }, answer))
    };
    pairs.into_iter().flat_map(|pairs| pairs.split("\", \"")).filter_map(choice).collect()
}
