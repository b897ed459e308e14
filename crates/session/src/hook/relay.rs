//! One hook that stands in for several binaries, on a host where each hook costs a shell's start.
//!
//! The installer registers one of them with `--also`. That one starts another only when there is work
//! for it: a slash command of its own in a prompt, or letters in the inbox at the end of a turn.

use std::{
    env::{self, consts::EXE_SUFFIX},
    io::Write,
    process::{Child, Command, Stdio},
};

use anyhow::{Context, Result};
use octet_cli::Arguments;
use octet_common::Home;
use octet_host::{
    Host, Slash,
    hook::{Event, EventName, Reply},
};
use serde::Deserialize;

use crate::{error_log, inbox};

/// An event on its way to other binaries.
pub(super) struct Relay<'a> {
    pub home: &'a Home,
    pub host: Host,
    pub input: &'a [u8],
}

/// Why the hook does not simply answer the event by itself.
pub(super) enum Errand {
    /// The prompt calls a slash command of this binary's.
    Command(&'static str),
    /// The turn has ended, and the inbox has letters.
    Letters,
}

/// All that a hook can answer at the end of a turn.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Told {
    system_message: String,
}

impl Relay<'_> {
    pub fn errand(&self, arguments: &Arguments) -> Option<Errand> {
        arguments.list("also").next()?;
        let event = Event::parse(self.input).ok()?;
        if event.name == EventName::Stop {
            return inbox::folders(self.home).next().map(|_| Errand::Letters);
        }
        let called = event.slash(self.host).map(|(command, _)| command);
        let owner = called.or_else(|| Slash::meant_by(event.prompt.as_deref()?))?.row().owner;
        arguments.list("also").any(|name| name == owner).then_some(Errand::Command(owner))
    }

    /// The owner writes its reply to the host itself.
    pub fn pass_on(&self, owner: &str) -> Result<()> {
        self.start(owner, Stdio::inherit())?.wait()?;
        Ok(())
    }

    /// Runs their hooks side by side, as the host would, and joins what they say into one reply.
    pub fn gather<'b>(&self, binaries: impl Iterator<Item = &'b str>) -> Reply {
        let started = Vec::from_iter(binaries.map(|binary| self.start(binary, Stdio::piped())));
        let mut reply = Reply::default();
        for hook in started {
            match hook.and_then(message_of) {
                Ok(Some(message)) => reply = reply.and_tell(&message),
                Ok(None) => {}
                Err(error) => error_log::note(self.home, &format!("{error:#}")),
            }
        }
        reply
    }

    fn start(&self, binary: &str, output: Stdio) -> Result<Child> {
        let program = env::current_exe()?.with_file_name(format!("{binary}{EXE_SUFFIX}"));
        let mut hook = Command::new(program);
        hook.args(["on-event", "--host", self.host.id(), "--home"]).arg(self.home.path());
        hook.stdin(Stdio::piped()).stdout(output);
        let mut hook = hook.spawn().with_context(|| format!("cannot start {binary}"))?;
        hook.stdin.take().context("no pipe to the hook")?.write_all(self.input)?;
        Ok(hook)
    }
}

fn message_of(hook: Child) -> Result<Option<String>> {
    let answer = hook.wait_with_output()?.stdout;
    if answer.is_empty() {
        return Ok(None);
    }
    Ok(Some(serde_json::from_slice::<Told>(&answer)?.system_message))
}
