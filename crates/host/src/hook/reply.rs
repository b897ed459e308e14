//! What a hook may answer. There is no way here to grant a permission or change a tool's input.

use anyhow::{Result, ensure};
use serde::Serialize;
use serde_json::{Value, json};

use super::{
    EventName, FileRead,
    output::{Detail, Halt, OfTheEvent, Output},
};
use octet_common::text::{first_lines, printable_lines};

use crate::Host;

/// The most bytes that a hook may add. From 10,000 on, both hosts cut the text or swap it for a path.
pub const MAX_CONTEXT: usize = 9_900;

/// The whole lines of a text that fit into a reply, and then `if_cut` if any are left out.
pub fn fit_to_reply(text: &str, if_cut: &str) -> String {
    const ROOM_FOR_REMARKS: usize = 200;
    let text = printable_lines(text);
    match first_lines(&text, MAX_CONTEXT - ROOM_FOR_REMARKS) {
        all if all.len() == text.len() => text,
        start => format!("{start}\n[{if_cut}]"),
    }
}

/// The default is silence.
#[derive(Debug, Default)]
#[must_use]
pub struct Reply {
    message: Option<String>,
    context: Option<String>,
    pub stop: Option<String>,
    veto: Option<Veto>,
    tool_output: Option<Value>,
    pub summary: Option<String>,
    pub follow_up: Option<FollowUp>,
}

/// What the host is not to go ahead with, and why.
#[derive(Debug)]
enum Veto {
    Compaction(String),
    ToolCall(String),
}

/// A question that the mod asks once it has shown a command's result.
#[derive(Debug, Serialize)]
pub struct FollowUp {
    pub question: &'static str,
    /// The label of the answer that runs the command again.
    pub yes: &'static str,
    /// What the command is then given.
    pub arguments: String,
}

impl Reply {
    /// Shows the user a message that the model never gets.
    pub fn tell(message: &str) -> Reply {
        Reply::default().and_tell(message)
    }

    pub fn and_tell(mut self, message: &str) -> Reply {
        self.message = Some(match self.message {
            Some(earlier) => format!("{earlier}\n{message}"),
            None => message.to_owned(),
        });
        self
    }

    /// Gives the model at most [`MAX_CONTEXT`] bytes that the user does not see.
    pub fn add_context(text: &str) -> Reply {
        Reply { context: Some(text.to_owned()), ..Reply::default() }
    }

    /// Keeps the user's prompt from the model, and shows the reason.
    pub fn stop_prompt(reason: &str) -> Reply {
        Reply { stop: Some(reason.to_owned()), ..Reply::default() }
    }

    /// Holds a compaction back, which also ends the turn, and shows the reason.
    pub fn hold_compaction(reason: &str) -> Reply {
        Reply { veto: Some(Veto::Compaction(reason.to_owned())), ..Reply::default() }
    }

    /// Keeps a tool from running. Both the user and the model get the reason.
    pub fn refuse_tool(reason: &str) -> Reply {
        Reply { veto: Some(Veto::ToolCall(reason.to_owned())), ..Reply::default() }
    }

    /// For the mod alone: the end of a result, which is all that it shows after a [`FollowUp`].
    pub fn with_summary(self, summary: &str, follow_up: Option<FollowUp>) -> Reply {
        Reply { summary: Some(summary.to_owned()), follow_up, ..self }
    }

    /// Gives the model one line in place of a Read's result.
    pub fn instead_of(read: &FileRead, line: &str) -> Reply {
        // Claude Code ignores a replacement that lacks the tool's own shape.
        let file = json!({
            "filePath": read.file_path,
            "content": line,
            "numLines": 1,
            "startLine": read.start_line,
            "totalLines": read.total_lines,
        });
        Reply { tool_output: Some(json!({ "type": "text", "file": file })), ..Reply::default() }
    }

    /// The line to print, if any.
    pub fn render(self, host: Host, event: EventName) -> Result<Option<String>> {
        let system_message = self.message.as_deref().map(printable_lines);
        let mut output = Output { system_message, ..Output::default() };
        let of_the_event = |detail| Some(OfTheEvent { hook_event_name: event, detail });
        if let Some(reason) = self.stop {
            let is_prompt =
                matches!(event, EventName::UserPromptSubmit | EventName::UserPromptExpansion);
            ensure!(is_prompt, "only a prompt may be stopped");
            output.halt =
                Some(Halt::Prompt { decision: "block", reason: printable_lines(&reason) });
            // Claude Code puts the prompt back in the box, and need not also print it.
            if host.returns_stopped_prompt() {
                output.specific = of_the_event(Detail::Quiet { suppress_original_prompt: true });
            }
        }
        match self.veto {
            Some(Veto::Compaction(stop_reason)) => {
                ensure!(event == EventName::PreCompact, "no compaction is about to start");
                output.halt = Some(Halt::Turn { r#continue: false, stop_reason });
            }
            Some(Veto::ToolCall(reason)) => {
                ensure!(event == EventName::PreToolUse, "no tool is about to run");
                output.specific = of_the_event(Detail::Denial {
                    permission_decision: "deny",
                    permission_decision_reason: reason,
                });
            }
            None => {}
        }
        if let Some(context) = self.context {
            ensure!(context.len() <= MAX_CONTEXT, "{} bytes are too many to add", context.len());
            // After Stop it would start a paid request.
            ensure!(event != EventName::Stop, "no context may be added after an answer");
            output.specific = of_the_event(Detail::Context { additional_context: context });
        }
        if let Some(updated_tool_output) = self.tool_output {
            ensure!(host.can_replace_output(), "{host} cannot replace a tool's output");
            output.specific = of_the_event(Detail::Replacement { updated_tool_output });
        }
        output.line()
    }
}
