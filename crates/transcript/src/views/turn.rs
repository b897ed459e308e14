//! How far the newest turn has got, for a hook that runs in the middle of it.

use anyhow::Result;

use crate::{
    log::Transcript,
    record::{Kinds, Record, Step, Turn},
};

#[derive(Debug, Default)]
pub struct TurnSoFar {
    /// The host says that the user has set it off, as it does not of a headless or scheduled one.
    pub is_the_users: bool,
    pub has_response: bool,
    /// The tool of each call, the latest first.
    pub tools: Vec<String>,
    pub latest_message: Option<Message>,
}

/// What the user has typed, and the offset of its row.
#[derive(Debug)]
pub struct Message {
    pub offset: u64,
    pub text: String,
}

impl Transcript {
    pub fn turn_so_far(&self) -> Result<TurnSoFar> {
        let wanted = Kinds::TURNS.and(Kinds::RESPONSES).and(Kinds::TRAFFIC).and(Kinds::STEPS);
        let mut turn = TurnSoFar::default();
        self.find_last(wanted, |offset, record| {
            match record {
                Record::Turn(Turn::Started { .. }) => return Some(()),
                Record::Turn(Turn::Triggered { by_user }) => turn.is_the_users = by_user,
                Record::Response(_) => turn.has_response = true,
                Record::ToolCall { tool, .. } => turn.tools.push(tool.to_owned()),
                Record::Step(Step::Prompt { text, manner }) if manner.is_a_message() => {
                    turn.latest_message.get_or_insert(Message { offset, text });
                }
                _ => {}
            }
            None
        })?;
        Ok(turn)
    }
}
