//! From a process's arguments to its exit code.

use std::{
    ffi::OsString,
    io::{self, ErrorKind},
};

use anyhow::{Result, bail};
use octet_common::Home;

use crate::{
    approval,
    declaration::{Command, Hook, Program},
    error::Usage,
    output::{note, print, print_json},
    parser::{self, Parsed},
};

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
        match (self.hook, args) {
            (Some(hook), [first, rest @ ..]) if first == "on-event" => {
                self.on_event(hook, home, rest);
                return Ok(SUCCESS);
            }
            (Some(hook), []) if !self.default_reads_input() && hook.is_started_bare() => {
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

    fn on_event(&self, hook: &dyn Hook, home: Option<Home>, args: &[OsString]) {
        let command = Command::new("", "", |_| Ok(())).by_default().flags(hook.flags());
        match parser::parse(&[command], args) {
            Ok(Parsed::Run(_, arguments)) => {
                let home = arguments.path("home").map(Home::at).or(home);
                hook.serve(self.name, home, Ok(arguments));
            }
            Ok(Parsed::Help(_)) => drop(print(&self.help(None))),
            Ok(Parsed::Version) => drop(print(&self.version())),
            Err(error) => {
                // The fault belongs in the log of the home that the hook was registered for.
                let named = args.iter().skip_while(|arg| *arg != "--home").nth(1);
                hook.serve(self.name, named.map(Home::at).or(home), Err(error));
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
