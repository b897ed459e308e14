//! `cargo xtask install` and `uninstall`: build `octet`, then leave the work to it.

#[path = "../../install/src/flags.rs"]
pub mod flags;

use std::process::Command;

use anyhow::Result;
use octet_cli::Arguments;

use crate::build;

pub fn install(_: &Arguments) -> Result<()> {
    build::hand_over(Command::new(build::release()?.join("octet")))
}

/// Uninstalling copies no binary, so the quicker build will do.
pub fn uninstall(_: &Arguments) -> Result<()> {
    build::hand_over(build::cargo_run("octet")?)
}
