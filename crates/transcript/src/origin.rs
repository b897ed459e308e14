//! Who started a turn, and what ended it. Neither host tells its hooks.

use anyhow::Result;
use octet_common::{Host, Span, Timestamp};
use serde::Deserialize;
use serde_json::Value;

use crate::{
    Event, Transcript,
    lines::{has, row},
};

/// A queue row older than this is about an earlier prompt.
const JUST_NOW: Span = Span::seconds(30);

#[derive(Deserialize)]
struct Row<'a> {
    r#type: &'a str,
    subtype: Option<&'a str>,
    timestamp: Option<Timestamp>,
    #[serde(default)]
    payload: Value,
}

impl Transcript {
    /// Whether Codex has ended a turn for the sake of another since `offset`.
    pub fn replaced_a_turn_since(&self, offset: u64) -> Result<bool> {
        let mut found = false;
        self.each_line(offset..u64::MAX, |_, line| {
            let row = has!(line, "turn_aborted").then(|| row::<Row>(line)).flatten();
            found |= row.is_some_and(|row| row.payload["reason"] == "replaced");
        })?;
        Ok(found)
    }

    /// True for a scheduled task, a notification, or a turn of `codex exec`.
    pub fn prompt_is_automatic(&self, now: Timestamp) -> Result<bool> {
        let mut answer = None;
        self.lines_back(|_, line| {
            answer = row::<Row>(line).and_then(|row| match self.host() {
                // A typed prompt is queued only while the model is working.
                Host::Claude => (row.r#type == "queue-operation"
                    || row.subtype == Some("scheduled_task_fire"))
                .then(|| row.timestamp.is_some_and(|at| now - at < JUST_NOW)),
                Host::Codex => {
                    Some(row.payload["turn_attribution"]["turn_trigger"].as_str()? != "user")
                }
            });
            answer.is_none()
                && !matches!(self.event(line), Some(Event::Response(_) | Event::Count(_)))
        })?;
        answer.map_or_else(|| Ok(self.header()?.is_headless), Ok)
    }
}
