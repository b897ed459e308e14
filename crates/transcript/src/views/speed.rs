//! The service tier that a session is set to, where its log says so only when that changes.

use anyhow::Result;
use octet_pricing::Speed;
use serde::{Deserialize, Serialize};

use crate::{
    io::Search,
    log::Transcript,
    record::{Kinds, Record},
};

/// The tier at some place in a log. It can be saved, to go on later.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct SetSpeed {
    pub speed: Speed,
    offset: u64,
}

impl SetSpeed {
    /// Takes in the changes up to `end`.
    pub fn read_on(mut self, log: &Transcript, end: u64) -> Result<SetSpeed> {
        let Some(word) = crate::format(log.host()).speed_word() else { return Ok(self) };
        if self.offset > log.length() {
            self = SetSpeed::default();
        }
        while self.offset < end {
            let line = match log.search(self.offset, word)? {
                Search::Found(line) if line < end => line,
                Search::Found(offset) | Search::Missing(offset) => {
                    return Ok(SetSpeed { offset, ..self });
                }
            };
            let mut cursor = log.cursor(line);
            log.follow_until(&mut cursor, line + 1, Kinds::RESPONSES, |record| {
                if let Record::Speed(speed) = record {
                    self.speed = speed;
                }
            })?;
            self.offset = cursor.offset();
            // The row is still being written.
            if self.offset == line {
                break;
            }
        }
        Ok(self)
    }
}
