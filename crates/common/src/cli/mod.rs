//! The start and end that all binaries share.
//!
//! A binary declares a [`Program`]: its [`Command`]s, their [`Flag`]s, and which of them a model
//! may use unasked. [`main`] checks a command line against that, has the command turn its
//! [`Arguments`] into the binary's own type, and runs that. `--help` comes from the same declaration,
//! and `--describe` prints it as JSON, for the shell completions and the tests.

mod approval;
mod arguments;
mod declaration;
mod help;
mod parser;

use std::{
    ffi::OsString,
    io::{self, ErrorKind, Write},
    str::FromStr,
};

use anyhow::{Context, Result, anyhow, bail};

use self::parser::Parsed;
pub use self::{
    arguments::Arguments,
    declaration::{Command, Flag, HOST, JSON, Program},
};
use crate::{Home, hook, text::printable};
pub use approval::is_a_hosts_shell;

pub const SUCCESS: u8 = 0;

/// Runs a program on the process's arguments, and returns its exit code.
pub fn main<T>(program: &Program<T>) -> u8 {
    let line: Vec<_> = std::env::args_os().collect();
    program.start(&line).unwrap_or_else(|error| {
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

impl<T> Program<T> {
    fn start(&self, line: &[OsString]) -> Result<u8> {
        // Only in first place, so that a rule which allows one command also fixes the home.
        let (home, args) = match line {
            [_, flag, folder, args @ ..] if flag == "--home" => (Some(Home::at(folder)), args),
            _ => (None, line.get(1..).unwrap_or_default()),
        };
        match (&self.hook, args) {
            (Some(handler), [first, rest @ ..]) if first == "on-event" => {
                self.on_event(handler, home, rest);
                return Ok(SUCCESS);
            }
            (Some(_), []) if !self.default_reads_input() && hook::is_started_bare() => {
                return Ok(SUCCESS);
            }
            (_, [only]) if only == "--describe" => print_json(self)?,
            _ => match parser::parse(self.commands, args)? {
                Parsed::Help(command) => print(&self.help(command))?,
                Parsed::Version => print(&self.version())?,
                Parsed::Run(command, arguments) => {
                    let prefix = &line[..line.len() - args.len()];
                    approval::check(prefix, args, command, &arguments)?;
                    let typed = (command.read)(&arguments)?;
                    return (self.run)(home.map_or_else(Home::find, Ok)?, typed);
                }
            },
        }
        Ok(SUCCESS)
    }

    fn on_event(&self, handler: &hook::Handler, home: Option<Home>, args: &[OsString]) {
        match parser::parse(std::slice::from_ref(&handler.command), args) {
            Ok(Parsed::Run(_, arguments)) => {
                let home = arguments.path("home").map(Home::at).or(home);
                hook::serve(self.name, handler, home, Ok(arguments));
            }
            Ok(Parsed::Help(_)) => drop(print(&self.help(None))),
            Ok(Parsed::Version) => drop(print(&self.version())),
            Err(error) => {
                // The fault belongs in the log of the home that the hook was registered for.
                let named = args.iter().skip_while(|arg| *arg != "--home").nth(1);
                hook::serve(self.name, handler, named.map(Home::at).or(home), Err(error));
            }
        }
    }

    fn default_reads_input(&self) -> bool {
        self.commands.iter().any(|command| command.is_default && command.reads_input)
    }

    fn version(&self) -> String {
        format!("{} {}", self.name, env!("CARGO_PKG_VERSION"))
    }

    /// The typed command for words that the user gave to a skill. Help comes back as the error.
    pub fn read(&self, words: impl IntoIterator<Item = impl Into<OsString>>) -> Result<T> {
        let args: Vec<_> = words.into_iter().map(Into::into).collect();
        match parser::parse(self.commands, &args)? {
            Parsed::Run(command, arguments) => (command.read)(&arguments),
            Parsed::Help(command) => bail!(self.help(command)),
            Parsed::Version => bail!(self.version()),
        }
    }
}

/// Prints data, ending in one newline. Unlike `println!`, it returns a closed pipe as an error.
pub fn print(text: &str) -> Result<()> {
    Ok(writeln!(io::stdout(), "{}", text.trim_end_matches('\n'))?)
}

/// Prints text that quotes a file, with each control character spelled out as in JSON: `\u001b`.
pub fn print_escaped(text: &str) -> Result<()> {
    let mut escaped = String::with_capacity(text.len());
    for c in text.replace("\r\n", "\n").chars() {
        let reorders = matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
        if reorders || (c.is_control() && c != '\n' && c != '\t') {
            escaped += &format!("\\u{:04x}", u32::from(c));
        } else {
            escaped.push(c);
        }
    }
    print(&escaped)
}

/// JSON's own escapes stop at U+001F, and a terminal also obeys U+0080 to U+009F.
pub fn print_json(value: &impl serde::Serialize) -> Result<()> {
    print_escaped(&serde_json::to_string(value)?)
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
