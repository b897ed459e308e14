//! What was asked, said and done in Codex's rows.

use serde_json::{Map, Value};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::{
    decisions::Decisions,
    rows::{Arguments, Payload, PlanStep, WrappedOutput},
};
use crate::{
    json::{self, Lazy},
    origin::{held_in, is_from_machine},
    record::{Manner, Step, Todo},
};

/// An editor or the app puts its own context before this, in the user's message.
const END_OF_PREAMBLE: &str = "## My request for Codex:";

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Steps {
    /// A hash of the latest. Codex writes a message, and may write a command, in two ways, one after the other.
    last: Option<u64>,
    turn: Turn,
    decisions: Decisions,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
enum Turn {
    #[default]
    Over,
    Started,
    Prompted,
}

impl Steps {
    /// For every row, whether or not it is parsed.
    pub fn meet(&mut self, kind: &str) {
        match kind {
            "task_started" => self.turn = Turn::Started,
            "task_complete" | "turn_aborted" => (self.turn, self.last) = (Turn::Over, None),
            // A reading may start in the middle of a turn.
            "token_usage_record" if self.turn == Turn::Over => self.turn = Turn::Prompted,
            _ => {}
        }
    }

    pub fn of(&mut self, kind: &str, item: &Payload) -> Vec<Step> {
        if let Some(decided) = self.decisions.of(kind, item) {
            return decided;
        }
        let mut steps = steps(kind, item);
        steps.retain(|step| self.is_new(step));
        for step in &mut steps {
            match (step, self.turn) {
                (Step::Prompt { manner: Manner::Prompt, .. }, Turn::Started) => {
                    self.turn = Turn::Prompted
                }
                (Step::Prompt { manner: manner @ Manner::Prompt, .. }, Turn::Prompted) => {
                    *manner = Manner::MidTurn
                }
                _ => {}
            }
        }
        let approved = steps.first().and_then(|step| self.decisions.approved_by(step));
        steps.extend(approved);
        steps
    }

    /// For a command that a glance has shown to have succeeded.
    pub fn ran(&mut self, call: &str, words: Lazy) -> Option<Step> {
        let step = Step::Ran { call: call.to_owned(), command: command(words)? };
        self.is_new(&step).then_some(step)
    }

    fn is_new(&mut self, step: &Step) -> bool {
        let hash = match step {
            Step::Prompt { manner: Manner::Held, .. } | Step::HeldIn(_) => return true,
            Step::Prompt { text, .. } => Some(xxh3_64_with_seed(text.as_bytes(), 0)),
            Step::Answer(text) => Some(xxh3_64_with_seed(text.as_bytes(), 1)),
            Step::Ran { call, .. } => Some(xxh3_64_with_seed(call.as_bytes(), 2)),
            _ => None,
        };
        std::mem::replace(&mut self.last, hash) != hash || hash.is_none()
    }
}

fn steps(kind: &str, item: &Payload) -> Vec<Step> {
    let call = || item.call_id.or(item.id).unwrap_or_default().to_owned();
    let changed = |path: &str| Step::Changed { call: call(), path: path.to_owned() };
    let failed = |output: String| Step::Failed { call: call(), output };
    let status: Option<&str> = json::part(item.status);
    let one = match kind {
        "user_message" => prompt(json::text(item.message)),
        "UserMessage" => prompt(json::text(item.content)),
        "message" if item.role == Some("user") => prompt(without_hosts_parts(item.content)),
        "agent_message" => Some(Step::Answer(json::text(item.message))),
        "AgentMessage" => Some(Step::Answer(json::text(item.content))),
        "message" if item.role == Some("assistant") => Some(Step::Answer(json::text(item.content))),
        "message" if item.role == Some("developer") => {
            json::texts(item.content).first().and_then(|context| held_in(context))
        }
        "compacted" => {
            let summary = summary(&json::text(item.message));
            return summary.into_iter().chain([Step::Compacted(kept(item))]).collect();
        }
        "Plan" => Some(Step::Plan(json::text(item.text))),
        "thread_rolled_back" => item.num_turns.map(Step::RolledBack),
        "function_call" => function_call(item, call()),
        "function_call_output" | "custom_tool_call_output" => {
            failure(&json::text(item.output)).map(failed)
        }
        "exec_command_end" => failed_command(item, status).map(failed),
        "CommandExecution" => {
            let ran = command(item.command).map(|command| Step::Ran { call: call(), command });
            return ran.into_iter().chain(failed_command(item, status).map(failed)).collect();
        }
        "FileChange" | "patch_apply_end"
            if status == Some("completed") || item.success == Some(true) =>
        {
            let changes: Map<String, Value> = json::owned(item.changes).unwrap_or_default();
            return changes.keys().map(|path| changed(path)).collect();
        }
        "patch_apply_end" => Some(failed(String::new())),
        "custom_tool_call" if item.name == Some("apply_patch") => {
            let patch = json::text(item.input);
            let headers =
                patch.lines().filter_map(|line| line.strip_prefix("*** ")?.split_once(" File: "));
            return headers.map(|(_, path)| changed(path)).collect();
        }
        _ => None,
    };
    one.into_iter().collect()
}

fn prompt(text: String) -> Option<Step> {
    let own = without_preamble(&text);
    (!own.is_empty() && !is_from_machine(own)).then(|| Step::said(Manner::Prompt, own))
}

fn without_preamble(text: &str) -> &str {
    let parts =
        text.split_once(END_OF_PREAMBLE).filter(|(start, _)| start.trim_start().starts_with("# "));
    parts.map_or(text, |(_, request)| request.trim())
}

fn kept(compacted: &Payload) -> Option<Vec<String>> {
    let items: Vec<Payload> = json::part(compacted.replacement_history)?;
    let users = items.iter().filter(|item| item.role == Some("user"));
    let parts = users.flat_map(|item| json::texts(item.content));
    Some(parts.map(|text| without_preamble(&text).to_owned()).collect())
}

/// The host sends its own context and warnings as the user's. What a user starts so is in an event too.
fn without_hosts_parts(content: Lazy) -> String {
    const HOSTS_OWN: [&str; 3] = ["<", "# AGENTS.md", "Warning: "];
    let mut parts = json::texts(content);
    parts.retain(|text| !HOSTS_OWN.iter().any(|start| text.trim_start().starts_with(start)));
    parts.join("\n")
}

/// A compaction on the server leaves none that can be read. A local one starts with a fixed preface.
fn summary(message: &str) -> Option<Step> {
    let text = match message.split_once('\n') {
        Some((preface, rest)) if preface.starts_with("Another language model") => rest.trim(),
        _ => message.trim(),
    };
    (!text.is_empty()).then(|| Step::Summary(text.into()))
}

/// A string, or a list of words that is usually a shell with its script.
fn command(value: Lazy) -> Option<String> {
    match &json::texts(value)[..] {
        [] => None,
        [_, flag, script] if ["-lc", "-c", "-Command"].contains(&flag.as_str()) => {
            Some(script.clone())
        }
        words => Some(words.join(" ")),
    }
}

fn function_call(item: &Payload, call: String) -> Option<Step> {
    let text = json::text(item.arguments);
    let arguments: Arguments = json::row(text.as_bytes())?;
    match item.name? {
        "exec_command" | "shell" | "shell_command" => {
            Some(Step::Ran { call, command: command(arguments.command)? })
        }
        "update_plan" => {
            let todo = |it: PlanStep| Todo {
                id: String::new(),
                done: it.status == "completed",
                text: it.step,
            };
            Some(Step::Todos(arguments.plan?.into_iter().map(todo).collect()))
        }
        _ => None,
    }
}

/// A command that was refused, or that never started, has no exit code.
fn failed_command(end: &Payload, status: Option<&str>) -> Option<String> {
    let output = || json::text(end.aggregated_output);
    match (end.exit_code, status) {
        (_, Some("declined")) => Some("The user refused it.".into()),
        (Some(code), _) if code != 0 => Some(format!("Exit code {code}\n{}", output())),
        (_, Some("failed")) => Some(output()),
        _ => None,
    }
}

/// What the model was told of a call, if that is a failure.
fn failure(result: &str) -> Option<String> {
    const NEVER_RAN: [&str; 5] = [
        "exec_command failed",
        "exec command rejected",
        "failed in sandbox",
        "execution error",
        "apply_patch verification failed",
    ];
    if NEVER_RAN.iter().any(|start| result.starts_with(start)) {
        return Some(result.to_owned());
    }
    let (code, output) = match json::row::<WrappedOutput>(result.as_bytes()) {
        Some(wrapped) => (wrapped.metadata.exit_code, wrapped.output),
        None => {
            let (header, output) = result.split_once("Output:\n")?;
            let code = header.lines().find_map(|line| {
                line.strip_prefix("Process exited with code ").or(line.strip_prefix("Exit code: "))
            });
            (code?.parse().ok()?, output.to_owned())
        }
    };
    (code != 0).then(|| format!("Exit code {code}\n{output}"))
}
