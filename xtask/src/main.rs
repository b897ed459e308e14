//! `cargo xtask`: the chores that need a checkout, a module each.
//!
//! [`build`] makes the release binaries that the others install, test, time or pack.

mod bench;
mod build;
mod demo;
mod dist;
mod eval;
mod install;
mod test;
#[cfg(test)]
mod tidy;

use std::process::ExitCode;

use anyhow::{Result, bail};
use lexopt::prelude::*;

const HELP: &str = "\
Usage: cargo xtask COMMAND [OPTIONS]

  demo       Show Octet on a made-up week, and install nothing
  install    Build Octet and register its hooks with Claude Code and Codex
  uninstall  Undo that, and keep your notes and settings
  build      Build the release binaries and print their folder
  dist       Pack them for a machine without Rust
  test       Run the lints and all tests
  bench      Time every hook against an empty program
  eval       Paid: check the skills on a real model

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
        "build" => without_options(args, build::HELP, build::run)?,
        "demo" => without_options(args, demo::HELP, demo::run)?,
        "dist" => without_options(args, dist::HELP, dist::run)?,
        "test" => test::run(args)?,
        "bench" => bench::run(args)?,
        "eval" => eval::run(args)?,
        "help" => println!("{HELP}"),
        _ => bail!("there is no command {command:?}; see cargo xtask --help"),
    }
    Ok(ExitCode::SUCCESS)
}

fn without_options(mut args: lexopt::Parser, help: &str, run: fn() -> Result<()>) -> Result<()> {
    match args.next()? {
        None => run(),
        Some(Short('h') | Long("help")) => octet_common::cli::print(help),
        Some(other) => Err(other.unexpected().into()),
    }
}
