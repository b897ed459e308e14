//! Whether a person is behind the prompt that has just come in. Neither host tells its hooks.

use anyhow::Result;
use octet_common::{Host, Span, Timestamp};
use serde::Deserialize;
use serde_json::Value;

use crate::{Event, Transcript, lines::row};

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
    /// True for a scheduled task, a notification, or a turn of `codex exec`.
    pub fn prompt_is_automatic(&self, now: Timestamp) -> Result<bool> {
        let mut answer = None;
        self.lines_back(|line, event| {
            answer = row::<Row>(line).and_then(|row| match self.host() {
                // A typed prompt is queued only while the model is working.
                Host::Claude => (row.r#type == "queue-operation"
                    || row.subtype == Some("scheduled_task_fire"))
                .then(|| row.timestamp.is_some_and(|at| now - at < JUST_NOW)),
                Host::Codex => {
                    Some(row.payload["turn_attribution"]["turn_trigger"].as_str()? != "user")
                }
            });
            answer.is_none() && !matches!(event, Some(Event::Response(_) | Event::Count(_)))
        })?;
        answer.map_or_else(|| Ok(self.header()?.is_headless), Ok)
    }
}
