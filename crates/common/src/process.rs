//! The other programs that a binary may start.

use std::process::{Command, Stdio};

use anyhow::{Context, Result};

/// A script of the user's, in the system's shell.
pub fn shell(script: &str) -> Command {
    let (shell, flags): (_, &[_]) =
        if cfg!(windows) { ("powershell", &["-NoProfile", "-Command"]) } else { ("sh", &["-c"]) };
    let mut command = Command::new(shell);
    command.args(flags).arg(script);
    command
}

/// Starts a command that the host does not wait for. Its output must already go elsewhere.
pub fn detach(command: &mut Command) -> Result<()> {
    // Its own group, or a host that ends the hook's group would end it too.
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(command, 0);
    let child = command.stdin(Stdio::null()).spawn();
    child.map(drop).with_context(|| format!("cannot start {:?}", command.get_program()))
}
