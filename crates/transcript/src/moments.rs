//! A log in order: what hooks added, what was asked, said and run, and each call.

use anyhow::Result;
use octet_common::Host;
use serde_json::Value;

use crate::{
    Event, Transcript,
    bill::{Charge, Rows},
    claude, codex,
    lines::{has, mentions, row},
    story::Beat,
};

pub enum Moment {
    Added(String),
    Asked(String),
    Said(String),
    Call(Charge),
    Ran(String),
    Compaction,
}

impl Transcript {
    pub fn moments(&self, mut each: impl FnMut(Moment)) -> Result<()> {
        let (mut reader, mut beats, mut last) =
            (claude::beats::Reader::new(true), Vec::new(), String::new());
        let mut rows = Rows::default();
        self.each_line(0..self.length(), |_, line| {
            if self.is_compaction(line) {
                return each(Moment::Compaction);
            }
            self.added(line).into_iter().map(Moment::Added).for_each(&mut each);
            let calls = match self.host() {
                Host::Claude => claude::charges::of(line, &mut rows),
                Host::Codex => codex::charge(line, &mut rows).into_iter().collect(),
            };
            calls.into_iter().map(Moment::Call).for_each(&mut each);
            match self.host() {
                Host::Claude => reader.take(line, self.is_agents(), &mut beats),
                Host::Codex => codex::beats::take(line, &mut beats),
            }
            for beat in beats.drain(..) {
                // Codex writes some things twice.
                match beat {
                    Beat::Answer(text) if text != last => {
                        last.clone_from(&text);
                        each(Moment::Said(text));
                    }
                    Beat::Prompt { text, .. } if text != last => {
                        last.clone_from(&text);
                        each(Moment::Asked(text));
                    }
                    Beat::Ran { call, command } if call != last => {
                        last = call;
                        each(Moment::Ran(command));
                    }
                    _ => {}
                }
            }
        })
    }

    /// Whether a hook has added a text with `mark` in it since the last compaction.
    pub fn still_has_added(&self, mark: &str) -> Result<bool> {
        let mut found = false;
        self.lines_back(|_, line| {
            found = mentions(line, mark) && self.added(line).iter().any(|text| text.contains(mark));
            !found && !self.is_compaction(line)
        })?;
        Ok(found)
    }

    pub(crate) fn is_compaction(&self, line: &[u8]) -> bool {
        has!(line, "\"compact") && matches!(self.event(line), Some(Event::Compaction { .. }))
    }

    fn added(&self, line: &[u8]) -> Vec<String> {
        let may_be = has!(line, "\"hook_additional_context\"", "\"role\":\"developer\"");
        let row: Value = may_be.then(|| row(line)).flatten().unwrap_or_default();
        let parts = match self.host() {
            Host::Claude if row["attachment"]["type"] == "hook_additional_context" => {
                &row["attachment"]["content"]
            }
            Host::Codex if row["payload"]["role"] == "developer" => &row["payload"]["content"],
            _ => return Vec::new(),
        };
        let texts = parts
            .as_array()
            .into_iter()
            .flatten()
            .filter_map(|part| part.as_str().or(part["text"].as_str()));
        texts.map(str::to_owned).collect()
    }
}
