//! The one place where git is started.

use std::{
    path::Path,
    process::{Command, Stdio},
};

/// What git prints, if it is there and succeeds.
pub fn git(folder: &Path, args: &[&str]) -> Option<String> {
    let mut git = Command::new("git");
    // A repository's own settings could otherwise name a program to run.
    git.args(["-c", "log.showSignature=false", "-c", "core.fsmonitor=false"]).args(args);
    let output = git.current_dir(folder).stdin(Stdio::null()).output().ok()?;
    output.status.success().then(|| String::from_utf8_lossy(&output.stdout).trim_end().to_owned())
}
