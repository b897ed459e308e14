//! A log in order: what hooks added, what was asked, said and run, and each call.

use anyhow::Result;

use super::meter::Meter;
use crate::{
    log::Transcript,
    record::{Kinds, Record, Response, Step},
};

const KINDS: Kinds = Meter::KINDS.and(Kinds::STEPS).and(Kinds::ADDED);

pub enum Event {
    Added(String),
    Asked(String),
    Said(String),
    /// A response may come several times, once for each of its rows.
    Call(Response),
    Ran(String),
    Compaction,
}

impl Transcript {
    pub fn timeline(&self, mut each: impl FnMut(Event)) -> Result<()> {
        self.follow_until(&mut self.cursor(0), self.length(), KINDS, |record| match record {
            Record::Added(text) => each(Event::Added(text)),
            Record::Step(Step::Prompt { text, .. }) => each(Event::Asked(text)),
            Record::Step(Step::Answer(text)) => each(Event::Said(text)),
            Record::Step(Step::Ran { command, .. }) => each(Event::Ran(command)),
            Record::Response(response) => each(Event::Call(response)),
            Record::Compaction(_) => each(Event::Compaction),
            _ => {}
        })
    }
}
