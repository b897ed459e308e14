//! What a row says, in the same terms for every host.

use std::{collections::BTreeMap, path::PathBuf};

use octet_common::{SessionId, Timestamp};
use octet_pricing::{Speed, Usage};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

pub use crate::limit::{Limit, Limits, Scope};

#[derive(Clone, Debug, PartialEq)]
pub enum Record<'a> {
    Origin(Origin),
    Place(Place<'a>),
    /// A request was sent. Its response names it by this key.
    Request(u64),
    Response(Response),
    /// The host's own figure for the size of the context.
    ContextSize(u64),
    /// The model that the following responses come from.
    Model(String),
    /// The service tier that the following requests are made at.
    Speed(Speed),
    /// The context window, as the host reports it.
    Window(u64),
    Compaction(Compaction),
    Turn(Turn<'a>),
    /// A call by the log's own agent.
    ToolCall {
        id: &'a str,
        tool: &'a str,
        /// JSON that starts with the tool's input, and may be cut off.
        input: &'a [u8],
    },
    /// `content` is as the log has it, escapes and all, which is enough to size and compare it.
    ToolResult {
        call: &'a str,
        content: &'a [u8],
    },
    Step(Step),
    /// Text that a hook has put into the context.
    Added(String),
    /// A part of what every request carries.
    Overhead(Part),
    /// The model or the user has called the skill or MCP server of this name.
    Used(PartKind, &'a str),
    Limits(Limits),
    Total(HostTotal),
    /// A request was refused for a limit.
    LimitHit {
        at: Option<Timestamp>,
        /// It is a subscription's limit, and not only too many requests in a minute.
        is_usage_limit: bool,
    },
    /// What the session is called.
    Title {
        text: String,
        by_user: bool,
    },
    /// What the following requests are made with, as far as the row says.
    Setup {
        host_version: Option<&'a str>,
        effort: Option<&'a str>,
    },
    /// A program sends the prompts, and no person at a terminal.
    Headless,
}

/// The records that a view needs. A decoder may give others too, but parses no row for their sake.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Kinds(u16);

impl Kinds {
    pub const NONE: Kinds = Kinds(0);
    pub const ORIGIN: Kinds = Kinds(1);
    pub const COMPACTIONS: Kinds = Kinds(1 << 1);
    /// With their requests, and the sizes, models and windows between them.
    pub const RESPONSES: Kinds = Kinds(1 << 2);
    pub const TURNS: Kinds = Kinds(1 << 3);
    /// Tool calls and results, and the responses that a log repeats from its subagents.
    pub const TRAFFIC: Kinds = Kinds(1 << 4);
    pub const STEPS: Kinds = Kinds(1 << 5);
    pub const ADDED: Kinds = Kinds(1 << 6);
    /// Readings and hits.
    pub const LIMITS: Kinds = Kinds(1 << 7);

    /// The parts of the fixed overhead, and each use of one.
    pub const OVERHEAD: Kinds = Kinds(1 << 8);
    pub const TITLES: Kinds = Kinds(1 << 9);
    pub const TOTALS: Kinds = Kinds(1 << 10);

    pub const fn and(self, other: Kinds) -> Kinds {
        Kinds(self.0 | other.0)
    }

    pub const fn has_any(self, other: Kinds) -> bool {
        self.0 & other.0 != 0
    }
}

/// How a log came to be.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Origin {
    /// The session that this one was forked or spawned from.
    pub parent: Option<String>,
    pub is_subagent: bool,
    pub is_headless: bool,
    /// For a fork or rewind: the log that holds the earlier history, and how many of its bytes count.
    pub base: Option<(SessionId, u64)>,
    /// The address that its repository was cloned from. It may hold a password.
    pub remote: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Place<'a> {
    pub session: Option<&'a str>,
    pub folder: Option<&'a str>,
    pub branch: Option<&'a str>,
}

/// One billed request. Logs repeat it, in several rows and in several files.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Response {
    /// Two are the same response if their keys are equal. See [`Identity`].
    pub key: u64,
    /// For one that is known only by a change of running totals: a hash of those. A fork replays
    /// them, so within a family of sessions equal ones are one response.
    pub counters: Option<u64>,
    pub at: Option<Timestamp>,
    /// The key of its [`Record::Request`], and when that was sent.
    pub request: Option<u64>,
    pub requested_at: Option<Timestamp>,
    /// Empty if it is not known.
    pub model: String,
    pub has_long_window: bool,
    /// All that was billed.
    pub usage: Usage,
    /// The last pass over the context, if that is the log's own context and not a helper's.
    pub context: Option<Usage>,
    pub payer: Payer,
    /// It is a final answer, as far as the host says.
    pub ends_turn: bool,
    pub miss_reason: Option<MissReason>,
    pub web_searches: u64,
    pub web_fetches: u64,
}

impl Response {
    /// A provider starts a cache's lifetime when the request arrives, not when the answer is done.
    pub fn cached_at(&self) -> Option<Timestamp> {
        self.requested_at.or(self.at)
    }
}

/// The host's own count of a session's tokens, which also has the requests that it does not log.
/// Ledgers hold these fields, in this order.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct HostTotal {
    /// When the count was at zero, since 1970. A resume and a fork go on with the same count.
    pub started_millis: i64,
    /// How long the host has run since then, which puts the totals of one count in order.
    pub run_millis: u64,
    /// The time of the main conversation's last call before it. Only a bill knows that.
    pub last_call_millis: i64,
    /// [`Usage::counts`], by the model that was asked for.
    pub counts: BTreeMap<String, [u64; 5]>,
}

/// The one rule for "the same response". Ledgers hold these keys, so their texts never change.
pub(crate) enum Identity<'a> {
    /// The provider's id, which holds across all logs.
    Unique(&'a str),
    /// A gateway may use an id again. It holds within a session, for one prompt.
    Reusable { session: &'a str, id: &'a str, usage: &'a Usage },
    /// No id: whatever else tells it from the session's other responses.
    Anonymous { session: &'a str, marks: &'a str },
}

impl Identity<'_> {
    pub fn key(&self) -> u64 {
        let text = match self {
            Identity::Unique(id) => return xxh3_64(id.as_bytes()),
            Identity::Reusable { session, id, usage } => {
                let prompt = [usage.input, usage.cache_read, usage.write_short, usage.write_long];
                format!("{session} {id} {prompt:?}")
            }
            Identity::Anonymous { session, marks } => format!("{session} {marks}"),
        };
        xxh3_64(text.as_bytes())
    }
}

/// Ledgers hold a variant's position. Of a response's copies, the one with the earliest payer owns it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Payer {
    #[default]
    Main,
    Compaction,
    Advisor,
    Subagent,
    /// A request of Octet's that only renews the cache.
    KeepWarm,
}

/// What the provider says had changed since the request before. Ledgers hold a variant's position.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum MissReason {
    Model,
    SystemPrompt,
    Tools,
    Messages,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Compaction {
    /// The host's figure for the size afterwards.
    pub estimate: Option<u64>,
    /// The response just before was the compaction's own request, and no part of the conversation.
    pub owns_last_response: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Turn<'a> {
    Started {
        id: Option<&'a str>,
    },
    /// A prompt that a host records apart from the start of its turn.
    Prompted,
    /// The host says who set the turn off.
    Triggered {
        by_user: bool,
    },
    /// A prompt went through the host's queue or scheduler, as a typed one does only in mid-turn.
    Queued {
        at: Option<Timestamp>,
    },
    /// It was ended for the sake of another.
    Replaced,
}

/// Something that was asked, said or done. All of its text is untrusted.
#[derive(Clone, Debug, PartialEq)]
pub enum Step {
    /// What a person typed or chose.
    Prompt {
        text: String,
        manner: Manner,
    },
    /// A held prompt that was too long to send, and that the model was told to read in this file.
    HeldIn(PathBuf),
    /// The host says that this message of the present turn came from no person after all.
    NotTyped(String),
    Branch(Branch),
    Answer(String),
    Summary(String),
    Plan(String),
    Todos(Vec<Todo>),
    Todo {
        id: String,
        text: Option<String>,
        done: Option<bool>,
    },
    Changed {
        call: String,
        path: String,
    },
    Ran {
        call: String,
        command: String,
    },
    /// A call counts as successful unless this names it.
    Failed {
        call: String,
        output: String,
    },
    /// A compaction, with the user's messages that the host has kept, if it says which.
    Compacted(Option<Vec<String>>),
    /// The last so many prompts were taken back.
    RolledBack(usize),
}

/// A row that a rewind can go back to. Of two that follow the same row, the later replaces the earlier.
#[derive(Clone, Debug, PartialEq)]
pub struct Branch {
    pub row: String,
    /// Empty at the start of a conversation.
    pub follows: String,
    /// The row that this one repeats, after a compaction that has kept it.
    pub copy_of: Option<String>,
}

/// How the user said something.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(tag = "manner", rename_all = "snake_case")]
pub enum Manner {
    Prompt,
    /// Typed while the model was at work.
    MidTurn,
    /// A prompt that the gate held back, and that `continue` then sent.
    Held,
    /// The answer to a question of the model's, in a dialog.
    Choice {
        question: String,
    },
    /// The reason given for refusing a tool call.
    Refusal,
    /// The model wrote it, and the user approved it.
    Plan,
    Goal,
}

impl Manner {
    /// It was typed into the host's input box.
    pub fn is_a_message(&self) -> bool {
        matches!(self, Manner::Prompt | Manner::MidTurn | Manner::Held)
    }
}

impl Step {
    pub(crate) fn said(manner: Manner, text: impl Into<String>) -> Step {
        Step::Prompt { text: text.into(), manner }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Todo {
    pub id: String,
    pub text: String,
    pub done: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Part {
    pub kind: PartKind,
    /// A server's or a skill's name, or the path of a file of instructions. Of the host's own tools
    /// and system prompt, only what a tune has to know of has a name.
    pub name: String,
    pub bytes: u64,
}

impl Part {
    /// The tool that loads a deferred tool.
    pub const TOOL_SEARCH: &str = "ToolSearch";
    /// The section of the system prompt on the model's manner and style of writing.
    pub const PERSONALITY: &str = "Personality";
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum PartKind {
    SystemPrompt,
    /// The host's own.
    Tools,
    McpServer,
    Skill,
    Instructions,
}

impl Record<'_> {
    pub(crate) fn overhead(kind: PartKind, name: &str, bytes: usize) -> Record<'static> {
        Record::Overhead(Part { kind, name: name.to_owned(), bytes: bytes as u64 })
    }
}

/// Where a decoder puts its records.
pub(crate) type Sink<'a> = &'a mut dyn FnMut(Record);
