//! The everyday jobs of the eight binaries, which `octet` passes on to them.

use std::process::Command;

use anyhow::{Context, Result, ensure};
use octet_common::Home;

use crate::binaries;

pub const REPORTER: &str = "usage-checkup";

/// A binary, and all its arguments.
pub struct Job {
    pub binary: &'static str,
    pub arguments: Vec<String>,
}

/// Returns the binary's exit code.
pub fn run(home: &Home, Job { binary, arguments }: &Job) -> Result<u8> {
    let program = binaries::path(&binaries::this_program()?.with_file_name(""), binary);
    ensure!(program.is_file(), "this needs {binary} beside octet; install it too");
    let status = Command::new(program).arg("--home").arg(home.path()).args(arguments).status();
    let status = status.with_context(|| format!("cannot start {binary}"))?;
    Ok(status.code().and_then(|code| code.try_into().ok()).unwrap_or(1))
}
