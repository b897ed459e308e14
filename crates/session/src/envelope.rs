//! `BINARY step`: a host's mod reports an event, and gets [`Orders`]. It decides nothing itself.
//!
//! Each binary has its own events, and all share the rest. install/mod/hooks/envelope.ts declares the same.

use std::{ops::Not, path::PathBuf};

use anyhow::{Result, ensure};
use octet_cli as cli;
use octet_common::{Home, SessionId, json, settings::Settings, text::printable_lines};
use octet_host::{
    Host,
    hook::{self, FollowUp, Reply},
};
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use crate::session::Session;

/// A message may hold a whole conversation.
const MAX_INPUT: u64 = 64 << 20;

#[derive(Deserialize)]
struct Message<Event> {
    #[serde(default)]
    host: Host,
    session: SessionId,
    transcript: Option<PathBuf>,
    cwd: Option<PathBuf>,
    #[serde(flatten)]
    event: Event,
}

/// The one event that goes to `on-event`, since a binary's hook answers its slash commands.
#[derive(Deserialize)]
#[serde(tag = "event", rename_all = "snake_case")]
enum ForTheHook {
    Command { name: String, arguments: String },
}

/// What the mod is to do. The default is nothing. Times are in milliseconds since 1970.
#[derive(Default, Serialize)]
pub struct Orders {
    /// Send a request that keeps the cache warm.
    pub send: bool,
    /// Ask again at this time.
    pub wake: Option<i64>,
    /// Show this to the user.
    pub say: Option<String>,
    /// The end of `say`, which is all that is news after a follow-up.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub summary: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub follow_up: Option<FollowUp>,
    /// The files that these orders depend on.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub watch: Vec<PathBuf>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rest: Option<Rest>,
    /// Draw this above the prompt.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub row: Option<Row>,
    /// Have the terminal show this as a notification.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub notify: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub question: Option<Question>,
    /// Do not let the prompt go on, and give this reason.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub refusal: Option<String>,
    /// Start a compaction with these instructions, which may be empty.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub compact: Option<String>,
    /// Do what `/oct-warm` does.
    #[serde(skip_serializing_if = "Not::not")]
    pub keep_warm: bool,
    /// The prompt may pass without a word. Tell the hook, which then need not judge it again.
    #[serde(skip_serializing_if = "Not::not")]
    pub pass: bool,
    /// Find out the `shed_tokens`, and report them.
    #[serde(skip_serializing_if = "Not::not")]
    pub measure_shed: bool,
    /// About how many tokens a shed would take out.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub shed_tokens: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub shrink: Option<Shrink>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rewrite: Option<Rewrite>,
    /// Start the subagent on this model.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub model: Option<String>,
    /// Have the host send only the names of these tools.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub defer: Vec<String>,
}

/// Turns are no news until a watched file changes, so the mod starts no process to report one.
#[derive(Default, Serialize)]
pub struct Rest {
    /// If a turn has ended meanwhile, ask again at this time.
    pub until: Option<i64>,
}

#[derive(Serialize)]
pub struct Row {
    pub text: String,
    pub buttons: &'static [Button],
    /// How to act on it.
    pub hint: Option<&'static str>,
}

/// It has no hotkey, since the host would press it when a prompt starts with that key.
#[derive(Serialize)]
pub struct Button {
    pub key: Key,
    pub label: &'static str,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Key {
    Now,
    Always,
    Mute,
    Cancel,
    Warm,
}

/// One of its choices has to refuse. That is also the answer if the question is closed without one.
#[derive(Serialize)]
pub struct Question {
    pub text: String,
    pub choices: Vec<Answer>,
}

#[derive(Serialize)]
pub struct Answer {
    choice: Choice,
    label: String,
    /// What the user types for it, if that is not its place in the list.
    #[serde(skip_serializing_if = "Option::is_none")]
    number: Option<u8>,
    /// The mod stops what was asked about, with this reason. That needs no process, and so cannot fail.
    #[serde(skip_serializing_if = "Option::is_none")]
    refusal: Option<&'static str>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Choice {
    GoOn,
    Shed,
    Clean,
    Cheaper,
    Cancel,
}

/// Make the context smaller without a request.
#[derive(Serialize)]
pub struct Shrink {
    /// What takes the conversation's place. Without it, old tool output is shed.
    pub handoff: Option<String>,
    pub when: When,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum When {
    /// Between the prompt that is being sent and its first request.
    BeforeRequest,
    Idle,
}

/// Change the conversation's rows, which are named by their positions.
#[derive(Default, Serialize)]
pub struct Rewrite {
    pub rebuilt: Vec<Rebuilt>,
    pub dropped: Vec<usize>,
}

#[derive(Serialize)]
pub struct Rebuilt {
    pub position: usize,
    /// What goes along with the row's results.
    pub text: String,
    /// The new text of each of them.
    pub results: Vec<String>,
}

impl Orders {
    pub fn saying(text: impl Into<Option<String>>) -> Orders {
        Orders { say: text.into(), ..Orders::default() }
    }
}

impl From<Reply> for Orders {
    fn from(reply: Reply) -> Orders {
        Orders {
            summary: reply.summary.as_deref().map(printable_lines),
            follow_up: reply.follow_up,
            ..Orders::saying(reply.stop.as_deref().map(printable_lines))
        }
    }
}

impl Answer {
    pub fn new(choice: Choice, label: impl Into<String>) -> Answer {
        Answer { choice, label: label.into(), number: None, refusal: None }
    }

    /// For one that keeps its number when an earlier choice is not offered, since users type from habit.
    pub fn numbered(self, number: u8) -> Answer {
        Answer { number: Some(number), ..self }
    }

    pub fn refusing(label: &str, reason: &'static str) -> Answer {
        Answer { refusal: Some(reason), ..Answer::new(Choice::Cancel, label) }
    }
}

/// The slash command that the mod has sent, if this is one.
pub(crate) fn command(input: &[u8]) -> Option<hook::Event<'static>> {
    let Message { session, transcript, cwd, event, .. } = json::parse(input).ok()?;
    let ForTheHook::Command { name, arguments } = event;
    let mut event = hook::Event::of_mod_command(session, name, arguments);
    (event.transcript_path, event.cwd) = (transcript, cwd);
    Some(event)
}

/// Reads a message from standard input, and prints the orders for its event.
pub fn answer<Event: DeserializeOwned>(
    home: &Home,
    settings: &Settings,
    decide: fn(&Session, Event) -> Result<Orders>,
) -> Result<()> {
    let input = cli::input::from_host(MAX_INPUT, 1024)?;
    ensure!(input.len() as u64 <= MAX_INPUT, "the message is larger than 64 MB");
    let Message { host, session: id, transcript, cwd, event } = json::parse(&input)?;
    // A model's shell has the session's variable, and a mod's child has not.
    let is_from_shell = |host: Host| host.session_of_shell().as_deref() == Some(id.as_str());
    ensure!(!Host::ALL.into_iter().any(is_from_shell), "this command is for the mod");
    let session = Session::new(home, settings, host, Some(id), transcript).in_folder(cwd);
    cli::print_json(&decide(&session, event)?)
}
