//! Each text that was said, run or returned in a log, by its place. It is what a search looks through.

use std::ops::Range;

use anyhow::Result;
use octet_common::Timestamp;
use serde::{Deserialize, Serialize};

use crate::{
    json,
    log::Transcript,
    record::{Kinds, Record, Step},
};

const KINDS: Kinds = Kinds::STEPS.and(Kinds::TRAFFIC);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Speaker {
    User,
    Assistant,
    /// What the model gave a tool.
    Command,
    /// What a tool gave back.
    Output,
}

/// Its text is untrusted, and not masked.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Passage {
    pub speaker: Speaker,
    pub text: String,
}

/// The passages of one row.
pub struct Row {
    pub at: Option<Timestamp>,
    pub passages: Vec<Passage>,
}

impl Transcript {
    /// Passes on the passages of each row that starts within `bytes` and passes `sift`, with the row's offset.
    pub fn passages(
        &self,
        bytes: Range<u64>,
        mut sift: impl FnMut(&[u8]) -> bool,
        mut each: impl FnMut(u64, Vec<Passage>),
    ) -> Result<()> {
        self.lines_within(bytes, |offset, line| {
            if sift(line) {
                each(offset, self.passages_in(line));
            }
        })
    }

    /// The row that starts at this offset, if one does.
    pub fn row_at(&self, offset: u64) -> Result<Option<Row>> {
        #[derive(Deserialize)]
        struct Dated {
            timestamp: Timestamp,
        }
        let mut row = None;
        self.lines_within(offset..offset + 1, |_, line| {
            let at = json::row::<Dated>(line).map(|dated| dated.timestamp);
            row = Some(Row { at, passages: self.passages_in(line) });
        })?;
        Ok(row)
    }

    /// A summary is left out: all that it has is there in the original.
    fn passages_in(&self, line: &[u8]) -> Vec<Passage> {
        let mut passages = Vec::new();
        self.decoder(false).decode(line, KINDS, &mut |record| {
            let (speaker, text) = match record {
                Record::Step(Step::Prompt { text, .. }) => (Speaker::User, text),
                Record::Step(Step::Answer(text)) => (Speaker::Assistant, text),
                Record::ToolCall { input, .. } => (Speaker::Command, json::plain_input(input)),
                Record::ToolResult { content, .. } => (Speaker::Output, json::plain(content)),
                _ => return,
            };
            passages.push(Passage { speaker, text });
        });
        passages
    }
}
