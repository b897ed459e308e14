//! `cargo xtask install` and `uninstall`: build `octet-setup`, then leave the work to it.

#[path = "../../install/src/flags.rs"]
pub mod flags;

use std::process::Command;

use anyhow::{Context, Result};
use octet_cli::Arguments;

use crate::build;

pub fn install(_: &Arguments) -> Result<()> {
    hand_over(Command::new(build::release()?.join("octet")))
}

pub fn uninstall(_: &Arguments) -> Result<()> {
    hand_over(debug_setup()?)
}

/// Gives `octet-setup` this command line, and ends as it does.
fn hand_over(mut setup: Command) -> Result<()> {
    let status = setup.args(std::env::args_os().skip(1)).status();
    std::process::exit(status.context("cannot start octet-setup")?.code().unwrap_or(1))
}

/// Uninstalling copies no binary, so the quicker build will do.
fn debug_setup() -> Result<Command> {
    let mut cargo = build::cargo();
    cargo.args(["run", "--quiet", "--locked", "--package", "octet-setup", "--manifest-path"]);
    // --scope project means the folder that the user is in.
    cargo.arg(build::root().join("Cargo.toml")).arg("--").current_dir(std::env::current_dir()?);
    Ok(cargo)
}
