//! A stretch of a log as events.

use std::{collections::HashMap, ops::Range};

use anyhow::Result;

use crate::{
    json,
    log::Transcript,
    record::{Kinds, Manner, Record, Step},
};

const KINDS: Kinds = Kinds::STEPS.and(Kinds::TITLES);
/// Read before a part of a log, for the calls and the queue that its first rows refer to.
const RUN_UP: u64 = 1 << 20;
/// An older event says next to nothing about the present work, and neither does the rest of a longer one.
const LATEST_EVENTS: usize = 400;
const BYTES_OF_EACH: usize = 20_000;

pub enum Event {
    Step(Step),
    /// A tool's input or its output, still as JSON.
    Input(Vec<u8>),
    Output(Vec<u8>),
}

/// Something that was said, run or returned. It is untrusted, and not masked.
#[derive(Clone, Debug)]
pub struct Activity {
    pub text: String,
    pub is_output: bool,
}

#[derive(Default)]
pub struct Part {
    pub events: Vec<Event>,
    /// The output of each call that failed.
    pub failures: HashMap<String, String>,
    pub branch: Option<String>,
    pub name: Option<String>,
    /// `None` if the model neither worked nor was refused in it.
    pub ends_on_limit: Option<bool>,
}

impl Event {
    pub fn step(&self) -> Option<&Step> {
        match self {
            Event::Step(step) => Some(step),
            Event::Input(_) | Event::Output(_) => None,
        }
    }

    fn is_the_answer(&self, text: &str) -> bool {
        matches!(self, Event::Step(Step::Answer(answer)) if answer.trim() == text)
    }
}

impl Part {
    /// Of the lines that start within `bytes`, with tool traffic from `recent` on. Much of a log is read in halves, side by side.
    pub fn read_in_halves(log: &Transcript, bytes: Range<u64>, recent: u64) -> Result<Part> {
        if bytes.end - bytes.start < 4 * RUN_UP {
            return Part::read(log, bytes, recent);
        }
        let (middle, twin) = (bytes.start.midpoint(bytes.end), log.reopen()?);
        std::thread::scope(|scope| {
            let second = scope.spawn(|| Part::read(&twin, middle..bytes.end, recent));
            let mut part = Part::read(log, bytes.start..middle, recent)?;
            part.append(second.join().expect("a panic ends the program")?);
            Ok(part)
        })
    }

    fn read(log: &Transcript, bytes: Range<u64>, recent: u64) -> Result<Part> {
        let mut cursor = log.cursor(bytes.start.saturating_sub(RUN_UP));
        let mut part = Part::default();
        log.follow_until(&mut cursor, bytes.start, Kinds::STEPS, |_| {})?;
        log.follow_until(&mut cursor, bytes.end.min(recent), KINDS, |record| part.take(record))?;
        // A last row without its newline has been passed on, but has not moved the cursor.
        if cursor.offset() >= recent {
            let with_traffic = KINDS.and(Kinds::TRAFFIC);
            log.follow_until(&mut cursor, bytes.end, with_traffic, |record| part.take(record))?;
        }
        Ok(part)
    }

    fn take(&mut self, record: Record) {
        match record {
            Record::Step(Step::Failed { call, output }) => drop(self.failures.insert(call, output)),
            Record::Step(Step::NotTyped(text)) => {
                let step = Step::said(Manner::MidTurn, text);
                let position = self.events.iter().rposition(|event| event.step() == Some(&step));
                position.map(|position| self.events.remove(position));
            }
            Record::Step(step) => {
                if matches!(step, Step::Answer(_) | Step::Ran { .. } | Step::Changed { .. }) {
                    self.ends_on_limit = Some(false);
                }
                if let Step::Summary(summary) = &step {
                    // When Codex compacts locally, it logs the summary as an answer first.
                    self.events.pop_if(|last| last.is_the_answer(summary));
                }
                self.events.push(Event::Step(step));
            }
            Record::ToolCall { input, .. } => self.events.push(Event::Input(input.to_vec())),
            Record::ToolResult { content, .. } => self.events.push(Event::Output(content.to_vec())),
            Record::Place(place)
                if place.branch.is_some() && place.branch != self.branch.as_deref() =>
            {
                self.branch = place.branch.map(str::to_owned);
            }
            Record::Title { text, by_user: true } => self.name = Some(text),
            Record::LimitHit { .. } => self.ends_on_limit = Some(true),
            _ => {}
        }
    }

    pub fn append(&mut self, later: Part) {
        self.events.extend(later.events);
        self.failures.extend(later.failures);
        self.branch = later.branch.or(self.branch.take());
        self.name = later.name.or(self.name.take());
        self.ends_on_limit = later.ends_on_limit.or(self.ends_on_limit);
    }
}

/// The latest, oldest first.
pub fn activity(events: &[Event]) -> Vec<Activity> {
    let of = |event: &Event| {
        let mut text = match event {
            Event::Step(Step::Prompt { text, .. } | Step::Answer(text)) => text.clone(),
            Event::Input(json) => json::plain_input(json),
            Event::Output(json) => json::plain(json),
            Event::Step(_) => return None,
        };
        text.truncate(octet_common::text::head(&text, BYTES_OF_EACH).len());
        Some(Activity { text, is_output: matches!(event, Event::Output(_)) })
    };
    let mut latest = Vec::from_iter(events.iter().rev().filter_map(of).take(LATEST_EVENTS));
    latest.reverse();
    latest
}
