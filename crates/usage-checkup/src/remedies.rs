//! What to do about each cause of spend.

use crate::causes::{Cause, Changed};

pub fn of_cause(cause: Cause) -> &'static str {
    match cause {
        Cause::Overhead => {
            "Switch off the skills and servers that you never use: usage-checkup overhead"
        }
        Cause::Conversation => "Compact earlier, or start a new session for each task: octet tune",
        Cause::ToolOutput => "Cap long results and compact earlier: octet tune",
        Cause::ColdResumes => {
            "Save a note before a break (/oct-nap), or start clean when Octet asks"
        }
        Cause::ModelSwitches => {
            "Switch models in a new session, or ask the other one with /oct-consult"
        }
        Cause::OtherMisses => "Change tools, effort and settings between sessions, not within one",
        Cause::Compactions => "Start a new session for each task, so that fewer are needed",
        Cause::Subagents => "Start fewer of them, or give them a cheaper model",
        Cause::Output => "Lower the effort, or use a cheaper model for routine work",
        Cause::KeepWarm => "Check that it pays: usage-checkup savings",
    }
}

pub fn of_miss(changed: Changed) -> &'static str {
    match changed {
        Changed::SystemPrompt => "Change the output style and settings between sessions",
        Changed::Tools => "Connect MCP servers and plugins before a session starts",
        Changed::Messages => "Rewind and edit history less in a large context",
        Changed::HostVersion => "After an update, start from a note instead of resuming",
        Changed::Effort => "Choose the effort at the start of a session",
        Changed::Speed => "Choose fast mode at the start of a session",
        Changed::Start => {
            "Keep tools and settings steady. The provider may also drop a cache early"
        }
        Changed::Instructions => "Edit CLAUDE.md, AGENTS.md and skills between sessions",
    }
}
