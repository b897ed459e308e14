//! A prompt that the gate held back, in the place of the "continue" that sent it.

use std::{io::Read, path::Path};

use octet_common::links;

use super::part::Event;
use crate::record::{Manner, Step};

/// Of a prompt's file.
const MAX_BYTES: u64 = 1 << 20;

/// Without that word beside it, a hook's context is not the user's, however it is worded.
pub fn in_place(events: Vec<Event>) -> Vec<Event> {
    let mut placed = Vec::with_capacity(events.len());
    let mut events = events.into_iter().peekable();
    while let Some(event) = events.next() {
        let is_held = matches!(
            event.step(),
            Some(Step::HeldIn(_) | Step::Prompt { manner: Manner::Held, .. })
        );
        if !is_held {
            placed.push(event);
        } else if placed
            .pop_if(|last| is_continue(last))
            .or_else(|| events.next_if(is_continue))
            .is_some()
        {
            placed.push(match event.step() {
                Some(Step::HeldIn(file)) => Event::Step(Step::said(Manner::Held, text_of(file))),
                _ => event,
            });
        }
    }
    placed
}

fn is_continue(event: &Event) -> bool {
    matches!(
        event.step(),
        Some(Step::Prompt { text, manner: Manner::Prompt | Manner::MidTurn })
            if text.trim().eq_ignore_ascii_case("continue")
    )
}

/// The file is deleted after some days.
fn text_of(file: &Path) -> String {
    let read = || {
        let mut bytes = Vec::new();
        links::open(file).ok()?.take(MAX_BYTES).read_to_end(&mut bytes).ok()?;
        Some(String::from_utf8_lossy(&bytes).into_owned())
    };
    let text = is_named_by_the_gate(file).then(read).flatten();
    text.unwrap_or_else(|| "[A long prompt, whose text is no longer stored]".into())
}

/// `prompts/ID.txt`. The path comes from a transcript, and is not to open any other file.
fn is_named_by_the_gate(file: &Path) -> bool {
    let id = file.file_name().and_then(|name| name.to_str()?.strip_suffix(".txt"));
    id.is_some_and(|id| id.len() == 8 && id.bytes().all(|byte| byte.is_ascii_hexdigit()))
        && file.parent().is_some_and(|folder| folder.ends_with("prompts"))
}
