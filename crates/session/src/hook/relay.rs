//! One hook that stands in for several binaries.
//!
//! On a host that has no event for a slash command, each owner would have to be started for every prompt.
//! So the installer registers one of them with `--also`, and that one passes a command to its owner.

use std::{
    env::{self, consts::EXE_SUFFIX},
    io::Write,
    process::{Command, Stdio},
};

use anyhow::{Context, Result};
use octet_cli::Arguments;
use octet_common::Home;
use octet_host::{Host, Slash, hook::Event};

/// The owner of the command in this event, if `--also` names it.
pub(super) fn owner(arguments: &Arguments, host: Host, input: &[u8]) -> Option<&'static str> {
    arguments.list("also").next()?;
    let event = Event::parse(input).ok()?;
    let called = event.slash(host).map(|(command, _)| command);
    let owner = called.or_else(|| Slash::meant_by(event.prompt.as_deref()?))?.row().owner;
    arguments.list("also").any(|name| name == owner).then_some(owner)
}

/// The owner writes its reply to the host itself.
pub(super) fn pass_on(owner: &str, home: &Home, host: Host, input: &[u8]) -> Result<()> {
    let mut hook = Command::new(env::current_exe()?.with_file_name(format!("{owner}{EXE_SUFFIX}")));
    hook.args(["on-event", "--host", host.id(), "--home"]).arg(home.path()).stdin(Stdio::piped());
    let mut hook = hook.spawn().with_context(|| format!("cannot start {owner}"))?;
    hook.stdin.take().context("no pipe to the hook")?.write_all(input)?;
    hook.wait()?;
    Ok(())
}
