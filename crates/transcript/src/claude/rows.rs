//! What Claude Code's rows look like. A new field of that host is learnt here.

use std::borrow::Cow;

use serde::Deserialize;

use crate::json::{self, Lazy};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Row<'a> {
    pub r#type: &'a str,
    pub subtype: Option<&'a str>,
    pub timestamp: Option<&'a str>,
    pub session_id: Option<&'a str>,
    #[serde(borrow)]
    pub cwd: Option<Text<'a>>,
    #[serde(borrow)]
    pub git_branch: Option<Text<'a>>,

    // Its place in the conversation's tree.
    pub uuid: Option<&'a str>,
    pub parent_uuid: Option<&'a str>,
    pub prompt_id: Option<&'a str>,
    pub is_sidechain: Option<bool>,
    /// A compaction that a mod answered writes the rows that it keeps again.
    pub copy_of: Lazy<'a>,

    // `user` and `assistant`
    #[serde(borrow)]
    pub message: Option<Message<'a>>,
    pub is_meta: Option<bool>,
    pub is_compact_summary: Option<bool>,
    /// What a tool gave back, as the host has it. For a dialog it is a [`Dialog`].
    pub tool_use_result: Lazy<'a>,
    /// Who let the call run, or refused it: a [`Permission`].
    pub permission_decision: Lazy<'a>,
    /// What the user typed with a refusal.
    pub user_feedback: Lazy<'a>,
    pub origin: Lazy<'a>,
    pub request_id: Option<&'a str>,
    /// The `id` of an `api-request` row.
    pub request_ref: Option<&'a str>,
    #[serde(borrow)]
    pub requested_model: Option<Text<'a>>,
    pub is_api_error_message: Option<bool>,
    pub error: Lazy<'a>,
    pub api_error: Lazy<'a>,
    /// [`ErrorParams`].
    pub api_error_params: Lazy<'a>,
    /// A [`Quota`].
    pub quota_limits: Lazy<'a>,
    /// The host's.
    pub version: Lazy<'a>,
    pub effort: Lazy<'a>,
    /// `cli` in a terminal, and `sdk-cli` under `-p`.
    pub entrypoint: Lazy<'a>,

    // `custom-title` and `ai-title`
    pub custom_title: Lazy<'a>,
    pub ai_title: Lazy<'a>,

    // `api-request`
    pub id: Lazy<'a>,
    pub params: Lazy<'a>,
    /// Of an `api-request-shape`: a [`Shape`].
    pub shape: Lazy<'a>,
    // `queue-operation`
    pub operation: Option<&'a str>,
    pub content: Lazy<'a>,

    #[serde(borrow)]
    pub attachment: Option<Box<Attachment<'a>>>,
    pub compact_metadata: Option<CompactMetadata>,
    /// A `progress` row repeats one of a subagent's.
    #[serde(borrow)]
    pub data: Option<Progress<'a>>,
}

/// A short string that may have escapes, as a path on Windows has.
#[derive(Deserialize)]
pub struct Text<'a>(#[serde(borrow)] pub Cow<'a, str>);

#[derive(Deserialize)]
pub struct Progress<'a> {
    #[serde(borrow)]
    pub message: Option<Box<Row<'a>>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct CompactMetadata {
    pub post_tokens: Option<u64>,
}

/// The limit for which a request was refused.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Quota<'a> {
    pub status: &'a str,
    /// In seconds since 1970.
    pub resets_at: Option<i64>,
    pub rate_limit_type: Option<&'a str>,
}

#[derive(Deserialize)]
pub struct ErrorParams<'a> {
    /// `model` for one model's own limit.
    pub limit_kind: &'a str,
}

#[derive(Deserialize)]
pub struct Origin<'a> {
    pub kind: &'a str,
}

#[derive(Deserialize)]
pub struct Message<'a> {
    #[serde(borrow)]
    pub id: Option<Text<'a>>,
    #[serde(borrow)]
    pub model: Option<Text<'a>>,
    pub stop_reason: Option<&'a str>,
    /// A string, or a list of [`Block`]s.
    pub content: Lazy<'a>,
    #[serde(borrow)]
    pub usage: Option<Counts<'a>>,
    pub diagnostics: Lazy<'a>,
}

#[derive(Deserialize)]
pub struct Diagnostics<'a> {
    #[serde(borrow)]
    pub cache_miss_reason: Reason<'a>,
}

#[derive(Deserialize)]
pub struct Reason<'a> {
    pub r#type: &'a str,
}

#[derive(Default, Deserialize)]
pub struct Block<'a> {
    pub text: Lazy<'a>,
    // A tool's call
    pub id: Option<&'a str>,
    pub name: Option<&'a str>,
    pub input: Lazy<'a>,
    // A tool's result
    pub tool_use_id: Option<&'a str>,
    pub content: Lazy<'a>,
    pub is_error: Option<bool>,
}

/// Those inputs of all tools that a view needs. A file's new contents are not among them.
#[derive(Default, Deserialize)]
pub struct Input<'a> {
    #[serde(borrow)]
    pub command: Lazy<'a>,
    #[serde(alias = "notebook_path")]
    pub file_path: Lazy<'a>,
    pub plan: Lazy<'a>,
    pub todos: Lazy<'a>,
    pub subject: Lazy<'a>,
    #[serde(rename = "taskId")]
    pub task_id: Lazy<'a>,
    pub status: Lazy<'a>,
}

#[derive(Deserialize)]
pub struct Permission<'a> {
    /// It starts with `user_` if a person decided.
    pub source: &'a str,
}

#[derive(Deserialize)]
pub struct Approval {
    pub plan: String,
}

#[derive(Deserialize)]
pub struct Question {
    pub question: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Dialog {
    #[serde(default)]
    pub questions: Vec<Question>,
    /// What the user typed in place of any answer.
    pub response: Option<String>,
    /// The host answered, since nobody was there.
    pub afk_timeout_ms: Option<f64>,
    /// By question, like the annotations.
    pub answers: serde_json::Map<String, serde_json::Value>,
    #[serde(default)]
    pub annotations: serde_json::Value,
}

#[derive(Deserialize)]
pub struct TodoItem {
    pub content: String,
    #[serde(default)]
    pub status: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Attachment<'a> {
    pub r#type: Option<&'a str>,
    // `hook_additional_context` and `skill_listing`
    pub content: Lazy<'a>,
    pub hook_event: Lazy<'a>,
    /// Of `instructions`: a list of [`InstructionsFile`]s.
    pub files: Lazy<'a>,
    // The `_delta`s, which announce tools, agents and servers.
    pub added_names: Lazy<'a>,
    pub added_lines: Lazy<'a>,
    pub added_blocks: Lazy<'a>,
    // `queued_command`
    pub prompt: Lazy<'a>,
    pub command_mode: Option<&'a str>,
    pub origin: Lazy<'a>,
    // `model_call`, outside the conversation: one row as it is sent, and one as it comes.
    pub source: Lazy<'a>,
    pub plugin: Lazy<'a>,
    pub sent: Option<Sent>,
    #[serde(borrow)]
    pub came: Option<Came<'a>>,
}

#[derive(Deserialize)]
pub struct InstructionsFile {
    pub path: String,
    pub content: String,
}

/// The start of every request, which the host writes once for all that share it.
#[derive(Deserialize)]
pub struct Shape<'a> {
    #[serde(borrow)]
    pub system: Lazy<'a>,
    /// Each is [`Named`].
    #[serde(default)]
    pub tools: Vec<Lazy<'a>>,
}

#[derive(Deserialize)]
pub struct Named<'a> {
    pub name: &'a str,
}

#[derive(Deserialize)]
pub struct Sent {
    pub model: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Came<'a> {
    pub request_id: Option<&'a str>,
    #[serde(borrow)]
    pub usage: Option<Counts<'a>>,
}

/// The usage of a request, or of one pass among its `iterations`.
#[derive(Deserialize)]
pub struct Counts<'a> {
    pub r#type: Option<&'a str>,
    pub input_tokens: Option<u64>,
    pub output_tokens: Option<u64>,
    pub cache_read_input_tokens: Option<u64>,
    pub cache_creation_input_tokens: Option<u64>,
    pub cache_creation: Option<Writes>,
    pub speed: Option<&'a str>,
    pub service_tier: Option<&'a str>,
    pub inference_geo: Option<&'a str>,
    pub iterations: Option<Vec<Counts<'a>>>,
    /// Of an advisor's pass.
    pub model: Option<String>,
    pub server_tool_use: Option<ServerTools>,
}

#[derive(Deserialize)]
pub struct Writes {
    pub ephemeral_5m_input_tokens: Option<u64>,
    pub ephemeral_1h_input_tokens: Option<u64>,
}

#[derive(Deserialize)]
pub struct ServerTools {
    pub web_search_requests: Option<u64>,
    pub web_fetch_requests: Option<u64>,
}

/// A row of its own kind. Its dollars are left aside, since the host's prices may not be Octet's.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct CostState<'a> {
    pub start_time: i64,
    pub total_duration: u64,
    /// A [`ModelUsage`] for each model.
    #[serde(borrow)]
    pub model_usage: Lazy<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ModelUsage {
    pub input_tokens: u64,
    pub output_tokens: u64,
    pub cache_read_input_tokens: u64,
    pub cache_creation_input_tokens: u64,
    pub cache_creation_ephemeral_1h_input_tokens: u64,
}

impl<'a> Row<'a> {
    pub fn blocks(&self) -> Vec<Block<'a>> {
        let content = self.message.as_ref().and_then(|message| message.content);
        if content.is_some_and(|content| content.get().starts_with('"')) {
            return vec![Block { text: content, ..Block::default() }];
        }
        json::part(content).unwrap_or_default()
    }

    pub fn content_as_written(&self) -> &'a [u8] {
        json::as_written(self.message.as_ref().and_then(|message| message.content))
    }

    pub fn is_sidechain(&self) -> bool {
        self.is_sidechain == Some(true)
    }
}

/// Older hosts give no origin.
pub fn is_human(origin: Lazy) -> bool {
    origin.is_none() || json::part::<Origin>(origin).is_some_and(|origin| origin.kind == "human")
}
