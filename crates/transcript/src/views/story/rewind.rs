//! The events that no rewind has taken back.

use std::collections::HashMap;

use super::part::Event;
use crate::record::{Branch, Manner, Step};

/// The live branch so far. Each number is a position among its events.
#[derive(Default)]
struct Live {
    events: Vec<Event>,
    messages: Vec<usize>,
    by_row: HashMap<String, usize>,
    by_parent: HashMap<String, usize>,
}

pub fn live_branch(events: Vec<Event>) -> Vec<Event> {
    let mut live = Live::default();
    for event in events {
        match event {
            Event::Step(Step::Branch(branch)) => live.branch(branch),
            Event::Step(Step::RolledBack(count)) => live.take_back(count),
            Event::Step(Step::Prompt { manner: Manner::Prompt | Manner::MidTurn, .. }) => {
                live.messages.push(live.events.len());
                live.events.push(event);
            }
            _ => live.events.push(event),
        }
    }
    live.events
}

impl Live {
    fn branch(&mut self, Branch { row, follows, copy_of }: Branch) {
        // To go back to before a copy is to go back to before its original.
        let position = match copy_of {
            Some(original) => self.by_row.get(&original).copied(),
            None => {
                self.go_back(self.by_parent.get(&follows).copied());
                Some(self.events.len())
            }
        };
        if let Some(position) = position {
            self.by_row.insert(row, position);
            self.by_parent.insert(follows, position);
        }
    }

    fn take_back(&mut self, messages: usize) {
        self.go_back(self.messages.get(self.messages.len().saturating_sub(messages)).copied());
    }

    fn go_back(&mut self, position: Option<usize>) {
        let Some(end) = position else { return };
        self.events.truncate(end);
        self.messages.retain(|position| *position < end);
        self.by_row.retain(|_, position| *position <= end);
        self.by_parent.retain(|_, position| *position <= end);
    }
}
