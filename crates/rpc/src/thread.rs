//! The calls about a thread, which is Codex's word for a session.

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::Deserialize;
use serde_json::json;

use crate::Rpc;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Thread {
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
    pub fn sample(&mut self, id: &str, latest_turn: &str, prompt: &str) -> Result<Sample> {
        let request = json!({
            "threadId": id,
            "expectedTurnId": latest_turn,
            "allowInProgressTurn": true,
            "prompt": prompt,
            // Codex applies it only where that keeps the cache.
            "effort": "low",
        });
        Ok(serde_json::from_value(self.call("thread/sample", request)?)?)
    }

    /// Whether a thread that started in this folder now would have a hook of this binary's.
    pub fn has_hook(&mut self, folder: &Path, binary: &str) -> Result<bool> {
        let listing = self.call("hooks/list", json!({"cwds": [folder]}))?;
        let folders = Page::<HooksOfFolder>::deserialize(listing)?.data;
        let enabled = folders.iter().flat_map(|it| &it.hooks).filter(|hook| hook.enabled);
        Ok(enabled.flat_map(|hook| &hook.command).any(|command| command.contains(binary)))
    }
}
