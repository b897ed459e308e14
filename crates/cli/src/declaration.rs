//! A program's commands as constant data, which costs nothing until it is read.

use anyhow::Result;
use octet_common::Home;
use serde::Serialize;

use super::{
    Arguments,
    flag::{Access, Flag},
};

/// One binary. `T` is its typed command: what a command line has asked it to do.
#[derive(Serialize)]
#[serde(bound = "")]
pub struct Program<T: 'static> {
    pub name: &'static str,
    /// The paragraph that opens the help.
    pub about: &'static str,
    pub commands: &'static [Command<T>],
    /// What the help says below the options, such as the exit codes.
    pub notes: &'static str,
    /// Command lines, which the tests run in this order.
    pub examples: &'static [&'static str],
    /// The exit code of an error. Never 2: a host takes that from a hook as an order to block.
    pub failure: u8,
    /// What `on-event` does, if the program is a hook.
    #[serde(skip)]
    pub hook: Option<&'static dyn Hook>,
    #[serde(skip)]
    pub run: fn(Home, T) -> Result<u8>,
}

/// What a program does when a host starts it as `PROGRAM on-event`.
pub trait Hook {
    fn flags(&self) -> &'static [&'static [Flag]];

    /// It cannot fail: a hook fails open, also when its own flags are wrong.
    fn serve(&self, binary: &'static str, home: Option<Home>, arguments: Result<Arguments>);

    /// Whether a host has started it without the arguments that it was registered with.
    fn is_started_bare(&self) -> bool;
}

#[derive(Serialize)]
#[serde(bound = "")]
pub struct Command<T> {
    /// One word, two (`config set`), a flag (`--sessions`), or none for a default without a name.
    pub name: &'static str,
    pub(super) help: &'static str,
    /// In groups, so that commands can share some.
    pub(super) flags: &'static [&'static [Flag]],
    pub(super) operands: Operands,
    pub(super) is_preapproved: bool,
    pub(super) is_default: bool,
    pub(super) is_hidden: bool,
    pub(super) reads_input: bool,
    #[serde(skip)]
    pub(super) read: fn(&Arguments) -> Result<T>,
}

/// The words that follow a command.
#[derive(Serialize)]
pub(super) struct Operands {
    /// As the help shows them, which also says how many there are: `KEY VALUE`, `[FILE]`, `ID...`.
    pub usage: &'static str,
    pub choices: &'static [&'static str],
    pub access: Access,
    pub last_is_verbatim: bool,
    /// They are all that follows the command, flags included.
    pub are_passed_on: bool,
}

impl<T> Command<T> {
    /// `read` turns the checked arguments into the program's typed command.
    pub const fn new(
        name: &'static str,
        help: &'static str,
        read: fn(&Arguments) -> Result<T>,
    ) -> Self {
        Command {
            name,
            help,
            flags: &[],
            operands: Operands {
                usage: "",
                choices: &[],
                access: Access::Undecided,
                last_is_verbatim: false,
                are_passed_on: false,
            },
            is_preapproved: false,
            is_default: false,
            is_hidden: false,
            reads_input: false,
            read,
        }
    }

    pub const fn flags(self, flags: &'static [&'static [Flag]]) -> Self {
        Command { flags, ..self }
    }

    /// Takes them as the help shows them: brackets if one is optional, dots if it may be repeated.
    pub const fn operands(mut self, usage: &'static str) -> Self {
        self.operands.usage = usage;
        self
    }

    /// Operands that name no file, folder or program, so that a model may give them unasked.
    pub const fn harmless_operands(mut self, usage: &'static str) -> Self {
        self.operands.access = Access::Harmless;
        self.operands(usage)
    }

    /// What the help and the completions offer for the first operand.
    pub const fn choices(mut self, choices: &'static [&'static str]) -> Self {
        self.operands.choices = choices;
        self
    }

    /// Takes the last operand as it is, even if it starts with a dash.
    pub const fn last_is_verbatim(mut self) -> Self {
        self.operands.last_is_verbatim = true;
        self
    }

    /// Takes all that follows the command as it is, for another program to read.
    pub const fn passes_on(mut self) -> Self {
        self.operands.are_passed_on = true;
        self.operands("[...]")
    }

    /// An allow rule, of this release or an earlier one, lets a model run it with any arguments. So
    /// each of its flags has to be [`Flag::harmless`] or [`Flag::needs_approval`].
    pub const fn preapproved(self) -> Self {
        Command { is_preapproved: true, ..self }
    }

    /// Runs when no command is named.
    pub const fn by_default(self) -> Self {
        Command { is_default: true, ..self }
    }

    /// Only Octet's own parts call it, so the help and the completions leave it out.
    pub const fn hidden(self) -> Self {
        Command { is_hidden: true, ..self }
    }

    /// A default command that needs standard input, and so has to know a hook event by itself.
    pub const fn reads_input(self) -> Self {
        Command { reads_input: true, ..self }
    }

    pub(super) fn all_flags(&self) -> impl Iterator<Item = &'static Flag> + use<T> {
        self.flags.iter().copied().flatten()
    }

    pub(super) fn flag(&self, name: &str) -> Option<&'static Flag> {
        self.all_flags().find(|flag| flag.name == name)
    }
}

impl Operands {
    pub fn least(&self) -> usize {
        self.usage.split_whitespace().filter(|word| !word.starts_with('[')).count()
    }

    pub fn most(&self) -> usize {
        if self.usage.contains("...") { usize::MAX } else { self.usage.split_whitespace().count() }
    }
}
