//! The scripted model's part in a recorded session.
//!
//! It makes the recorded calls whatever the host does to its context. What a real model would do on top
//! is played as it was measured in public sessions, which docs/tune.md lists.

use std::collections::VecDeque;

use serde_json::json;

use super::{
    prefix_cache::PrefixCache,
    recording::{RecordedCall, RecordedResult},
};
use crate::{Kind, Request, Sandbox, Step, Usage, fixture::filler};

const SUMMARY: u64 = 5000;
const SUGGESTION: u64 = 10;
/// After a compaction, the next so many calls each bring this much more.
const REREAD_CALLS: u64 = 30;
const REREAD_EACH: u64 = 14_000 / REREAD_CALLS;
const FETCHED_AGAIN: f64 = 0.4;
/// What was cut is fetched in pieces that no cap cuts. A result is split so that no host cuts it untuned.
const SMALL_PIECE: u64 = 3000;
const LARGEST_RESULT: u64 = 7000;

pub struct Player {
    sandbox: Sandbox,
    has_read_tool: bool,
    pub cache: PrefixCache,
    pub calls: VecDeque<RecordedCall>,
    /// Every request, as it was billed.
    pub bill: Vec<(Kind, Usage)>,
    /// The tokens of the results that the last response asked for.
    awaited: Vec<u64>,
    rereads_left: u64,
    /// Grows with each result that was cut. At 1, one is fetched again.
    urge_to_fetch: f64,
    files: u64,
}

impl Player {
    pub fn new(sandbox: &Sandbox, has_read_tool: bool) -> Player {
        Player {
            sandbox: sandbox.clone(),
            has_read_tool,
            cache: PrefixCache::default(),
            calls: VecDeque::new(),
            bill: Vec::new(),
            awaited: Vec::new(),
            rereads_left: 0,
            urge_to_fetch: 0.0,
            files: 0,
        }
    }

    pub fn answer(&mut self, request: &Request) -> Step {
        let (step, output) = match request.kind {
            Kind::Main => {
                let call = self.fetch_what_was_cut(request).unwrap_or_else(|| self.next_call());
                (self.step(&call), call.output)
            }
            Kind::Compaction => {
                self.awaited.clear();
                self.rereads_left = REREAD_CALLS;
                (Step::say(self.text(SUMMARY)), SUMMARY)
            }
            Kind::Suggestion => (Step::say(self.text(SUGGESTION)), SUGGESTION),
            _ => return Step::say(r#"{"title":"Recorded session"}"#).usage(Usage::NONE),
        };
        let usage = self.cache.bill(request, output);
        self.bill.push((request.kind, usage));
        step.usage(usage)
    }

    fn fetch_what_was_cut(&mut self, request: &Request) -> Option<RecordedCall> {
        let awaited = std::mem::take(&mut self.awaited);
        if awaited.iter().all(|tokens| *tokens <= SMALL_PIECE) {
            return None;
        }
        let mut results = Vec::new();
        for (result, tokens) in request.tool_results().iter().rev().zip(awaited.iter().rev()) {
            let missing = tokens.saturating_sub(result.text.len() as u64 / 4);
            if missing > tokens / 20 {
                self.urge_to_fetch += FETCHED_AGAIN;
            }
            if self.urge_to_fetch >= 1.0 {
                self.urge_to_fetch -= 1.0;
                results.extend(pieces(
                    RecordedResult { tokens: missing, is_read: false },
                    SMALL_PIECE,
                ));
            }
        }
        (!results.is_empty()).then_some(RecordedCall { output: 50, results })
    }

    fn next_call(&mut self) -> RecordedCall {
        let mut call =
            self.calls.pop_front().expect("the host makes no more calls than were recorded");
        if self.rereads_left > 0 && !call.results.is_empty() {
            self.rereads_left -= 1;
            call.results.push(RecordedResult { tokens: REREAD_EACH, is_read: false });
        }
        call
    }

    fn step(&mut self, call: &RecordedCall) -> Step {
        let mut step = Step::say(self.text(call.output));
        for result in call.results.iter().flat_map(|result| pieces(*result, LARGEST_RESULT)) {
            let text = self.text(result.tokens);
            let file = self
                .sandbox
                .write(self.sandbox.project().join(format!("{}.txt", self.files)), text);
            self.awaited.push(result.tokens);
            step = step.and(match result.is_read && self.has_read_tool {
                true => Step::tool("Read", json!({"file_path": file})),
                false => Step::shell(format!("cat {}.txt", self.files)),
            });
        }
        step
    }

    /// No two texts are alike.
    pub fn text(&mut self, tokens: u64) -> String {
        self.files += 1;
        filler(self.files, tokens.max(2) as usize * 4)
    }
}

fn pieces(result: RecordedResult, largest: u64) -> impl Iterator<Item = RecordedResult> {
    let count = result.tokens.div_ceil(largest).max(1);
    (0..count).map(move |_| RecordedResult { tokens: result.tokens / count, ..result })
}
