//! The other programs that a binary may start.

use std::{
    path::PathBuf,
    process::{Command, Stdio},
};

use anyhow::{Context, Result};

pub fn search_path() -> Vec<PathBuf> {
    std::env::split_paths(&std::env::var_os("PATH").unwrap_or_default()).collect()
}

/// Where a shell would find a program.
pub fn on_path(name: &str) -> Option<PathBuf> {
    // On Windows, npm installs a command as a .cmd file.
    let endings: &[&str] = if cfg!(windows) { &["exe", "cmd"] } else { &[""] };
    let within = |folder: &PathBuf| {
        endings.iter().map(|it| folder.join(name).with_extension(it)).find(|file| file.is_file())
    };
    search_path().iter().find_map(within)
}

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
