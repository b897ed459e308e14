//! The calls about a thread, which is Codex's word for a session.

use std::{
    path::{Path, PathBuf},
    time::{Duration, Instant},
};

use anyhow::Result;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::{Rpc, Terms, result_of};

const SAMPLE: &str = "thread/sample";

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Thread {
    pub id: String,
    pub status: Status,
    /// The one that the user has chosen, which no request need have used yet.
    pub model: Option<String>,
    pub name: Option<String>,
    /// Its first prompt.
    pub preview: String,
    /// Its log, which is a new file after a rewind.
    pub path: Option<PathBuf>,
    pub cwd: PathBuf,
    /// It keeps no log, as for a sample or a title.
    pub ephemeral: bool,
    /// Only a subagent has one.
    pub parent_thread_id: Option<String>,
    /// That of the thread at the top, for a subagent.
    pub session_id: Option<String>,
}

#[derive(Default, PartialEq, Deserialize)]
#[serde(tag = "type", rename_all = "camelCase")]
pub enum Status {
    Active,
    #[serde(alias = "systemError")]
    Idle,
    /// Also for a thread that runs in another process.
    #[default]
    #[serde(other)]
    NotLoaded,
}

#[derive(Deserialize)]
struct Turn {
    id: String,
}

/// The response to a request that has a thread's context, and leaves no trace in it.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Sample {
    pub response_id: String,
    /// With the cached ones.
    pub input_tokens: Option<u64>,
    pub cached_input_tokens: Option<u64>,
    pub output_tokens: Option<u64>,
}

/// Where a sample is cut off. Codex takes no limit on its tokens.
pub struct Cutoff {
    pub bytes_of_text: usize,
    /// This alone bounds reasoning and tool calls, which Codex does not stream.
    pub time: Duration,
}

#[derive(Deserialize)]
struct Page<T> {
    data: Vec<T>,
}

#[derive(Deserialize)]
struct HooksOfFolder {
    hooks: Vec<Hook>,
}

#[derive(Deserialize)]
struct Hook {
    command: Option<String>,
    enabled: bool,
}

impl Rpc {
    pub fn thread(&mut self, id: &str) -> Result<Thread> {
        let mut found = self.call("thread/read", json!({"threadId": id}))?;
        Ok(serde_json::from_value(found["thread"].take())?)
    }

    pub fn loaded_threads(&mut self) -> Result<Vec<String>> {
        Ok(Page::deserialize(self.call("thread/loaded/list", json!({}))?)?.data)
    }

    /// Those, open or not, whose name has this text in it.
    pub fn threads_named(&mut self, text: &str) -> Result<Vec<Thread>> {
        let wanted = json!({"searchTerm": text, "modelProviders": [], "useStateDbOnly": true});
        Ok(Page::deserialize(self.call("thread/list", wanted)?)?.data)
    }

    /// Codex refuses an empty name.
    pub fn rename(&mut self, id: &str, name: &str) -> Result<()> {
        self.call("thread/name/set", json!({"threadId": id, "name": name})).map(drop)
    }

    /// Has a text sent as the user's own, once the thread's present turn is over. It is experimental.
    pub fn queue_message(&mut self, id: &str, message_id: &str, text: &str) -> Result<()> {
        let input = json!([{"type": "text", "text": text}]);
        let message = json!({"threadId": id, "clientUserMessageId": message_id, "input": input});
        self.call("thread/queue/add", message).map(drop)
    }

    /// Its id. A prompt that a hook has stopped is a turn too.
    pub fn latest_turn(&mut self, id: &str) -> Result<Option<String>> {
        let wanted = json!({"threadId": id, "limit": 1, "itemsView": "notLoaded"});
        let mut turns = Page::<Turn>::deserialize(self.call("thread/turns/list", wanted)?)?.data;
        Ok(turns.pop().map(|turn| turn.id))
    }

    /// This is a paid request, and experimental. Codex runs no tool that the model calls in it.
    /// `None` if it has been cut off, and then Codex does not say what it has used.
    pub fn sample(
        &mut self,
        id: &str,
        latest_turn: &str,
        prompt: &str,
        cutoff: &Cutoff,
    ) -> Result<Option<Sample>> {
        let request = json!({
            "threadId": id,
            "expectedTurnId": latest_turn,
            "allowInProgressTurn": true,
            "prompt": prompt,
            // Codex applies it only where that keeps the cache.
            "effort": "low",
            "stream": true,
            "interruptOnCancel": true,
        });
        let call = self.start(SAMPLE, request)?;
        let in_time = self.reply_before(&call, cutoff);
        self.set_patience(Terms::default().patience)?;
        let result = match in_time {
            Some(reply) => Some(result_of(SAMPLE, reply)?),
            None => {
                // To close the connection would not stop the model. It may still finish first.
                self.start("thread/sample/cancel", json!({"requestId": call}))?;
                result_of(SAMPLE, self.reply_to(&call)?).ok()
            }
        };
        Ok(result.map(serde_json::from_value).transpose()?)
    }

    fn reply_before(&mut self, call: &str, cutoff: &Cutoff) -> Option<Value> {
        let deadline = Instant::now() + cutoff.time;
        let mut bytes = 0;
        while bytes <= cutoff.bytes_of_text {
            self.set_patience(deadline.saturating_duration_since(Instant::now())).ok()?;
            let message = self.receive().ok()?;
            if message["id"] == call {
                return Some(message);
            }
            if message["params"]["requestId"] == call {
                bytes += message["params"]["delta"].as_str().map_or(0, str::len);
            }
        }
        None
    }

    /// Whether a thread that started in this folder now would have a hook of this binary's.
    pub fn has_hook(&mut self, folder: &Path, binary: &str) -> Result<bool> {
        let listing = self.call("hooks/list", json!({"cwds": [folder]}))?;
        let folders = Page::<HooksOfFolder>::deserialize(listing)?.data;
        let enabled = folders.iter().flat_map(|it| &it.hooks).filter(|hook| hook.enabled);
        Ok(enabled.flat_map(|hook| &hook.command).any(|command| command.contains(binary)))
    }
}
