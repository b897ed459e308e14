//! `cargo xtask install` and `uninstall`: build `octet-setup`, then leave the work to it.

use std::ffi::OsString;
use std::process::{Command, ExitCode};

use anyhow::{Context, Result, ensure};

use crate::build;

const OPTIONS: &str = include_str!("../../install/src/options.txt");

pub fn run(action: &str, mut args: lexopt::Parser) -> Result<ExitCode> {
    let options: Vec<OsString> = args.raw_args()?.collect();
    if options.iter().any(|option| option == "--help" || option == "-h") {
        print!("Usage: cargo xtask {action} [OPTIONS]\n\n{OPTIONS}");
        return Ok(ExitCode::SUCCESS);
    }
    // A typing mistake should not cost a release build.
    for option in &options {
        let option = option.to_string_lossy();
        let name = option.split('=').next().unwrap_or_default();
        let known = !name.starts_with('-') || OPTIONS.split_whitespace().any(|word| word == name);
        ensure!(known, "there is no option {name}; see cargo xtask {action} --help");
    }
    let mut setup = if action == "install" {
        Command::new(build::release()?.join("octet-setup"))
    } else {
        debug_setup()?
    };
    let status = setup.arg(action).args(options).status().context("cannot start octet-setup")?;
    Ok(if status.success() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// Uninstalling copies no binary, so the quicker build will do.
fn debug_setup() -> Result<Command> {
    let mut cargo = build::cargo();
    cargo.args(["run", "--quiet", "--locked", "--package", "octet-setup", "--manifest-path"]);
    // --scope project means the folder that the user is in.
    cargo.arg(build::root().join("Cargo.toml")).arg("--").current_dir(std::env::current_dir()?);
    Ok(cargo)
}
