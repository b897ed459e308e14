//! The start and end that all binaries share.

use std::{
    io::{self, ErrorKind, Write},
    str::FromStr,
};

use anyhow::{Context, Result, anyhow};
use lexopt::{Parser, ValueExt};

use crate::{Home, hook, text::printable};

pub const SUCCESS: u8 = 0;

pub struct Program {
    pub name: &'static str,
    pub help: &'static str,
    /// The exit code of an error. Never 2: a host takes that from a hook as an order to block.
    pub failure: u8,
    /// What `on-event` does, if the program is a hook.
    pub hook: Option<hook::Handler>,
    /// Every other command.
    pub run: fn(Home, Parser) -> Result<u8>,
}

/// Runs a program: `on-event`, `--help` and `--version` here, and all else in `program.run`.
pub fn main(program: &Program) -> u8 {
    let args: Vec<_> = std::env::args_os().skip(1).collect();
    let asks = |names: [&str; 2]| {
        args.iter().take_while(|arg| *arg != "--").any(|arg| names.iter().any(|name| arg == name))
    };
    let done = |()| SUCCESS;
    let result = match (&program.hook, args.first()) {
        _ if asks(["--help", "-h"]) => print(program.help).map(done),
        _ if asks(["--version", "-V"]) => {
            print(&format!("{} {}", program.name, env!("CARGO_PKG_VERSION"))).map(done)
        }
        (Some(handler), Some(first)) if first == "on-event" => {
            hook::serve(program.name, handler, Parser::from_args(&args[1..]));
            Ok(SUCCESS)
        }
        // Only in first place, so that a rule which allows one subcommand also fixes the home.
        (_, Some(first)) if first == "--home" && args.len() > 1 => {
            (program.run)(Home::at(&args[1]), Parser::from_args(&args[2..]))
        }
        _ => Home::find().and_then(|home| (program.run)(home, Parser::from_args(args))),
    };
    result.unwrap_or_else(|error| {
        let kind = error.chain().find_map(|cause| cause.downcast_ref().map(io::Error::kind));
        if kind == Some(ErrorKind::BrokenPipe) {
            return SUCCESS;
        }
        let name = program.name;
        let hint = if error.is::<lexopt::Error>() || error.is::<Usage>() {
            format!("; see {name} --help")
        } else {
            String::new()
        };
        note(&format!("{name}: {error:#}{hint}"));
        program.failure
    })
}

/// Prints data, ending in one newline. Unlike `println!`, it returns a closed pipe as an error.
pub fn print(text: &str) -> Result<()> {
    Ok(writeln!(io::stdout(), "{}", text.trim_end_matches('\n'))?)
}

pub fn print_json(value: &impl serde::Serialize) -> Result<()> {
    print(&serde_json::to_string(value)?)
}

/// Tells the user something on standard error, without any control characters it may quote.
pub fn note(message: &str) {
    for line in message.lines() {
        let _ = writeln!(io::stderr(), "{}", printable(line));
    }
}

/// Says what is about to be paid for, and fails unless the user agrees or has done so.
pub fn confirm(message: &str, has_agreed: bool) -> Result<()> {
    note(message);
    if !has_agreed {
        note("Go on? [y/N]");
        let answer = io::stdin().lines().next().transpose()?.unwrap_or_default();
        anyhow::ensure!(
            ["y", "yes"].contains(&answer.trim().to_lowercase().as_str()),
            "nothing was run"
        );
    }
    Ok(())
}

/// The value of the option just read, checked; an error names the option and the value.
pub fn value<T: FromStr<Err: Into<anyhow::Error>>>(args: &mut Parser, option: &str) -> Result<T> {
    parse(option, &args.value()?.string()?)
}

/// Checks a value; an error names `option` and the value.
pub fn parse<T: FromStr<Err: Into<anyhow::Error>>>(option: &str, text: &str) -> Result<T> {
    text.parse().map_err(Into::into).with_context(|| format!("{option} {text:?}"))
}

/// An error in how the program was called; [`main`] adds a pointer to `--help`.
pub fn usage(message: impl Into<String>) -> anyhow::Error {
    anyhow!(Usage(message.into()))
}

#[derive(Debug)]
struct Usage(String);

impl std::fmt::Display for Usage {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str(&self.0)
    }
}
