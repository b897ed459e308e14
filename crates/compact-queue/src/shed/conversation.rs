//! A conversation as the mod sees it: as the host's rows, and as the messages that the model is sent.
//!
//! A *batch* is the tool results that answer one response. Its *rider* is what the host sends along with
//! them: a message typed in mid-turn, a hook's context, a nested CLAUDE.md. The rows do not show a rider,
//! and a row that is rebuilt loses it, so it is found by comparing the two forms.

use std::collections::{HashMap, HashSet};

use serde::Deserialize;

#[derive(Deserialize)]
pub struct Conversation {
    pub rows: Vec<Row>,
    pub messages: Vec<Message>,
}

#[derive(Deserialize)]
pub struct Row {
    pub role: Role,
    pub text: String,
    pub calls: Vec<ToolCall>,
    pub results: Vec<ToolResult>,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    User,
    Assistant,
    #[serde(other)]
    Other,
}

#[derive(Deserialize)]
pub struct ToolCall {
    pub id: String,
    pub tool: String,
    /// Its file, command or pattern.
    pub subject: String,
}

#[derive(Deserialize)]
pub struct ToolResult {
    pub id: String,
    pub text: String,
    pub is_error: bool,
}

#[derive(Deserialize)]
pub struct Message {
    pub role: Role,
    pub blocks: Vec<Block>,
}

#[derive(Deserialize)]
pub struct Block {
    pub r#type: String,
    /// Of the call that a result answers.
    pub id: Option<String>,
    /// `None` unless it holds text and nothing else.
    pub text: Option<String>,
}

pub struct Batch<'a> {
    pub ids: Vec<&'a str>,
    pub rider: String,
}

impl Conversation {
    pub fn results(&self) -> impl Iterator<Item = &ToolResult> {
        self.rows.iter().flat_map(|row| &row.results)
    }

    /// The batches whose every word is accounted for. Any other has to stay whole.
    pub fn known_batches(&self) -> Vec<Batch<'_>> {
        let own_texts =
            HashMap::from_iter(self.results().map(|result| (&*result.id, result.text.trim())));
        // The host has one id for each call. If not, a result could be taken for another.
        if own_texts.len() != self.results().count() {
            return Vec::new();
        }
        let own_rows =
            self.rows.iter().filter(|row| row.role == Role::User && row.results.is_empty());
        let typed = HashSet::from_iter(own_rows.map(|row| row.text.trim()));
        let users = self.messages.iter().filter(|message| message.role == Role::User);
        users.filter_map(|message| batch(message, &own_texts, &typed)).collect()
    }

    /// Whether an assistant's row with no text and no call can only be its thinking.
    pub fn blank_rows_are_thinking(&self) -> bool {
        let assistants = self.messages.iter().filter(|message| message.role == Role::Assistant);
        let mut blocks = assistants.flat_map(|message| &message.blocks);
        blocks.all(|block| {
            matches!(&*block.r#type, "text" | "tool_use" | "thinking" | "redacted_thinking")
        })
    }
}

fn batch<'a>(
    message: &'a Message,
    own_texts: &HashMap<&str, &str>,
    typed: &HashSet<&str>,
) -> Option<Batch<'a>> {
    let (mut ids, mut rider) = (Vec::new(), Vec::new());
    for block in &message.blocks {
        let text = block.text.as_deref()?.trim();
        match (&*block.r#type, &block.id) {
            ("tool_result", Some(id)) => {
                rider.push(text.strip_prefix(own_texts.get(&**id)?)?.trim());
                ids.push(&**id);
            }
            // A prompt after Esc shares the message, and has a row of its own.
            ("text", _) if !typed.contains(text) => rider.push(text),
            _ => return None,
        }
    }
    rider.retain(|text| !text.is_empty());
    (!ids.is_empty()).then(|| Batch { ids, rider: rider.join("\n\n") })
}
