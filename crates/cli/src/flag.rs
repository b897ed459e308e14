//! A flag as constant data, and whether a model may use it.

use serde::Serialize;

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
