//! Whether an earlier tool result is still in an agent's context.

/// The lines that the model was given for a Read, each after its number.
pub type Delivered = Vec<(u64, String)>;

/// An earlier Read, and the Read that is running now.
#[derive(Debug)]
pub struct Question<'a> {
    pub file_path: &'a str,
    pub earlier_call: &'a str,
    pub present_call: &'a str,
    /// The present prompt's id.
    pub turn: Option<&'a str>,
    /// Whether the log is a subagent's own.
    pub agent: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Presence {
    /// In context, and the agent has not written to the file since.
    Certain,
    Doubtful,
    /// The host has not yet written anything of the present turn.
    TooEarly,
}
