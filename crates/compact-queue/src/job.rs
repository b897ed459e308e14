//! The work that goes on in a process of its own, after the hook that has started it.

use std::process::{Command, Stdio};

use anyhow::Result;
use octet_common::process;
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
        let mut command = Command::new(std::env::current_exe()?);
        command.arg("--home").arg(session.home.path()).args([
            self.name(),
            "--host",
            session.host.id(),
        ]);
        command.args(["--session", session.id.as_str(), "--transcript"]).args(&session.transcript);
        process::detach(command.stdout(Stdio::null()).stderr(Stdio::null()))
    }
}
