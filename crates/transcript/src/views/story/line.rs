//! One thing that the user or the model said.

use crate::record::Manner;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Line {
    /// `None` for the model's.
    pub manner: Option<Manner>,
    pub text: String,
    /// The host itself carries it across a compaction.
    pub is_kept_by_host: bool,
}

impl Line {
    pub fn new(manner: Option<Manner>, text: String) -> Line {
        Line { manner, text, is_kept_by_host: false }
    }

    pub fn by_user(&self) -> bool {
        self.manner.is_some()
    }

    /// It sets the model to work.
    pub fn is_request(&self) -> bool {
        let starts_a_turn =
            matches!(self.manner, Some(Manner::Prompt | Manner::Held | Manner::Goal));
        starts_a_turn && !self.is_aside()
    }

    /// It is for Octet or the host, and not for the model.
    pub(super) fn is_aside(&self) -> bool {
        self.calls_octet() || (self.by_user() && self.text.starts_with("/compact "))
    }

    /// Octet's own commands say nothing about the work.
    pub fn calls_octet(&self) -> bool {
        self.by_user() && is_call_of_octet(&self.text)
    }

    /// The host has it as a message of the user's, and not as a tool's result or a hook's context.
    pub(super) fn is_a_hosts_message(&self) -> bool {
        matches!(self.manner, Some(Manner::Prompt | Manner::MidTurn))
    }
}

pub fn is_call_of_octet(prompt: &str) -> bool {
    prompt.trim_start().strip_prefix(['/', '$']).is_some_and(|name| name.starts_with("oct-"))
}
