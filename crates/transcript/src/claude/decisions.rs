//! What the user has decided in one of Claude Code's dialogs, which comes back as a tool's result.

use octet_common::settings::as_text;

use super::rows::{Dialog, Row};
use crate::{
    json,
    record::{Manner, Step},
};

const REFUSAL: &str = "The user doesn't want to";
const REASON: &str = "the user said:";
const APPROVAL: &str = "User has approved";
const PLAN: &str = "## Approved Plan";

pub fn is_refusal(result: &str) -> bool {
    result.starts_with(REFUSAL)
}

pub fn reason(refusal: &str) -> Option<Step> {
    let (_, words) = refusal.split_once(REASON)?;
    // The host may add words of its own.
    let own = words.split("\n\n<system-reminder>").next()?.split("\n\nNote: The user's").next()?;
    Some(Step::said(Manner::Refusal, own.trim()))
}

/// The user may have edited the plan, so the result's copy comes before the proposal.
pub fn approved_plan(result: &str, proposal: Option<String>) -> Option<Step> {
    let copy = result.split_once(PLAN).and_then(|(_, rest)| Some(rest.split_once('\n')?.1));
    let plan = copy.or(proposal.as_deref()).filter(|_| result.starts_with(APPROVAL))?;
    Some(Step::said(Manner::Plan, plan.trim()))
}

/// One for each question.
pub fn choices(row: &Row, result: &str) -> Vec<Step> {
    let Some(Dialog { answers, annotations }) = json::owned(row.tool_use_result) else {
        return choices_in_words(result);
    };
    let choice = |(question, answer): (String, serde_json::Value)| {
        let notes = annotations[&question]["notes"].as_str();
        let text = as_text(&answer) + &notes.map(|notes| format!("\n{notes}")).unwrap_or_default();
        Step::said(Manner::Choice { question }, text)
    };
    answers.into_iter().map(choice).collect()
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
