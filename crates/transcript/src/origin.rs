//! Which prompts no person typed, and which context of a hook a person did.

use crate::record::{Manner, Step};

/// The name of the tag around a handoff that has taken the place of a conversation.
pub const HANDOFF_TAG: &str = "octet-handoff";

/// Starts the context in which the gate sends a prompt that it has held back.
pub const HELD_LEAD: &str = "By \"continue\" the user means their last prompt, which was held back and is now their request.";
/// Follows that, unless the prompt is too long to send so.
pub const HELD_TEXT: &str = " Here it is:\n\n";
/// Follows it otherwise, before the path of the prompt's file.
pub const HELD_FILE: &str = " It is too long to show here. Read all of it first, in ";

/// How the hosts start what they, or other agents, send in the user's place.
const MACHINE_TAGS: [&str; 7] = [
    "<octet-handoff",
    "<task-notification",
    "<teammate-message",
    "<channel",
    "<tick",
    "<<autonomous-loop",
    "<heartbeat",
];

pub fn is_from_machine(prompt: &str) -> bool {
    MACHINE_TAGS.iter().any(|tag| prompt.trim_start().starts_with(tag))
}

/// The user's prompt, if a hook's context is the gate's.
pub(crate) fn held_in(context: &str) -> Option<Step> {
    let rest = context.strip_prefix(HELD_LEAD)?;
    match rest.strip_prefix(HELD_TEXT) {
        Some(prompt) => Some(Step::said(Manner::Held, prompt)),
        None => Some(Step::HeldIn(rest.strip_prefix(HELD_FILE)?.into())),
    }
}
