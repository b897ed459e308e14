//! What a host sends to a hook. Both add fields freely, so all that can be missing is optional.

use std::path::PathBuf;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use serde_json::{Value, value::RawValue};

use octet_common::SessionId;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum EventName {
    SessionStart,
    SessionEnd,
    UserPromptSubmit,
    UserPromptExpansion,
    PreToolUse,
    PostToolUse,
    PostModelRequest,
    PreCompact,
    PostCompact,
    SubagentStart,
    SubagentStop,
    Stop,
    StopFailure,
    #[serde(other)]
    Other,
}

/// How the mod has answered a compaction in the host's place.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Shrunk {
    /// Only old tool output is gone.
    Shed,
    /// A handoff stands for the conversation.
    Clean,
}

#[derive(Debug, Deserialize)]
pub struct Event<'a> {
    #[serde(rename = "hook_event_name")]
    pub name: EventName,
    /// In a subagent's events this is the parent's.
    pub session_id: SessionId,
    /// Missing for a session that keeps no log. On Claude Code, always the parent's.
    pub transcript_path: Option<PathBuf>,
    pub cwd: Option<PathBuf>,
    pub agent_id: Option<SessionId>,
    pub agent_transcript_path: Option<PathBuf>,
    pub model: Option<String>,
    /// Why a session starts: `startup`, `resume`, `clear`, `compact` or `fork`.
    pub source: Option<String>,
    /// The mod adds it to the source `compact`.
    #[serde(rename = "octet_shrink")]
    pub shrunk: Option<Shrunk>,
    pub prompt: Option<String>,
    /// The mod adds it to a prompt that `cache-age-gate` has just let pass.
    #[serde(default, rename = "octet_passed")]
    pub has_passed: bool,
    /// Why a turn has failed, such as `rate_limit`.
    #[serde(borrow)]
    error: Option<&'a RawValue>,
    /// How a request to the model has ended.
    #[serde(borrow)]
    status: Option<&'a RawValue>,
    /// What has set off a compaction.
    #[serde(borrow)]
    trigger: Option<&'a RawValue>,
    pub(crate) command_name: Option<String>,
    pub(crate) command_args: Option<String>,
    pub tool_use_id: Option<String>,
    prompt_id: Option<String>,
    turn_id: Option<String>,
    context_window: Option<ContextWindow>,
    tool_name: Option<String>,
    background_tasks: Option<Vec<Task>>,
    #[serde(borrow)]
    tool_response: Option<&'a RawValue>,
    #[serde(skip)]
    pub is_from_the_mod: bool,
}

#[derive(Debug, Deserialize)]
struct ContextWindow {
    context_window_size: Option<u64>,
}

#[derive(Debug, Deserialize)]
struct Task {
    r#type: Option<String>,
}

/// A skill that the user has called, and its arguments as they were typed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SkillCall<'a> {
    pub name: &'a str,
    pub arguments: &'a str,
}

impl<'a> SkillCall<'a> {
    /// A plugin's skills have its name in front.
    pub fn new(name: &'a str, arguments: &'a str) -> SkillCall<'a> {
        SkillCall { name: name.rsplit(':').next().unwrap_or(name), arguments: arguments.trim() }
    }

    /// The call that a prompt starts with.
    pub fn in_prompt(prompt: &'a str, sign: char) -> Option<SkillCall<'a>> {
        let call = prompt.trim_start().strip_prefix(sign)?;
        let (name, arguments) = call.split_once(char::is_whitespace).unwrap_or((call, ""));
        Some(SkillCall::new(name, arguments))
    }

    /// Whether a word could name a skill, as a path or a variable could not.
    pub(crate) fn is_one(word: &str, sign: char) -> bool {
        let name = word.strip_prefix(sign).unwrap_or_default();
        name.starts_with(|first: char| first.is_ascii_lowercase()) && !name.contains('/')
    }
}

/// The lines that Claude Code's Read tool is about to give the model.
#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct FileRead {
    pub file_path: String,
    pub content: String,
    pub start_line: u64,
    pub total_lines: u64,
    #[serde(default)]
    truncated_by_token_cap: bool,
    not_text: Option<serde::de::IgnoredAny>,
}

impl FileRead {
    /// Whether the host has something of its own to say about these lines.
    pub fn has_remarks(&self) -> bool {
        self.truncated_by_token_cap || self.not_text.is_some()
    }
}

impl<'a> Event<'a> {
    pub fn parse(input: &'a [u8]) -> Result<Event<'a>> {
        serde_json::from_slice(input).context("standard input is not a hook event")
    }

    /// A slash command that the mod has caught before the host could make an event of it.
    pub fn of_mod_command(session_id: SessionId, name: String, arguments: String) -> Event<'a> {
        Event {
            name: EventName::UserPromptExpansion,
            session_id,
            command_name: Some(name),
            command_args: Some(arguments),
            is_from_the_mod: true,
            transcript_path: None,
            cwd: None,
            agent_id: None,
            agent_transcript_path: None,
            model: None,
            source: None,
            shrunk: None,
            has_passed: false,
            prompt: None,
            error: None,
            status: None,
            trigger: None,
            tool_use_id: None,
            prompt_id: None,
            turn_id: None,
            context_window: None,
            tool_name: None,
            background_tasks: None,
            tool_response: None,
        }
    }

    pub fn is_subagent(&self) -> bool {
        self.agent_id.is_some()
    }

    /// Whether Claude Code has agents at work in the background. A shell or a monitor is none.
    pub fn has_background_agents(&self) -> bool {
        let is_agent = |task: &Task| !matches!(task.r#type.as_deref(), Some("shell" | "monitor"));
        self.background_tasks.iter().flatten().any(is_agent)
    }

    pub fn is_about_a_limit(&self) -> bool {
        self.error.is_some_and(|error| error.get() == r#""rate_limit""#)
    }

    pub fn is_a_failed_request(&self) -> bool {
        self.status.is_some_and(|status| status.get() == r#""failed""#)
    }

    pub fn is_an_automatic_compaction(&self) -> bool {
        self.trigger.is_some_and(|trigger| trigger.get() == r#""auto""#)
    }

    /// The name of the tool, if it is Codex's for starting a subagent.
    pub fn subagent_tool(&self) -> Option<&str> {
        self.tool_name.as_deref().filter(|name| name.ends_with("spawn_agent"))
    }

    /// The id that all events between one prompt and its answer share.
    pub fn turn(&self) -> Option<&str> {
        self.prompt_id.as_deref().or(self.turn_id.as_deref())
    }

    /// The model's context window, where the host says it.
    pub fn window(&self) -> Option<u64> {
        self.context_window.as_ref()?.context_window_size.filter(|&size| size > 0)
    }

    /// The result of a Read of text. Images, notebooks, PDFs and shapes yet to come give `None`.
    pub fn file_read(&self) -> Option<FileRead> {
        #[derive(Deserialize)]
        struct Response {
            r#type: String,
            file: FileRead,
        }
        let response = self.tool_response.filter(|_| self.tool_name.as_deref() == Some("Read"))?;
        let Response { r#type, file } = serde_json::from_str(response.get()).ok()?;
        (r#type == "text").then_some(file)
    }
}

/// Whether this is any host's hook event, as opposed to a status line's input or other text.
pub fn is_event(input: &[u8]) -> bool {
    #[derive(Deserialize)]
    struct Marks {
        #[serde(alias = "hookEventName")]
        hook_event_name: String,
        #[serde(default)]
        model: Value,
    }
    // Spares the status line a second parse.
    if !input.windows(4).any(|part| part == b"hook") {
        return false;
    }
    let input = input.strip_prefix("\u{feff}".as_bytes()).unwrap_or(input);
    // A status may have an event's name too, but only a status has an object for its model.
    serde_json::from_slice(input)
        .is_ok_and(|marks: Marks| marks.hook_event_name != "Status" && !marks.model.is_object())
}
