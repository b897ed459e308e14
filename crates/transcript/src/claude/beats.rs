//! The story in Claude Code's rows.

use std::collections::{HashMap, VecDeque};

use serde::Deserialize;
use serde_json::{Value, value::RawValue};

use crate::{
    lines::{has, mentions, row},
    story::{Beat, Todo},
};

/// How the user's words start inside a tool's result.
const REFUSAL: &str = "The user doesn't want to";
const REMARK: &str = "the user said:";
const ANSWERS: &str = "User has answered your questions:";

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Row<'a> {
    r#type: &'a str,
    parent_uuid: Option<&'a str>,
    is_sidechain: Option<bool>,
    is_meta: Option<bool>,
    is_compact_summary: Option<bool>,
    is_api_error_message: Option<bool>,
    error: Option<Value>,
    origin: Option<Value>,
    git_branch: Option<String>,
    #[serde(borrow)]
    message: Option<Message<'a>>,
    attachment: Option<Attachment>,
    operation: Option<&'a str>,
    content: Option<Value>,
}

#[derive(Deserialize)]
struct Message<'a> {
    #[serde(borrow)]
    content: Option<&'a RawValue>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Attachment {
    r#type: String,
    prompt: Option<Value>,
    command_mode: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Block {
    text: Option<String>,
    id: String,
    name: String,
    input: Input,
    tool_use_id: Option<String>,
    content: Value,
    is_error: Option<bool>,
}

/// Those inputs of all tools that the story needs. A file's new contents are not among them.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Input {
    command: Value,
    #[serde(alias = "notebook_path")]
    file_path: Value,
    plan: Value,
    todos: Value,
    subject: Value,
    #[serde(rename = "taskId")]
    task_id: Value,
    status: Value,
}

#[derive(Default)]
pub(crate) struct Reader {
    /// The calls whose results matter even when they succeed, each with the task that it creates.
    awaited: HashMap<String, Option<String>>,
    branch: Option<String>,
    /// What waits in the host's queue, and whether any row has named a parent.
    queue: VecDeque<String>,
    is_tree: bool,
    awaits_first_prompt: bool,
}

impl Reader {
    pub fn new(from_the_start: bool) -> Reader {
        Reader { awaits_first_prompt: from_the_start, ..Reader::default() }
    }

    pub fn take(&mut self, line: &[u8], agent: bool, beats: &mut Vec<Beat>) {
        if self.is_bulk(line) {
            return;
        }
        let Some(row) = row::<Row>(line).filter(|row| agent || row.is_sidechain != Some(true))
        else {
            return;
        };
        if let Some(branch) = &row.git_branch
            && self.branch.as_ref() != Some(branch)
        {
            self.branch = Some(branch.clone());
            // Outside a repository the host says HEAD, or nothing.
            beats
                .extend((!["", "HEAD"].contains(&&**branch)).then(|| Beat::Branch(branch.clone())));
        }
        self.is_tree |= row.parent_uuid.is_some();
        match (row.r#type, &row.attachment) {
            // Older hosts record a message that reached the model mid-turn nowhere else.
            ("queue-operation", _) => match row.operation {
                Some("enqueue") => {
                    self.queue.push_back(row.content.as_ref().map(text_of).unwrap_or_default())
                }
                Some("dequeue") => drop(self.queue.pop_front()),
                Some("remove") => {
                    let text = self.queue.pop_front().and_then(|text| typed(&text));
                    beats.extend(text.map(|text| Beat::Prompt { text, follows: None }));
                }
                _ => self.queue.clear(),
            },
            ("user", _) => self.user(&row, beats),
            ("assistant", _) if row.is_api_error_message == Some(true) => {
                let says_limit = |block: &Block| {
                    block.text.as_ref().is_some_and(|text| text.contains("limit reached"))
                };
                let is_limit =
                    row.error == Some("rate_limit".into()) || row.blocks().iter().any(says_limit);
                beats.extend(is_limit.then_some(Beat::HitLimit));
            }
            ("assistant", _) => {
                beats.extend(row.blocks().into_iter().filter_map(|block| self.assistant(block)));
            }
            // What the user typed while the model was working.
            (_, Some(Attachment { r#type, prompt: Some(prompt), command_mode }))
                if r#type == "queued_command" && command_mode.as_deref() == Some("prompt") =>
            {
                beats.extend(
                    typed(&text_of(prompt)).map(|text| Beat::Prompt { text, follows: None }),
                );
            }
            _ => {}
        }
    }

    /// Most of a log's bytes are rows that can be told from a glance to add nothing.
    fn is_bulk(&self, line: &[u8]) -> bool {
        let head = &line[..line.len().min(600)];
        has!(head, r#""type":"progress""#)
            || head.starts_with(br#"{"type":"api-request"#)
            || (has!(head, r#""type":"tool_result""#)
                && !has!(line, r#""is_error":true"#)
                && !self.awaited.keys().any(|call| mentions(line, call)))
    }

    fn user(&mut self, row: &Row, beats: &mut Vec<Beat>) {
        let mut texts = Vec::new();
        for block in row.blocks() {
            match &block.tool_use_id {
                Some(call) => self.result(call, &block, beats),
                None => texts.extend(block.text),
            }
        }
        let by_machine = row.is_meta == Some(true)
            || row.origin.as_ref().is_some_and(|origin| origin["kind"] != "human");
        if row.is_compact_summary == Some(true) {
            beats.push(Beat::Summary(summary(&texts.join("\n")).to_owned()));
        } else if !by_machine {
            let text = texts.iter().filter_map(|text| typed(text)).collect::<Vec<_>>().join("\n");
            let can_branch = self.is_tree || self.awaits_first_prompt;
            self.awaits_first_prompt &= text.is_empty();
            let follows = can_branch.then(|| row.parent_uuid.unwrap_or_default().to_owned());
            beats.extend((!text.is_empty()).then_some(Beat::Prompt { text, follows }));
        }
    }

    fn result(&mut self, call: &str, block: &Block, beats: &mut Vec<Beat>) {
        let (text, subject) = (text_of(&block.content), self.awaited.remove(call).flatten());
        let words = match text.split_once(REMARK) {
            Some((_, remark)) if text.starts_with(REFUSAL) => Some(remark),
            _ => text.strip_prefix(ANSWERS).and_then(|rest| rest.split(". You can now").next()),
        };
        beats.extend(words.map(|text| Beat::Prompt { text: text.trim().into(), follows: None }));
        if block.is_error == Some(true) {
            let output =
                if text.starts_with(REFUSAL) { "The user refused it.".into() } else { text };
            beats.push(Beat::Failed { call: call.to_owned(), output });
        } else if let Some((id, _)) = text.strip_prefix("Task #").and_then(|it| it.split_once(' '))
        {
            beats.push(Beat::Todo { id: id.to_owned(), text: subject, done: None });
        }
    }

    fn assistant(&mut self, Block { text, id: call, name, input, .. }: Block) -> Option<Beat> {
        let string = |value: &Value| value.as_str().map(str::to_owned);
        let is_done = |status: &str| ["completed", "deleted"].contains(&status);
        Some(match name.as_str() {
            "" => Beat::Answer(text.filter(|text| text != "No response requested.")?),
            "Bash" | "PowerShell" => Beat::Ran { call, command: string(&input.command)? },
            "Edit" | "MultiEdit" | "NotebookEdit" | "Write" => {
                Beat::Changed { call, path: string(&input.file_path)? }
            }
            "ExitPlanMode" => Beat::Plan(string(&input.plan)?),
            "TodoWrite" => {
                let todo = |item: &Value| {
                    let done = item["status"].as_str().is_some_and(is_done);
                    Some(Todo { id: String::new(), text: string(&item["content"])?, done })
                };
                Beat::Todos(input.todos.as_array()?.iter().filter_map(todo).collect())
            }
            "TaskUpdate" => Beat::Todo {
                id: string(&input.task_id)?,
                text: string(&input.subject),
                done: input.status.as_str().map(is_done),
            },
            "TaskCreate" | "AskUserQuestion" => {
                self.awaited.insert(call, string(&input.subject));
                return None;
            }
            _ => return None,
        })
    }
}

impl Row<'_> {
    fn blocks(&self) -> Vec<Block> {
        let content = self.message.as_ref().and_then(|message| message.content);
        let json = content.map_or("", RawValue::get);
        if json.starts_with('"') {
            return vec![Block { text: serde_json::from_str(json).ok(), ..Block::default() }];
        }
        serde_json::from_str(json).unwrap_or_default()
    }
}

/// Content is a string or a list of blocks.
fn text_of(content: &Value) -> String {
    let blocks =
        content.as_array().into_iter().flatten().filter_map(|block| block["text"].as_str());
    content.as_str().into_iter().chain(blocks).collect::<Vec<_>>().join("\n")
}

/// What the user typed, if this text is theirs. The host wraps its own in tags.
fn typed(text: &str) -> Option<String> {
    let text = text.trim();
    let inside = |tag: &str| {
        Some(text.split_once(&format!("<{tag}>"))?.1.split_once(&format!("</{tag}>"))?.0.trim())
    };
    if text.starts_with("<command-") {
        // A skill starts with its message. Of the host's own commands only one gives a task.
        let name = inside("command-name")?;
        let line = format!("{name} {}", inside("command-args").unwrap_or_default());
        return (text.starts_with("<command-message>") || name == "/goal")
            .then(|| line.trim().into());
    }
    let hosts = [
        "<local-command-",
        "<bash-",
        "<task-notification>",
        "<system-reminder>",
        "<ide_",
        "[Request interrupted",
    ];
    (!text.is_empty() && !hosts.iter().any(|start| text.starts_with(start))).then(|| text.into())
}

/// A compaction's summary without the host's words around it.
fn summary(text: &str) -> &str {
    let text = text.split_once("\nSummary:").map_or(text, |(_, rest)| rest);
    let endings =
        ["\nIf you need specific details", "\nPlease continue the conv", "\nContinue the conv"];
    let end = endings.iter().filter_map(|ending| text.rfind(ending)).min();
    text[..end.unwrap_or(text.len())].trim()
}
