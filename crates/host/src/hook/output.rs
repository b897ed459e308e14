//! A hook's answer as the hosts read it. Codex voids one with a key that it does not know, so no key
//! is ever written empty.

use anyhow::Result;
use serde::Serialize;
use serde_json::Value;

use super::EventName;

#[derive(Default, Serialize)]
pub struct Output {
    #[serde(rename = "systemMessage", skip_serializing_if = "Option::is_none")]
    pub system_message: Option<String>,
    #[serde(flatten)]
    pub halt: Option<Halt>,
    #[serde(rename = "hookSpecificOutput", skip_serializing_if = "Option::is_none")]
    pub specific: Option<OfTheEvent>,
}

#[derive(Serialize)]
#[serde(untagged, rename_all_fields = "camelCase")]
pub enum Halt {
    Prompt { decision: &'static str, reason: String },
    Turn { r#continue: bool, stop_reason: String },
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct OfTheEvent {
    pub hook_event_name: EventName,
    #[serde(flatten)]
    pub detail: Detail,
}

#[derive(Serialize)]
#[serde(untagged, rename_all_fields = "camelCase")]
pub enum Detail {
    Quiet { suppress_original_prompt: bool },
    Denial { permission_decision: &'static str, permission_decision_reason: String },
    Context { additional_context: String },
    Replacement { updated_tool_output: Value },
}

impl Output {
    /// `None` for silence.
    pub fn line(&self) -> Result<Option<String>> {
        if self.system_message.is_none() && self.halt.is_none() && self.specific.is_none() {
            return Ok(None);
        }
        Ok(Some(serde_json::to_string(self)? + "\n"))
    }
}
