//! What Codex's rows look like. A new field of that host is learnt here.

use serde::{Deserialize, de::IgnoredAny};

use crate::json::{self, Lazy};

#[derive(Deserialize)]
pub struct Row<'a> {
    pub timestamp: Option<&'a str>,
    pub r#type: Option<&'a str>,
    #[serde(borrow)]
    pub payload: Option<Payload<'a>>,
    /// Marks the oldest logs, whose rows are payloads with nothing around them.
    pub record_type: Option<IgnoredAny>,
}

/// The fields of all events and items. Older versions write calls and events where newer ones write items.
#[derive(Deserialize)]
pub struct Payload<'a> {
    pub r#type: Option<&'a str>,
    pub id: Option<&'a str>,

    // `session_meta`
    pub cwd: Lazy<'a>,
    pub git: Option<Git>,
    /// A word, or a [`Source`].
    pub source: Lazy<'a>,
    pub parent_thread_id: Option<&'a str>,
    pub forked_from_id: Option<&'a str>,
    pub history_base: Lazy<'a>,
    /// [`Instructions`].
    pub base_instructions: Lazy<'a>,

    // Turns
    pub turn_id: Option<&'a str>,
    #[serde(borrow)]
    pub turn_attribution: Option<Attribution<'a>>,
    pub reason: Lazy<'a>,
    pub num_turns: Option<usize>,
    pub error: Lazy<'a>,
    pub codex_error_info: Lazy<'a>,

    // Settings and usage
    pub model: Option<String>,
    pub effort: Lazy<'a>,
    pub thread_name: Lazy<'a>,
    pub service_tier: Option<&'a str>,
    pub thread_settings: Option<Box<Payload<'a>>>,
    pub model_context_window: Option<u64>,
    pub response_id: Option<&'a str>,
    /// Only in the rows that Octet writes.
    pub keeps_warm: Option<bool>,
    pub usage: Option<Counts>,
    pub info: Option<Info>,
    pub rate_limits: Lazy<'a>,

    // Messages
    pub item: Option<Box<Payload<'a>>>,
    pub role: Option<&'a str>,
    pub content: Lazy<'a>,
    pub message: Lazy<'a>,
    pub text: Lazy<'a>,
    /// Of `compacted`: the items that the new context starts with.
    pub replacement_history: Lazy<'a>,
    /// Of `thread_goal_updated`: a [`Goal`], and the turn in which the model has set it.
    pub goal: Lazy<'a>,
    #[serde(rename = "turnId")]
    pub goal_turn: Lazy<'a>,

    // Tools
    /// Of `additional_tools`: a list of [`Namespace`]s.
    pub tools: Lazy<'a>,
    pub call_id: Option<&'a str>,
    pub name: Option<&'a str>,
    pub namespace: Lazy<'a>,
    /// [`Arguments`], as a string of JSON.
    pub arguments: Lazy<'a>,
    pub input: Lazy<'a>,
    pub output: Lazy<'a>,
    pub command: Lazy<'a>,
    pub aggregated_output: Lazy<'a>,
    pub exit_code: Option<i64>,
    pub status: Lazy<'a>,
    pub success: Option<bool>,
    pub changes: Lazy<'a>,
}

#[derive(Deserialize)]
pub struct Instructions {
    pub text: String,
}

#[derive(Deserialize)]
pub struct Namespace<'a> {
    pub name: &'a str,
}

#[derive(Deserialize)]
pub struct Git {
    pub branch: Option<String>,
    pub repository_url: Option<String>,
}

#[derive(Deserialize)]
pub struct Source<'a> {
    /// A word, or a [`Subagent`].
    #[serde(borrow)]
    pub subagent: Lazy<'a>,
}

#[derive(Deserialize)]
pub struct Subagent<'a> {
    #[serde(borrow)]
    pub thread_spawn: Payload<'a>,
}

#[derive(Deserialize)]
pub struct HistoryBase<'a> {
    pub thread_id: &'a str,
    pub end_byte_offset: u64,
}

#[derive(Deserialize)]
pub struct Attribution<'a> {
    pub turn_trigger: Option<&'a str>,
}

#[derive(Deserialize)]
pub struct Info {
    pub total_token_usage: Option<Counts>,
    pub last_token_usage: Option<Counts>,
    pub model_context_window: Option<u64>,
}

#[derive(Clone, Copy, Deserialize)]
pub struct Counts {
    pub input_tokens: Option<u64>,
    pub cached_input_tokens: Option<u64>,
    pub cache_write_input_tokens: Option<u64>,
    pub output_tokens: Option<u64>,
    pub total_tokens: Option<u64>,
}

#[derive(Deserialize)]
pub struct RateLimits<'a> {
    /// `codex` for the account's own limits.
    pub limit_id: Option<String>,
    pub limit_name: Option<String>,
    pub plan_type: Option<String>,
    pub primary: Option<RateLimit>,
    pub secondary: Option<RateLimit>,
    /// A [`SpendLimit`].
    #[serde(borrow)]
    pub individual_limit: Lazy<'a>,
}

/// What a workspace lets one member spend.
#[derive(Deserialize)]
pub struct SpendLimit {
    pub remaining_percent: f64,
    pub resets_at: Option<i64>,
}

#[derive(Deserialize)]
pub struct RateLimit {
    pub used_percent: Option<f64>,
    pub window_minutes: Option<i64>,
    pub resets_at: Option<i64>,
    /// What older versions give instead.
    pub resets_in_seconds: Option<i64>,
}

#[derive(Deserialize)]
pub struct Arguments<'a> {
    #[serde(borrow, alias = "cmd")]
    pub command: Lazy<'a>,
    pub plan: Option<Vec<PlanStep>>,
}

#[derive(Deserialize)]
pub struct PlanStep {
    pub step: String,
    #[serde(default)]
    pub status: String,
}

/// How older versions give a command's output: as a string of this JSON.
#[derive(Deserialize)]
pub struct WrappedOutput {
    pub output: String,
    pub metadata: ExitCode,
}

#[derive(Deserialize)]
pub struct ExitCode {
    pub exit_code: i64,
}

/// A row with its layers taken off.
pub struct Event<'a> {
    pub kind: &'a str,
    pub timestamp: Option<&'a str>,
    pub payload: Payload<'a>,
}

impl<'a> Event<'a> {
    pub fn parse(line: &'a [u8]) -> Option<Event<'a>> {
        let row: Row = json::row(line)?;
        let mut payload = row.payload.or_else(|| json::row(line))?;
        if payload.r#type == Some("item_completed") {
            payload = *payload.item?;
        }
        let kind = match row.r#type? {
            "event_msg" | "response_item" => payload.r#type?,
            kind => kind,
        };
        Some(Event { kind, timestamp: row.timestamp, payload })
    }
}

#[derive(Deserialize)]
pub struct Goal {
    pub objective: String,
}

/// The arguments of `request_user_input`.
#[derive(Deserialize)]
pub struct Questions {
    pub questions: Vec<Question>,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
pub struct Question {
    pub id: String,
    pub question: String,
}

/// Its output, by the question's id.
#[derive(Deserialize)]
pub struct Answers {
    pub answers: std::collections::HashMap<String, Answer>,
}

#[derive(Deserialize)]
pub struct Answer {
    pub answers: Vec<String>,
}
