//! What the user has decided outside Codex's input box: answers to the model's questions, plans and the goal.

use std::collections::HashMap;

use super::rows::{Answers, Goal, Payload, Question, Questions};
use crate::{
    json,
    record::{Manner, Step},
};

/// What Codex sends for a user who approves its plan.
const APPROVAL: &str = "Implement the plan.";

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Decisions {
    /// By the call that has asked them.
    open: HashMap<String, Vec<Question>>,
    /// Codex repeats it at each change of its status.
    goal: String,
    /// The plan that waits for the user's next prompt.
    proposal: Option<String>,
}

impl Decisions {
    /// The plan that this step approves, if it does.
    pub fn approved_by(&mut self, step: &Step) -> Option<Step> {
        match step {
            Step::Plan(plan) => self.proposal = Some(plan.clone()),
            Step::Prompt { text, .. } => {
                let plan = self.proposal.take().filter(|_| text == APPROVAL)?;
                return Some(Step::said(Manner::Plan, plan.trim()));
            }
            _ => {}
        }
        None
    }

    pub fn of(&mut self, kind: &str, item: &Payload) -> Option<Vec<Step>> {
        match kind {
            "function_call" if item.name == Some("request_user_input") && !is_a_servers(item) => {
                let Questions { questions } = json::row(json::text(item.arguments).as_bytes())?;
                self.open.insert(item.call_id?.to_owned(), questions);
                None
            }
            "function_call_output" => choices(self.open.remove(item.call_id?)?, item),
            "thread_goal_updated" => {
                let Goal { objective } = json::owned(item.goal)?;
                let is_new = std::mem::replace(&mut self.goal, objective.clone()) != objective;
                let is_users = json::part::<&str>(item.goal_turn).is_none();
                (is_new && is_users).then(|| vec![Step::said(Manner::Goal, objective)])
            }
            _ => None,
        }
    }
}

/// An MCP server may give its tools any name.
fn is_a_servers(call: &Payload) -> bool {
    json::part(call.namespace).is_some_and(|name: &str| name.starts_with("mcp"))
}

fn choices(questions: Vec<Question>, output: &Payload) -> Option<Vec<Step>> {
    let Answers { answers } = json::row(json::text(output.output).as_bytes())?;
    let choice = |Question { id, question }| {
        let parts = answers.get(&id)?.answers.iter();
        let own =
            Vec::from_iter(parts.map(|part| part.strip_prefix("user_note: ").unwrap_or(part)));
        Some(Step::said(Manner::Choice { question }, own.join("\n")))
    };
    Some(questions.into_iter().filter_map(choice).collect())
}
