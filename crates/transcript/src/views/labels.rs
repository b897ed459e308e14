//! What lets a person recognise a bill's figures: the session's title, what its largest results were
//! of, and what changed between two requests. The texts are untrusted, and not masked here.

use std::{cmp::Reverse, mem::take, ops::Not};

use foldhash::HashMap;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use crate::{
    record::{Manner, Payer, Record, Response, Step},
    subject,
};

/// So many of a log's results are named, and none that is smaller.
const MAX_RESULTS: usize = 40;
const MIN_RESULT_BYTES: usize = 2000;
/// A file or command that does not end within so many bytes of a tool's input is not named.
const INPUT_BYTES: usize = 1000;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Labels {
    /// The user's own, else the host's, else the first prompt.
    pub title: Option<String>,
    pub subjects: Vec<Subject>,
    /// Each with the key of the first response after it.
    pub changes: Vec<(u64, Change)>,
    /// A program has sent prompts of this session.
    #[serde(skip_serializing_if = "Not::not")]
    pub is_headless: bool,
}

/// The file or the command that a result came from.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Subject {
    /// The key of the first response after the result, and the result's position among that one's.
    pub response: u64,
    pub position: usize,
    pub text: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Change {
    HostVersion,
    Effort,
}

/// The later beats the earlier.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum TitleSource {
    Prompt,
    Host,
    User,
}

struct LargeResult {
    response: u64,
    position: usize,
    bytes: usize,
    input: Vec<u8>,
}

/// Labels in the making.
#[derive(Default)]
pub(super) struct Fold {
    title: Option<(TitleSource, String)>,
    /// The inputs of the calls whose results are awaited, by a hash of the call's id.
    inputs: HashMap<u64, Vec<u8>>,
    /// How many results have come since the last response, and the large ones among them.
    results_since: usize,
    large_since: Vec<LargeResult>,
    largest: Vec<LargeResult>,
    host_version: String,
    effort: String,
    change_since: Option<Change>,
    changes: Vec<(u64, Change)>,
    last_response: u64,
    is_headless: bool,
}

impl Fold {
    pub fn has_title(&self) -> bool {
        self.title.is_some()
    }

    pub fn take(&mut self, record: &Record) {
        match record {
            Record::Step(Step::Prompt { text, manner })
                if self.title.is_none()
                    && !matches!(manner, Manner::Choice { .. } | Manner::Refusal) =>
            {
                self.name(TitleSource::Prompt, text)
            }
            Record::Title { text, by_user: true } => self.name(TitleSource::User, text),
            Record::Title { text, .. } => self.name(TitleSource::Host, text),
            Record::ToolCall { id, input, .. } => {
                let start = &input[..input.len().min(INPUT_BYTES)];
                self.inputs.insert(xxh3_64(id.as_bytes()), start.to_vec());
            }
            Record::ToolResult { call, content } => self.result(call, content.len()),
            Record::Setup { host_version, effort } => {
                if has_changed(&mut self.effort, *effort) {
                    self.change_since = Some(Change::Effort);
                }
                if has_changed(&mut self.host_version, *host_version) {
                    self.change_since = Some(Change::HostVersion);
                }
            }
            Record::Headless => self.is_headless = true,
            Record::Response(response) => self.response(response),
            Record::Compaction(_) => {
                self.results_since = 0;
                self.large_since.clear();
            }
            _ => {}
        }
    }

    fn name(&mut self, source: TitleSource, text: &str) {
        if self.title.as_ref().is_none_or(|(known, _)| *known <= source) {
            self.title = Some((source, text.to_owned()));
        }
    }

    fn result(&mut self, call: &str, bytes: usize) {
        let input = self.inputs.remove(&xxh3_64(call.as_bytes()));
        if let Some(input) = input.filter(|_| bytes >= MIN_RESULT_BYTES) {
            let position = self.results_since;
            self.large_since.push(LargeResult { response: 0, position, bytes, input });
        }
        self.results_since += 1;
    }

    fn response(&mut self, response: &Response) {
        if response.payer != Payer::Main || response.key == self.last_response {
            return;
        }
        self.last_response = response.key;
        self.results_since = 0;
        self.changes.extend(self.change_since.take().map(|change| (response.key, change)));
        for result in take(&mut self.large_since) {
            self.largest.push(LargeResult { response: response.key, ..result });
        }
        if self.largest.len() > 2 * MAX_RESULTS {
            self.keep_largest();
        }
    }

    fn keep_largest(&mut self) {
        self.largest.sort_by_key(|result| Reverse(result.bytes));
        self.largest.truncate(MAX_RESULTS);
    }

    pub fn finish(mut self) -> Labels {
        self.keep_largest();
        let subject = |LargeResult { response, position, input, .. }| {
            Some(Subject { response, position, text: subject::of(&input)? })
        };
        Labels {
            title: self.title.map(|(_, text)| text),
            subjects: self.largest.into_iter().filter_map(subject).collect(),
            changes: self.changes,
            is_headless: self.is_headless,
        }
    }
}

/// Remembers the new value. The first is no change.
fn has_changed(known: &mut String, new: Option<&str>) -> bool {
    let Some(new) = new.filter(|new| new != known) else { return false };
    !std::mem::replace(known, new.to_owned()).is_empty()
}
