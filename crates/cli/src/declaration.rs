//! A program's commands and flags as constant data, which costs nothing until it is read.

use anyhow::Result;
use serde::Serialize;

use super::Arguments;
use octet_common::Home;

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

#[derive(Serialize)]
pub struct Flag {
    /// Without its dashes.
    pub(super) name: &'static str,
    pub(super) help: &'static str,
    pub(super) letter: Option<char>,
    /// What the help calls its value. Empty if it takes none.
    pub(super) value: &'static str,
    #[serde(skip)]
    pub(super) takes: Takes,
    pub(super) choices: &'static [&'static str],
    pub(super) is_repeatable: bool,
    pub(super) access: Access,
}

#[derive(Clone, Copy)]
pub(super) enum Takes {
    Nothing,
    Text,
    /// It need not be UTF-8.
    Path,
    /// A value after `=`, or the next word if that fits, or else the default.
    Optional {
        fits: fn(&str) -> bool,
        default: &'static str,
    },
}

/// Whether a model may use a flag, or a command's operands, under an allow rule.
#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Access {
    /// Counts as `NeedsApproval`, and fails a test if a rule reaches it.
    Undecided,
    Harmless,
    NeedsApproval,
    /// `-` stands for standard input, which is read anyway.
    NeedsApprovalUnlessDash,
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

impl Flag {
    pub const fn switch(name: &'static str, help: &'static str) -> Flag {
        Flag {
            name,
            help,
            letter: None,
            value: "",
            takes: Takes::Nothing,
            choices: &[],
            is_repeatable: false,
            access: Access::Undecided,
        }
    }

    pub const fn text(name: &'static str, value: &'static str, help: &'static str) -> Flag {
        Flag { value, takes: Takes::Text, ..Flag::switch(name, help) }
    }

    pub const fn path(name: &'static str, value: &'static str, help: &'static str) -> Flag {
        Flag { value, takes: Takes::Path, ..Flag::switch(name, help) }
    }

    /// Lets the value be left out. The next word is taken for it only if it `fits`.
    pub const fn or_else(self, default: &'static str, fits: fn(&str) -> bool) -> Flag {
        Flag { takes: Takes::Optional { fits, default }, ..self }
    }

    pub const fn letter(self, letter: char) -> Flag {
        Flag { letter: Some(letter), ..self }
    }

    /// What the help and the completions offer. The value's own type does the checking.
    pub const fn choices(self, choices: &'static [&'static str]) -> Flag {
        Flag { choices, ..self }
    }

    pub const fn repeatable(self) -> Flag {
        Flag { is_repeatable: true, ..self }
    }

    /// A model may use it unasked: it starts no program, shows no file and overrides no check.
    pub const fn harmless(self) -> Flag {
        Flag { access: Access::Harmless, ..self }
    }

    /// A model has to put it before the command, where no rule matches and the host asks the user.
    pub const fn needs_approval(self) -> Flag {
        Flag { access: Access::NeedsApproval, ..self }
    }

    /// As [`Flag::needs_approval`], but for the value `-`, which has to mean standard input.
    pub const fn needs_approval_unless_dash(self) -> Flag {
        Flag { access: Access::NeedsApprovalUnlessDash, ..self }
    }
}

pub const JSON: Flag = Flag::switch("json", "Print JSON").harmless();
pub const HOST: Flag = Flag::text("host", "NAME", "The host").choices(&octet_host::Host::IDS);
