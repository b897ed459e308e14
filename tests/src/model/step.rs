//! One response of the model, in terms that fit either host.

use std::path::PathBuf;

use serde_json::Value;

use super::Request;
use crate::Sandbox;

/// What the model answers to one request.
#[must_use]
#[derive(Default)]
pub struct Step {
    pub(super) thinking: Option<String>,
    pub(super) text: Option<String>,
    pub(super) calls: Vec<Call>,
    pub(super) usage: Usage,
    pub(super) error: Option<(u16, String)>,
    pub(super) headers: Vec<(String, String)>,
    /// The folder of the logs to wait for.
    pub(super) logs: Option<PathBuf>,
    pub(super) before: Option<Box<dyn FnOnce() + Send>>,
    pub(super) make: Option<Make>,
    pub(super) is_endless: bool,
}

type Make = Box<dyn FnOnce(&Request) -> Step + Send>;

pub(super) enum Call {
    Tool { name: String, input: Value },
    Shell(String),
    Code(String),
    Delegate { task: String, background: bool },
}

/// The tokens of one response. The four kinds of input don't overlap, and add up to the context.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Usage {
    pub input: u64,
    pub cache_read: u64,
    pub cache_write_5m: u64,
    pub cache_write_1h: u64,
    pub output: u64,
}

impl Usage {
    pub const NONE: Self =
        Self { input: 0, cache_read: 0, cache_write_5m: 0, cache_write_1h: 0, output: 0 };

    /// A warm turn that sends `tokens` in all: nearly all read from the cache, 1,000 written to it.
    pub fn warm(tokens: u64) -> Self {
        let input = tokens.min(10);
        let cache_write_5m = (tokens - input).min(1_000);
        let cache_read = tokens - input - cache_write_5m;
        Self { input, cache_read, cache_write_5m, cache_write_1h: 0, output: 50 }
    }

    pub(super) fn cache_write(self) -> u64 {
        self.cache_write_5m + self.cache_write_1h
    }
}

impl Default for Usage {
    fn default() -> Self {
        Self::warm(20_000)
    }
}

impl Step {
    pub fn say(text: impl Into<String>) -> Self {
        Self { text: Some(text.into()), ..Self::default() }
    }

    /// A step that depends on what the model was sent.
    pub fn from_request(make: impl FnOnce(&Request) -> Self + Send + 'static) -> Self {
        Self { make: Some(Box::new(make)), ..Self::default() }
    }

    /// Calls one of the host's tools. Codex's namespaced tools are named `namespace.tool`.
    pub fn tool(name: &str, input: Value) -> Self {
        Self::calling(Call::Tool { name: name.into(), input })
    }

    /// Runs a command with whichever shell tool the host has.
    pub fn shell(command: impl Into<String>) -> Self {
        Self::calling(Call::Shell(command.into()))
    }

    /// Runs JavaScript in Codex's code mode, which is how its models reach MCP tools:
    /// `text(await tools.mcp__server__tool({}))`.
    pub fn code(source: impl Into<String>) -> Self {
        Self::calling(Call::Code(source.into()))
    }

    /// Starts a subagent and waits for it. On Codex the wait may take one more request, which
    /// uses no step. In a terminal, Claude Code goes on without waiting all the same.
    pub fn delegate(task: &str) -> Self {
        Self::calling(Call::Delegate { task: task.into(), background: false })
    }

    pub fn delegate_in_background(task: &str) -> Self {
        Self::calling(Call::Delegate { task: task.into(), background: true })
    }

    /// Fails the request, with `kind` as the error's type: `rate_limit_error`, `usage_limit_reached`.
    pub fn error(status: u16, kind: &str) -> Self {
        Self { error: Some((status, kind.into())), ..Self::default() }
    }

    /// Adds the text and the tool calls of `other` to this response.
    pub fn and(mut self, other: Self) -> Self {
        self.text = [self.text, other.text].into_iter().flatten().reduce(|a, b| a + "\n" + &b);
        self.calls.extend(other.calls);
        self
    }

    /// Starts the response with a signed block of thinking, on Claude Code.
    pub fn thinking(self, text: &str) -> Self {
        Self { thinking: Some(text.into()), ..self }
    }

    /// For Codex: the text is streamed, and the response never ends.
    pub fn endless(self) -> Self {
        Self { is_endless: true, ..self }
    }

    /// Reports a context of this size, as [`Usage::warm`] splits it.
    pub fn context(self, tokens: u64) -> Self {
        self.usage(Usage::warm(tokens))
    }

    pub fn usage(self, usage: Usage) -> Self {
        Self { usage, ..self }
    }

    pub fn header(mut self, name: &str, value: impl ToString) -> Self {
        self.headers.push((name.into(), value.to_string()));
        self
    }

    /// Reports the 5-hour limit as so far used. Its reset is in seconds since 1970.
    pub fn limit(self, percent: u32, resets_at: i64) -> Self {
        let status = if percent < 100 { "allowed" } else { "rejected" };
        self.header("anthropic-ratelimit-unified-status", status)
            .header("anthropic-ratelimit-unified-representative-claim", "five_hour")
            .header("anthropic-ratelimit-unified-reset", resets_at)
            .header("anthropic-ratelimit-unified-5h-utilization", f64::from(percent) / 100.0)
            .header("anthropic-ratelimit-unified-5h-reset", resets_at)
            .header("x-codex-primary-used-percent", percent)
            .header("x-codex-primary-window-minutes", 300)
            .header("x-codex-primary-reset-at", resets_at)
    }

    /// The same for the weekly limit, short of a refusal.
    pub fn week(self, percent: u32, resets_at: i64) -> Self {
        self.header("anthropic-ratelimit-unified-status", "allowed")
            .header("anthropic-ratelimit-unified-7d-utilization", f64::from(percent) / 100.0)
            .header("anthropic-ratelimit-unified-7d-reset", resets_at)
            .header("x-codex-secondary-used-percent", percent)
            .header("x-codex-secondary-window-minutes", 10_080)
            .header("x-codex-secondary-reset-at", resets_at)
    }

    /// Holds the answer back until the host has logged every tool call so far, with its result.
    /// Claude Code writes its log late, so a hook after an instant answer would not see them.
    pub fn once_logged(self, sandbox: &Sandbox) -> Self {
        Self { logs: Some(sandbox.claude_home().join("projects")), ..self }
    }

    /// Runs `action` before answering: to change a file, or to hold the answer back on a channel.
    pub fn before(self, action: impl FnOnce() + Send + 'static) -> Self {
        Self { before: Some(Box::new(action)), ..self }
    }

    fn calling(call: Call) -> Self {
        Self { calls: vec![call], ..Self::default() }
    }
}
