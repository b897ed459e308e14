//! Programs that outlive the hook that starts them.

use std::process::{Command, Stdio};

use anyhow::{Context, Result};

/// Starts a command that the host does not wait for. Its output must already go elsewhere.
pub fn detach(command: &mut Command) -> Result<()> {
    // Its own group, or a host that ends the hook's group would end it too.
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(command, 0);
    let child = command.stdin(Stdio::null()).spawn();
    child.map(drop).with_context(|| format!("cannot start {:?}", command.get_program()))
}
