//! The work that goes on in a process of its own, after the hook that has started it.

use anyhow::Result;
use octet_session::Session;

#[derive(Clone, Copy)]
pub enum Job {
    Deliver,
    Relay,
    Notify,
    Watch,
}

impl Job {
    /// Its hidden command.
    pub const fn name(self) -> &'static str {
        match self {
            Job::Deliver => "deliver",
            Job::Relay => "relay",
            Job::Notify => "notify",
            Job::Watch => "watch",
        }
    }

    pub fn detach(self, session: &Session) -> Result<()> {
        session.detach(self.name())
    }
}
