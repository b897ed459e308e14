//! What was asked, said and done in Claude Code's rows.

use std::collections::{HashMap, VecDeque};

use super::{
    decisions,
    prompts::{self, typed},
    rows::{Attachment, Block, Input, Row, TodoItem, is_human},
};
use crate::{
    json,
    origin::held_in,
    record::{Branch, Manner, Step, Todo},
};

/// More calls than this do not wait for the user at once.
const LATEST_CALLS: usize = 32;

#[derive(Clone, Debug, PartialEq)]
enum Awaited {
    /// With its subject.
    Task(Option<String>),
    Question,
    Plan(Option<String>),
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Steps {
    /// The calls whose results matter even when they succeed.
    awaited: HashMap<String, Awaited>,
    /// The latest calls of the host's own tools.
    own_calls: VecDeque<String>,
    /// What waits in the host's queue.
    queue: VecDeque<String>,
    /// Messages of this mid-turn that one row has given. A second row may repeat each.
    delivered: Vec<String>,
    /// Whether any row has named a parent.
    is_tree: bool,
    pub awaits_first_prompt: bool,
}

impl Steps {
    pub fn awaits(&self, line: &[u8]) -> bool {
        self.awaited.keys().any(|call| memchr::memmem::find(line, call.as_bytes()).is_some())
    }

    pub fn of(&mut self, row: &Row) -> Vec<Step> {
        self.is_tree |= row.parent_uuid.is_some();
        match (row.r#type, &row.attachment) {
            ("user", _) => self.user(row),
            ("assistant", _) if row.is_api_error_message != Some(true) => {
                self.delivered.clear();
                row.blocks().iter().filter_map(|block| self.assistant(block)).collect()
            }
            ("queue-operation", _) => self.queue_operation(row).into_iter().collect(),
            ("system", _) if row.subtype == Some("compact_boundary") => vec![Step::Compacted(None)],
            (_, Some(added)) if added.r#type == Some("hook_additional_context") => {
                let is_for_a_prompt =
                    json::part(added.hook_event).is_none_or(|it: &str| it == "UserPromptSubmit");
                let contexts = json::texts(added.content.filter(|_| is_for_a_prompt));
                contexts.iter().filter_map(|context| held_in(context)).collect()
            }
            (_, Some(attachment)) => self.queued_command(attachment).into_iter().collect(),
            _ => Vec::new(),
        }
    }

    /// Older hosts record a message that reached the model in mid-turn nowhere else.
    fn queue_operation(&mut self, row: &Row) -> Option<Step> {
        let named = row.content.map(|content| json::text(Some(content)));
        match row.operation? {
            "enqueue" => self.queue.push_back(named.unwrap_or_default()),
            "dequeue" => drop(self.queue.pop_front()),
            "remove" => {
                // A notification that was queued earlier may wait for the end of the turn.
                let is_meant = |text: &String| {
                    named.as_ref().map_or(typed(text).is_some(), |named| named == text)
                };
                let position = self.queue.iter().position(is_meant);
                let removed = self.queue.remove(position.unwrap_or(0));
                return self.in_mid_turn(&named.or(removed)?);
            }
            _ => self.queue.clear(),
        }
        None
    }

    fn queued_command(&mut self, attachment: &Attachment) -> Option<Step> {
        attachment.r#type.filter(|kind| *kind == "queued_command")?;
        let text = json::text(attachment.prompt);
        if attachment.command_mode.is_none_or(|mode| mode == "prompt")
            && is_human(attachment.origin)
        {
            return self.in_mid_turn(&text);
        }
        // The queue's own rows do not say who sent a message.
        typed(&text).filter(|text| self.delivered.contains(text)).map(Step::NotTyped)
    }

    fn in_mid_turn(&mut self, text: &str) -> Option<Step> {
        let text = typed(text).filter(|text| !self.delivered.contains(text))?;
        self.delivered.push(text.clone());
        Some(Step::said(Manner::MidTurn, text))
    }

    fn user(&mut self, row: &Row) -> Vec<Step> {
        let (mut steps, mut texts, mut has_result) = (Vec::new(), Vec::<String>::new(), false);
        for block in row.blocks() {
            has_result |= block.tool_use_id.is_some();
            match block.tool_use_id {
                Some(call) => steps.extend(self.result(row, call, &block)),
                None => texts.extend(json::owned(block.text)),
            }
        }
        if row.is_compact_summary == Some(true) {
            return vec![Step::Summary(summary(&texts.join("\n")).to_owned())];
        }
        // Text beside a result is the user's only if they typed it to allow the call.
        let is_theirs = row.is_meta != Some(true)
            && is_human(row.origin)
            && (!has_result || decisions::is_by_user(row));
        let own = texts.iter().filter(|_| is_theirs).filter_map(|text| typed(text));
        let text = Some(Vec::from_iter(own).join("\n")).filter(|text| !text.is_empty());
        if has_result {
            steps.extend(text.map(|text| Step::said(Manner::MidTurn, text)));
            return steps;
        }
        let is_first = text.is_some() && std::mem::take(&mut self.awaits_first_prompt);
        let is_a_root = is_first || (text.is_some() && self.is_tree);
        let branch = (row.parent_uuid.is_some() || is_a_root).then(|| branch(row));
        branch.into_iter().chain(text.and_then(prompts::step)).collect()
    }

    /// Only the call says whether a result is the user's: a tool's output can be worded like anything.
    fn result(&mut self, row: &Row, call: &str, block: &Block) -> Vec<Step> {
        let (text, awaited) = (json::text(block.content), self.awaited.remove(call));
        if block.is_error == Some(true) {
            let failed = |output| Step::Failed { call: call.to_owned(), output };
            if !decisions::is_refusal(row, &text, self.own_calls.iter().any(|own| own == call)) {
                return vec![failed(text)];
            }
            // The host words the reason for which a question was put aside.
            let reason =
                decisions::reason(row, &text).filter(|_| awaited != Some(Awaited::Question));
            return reason.into_iter().chain([failed("The user refused it.".into())]).collect();
        }
        match awaited {
            Some(Awaited::Question) => decisions::choices(row, &text),
            Some(Awaited::Plan(proposal)) => {
                Vec::from_iter(decisions::approved_plan(row, &text, proposal))
            }
            Some(Awaited::Task(subject)) => {
                let id = text.strip_prefix("Task #").and_then(|rest| rest.split(' ').next());
                Vec::from_iter(id.map(|id| Step::Todo {
                    id: id.to_owned(),
                    text: subject,
                    done: None,
                }))
            }
            None => Vec::new(),
        }
    }

    fn assistant(&mut self, block: &Block) -> Option<Step> {
        let Some(tool) = block.name else {
            return json::owned(block.text)
                .filter(|text| text != "No response requested.")
                .map(Step::Answer);
        };
        let call = block.id.unwrap_or_default().to_owned();
        if !tool.starts_with("mcp__") {
            self.own_calls.truncate(LATEST_CALLS);
            self.own_calls.push_front(call.clone());
        }
        let input: Input = json::part(block.input).unwrap_or_default();
        let is_done = |status: &str| ["completed", "deleted"].contains(&status);
        Some(match tool {
            "Bash" | "PowerShell" => Step::Ran { call, command: json::owned(input.command)? },
            "Edit" | "MultiEdit" | "NotebookEdit" | "Write" => {
                Step::Changed { call, path: json::owned(input.file_path)? }
            }
            "ExitPlanMode" => {
                let plan: Option<String> = json::owned(input.plan);
                self.awaited.insert(call, Awaited::Plan(plan.clone()));
                Step::Plan(plan?)
            }
            "TodoWrite" => {
                let items: Vec<TodoItem> = json::owned(input.todos)?;
                let todo = |item: TodoItem| Todo {
                    id: String::new(),
                    done: is_done(&item.status),
                    text: item.content,
                };
                Step::Todos(items.into_iter().map(todo).collect())
            }
            "TaskUpdate" => Step::Todo {
                id: json::owned(input.task_id)?,
                text: json::owned(input.subject),
                done: json::part(input.status).map(is_done),
            },
            "TaskCreate" => {
                self.awaited.insert(call, Awaited::Task(json::owned(input.subject)));
                return None;
            }
            "AskUserQuestion" => {
                self.awaited.insert(call, Awaited::Question);
                return None;
            }
            _ => return None,
        })
    }
}

pub fn branch(row: &Row) -> Step {
    Step::Branch(Branch {
        row: row.uuid.unwrap_or_default().to_owned(),
        follows: row.parent_uuid.unwrap_or_default().to_owned(),
        copy_of: json::owned(row.copy_of),
    })
}

/// A compaction's summary without the host's words around it.
fn summary(text: &str) -> &str {
    let text = text.split_once("\nSummary:").map_or(text, |(_, rest)| rest);
    let endings =
        ["\nIf you need specific details", "\nPlease continue the conv", "\nContinue the conv"];
    let end = endings.iter().filter_map(|ending| text.rfind(ending)).min();
    text[..end.unwrap_or(text.len())].trim()
}
