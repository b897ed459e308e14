//! Which prompts no person typed.

/// How the hosts start what they, or other agents, send in the user's place.
const MACHINE_TAGS: [&str; 6] = [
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
