//! Which prompts no person typed.

/// The name of the tag around a handoff that has taken the place of a conversation.
pub const HANDOFF_TAG: &str = "octet-handoff";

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
