//! The everyday jobs of the eight binaries, which `octet` passes on to them.

use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use octet_common::Home;
use serde::de::DeserializeOwned;

use crate::binaries;

pub const REPORTER: &str = "usage-checkup";

/// A binary, and all its arguments.
pub struct Job {
    pub binary: &'static str,
    pub arguments: Vec<String>,
}

/// Returns the binary's exit code.
pub fn run(home: &Home, Job { binary, arguments }: &Job) -> Result<u8> {
    let status = command(home, binary)?.args(arguments).status();
    let status = status.with_context(|| format!("cannot start {binary}"))?;
    Ok(status.code().and_then(|code| code.try_into().ok()).unwrap_or(1))
}

/// What `usage-checkup` prints as JSON for these arguments.
pub fn report<T: DeserializeOwned>(home: &Home, arguments: &[&str]) -> Result<T> {
    let mut reporter = command(home, REPORTER)?;
    reporter.args(arguments).arg("--json").stdin(Stdio::null()).stderr(Stdio::inherit());
    let output = reporter.output().with_context(|| format!("cannot start {REPORTER}"))?;
    ensure!(output.status.success(), "{REPORTER} could not read your history");
    Ok(serde_json::from_slice(&output.stdout)?)
}

fn command(home: &Home, binary: &str) -> Result<Command> {
    let program = binaries::path(&binaries::this_program()?.with_file_name(""), binary);
    ensure!(program.is_file(), "this needs {binary} beside octet; install it too");
    let mut command = Command::new(program);
    command.arg("--home").arg(home.path());
    Ok(command)
}
