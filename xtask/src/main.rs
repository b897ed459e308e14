//! `cargo xtask`: the chores that need a checkout, a module each.
//!
//! [`build`] makes the release binaries that the others install, test or time.

mod bench;
mod build;
mod install;
mod test;
#[cfg(test)]
mod tidy;

use std::process::ExitCode;

use anyhow::{Result, bail};
use lexopt::prelude::*;

const HELP: &str = "\
Usage: cargo xtask COMMAND [OPTIONS]

  install    Build Octet and register its hooks with Claude Code and Codex
  uninstall  Undo that, and keep your notes and settings
  build      Build the release binaries and print their folder
  test       Run the lints and all tests
  bench      Time every hook against an empty program

cargo xtask COMMAND --help lists a command's options.";

fn main() -> ExitCode {
    run(lexopt::Parser::from_env()).unwrap_or_else(|error| {
        eprintln!("xtask: {error:#}");
        ExitCode::FAILURE
    })
}

fn run(mut args: lexopt::Parser) -> Result<ExitCode> {
    let command = match args.next()? {
        Some(Value(command)) => command.string()?,
        None | Some(Short('h') | Long("help")) => "help".to_owned(),
        Some(other) => return Err(other.unexpected().into()),
    };
    match command.as_str() {
        "install" | "uninstall" => return install::run(&command, args),
        "build" => build::run(args)?,
        "test" => test::run(args)?,
        "bench" => bench::run(args)?,
        "help" => println!("{HELP}"),
        _ => bail!("there is no command {command:?}; see cargo xtask --help"),
    }
    Ok(ExitCode::SUCCESS)
}
